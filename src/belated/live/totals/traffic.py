"""Whether actions change the number of visitors.

The number of decisions explains much of a total's noise. But if an action brings visitors, holding
their number fixed would hide that part of its effect.
"""

import numpy as np
from scipy import signal, special

from belated.core.arrays import Bools, Floats
from belated.live.totals import noise

_MEMORIES = (0.0, 0.6, 0.9)  # traffic may answer at once, within days, or within weeks
_DRIFT = 0.05
_SIGNIFICANT = 0.01  # a false alarm only costs precision


def depends_on_actions(counts: Floats, shares: Floats, known: Bools, waves: Floats) -> bool:
    """Test counts (S, T) against the actions' shares (S, A, T), beside a drift and `waves`."""
    for memory in _MEMORIES:
        explained = left = 0.0
        used = free = 0
        lagged = signal.lfilter([1 - memory], [1, -memory], shares - shares[..., :1])
        for count, columns, seen in zip(np.sqrt(counts), lagged, known, strict=True):
            rows = np.vstack([count, waves, columns[columns.any(axis=1)]])
            white, _ = noise.whiten(rows, np.where(seen, 1.0, np.inf), _DRIFT, np.ones(len(seen)))
            white = white[:, np.flatnonzero(seen)[1:]]
            without, rank = _unexplained(white[: 1 + len(waves)])
            within, full = _unexplained(white)
            explained, left = explained + without - within, left + within
            used, free = used + full - rank, free + white.shape[1] - full
        if used and free and explained > 1e-6:
            ratio = (explained / used) / max(left / free, 1e-12)
            if special.fdtrc(used, free, ratio) < _SIGNIFICANT:
                return True
    return False


def _unexplained(rows: Floats) -> tuple[float, int]:
    """Return the squared residual of the first row on the others, and their rank."""
    weights, _, rank, _ = np.linalg.lstsq(rows[1:].T, rows[0], rcond=1e-8)
    return float(np.square(rows[0] - weights @ rows[1:]).sum()), int(rank)
