"""The exact gain, bias and diameter of a continuing MDP."""

import math

import numpy as np
from scipy.sparse.csgraph import connected_components, shortest_path

from belated.continuing.planning.value_iteration import iterate
from belated.core.arrays import Floats
from belated.core.errors import BelatedError

_PRECISION = 1e-10  # of the gain, as a share of the range of the rewards
_ROUNDING = 1e-9
_SETTLED = 1e-6  # gains whose gap shrinks by a smaller share in a round will never agree
_SWEEPS = 2000  # in a round
_MAX_WORK = 2e10  # multiplications, which take about ten seconds


def gain_and_bias(transitions: Floats, rewards: Floats) -> tuple[float, Floats]:
    """Return ρ* and h, with h(0) = 0, such that ρ* + h(s) = max_a r(s, a) + P(s, a)·h."""
    low, unit = rewards.min(), np.ptp(rewards) or 1.0
    (bias, gains), policy = np.zeros((2, len(rewards))), np.zeros(len(rewards), np.int64)
    gap = math.inf
    for _ in range(max(int(_MAX_WORK / _SWEEPS / (transitions.size + 1000)), 10)):
        tolerance = _PRECISION + 1e-14 * np.ptp(bias)  # a large bias has fewer digits to spare
        if iterate(transitions, (rewards - low) / unit, tolerance, _SWEEPS, bias, gains, policy):
            return float(low + unit * gains.mean()), unit * bias
        gap, before = np.ptp(gains), gap
        # A state that can still move to a better gain has only not yet found it worth the cost.
        can_improve = (transitions @ gains > gains[:, None] + _ROUNDING).any()
        if gap > (1 - _SETTLED) * before and not can_improve and not _communicates(transitions):
            best, worst = gains.argmax(), gains.argmin()
            raise BelatedError(
                f"its best gain depends on the start: {low + unit * gains[best]:.4g} from state "
                f"{best}, but {low + unit * gains[worst]:.4g} from state {worst}; "
                f"add a way out of state {worst}, or give a horizon"
            )
    raise BelatedError(
        "its states reach each other too rarely to find the best gain; "
        "raise the smallest chances, use fewer states, or give a horizon"
    )


def diameter(transitions: Floats) -> float:
    """Return D, the longest of the least expected times from one state to another."""
    if not _communicates(transitions):
        return math.inf
    hops = shortest_path(transitions.any(axis=1), unweighted=True)
    return max(_longest_travel(transitions, distances) for distances in hops.T)


def _longest_travel(transitions: Floats, hops: Floats) -> float:
    """Return the longest least expected time to the state at 0 hops, by policy iteration."""
    states, away = np.arange(len(hops)), hops > 0
    policy = (transitions * (hops < hops[:, None, None])).sum(axis=2).argmax(axis=1)  # gets there
    times = np.full(len(hops), math.inf)
    while True:
        chain = transitions[states, policy] * away[:, None]
        try:
            better = np.linalg.solve(np.eye(len(hops)) - chain, away)
        except np.linalg.LinAlgError:  # the way is longer than floats can tell
            return float(times.max())
        if better.min() < -1 or not better.sum() < (1 - _ROUNDING) * times.sum():
            return float(times.max())
        times, policy = better, (transitions @ better).argmin(axis=1)


def _communicates(transitions: Floats) -> bool:
    return bool(connected_components(transitions.any(axis=1), connection="strong")[0] == 1)
