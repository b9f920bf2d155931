"""The probability that posterior sampling picks each action, by quadrature with no random draw."""

import math

import numpy as np

from belated.core.arrays import Floats
from belated.core.compiled import kernel

_Z = 1.96  # the normal quantile of a 95% interval
_CELLS = 24  # the quadrature's cells, over the range in which the largest draw can lie
# One batch can usefully add this many times the rewards that an estimate rests on. If it would add
# more, the action should not take the whole batch.
_USEFUL_GROWTH = 4.0
_OPTIMISM_LOST = 0.7  # the most of its optimism that such an action gives up
_NOISE_GAINED = 0.3  # the deviations of noise that it gains, so that such actions share a batch
_REACH = 4.0  # no draw is expected beyond this many deviations


@kernel
def expected_rewards(
    log_odds: Floats, odds_variances: Floats, amounts: Floats, variances: Floats
) -> Floats:
    """Return chance × amount, and how far its 95% interval reaches below and above.

    The arguments are (contexts, actions), and the result is (3, contexts, actions).
    """
    found = np.empty((3, *log_odds.shape))
    for row in range(log_odds.shape[0]):
        for a in range(log_odds.shape[1]):
            score, amount = log_odds[row, a], amounts[row, a]
            chance = 1 / (1 + math.exp(-score))
            reach = math.copysign(_Z, amount) * math.sqrt(odds_variances[row, a])
            from_amount = _Z * chance * math.sqrt(variances[row, a])
            found[0, row, a] = chance * amount
            for side in (1, 2):
                moved = 1 / (1 + math.exp(-score - (2 * side - 3) * reach))
                found[side, row, a] = math.hypot((moved - chance) * amount, from_amount)
    return found


@kernel
def draw_parameters(
    found: Floats, optimism: Floats, nu: float, batch: float
) -> tuple[Floats, Floats]:
    """Return the mean and deviation of each action's draw, from its `expected_rewards`.

    The mean is the estimate plus `optimism` posterior deviations, and the deviation is `nu` of
    them. The model will serve for `batch` rewards. An estimate that rests on far fewer would waste
    most of them, so its optimism gives way to noise, and such actions share the exploring.
    """
    means, deviations = np.empty(found.shape[1:]), np.empty(found.shape[1:])
    for row in range(len(means)):
        least = 1e-100
        for a in range(len(optimism)):
            least = max(least, 1e-12 * abs(found[0, row, a]))
        for a in range(len(optimism)):
            deviation = max(found[2, row, a] / _Z, least)
            spare = 0.0
            if batch:
                spare = max(1 - _USEFUL_GROWTH * (found[0, row, a] / deviation) ** 2 / batch, 0.0)
            means[row, a] = (
                found[0, row, a] + (1 - _OPTIMISM_LOST * spare) * optimism[a] * deviation
            )
            deviations[row, a] = (nu + _NOISE_GAINED * spare) * deviation
    return means, deviations


@kernel
def chances_of_best(means: Floats, deviations: Floats) -> Floats:
    """Return the chance that each of a row's independent normal draws is the largest.

    The chance that the largest draw lies in a cell is exact. It is shared among the actions by
    how much the logarithm of each one's distribution function rises there.
    """
    count, width = means.shape
    chances, logs, rises = np.zeros((count, width)), np.empty(width), np.empty(width)
    for row in range(count):
        mean, deviation = means[row], deviations[row]
        low = high = -math.inf
        for a in range(width):
            low = max(low, mean[a] - _REACH * deviation[a])
            high = max(high, mean[a] + _REACH * deviation[a])
        below = total = 0.0
        for cell in range(_CELLS + 1):
            # Cells are narrowest at the low end, where a well-known action's draws lie.
            edge, whole, rise = low + (high - low) * (cell / _CELLS) ** 2, 0.0, 0.0
            for a in range(width):
                z, log = (edge - mean[a]) / deviation[a], 0.0
                if z < _REACH:
                    log = math.log(math.erfc(-z / math.sqrt(2)) / 2)
                rises[a] = log - logs[a] if cell else 0.0
                logs[a], whole, rise = log, whole + log, rise + rises[a]
            mass, below = math.exp(whole) - below, math.exp(whole)
            for a in range(width if rise > 0 else 0):
                chances[row, a] += mass * rises[a] / rise
            total += mass * (rise > 0)
        for a in range(width):
            chances[row, a] /= total
    return chances
