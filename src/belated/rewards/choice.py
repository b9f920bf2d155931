"""The chance that posterior sampling gives each action, by quadrature and with no random draw."""

import math

import numpy as np

from belated.core.arrays import Floats
from belated.core.compiled import kernel

_CELLS = 24  # of the range in which the largest draw can lie
_REACH = 4.0  # deviations, beyond which no draw is expected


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
