"""The bandit loop."""

from collections.abc import Iterator

import numpy as np

from belated.bandit.types import Agent, Problem
from belated.core.errors import BelatedError, quote
from belated.delays.queue import DelayQueue
from belated.delays.registry import Delays


def play(
    agent: Agent, problem: Problem, delays: Delays, rng: np.random.Generator
) -> Iterator[tuple[float, float]]:
    """Yield the mean reward of each chosen arm, and of the best, while rewards arrive late."""
    in_flight = DelayQueue[tuple[int, float]]()
    for now, (arms, means, rewards, lags) in enumerate(problem.rounds(rng)):
        for report in in_flight.due(now):
            agent.learn(*report)
        choice = agent.choose(arms)
        arm = getattr(choice, "arm", None)
        if arm not in range(len(arms)) or not hasattr(choice, "id"):
            raise BelatedError(
                f"choose returned {quote(choice)}; return belated.Choice(id, arm), "
                f"with an arm from 0 to {len(arms) - 1}"
            )
        reward = rewards[choice.arm]
        in_flight.send((choice.id, reward), now, lags[choice.arm] + delays(now, reward, choice.arm))
        yield means[choice.arm], max(means)
