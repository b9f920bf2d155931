"""Change-point detection: find a change in a fit's residuals, and discount what came before.

Rows are put in cells by action and score. At each of some moments, the cells' residuals before and
after are compared under three hypotheses: nothing changed; all cells shifted alike, as in a sale or
a quiet season; or each shifted by itself. Under the second, what was learned still holds.
"""

from typing import NamedTuple

import numpy as np

from belated.core.arrays import Floats, Ints

_MOMENTS = 48  # the candidate change points, which are closer together among the latest rows
_OWN_CELLS = 32  # the busiest actions, which get cells of their own
_BAND = 0.5  # the width of the scores in a cell
# The prior deviation of the shift that all cells share, under each kind of change.
_COMMON = np.array([0.6, 0.2])
_OWN = np.array([0.0, 0.8])  # the prior deviation of each cell's own shift, likewise
_ODDS = np.array([0.03, 0.1])  # the prior odds of each kind of change, against none
# The weight that rows keep after the cells have shifted apart. It is small enough for the actions
# to be tried afresh.
_KEPT = 0.005
_ALARM = 0.5  # the probability of a change from which to act, since a false alarm is costly
_MOST_CHANGES = 4  # the change points that one fit looks for


class Discount(NamedTuple):
    """How much each row says about the present."""

    weights: Floats
    shifts: Floats  # by which the row's score was higher than it would be now


def discount(times: Floats, actions: Ints, scores: Floats, slopes: Floats) -> Discount | None:
    """Return the discount, or None if nothing seems to have changed.

    `slopes` is (n, 2): the log likelihood's slope and curvature in each score.
    """
    edges = np.quantile(times, 1 - np.linspace(1, 0, _MOMENTS + 2)[1:-1] ** 2, method="lower")
    periods = edges.searchsorted(times)
    ranks = np.argsort(-np.bincount(actions, slopes[:, 1]), kind="stable").argsort()
    bands = np.floor(scores.clip(-16, 16) / _BAND).astype(np.int64)
    cells = np.minimum(ranks, _OWN_CELLS)[actions] * (np.ptp(bands) + 1) + bands - bands.min()
    places, size = cells * (_MOMENTS + 1) + periods, (cells.max() + 1) * (_MOMENTS + 1)
    sums = np.array(
        [np.bincount(places, part, size).reshape(-1, _MOMENTS + 1) for part in slopes.T]
    )
    sums = sums[:, sums[1].any(axis=1)]

    weights, shifts, first = np.ones(_MOMENTS + 1), np.zeros(_MOMENTS + 1), 0
    for _ in range(_MOST_CHANGES):  # each later than the last
        if first == _MOMENTS:
            break
        chances, rises = _changes(*sums[:, :, first:])
        if chances.sum() < _ALARM:
            break
        weights[:-1] *= _KEPT ** _later(chances[1], first)
        shifts[:-1] -= _later(chances[0] * rises, first)
        first += 1 + int(chances.sum(axis=0).argmax())
    return Discount(weights[periods], shifts[periods]) if first else None


def _changes(slopes: Floats, curvatures: Floats) -> tuple[Floats, Floats]:
    """Return the chance of each kind of change at each moment, and the size of a common one."""
    total = np.maximum(curvatures.sum(axis=1, keepdims=True), 1e-300)
    before = curvatures.cumsum(axis=1)[:, :-1]
    # The slope and the information in a cell's rise, with its level integrated out.
    slope = slopes.sum(axis=1, keepdims=True) * before / total - slopes.cumsum(axis=1)[:, :-1]
    information = before * np.maximum(1 - before / total, 0)
    own, common = _OWN[:, None, None] ** 2, _COMMON[:, None] ** 2
    kept = 1 / (1 + own * information)
    log_factor = (own * kept * slope**2 + np.log(kept)).sum(axis=1)
    pull, precision = (kept * slope).sum(axis=1), 1 / common + (kept * information).sum(axis=1)
    log_factor += pull**2 / precision - np.log(common * precision)
    logs = log_factor / 2 + np.log(_ODDS[:, None] / slope.shape[1])
    odds = np.exp(logs - (top := max(logs.max(), 0)))
    return odds / (odds.sum() + np.exp(-top)), pull[0] / precision[0]


def _later(values: Floats, first: int) -> Floats:
    """Return for each period the sum of the values, from the moment `first`, that follow it."""
    return np.asarray(np.pad(values, (first, 0))[::-1].cumsum()[::-1])
