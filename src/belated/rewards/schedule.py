"""When a model is worth fitting again: once its evidence has grown by a fixed share.

So the fits of a whole run cost a constant times the last one.
"""

import math
from typing import NamedTuple

import numpy as np

from belated.core.arrays import Floats

REFIT_SHARE = 0.06
_AGES = 0.5 ** np.arange(12)  # shares of the window. A decision tells more as it outlives each
FADED = 1 / 4  # of a half-life


class Expiry(NamedTuple):
    """A model serves until any of these is passed."""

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
