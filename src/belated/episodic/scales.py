"""The scales of a plan: the user's where they are given, and otherwise set from the rewards seen.

The paper takes σ, λ and the clipping as inputs, so none of this is part of its algorithms. Every
default is built from differences of rewards, so neither their unit nor their zero matters.
"""

import math
from typing import NamedTuple

import numpy as np

from belated.core import ranges
from belated.core.arrays import Bools, Floats, Ints
from belated.core.compiled import kernel, method

# An action that seldom works may pay far more than anything seen, so a pair is worth at least the
# prior mean until it has had this many tries. One that works 3 times in 10 fails them all once in
# 300.
TRIES = 16.0
# Those tries are costly on a large problem, so all pairs share a budget of them. The budget is
# larger while some state has never been met, since that is where a large reward is likely to hide.
_BUDGET, _BUDGET_TO_DISCOVER = 300.0, 5000.0
SMALLEST_PRECISION = 1e-100  # its inverse square is still a float
# σ before any residual, as a share of the unit of values. With less, an agent can stick with a poor
# action. With more, it explores for too long.
PRIOR_NOISE = 0.2
# Sampling spreads the values, which raises the fitted σ, which spreads them further. So sampled
# values are clipped at this many ranges of the returns above the prior mean.
_HEADROOM = 2.0


class Extremes(NamedTuple):
    """The extremes of the rewards and returns that have arrived."""

    rewards: Floats  # the first, the lowest and the highest
    worst: Floats  # (H,) the lowest return from each step on
    best: Floats  # (H,) the highest
    states: Bools  # (S,) which states have been met

    @classmethod
    def empty(cls, horizon: int, states: int) -> "Extremes":
        """Return the extremes of no episodes."""
        returns = np.full(horizon, math.inf)
        rewards = np.array([0.0, math.inf, -math.inf])
        return cls(rewards, returns, -returns, np.zeros(states, np.bool_))

    @method
    def widen(self, states: Ints, rewards: Floats, terminated: bool) -> None:
        """Widen the extremes by an episode of at least one step."""
        extremes, worst, best, met = self
        for state in states:
            met[state] = True
        if extremes[1] > extremes[2]:
            extremes[0] = rewards[0]
        # Steps after a termination pay 0. After a truncation, guess that they pay as before.
        padding = 0.0 if terminated else rewards.sum() / len(rewards)
        to_come = 0.0
        for step in range(len(best) - 1, -1, -1):
            reward = rewards[step] if step < len(rewards) else padding
            to_come += reward
            extremes[1], extremes[2] = min(extremes[1], reward), max(extremes[2], reward)
            worst[step], best[step] = min(worst[step], to_come), max(best[step], to_come)


class FixedScales(NamedTuple):
    """The scales that the user has given. NaN leaves one to the data."""

    sigma: float
    ridge: float
    paper: bool  # clip at H − h + 1, as rewards in [0, 1] allow


class Scales(NamedTuple):
    """The scales that one plan works with."""

    sigma: float  # the standard deviation of a target, or NaN if it is to be fitted
    reward_range: float
    return_range: float
    ridge: float  # the prior precision λ
    origin: float  # is subtracted from each stored reward, so that their squares keep their digits
    top: float  # the highest reward minus the origin
    prior_mean: Floats  # (H,) of an action's value
    floor: Floats  # (H,) values are clipped to lie between the floor and the ceiling
    ceiling: Floats
    sampled_ceiling: Floats  # (H,) the ceiling of values that were sampled with a fitted σ
    budget: float  # of tries, during which a pair is worth at least the prior mean


@kernel
def choose_scales(fixed: FixedScales, extremes: Extremes) -> Scales:
    """Return the scales for the next plan."""
    origin, low, high = extremes.rewards[0], extremes.rewards[1], extremes.rewards[2]
    horizon, has_data = len(extremes.best), low <= high
    if not has_data:
        low = high = 0.0
    return_range = reward_range = ranges.unit(low, high)
    for step in range(horizon if has_data else 0):
        return_range = max(return_range, extremes.best[step] - extremes.worst[step])

    fits_prior = math.isnan(fixed.ridge)
    mean, floor, ceiling = np.zeros(horizon), np.empty(horizon), np.empty(horizon)
    for step in range(horizon):
        left = horizon - step
        # The prior mean is a whole range above the best return, so that a plan will take even the
        # costliest path to an untried action.
        if fits_prior and has_data:
            mean[step] = extremes.best[step] + return_range
        floor[step] = -math.inf if fixed.paper else left * low - return_range
        ceiling[step] = left if fixed.paper else left * high + 2 * return_range
    sampled = ceiling.copy()
    for step in range(horizon if fits_prior and has_data and math.isnan(fixed.sigma) else 0):
        sampled[step] = min(ceiling[step], mean[step] + _HEADROOM * return_range)
    ridge = 1 / return_range**2 if fits_prior else fixed.ridge
    budget = (_BUDGET if extremes.states.all() else _BUDGET_TO_DISCOVER) if fits_prior else 0.0
    units, top = (reward_range, return_range), high - origin
    return Scales(fixed.sigma, *units, ridge, origin, top, mean, floor, ceiling, sampled, budget)
