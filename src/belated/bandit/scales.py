"""The defaults that PSLB and LinUCB take from the problem and the data. The paper has none of them.

The rules for σ and λ are in `posterior/by_age/scales.py`.
"""

import math

from belated.core.arrays import Floats

# Drawing at the posterior's full width explores more than pays, and more so with more features.
# So by default ν is `_NU_RATE`/√d, within these bounds.
_NU_RATE, _MIN_NU, _MAX_NU = 2.5, 0.5, 0.8
DEFAULT_SAMPLES = 4  # the best of four draws adds a steady optimism, which lets ν be smaller

# Where features far outnumber the arms, every arm stays uncertain for long, and the variance of the
# draws costs more than their optimism gains. The best of many narrow draws is 1.2 deviations
# optimistic, and half as variable. With many arms that gains nothing, and is slow.
_MANY_SAMPLES, _NARROWING = 256, 0.85  # M, and the factor on ν
_MIN_FEATURES, _MIN_FEATURES_PER_ARM, _MAX_ARMS = 50, 5, 50

_REFIT_SHARE = 0.04  # a fit costs d³, so it waits until this share of the evidence has changed
_MAX_REFIT_INTERVAL = 400  # rounds, to which d is added, so that a new arm is soon judged


def default_nu(dim: int) -> float:
    """Return the default ν for that many features."""
    return min(max(_NU_RATE / math.sqrt(dim), _MIN_NU), _MAX_NU)


def default_draws(dim: int, arms: int) -> tuple[int, float]:
    """Return M, and a factor on the default ν, for a round of exact draws among that many arms."""
    if dim >= _MIN_FEATURES and arms <= min(dim / _MIN_FEATURES_PER_ARM, _MAX_ARMS):
        return _MANY_SAMPLES, _NARROWING
    return DEFAULT_SAMPLES, 1.0


def refit_threshold(counts: Floats, dim: int) -> float:
    """Return how many changes a fit outlasts, given the number of choices in each age bucket."""
    return float(min(_REFIT_SHARE * counts.sum(), (_MAX_REFIT_INTERVAL + dim) * len(counts)))
