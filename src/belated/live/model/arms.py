"""Sums of what the learner's decisions and the holdout's have earned, from which the lift comes."""

import zlib
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from fractions import Fraction

import numpy as np

from belated.core.arrays import Floats
from belated.live.store.rows import Record

GROUPS = 256  # of subjects, drawn at random: their spread gives the lift's interval
SO_FAR, CLOSED = range(2)  # the views: every decision, or those whose window has closed


@dataclass
class Arms:
    """Plain values only, since they are stored as JSON.

    Each cell is a fraction, so that a huge amount that is taken back leaves nothing behind.
    """

    cells: dict[str, list[int]] = field(default_factory=dict)  # by place in `sums`
    steps: int = 1  # of the longest journey

    def sums(self) -> Floats:
        """Return them by [view, learner or holdout, part, group].

        The parts are the count, the weight, its square, and the weighted reward.
        """
        sums = np.zeros(2 * 2 * 4 * GROUPS)
        sums[[*map(int, self.cells)]] = [above / below for above, below in self.cells.values()]
        return sums.reshape(2, 2, 4, GROUPS)

    def add(self, view: int, records: Sequence[Record], sign: int) -> None:
        """Count some decisions with their rewards, less their costs. A journey counts once."""
        terms = Counter[tuple[int, float]]()
        # Without a holdout, or with nothing else, there was nothing to compare a decision with.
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
