"""Play each policy in a world that is one resampling of the log."""

from collections.abc import Sequence

import numpy as np

from belated.core.arrays import Floats
from belated.core.seeds import stream
from belated.history.estimates import Estimates
from belated.history.survival import Curve
from belated.rewards.columns import of_actions, of_contexts
from belated.rewards.simulation import Silence, play

LEARNERS: tuple[Silence, ...] = ("wait", "zero", "model")
POLICIES = ("logged", "even", *LEARNERS, "best")


def simulate(estimates: Estimates, times: Floats, sign: float, seed: int, *, timed: bool) -> Floats:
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
    contexts, actions = of_contexts([{}] * len(times)), of_actions(map(str, range(len(world))))
    window, rewards = estimates.window, sign * rewards
    for rule in LEARNERS if timed else LEARNERS[1:2]:
        luck = stream(seed, "agent")
        earned[rule] = means[play(contexts, actions, times, delays, rewards, window, luck, rule)]
    # Where nothing is ever pending, the three learners are one.
    rows = (earned.get(policy, earned["zero"]) for policy in POLICIES)
    return np.array([np.broadcast_to(row, len(times)) for row in rows])


def _outcomes(world: Sequence[Curve], luck: Floats) -> tuple[Floats, Floats]:
    """Return the delay and amount that each action would bring at each decision; 0 for none."""
    delays, amounts = np.zeros((2, len(luck), len(world)))
    for action, curve in enumerate(world):
        comes = luck < curve.rate
        groups = np.searchsorted(curve.arrived, luck[comes], side="right")
        delays[comes, action], amounts[comes, action] = curve.days[groups], curve.amounts[groups]
    return delays, amounts
