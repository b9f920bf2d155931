"""The episodic loop."""

import itertools
from collections.abc import Iterator

import numpy as np

from belated.delays.queue import DelayQueue
from belated.delays.registry import Delays
from belated.episodic.types import Agent, Episode, Problem


def play(
    agent: Agent, problem: Problem, delays: Delays, rng: np.random.Generator
) -> Iterator[float]:
    """Yield the value of each episode's policy, while its feedback arrives late."""
    in_flight = DelayQueue[Episode]()
    for now in itertools.count():
        for episode in in_flight.due(now):
            agent.learn(episode)
        episode, value = problem.play(agent.plan(), rng)
        in_flight.send(episode, now, delays(now, episode))
        yield value
