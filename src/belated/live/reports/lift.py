"""The learner's lift over the holdout, with an interval that may be looked at again and again.

The interval is Robbins's normal-mixture confidence sequence, with an estimated variance. The
estimate counts what every decision has earned so far: both arms have the same ages, so it does not
jump when windows close. That favours the quicker arm, so a verdict needs the same of the closed
windows alone.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from belated.core.arrays import Floats
from belated.live.fields import rounded
from belated.live.model.arms import CLOSED, SO_FAR

_LEVEL = 0.05
_MIXTURE = 50.0  # decisions: the sequence is tightest when the smaller arm has some hundreds
_FEWEST_GROUPS = 5  # of each arm, whose spread is worth an interval
_POOLED = 2 / 3  # at this share of the pooled variance, the test is near the likelihood ratio's


class Comparison(NamedTuple):
    """Each arm's mean, and half the interval of their difference, which is NaN if unknown."""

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
    if not (so_far := compare(sums[SO_FAR])):
        return None
    closed, (learner, holdout, half) = compare(sums[CLOSED]), so_far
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


def compare(sums: Floats) -> Comparison | None:
    """Compare the arms of one view: (learner or holdout, part, group)."""
    counts, weights, squares, rewards = np.moveaxis(sums, 1, 0)
    totals, groups = weights.sum(axis=1), (counts > 0).sum(axis=1)
    if not groups.all():
        return None
    sizes = totals**2 / squares.sum(axis=1)  # Kish's, since a changed holdout makes weights uneven
    means, half = rewards.sum(axis=1) / totals, math.nan
    if (fewest := groups.min()) >= _FEWEST_GROUPS:
        errors = (rewards - means[:, None] * weights) / totals[:, None]
        own = sizes * groups / (groups - 1) * (errors**2).sum(axis=1)  # a decision's variance
        # An arm whose rewards have failed to come would otherwise seem to have no variance.
        pooled = sizes @ (own + (means - sizes @ means / sizes.sum()) ** 2) / sizes.sum()
        variance = (np.maximum(own, own + _POOLED * (pooled - own)) / sizes).sum()
        grown = 1 + 1 / (1 / sizes).sum() / _MIXTURE
        z = math.sqrt(grown / (grown - 1) * math.log(grown / _LEVEL**2))
        z *= 1 + (z**2 + 1) / (4 * (fewest - 1))  # as Student's t exceeds it
        half = z * math.sqrt(variance) if variance > (1e-12 * means[0]) ** 2 else math.nan
    return Comparison(float(means[0]), float(means[1]), half)
