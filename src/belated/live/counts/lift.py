"""The learner's lift over the holdout, with an interval that may be looked at again and again.

The interval is Robbins's normal-mixture confidence sequence, with an estimated variance. The
estimate counts what every decision has earned so far: both arms have the same ages, so it does not
jump when windows close. That favours the quicker arm, so a verdict needs the same of the closed
windows alone.
"""

import math
import zlib
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from typing import Any, NamedTuple

import numpy as np

from belated.core.arrays import Floats
from belated.live.api.fields import rounded
from belated.live.store.rows import Record

# Subjects are hashed into this many groups, and the variance comes from the groups' spread, so that
# repeat visitors do not narrow the interval.
GROUPS = 256
SO_FAR, CLOSED = range(2)  # the views: every decision, or those whose window has closed
_LEVEL = 0.05  # the chance that the interval ever misses, over all looks
_MIXTURE = 50.0  # decisions: the sequence is tightest when the smaller arm has some hundreds
_FEWEST_GROUPS = 5  # in each arm, below which their spread gives no interval
_POOLED = 2 / 3  # at this share of the pooled variance, the test is near the likelihood ratio's


@dataclass
class Arms:
    """Inverse-propensity weighted sums of the learner's arm and the holdout's, stored as JSON.

    Each cell is an exact fraction, so that a huge amount that is taken back leaves no rounding
    error.
    """

    cells: dict[str, list[int]] = field(default_factory=dict)  # by flat index into `sums`
    steps: int = 1  # of the longest journey

    def sums(self) -> Floats:
        """Return the sums, with shape (view, learner or holdout, part, group).

        The four parts are the count, the weight, its square, and the weighted reward.
        """
        sums = np.zeros(2 * 2 * 4 * GROUPS)
        sums[[*map(int, self.cells)]] = [above / below for above, below in self.cells.values()]
        return sums.reshape(2, 2, 4, GROUPS)

    def add(self, view: int, records: Sequence[Record], sign: int) -> None:
        """Count some decisions with their rewards, less their costs. A journey counts once."""
        terms = Counter[tuple[int, float]]()
        # With a holdout of 0 or 1, there was no other arm to compare a decision with.
        for record in (one for one in records if 0 < (one.row.holdout or 0) < 1 and one.active):
            row, share = record.row, record.row.holdout or 0.0
            group = zlib.crc32((row.subject or row.journey or row.decision).encode()) % GROUPS
            cell = (2 * view + bool(row.held_out)) * 4 * GROUPS + group
            weight = 1 / max(share if row.held_out else 1 - share, 1e-12)
            if row.earlier:
                self.steps = max(self.steps, 1 + len(record.earlier))
            else:
                terms.update([(cell, 1.0), (cell + GROUPS, weight), (cell + 2 * GROUPS, weight**2)])
            if earned := sum(value for _, value in record.counted) - record.cost:
                terms[cell + 3 * GROUPS, weight * earned] += 1
        for (cell, amount), count in terms.items():
            total = Fraction(*self.cells.pop(str(cell), (0, 1))) + sign * count * Fraction(amount)
            if total:
                self.cells[str(cell)] = [*total.as_integer_ratio()]


class Comparison(NamedTuple):
    """Each arm's mean, and the half-width of their difference's interval, or NaN."""

    learner: float
    holdout: float
    half: float

    @property
    def side(self) -> int:
        """1 if the learner is clearly ahead, −1 if it is clearly behind, and otherwise 0."""
        lift = self.learner - self.holdout
        return int(lift > self.half) - int(lift < -self.half)


def lift(sums: Floats, unsettled: float = 0.0) -> dict[str, Any] | None:
    """Return the lift, or None until both arms have a decision. `sums` is as `Arms` gives it.

    `unsettled` is the share of the closed windows whose journeys may yet earn more.
    """
    if not (so_far := _compare(sums[SO_FAR])):
        return None
    closed, (learner, holdout, half) = _compare(sums[CLOSED]), so_far
    if closed and unsettled:
        to_come = (
            max(map(abs, closed[:2])) * unsettled / (1 - unsettled) if unsettled < 1 else math.inf
        )
        closed = closed._replace(half=closed.half + to_come)
    side = so_far.side if closed and closed.side == so_far.side else 0
    (chosen, held_out), finished = sums[SO_FAR, :, 0].sum(axis=1), sums[CLOSED, :, 0].sum()
    return {
        "verdict": ("unclear", "better", "worse")[side],
        "lift": rounded(gain := learner - holdout),
        "low": rounded(gain - half),
        "high": rounded(gain + half),
        "learner": rounded(learner),
        "holdout": rounded(holdout),
        "total": rounded(gain * chosen),
        "decisions": int(chosen + held_out),
        "held_out": int(held_out),
        "closed": int(finished),
        "provisional": bool(2 * finished < chosen + held_out),
    }


def _compare(sums: Floats) -> Comparison | None:
    """Compare the arms of one view, whose sums have shape (learner or holdout, part, group).

    The half-width is z·√variance, with z² = g / (g − 1) · log(g / α²). Here g = 1 + n / ρ, where 1
    / n is the sum of the arms' 1 / effective size, ρ is `_MIXTURE`, and α is `_LEVEL`.
    """
    counts, weights, squares, rewards = np.moveaxis(sums, 1, 0)
    totals, groups = weights.sum(axis=1), (counts > 0).sum(axis=1)
    if not groups.all():
        return None
    sizes = totals**2 / squares.sum(axis=1)  # Kish's effective sizes, as weights may be uneven
    means, half = rewards.sum(axis=1) / totals, math.nan
    if (fewest := groups.min()) >= _FEWEST_GROUPS:
        errors = (rewards - means[:, None] * weights) / totals[:, None]
        own = sizes * groups / (groups - 1) * (errors**2).sum(axis=1)  # a decision's variance
        # An arm whose rewards have failed to come would otherwise seem to have no variance.
        pooled = sizes @ (own + (means - sizes @ means / sizes.sum()) ** 2) / sizes.sum()
        variance = (np.maximum(own, own + _POOLED * (pooled - own)) / sizes).sum()
        grown = 1 + 1 / (1 / sizes).sum() / _MIXTURE
        z = math.sqrt(grown / (grown - 1) * math.log(grown / _LEVEL**2))
        z *= 1 + (z**2 + 1) / (4 * (fewest - 1))  # the first-order correction to Student's t
        half = z * math.sqrt(variance) if variance > (1e-12 * means[0]) ** 2 else math.nan
    return Comparison(float(means[0]), float(means[1]), half)
