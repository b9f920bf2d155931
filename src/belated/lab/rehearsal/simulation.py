"""Play each policy in a world that is one resampling of the log."""

import heapq
from collections.abc import Sequence

import numpy as np

from belated.bandit.agents.pslb import PSLB
from belated.bandit.types import Pending
from belated.core.arrays import Floats, Ints
from belated.core.seeds import stream
from belated.history.estimates import Estimates
from belated.history.survival import Curve

LEARNERS: tuple[Pending, ...] = ("wait", "zero", "model")
POLICIES = ("logged", "even", *LEARNERS, "best")


def simulate(estimates: Estimates, times: Floats, sign: float, seed: int) -> Floats:
    """Return each policy's expected reward from each decision, as (policies, decisions).

    An outcome's reward is `sign` times its amount. Learners on a seed share their luck.
    """
    rng = stream(seed, "rehearsal")
    world = [curve.resampled(rng) for curve in estimates.curves.values()]
    means = sign * np.array([curve.mean() for curve in world])
    delays, rewards = _outcomes(world, rng.random(len(times)))
    earned = {
        "logged": np.average(means, weights=[curve.rows for curve in world]),
        "even": means.mean(),
        "best": means.max(),
    }
    for pending in LEARNERS:
        agent = PSLB(len(world), estimates.window, seed, pending=pending)
        earned[pending] = means[_play(agent, times, delays, sign * rewards)]
    return np.array([np.broadcast_to(earned[policy], len(times)) for policy in POLICIES])


def _outcomes(world: Sequence[Curve], luck: Floats) -> tuple[Floats, Floats]:
    """Return the delay and amount that each action would bring at each decision; 0 for none."""
    delays, amounts = np.zeros((2, len(luck), len(world)))
    for action, curve in enumerate(world):
        comes = luck < curve.rate
        groups = np.searchsorted(curve.arrived, luck[comes], side="right")
        delays[comes, action], amounts[comes, action] = curve.days[groups], curve.amounts[groups]
    return delays, amounts


def _play(agent: PSLB, times: Floats, delays: Floats, rewards: Floats) -> Ints:
    """Return the agent's choices. It hears only of outcomes, and only when they arrive."""
    arms, chosen = np.eye(delays.shape[1]), []
    on_the_way: list[tuple[float, int, float]] = []
    for turn, now in enumerate(times.tolist()):
        # Strictly before: decisions that share a date cannot learn from each other.
        while on_the_way and on_the_way[0][0] < now:
            arrival, choice_id, reward = heapq.heappop(on_the_way)
            agent.learn(choice_id, reward, now=arrival)
        choice = agent.choose(arms, now=now)
        chosen.append(choice.arm)
        if reward := rewards.item(turn, choice.arm):
            heapq.heappush(on_the_way, (now + delays.item(turn, choice.arm), choice.id, reward))
    return np.array(chosen)
