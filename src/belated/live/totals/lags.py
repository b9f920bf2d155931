"""The candidate distributions of the lag.

Each is called a law, and gives the share of an effect that shows after 0, 1, ... periods.
"""

from functools import lru_cache

import numpy as np
from scipy import fft, special

from belated.core.arrays import Floats

# The prior chances of no lag, and of exactly one period, as when tomorrow is decided today.
_SHIFTS = (0.15, 0.07)
# Gamma shapes and their prior odds: a geometric decay, a hump, and a nearly fixed delay.
_SHAPES = {1.0: 0.4, 2.5: 0.45, 20.0: 0.15}
_STEP = 1.45  # the ratio of neighbouring medians; noisy totals seldom tell closer ones apart


@lru_cache(maxsize=16)
def candidates(lags: int) -> tuple[Floats, Floats]:
    """Return laws (K, lags + 1) and their log prior (K,), which is flat in the median's log."""
    laws = list(np.eye(2, lags + 1)[: lags + 1])
    odds = list(_SHIFTS[: lags + 1])
    medians = np.geomspace(0.7, max(lags, 1), lags and 2 + int(np.log(lags) / np.log(_STEP)))
    edges = np.r_[0, np.arange(lags + 1) + 0.5]
    for median in medians:
        for shape, weight in _SHAPES.items():
            law = np.diff(special.gammainc(shape, edges * special.gammaincinv(shape, 0.5) / median))
            laws.append(law / law.sum())
            # A user sets the window to hold the lag, so a law that overflows it is unlikely.
            odds.append((1 - sum(_SHIFTS)) * weight * law.sum() ** 3 / len(medians))
    return np.array(laws), np.log(np.array(odds) / sum(odds))


def lagged(columns: Floats, laws: Floats) -> Floats:
    """Return z[k, p, t] = Σₗ laws[k, l] columns[p, lags + t − l], for columns (P, lags + T)."""
    lags, length = laws.shape[1] - 1, columns.shape[1]
    size = fft.next_fast_len(length, real=True)
    product = fft.rfft(laws, size)[:, None] * fft.rfft(columns, size)
    return np.asarray(fft.irfft(product, size)[..., lags:length])


def medians(laws: Floats) -> Floats:
    """Return the first lag by which half of the effect has shown, for each law."""
    return np.asarray((laws.cumsum(axis=-1) < 0.5).sum(axis=-1), dtype=np.float64)


def widths(laws: Floats) -> Floats:
    """Return 1 / Σ share², the number of periods over which each law spreads an effect."""
    return np.asarray(1 / (laws**2).sum(axis=-1))
