"""When to refit the model: once its evidence has grown by a fixed share.

The fits of a whole run then cost a constant times the last one.
"""

import math
from typing import NamedTuple

import numpy as np

from belated.core.arrays import Floats

REFIT_SHARE = 0.06  # a fit is at most this stale, and all the fits cost about 18 times the last
_AGES = 0.5 ** np.arange(12)  # shares of the window; a decision tells more as it outlives each
FADED = 1 / 4  # share of a half-life, after which the weights have changed enough for a refit


class Expiry(NamedTuple):
    """The limits of a fit, which is replaced once any of them is passed."""

    decisions: float  # made since its fit
    rewards: float  # reported since
    time: float


def expiry(
    times: Floats,
    rewarded: int,
    now: float,
    window: float,
    half_life: float | None = None,
    share: float = REFIT_SHARE,
) -> Expiry:
    """Return the expiry of a fit to decisions of these times, of which some were rewarded."""
    passages = (times[times > now - window, None] + window * _AGES).ravel()
    passages, enough = passages[passages > now], int(share * len(times) * len(_AGES))
    aged = np.partition(passages, enough)[enough] if enough < len(passages) else math.inf
    faded = now + FADED * (half_life or math.inf)
    return Expiry(share * len(times), share * rewarded, min(float(aged), faded))
