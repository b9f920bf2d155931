"""PSLB's regression sums by age, for decisions that stay in the database."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from belated.bandit.ledger import bucket_edges
from belated.core.arrays import Bools, Floats
from belated.live.requests import Settings
from belated.live.store.log import Record
from belated.posterior.by_age.sums import Sums

_DIGITS_LOST = 1e10  # if a square that left the sums was this many times the rest


class Aged(NamedTuple):
    """Some decisions, by age bucket."""

    records: Sequence[Record]
    entering: Bools  # (n, B) the buckets that each enters, or leaves
    exits: Floats  # (n, B) when it outlives each
    rewards: Floats  # (n, B)
    counts: Floats  # (n, B) of rewards that are not 0


def edges_of(settings: Settings) -> Floats:
    """Return the age at which each bucket ends."""
    return bucket_edges(settings.window, "model")


def aged(records: Sequence[Record], edges: Floats, before: float, now: float) -> Aged:
    """Return the records that outlived some bucket between two times."""
    times = np.array([record.row.at for record in records])[:, None]
    entering = (times < now - edges) & ~(times < before - edges)
    some = np.flatnonzero(entering.any(axis=1))
    records = [records[place] for place in some.tolist()]
    rewards, counts = np.zeros((2, len(records), len(edges)))
    for place, record in enumerate(records):
        for age, value in record.counted if record.rewards else ():
            bucket = edges.searchsorted(age)
            rewards[place, bucket] += value
            counts[place, bucket] += value != 0
    return Aged(records, entering[some], times[some] + edges, rewards, counts)


class Regressions:
    """Several regressions on one z: Σzzᵀ and Σzr for each."""

    def __init__(self, count: int) -> None:
        self.gram, self.moment = np.zeros((count, 1, 1)), np.zeros((count, 1))
        self.sizes, self.rewarded = np.zeros((count, 2)), np.zeros(count)
        self.largest_removed = 0.0  # squared

    def add(self, which: int, z: Floats, rewards: Floats, weights: Floats) -> None:
        """Add rows to one regression, or with negative `weights` take them out."""
        self.widen(z.shape[1])
        weighted = z.T * weights
        self.gram[which] += weighted @ z
        self.moment[which] += weighted @ rewards
        self.sizes[which] += weights @ np.abs(rewards), weights @ rewards**2
        self.rewarded[which] += np.copysign(rewards != 0, weights).sum()
        self.largest_removed = (-weights * rewards**2).max(initial=self.largest_removed)
        if not self.rewarded[which]:  # what a refund leaves there is only rounding
            self.moment[which], self.sizes[which] = 0.0, 0.0

    def fade(self, kept: float) -> None:
        """Scale all the evidence."""
        for sums in (self.gram, self.moment, self.sizes):
            sums *= kept
        self.largest_removed *= kept

    def widen(self, size: int) -> None:
        """Make room for z of this size."""
        if (more := size - self.moment.shape[1]) > 0:
            self.gram = np.pad(self.gram, ((0, 0), (0, more), (0, more)))
            self.moment = np.pad(self.moment, ((0, 0), (0, more)))

    def clear(self, slots: list[int]) -> None:
        """Forget some features."""
        places = [1 + slot for slot in slots if 1 + slot < self.moment.shape[1]]
        self.gram[:, places] = self.gram[:, :, places] = self.moment[:, places] = 0.0

    @property
    def spoilt(self) -> bool:
        """Whether a huge reward has been corrected, and has taken the others' digits with it."""
        return bool(
            self.rewarded.any() and self.largest_removed > _DIGITS_LOST * self.sizes[:, 1].sum()
        )

    def sums(self, offered: Floats, which: slice = slice(None)) -> Sums:
        """Return some of the regressions, as the bandit's fit takes them."""
        self.widen(1 + offered.shape[1])
        parts = self.gram[which], self.moment[which], self.sizes[which]
        return Sums(*parts, np.zeros(offered.shape[1]), offered, np.zeros(2))
