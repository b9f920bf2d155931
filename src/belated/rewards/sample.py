"""A bounded sample of a log's decisions, which is all that a fit reads.

It holds the latest decisions, and a priority sample of them all. A decision's priority depends on
that decision alone, and rises only if it is rewarded. So the sample is a function of the log,
whatever the batches in which that was read.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from belated.core.arrays import Bools, Floats, Ints
from belated.rewards.columns import Decisions

# The sample has two parts, whose sizes bound the cost of a fit. The first holds this many of the
# latest decisions, unthinned, since they say most about the present.
LATEST = 20_000
SPREAD = 50_000  # the size of the second, a priority sample of the whole log
_VALUES_A_ROW = 32  # a decision with more values counts as several, which bounds the memory
_EMBEDDED_A_VALUE = 4  # numbers of an embedding, which take the memory of one value
_MOST_PARTS = 1000  # batches that may wait to be joined
# The factor on a rewarded decision's priority, since rewards are rare and tell most.
_REWARDED = 16.0
_RAREST = 1e-3  # the floor on a choice's probability, which bounds its priority


class Ranks(NamedTuple):
    """What sets each decision's priority in the sample."""

    numbers: Ints  # in order of arrival, from 1
    rarities: Floats  # 1 over the propensity; rare choices tell the most
    rewarded: Floats  # 1 if any reward was ever reported
    slots: Ints  # which tell apart the rows of one ranking

    @property
    def importance(self) -> Floats:
        """The weight to which the chance of being in the priority sample is proportional.

        Favouring recent decisions more steeply would drop the early ones, which did the exploring.
        """
        rarity = np.sqrt(np.minimum(self.rarities, 1 / _RAREST))
        return rarity * self.numbers * _REWARDED**self.rewarded

    @property
    def priorities(self) -> Floats:
        """Each decision's priority in the two parts, as (2, decisions)."""
        return np.array([self.numbers, self.importance / _uniform(self.numbers)])

    def take(self, rows: Ints) -> "Ranks":
        """Return some decisions."""
        return Ranks._make(part[rows] for part in self)


class Sample:
    """The sampled decisions, by number.

    Attributes:
        floors: The highest priority that has been left out of each part. With these and `numbers`,
            the sample can be rebuilt from the log.
    """

    def __init__(self, floors: Sequence[float] = (0, 0)) -> None:
        empty, none = Decisions.of([], [], [], []), np.zeros(0, np.int64)
        self._parts = [(Ranks(none, np.zeros(0), np.zeros(0), none), empty)]
        self.floors, self._unmerged = np.array(floors, np.float64), 0.0  # the size of later parts

    @property
    def numbers(self) -> Ints:
        """The numbers of the sampled decisions, in order."""
        return np.unique(self._compact()[0].numbers)

    def wanted(self, ranks: Ranks) -> Ints:
        """Return the indices of the decisions that may stay, so that no other need be encoded."""
        return np.flatnonzero((ranks.priorities > self.floors[:, None]).any(axis=0))

    def put(self, ranks: Ranks, decisions: Decisions) -> None:
        """Add some decisions, in place of any with the same numbers and slots."""
        self._parts.append((ranks, decisions))
        self._unmerged += _sizes(decisions).sum()
        if self._unmerged > LATEST or len(self._parts) > _MOST_PARTS:
            self._compact()

    def keep(self, numbers: Ints) -> None:
        """Drop all the other decisions. Those that were thinned out do not come back."""
        ranks, decisions = self._compact()
        rows = np.flatnonzero(np.isin(ranks.numbers, numbers))
        self._parts = [(ranks.take(rows), decisions.take(rows).trimmed())]

    def decisions(self) -> Decisions:
        """Return the sample in order of number, weighted so that rewarded ones are not favoured.

        Thinning by age and by rarity needs no weights, since it does not look at the outcome.
        """
        ranks, decisions = self._compact()
        priorities = ranks.priorities
        spread = priorities[1] > self.floors[1]
        threshold = priorities[1, spread].min(initial=np.inf) if self.floors[1] else 0.0
        boosted = ranks._replace(rewarded=np.ones(len(spread))).importance
        weights = np.minimum(boosted, threshold) / ranks.importance
        thinned = priorities[0] <= self.floors[0]
        return decisions._replace(weights=np.where(thinned, np.maximum(weights, 1), 1.0))

    def _compact(self) -> tuple[Ranks, Decisions]:
        """Join the parts, and drop what has been replaced or has no room."""
        if len(self._parts) > 1:
            all_ranks, all_decisions = zip(*self._parts, strict=True)
            ranks = Ranks._make(map(np.concatenate, zip(*all_ranks, strict=True)))
            decisions = Decisions.joined(all_decisions)
            keys = ranks.numbers * (ranks.slots.max(initial=0) + 1) + ranks.slots
            rows = len(keys) - 1 - np.unique(keys[::-1], return_index=True)[1]
            priorities, sizes = ranks.take(rows).priorities, _sizes(decisions)[rows]
            floors = map(_highest_left_out, priorities, [sizes] * 2, (LATEST, SPREAD))
            self.floors = np.maximum(self.floors, list(floors))
            rows = rows[(priorities > self.floors[:, None]).any(axis=0)]
            self._parts = [(ranks.take(rows), decisions.take(rows).trimmed())]
            self._unmerged = 0.0
        return self._parts[0]


def thinned(actions: Ints, rewarded: Bools, draws: Floats, room: int) -> tuple[Ints, Floats]:
    """Return a stratified sample of about `room` decisions, as indices and weights.

    The strata are each action's rewarded decisions, and its unrewarded ones. All get the same room,
    so only the largest are thinned. A decision stays if its uniform draw is below its stratum's
    share.
    """
    if len(actions) <= room:
        return np.arange(len(actions)), np.ones(len(actions))
    strata = 2 * actions + rewarded
    sizes = np.bincount(strata, minlength=2 * actions.max() + 2)
    ordered = np.sort(sizes)
    each = ((room - ordered.cumsum() + ordered) / np.arange(len(sizes), 0, -1)).max()
    weights = np.maximum(sizes / each, 1)
    rows = np.flatnonzero(draws * weights[strata] < 1)
    # Thinning by action alone needs no weights.
    return rows, weights[strata[rows]] / weights.reshape(-1, 2).min(axis=1)[actions[rows]]


def _sizes(decisions: Decisions) -> Floats:
    """Return how many ordinary decisions each one counts as."""
    values = sum(
        one.entries.lengths + one.embeddings.lengths / _EMBEDDED_A_VALUE for one in decisions[:2]
    )
    return np.maximum(values / _VALUES_A_ROW, 1)


def _highest_left_out(priorities: Floats, sizes: Floats, room: int) -> float:
    order = np.argsort(-priorities)
    return float(priorities[order[sizes[order].cumsum() > room]].max(initial=0))


def _uniform(numbers: Ints) -> Floats:
    """Return a hash of each number in (0, 1], by the finaliser of SplitMix64."""
    bits = numbers.astype(np.uint64) * np.uint64(0x9E3779B97F4A7C15)
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB)):
        bits = (bits ^ bits >> np.uint64(shift)) * np.uint64(factor)
    return np.asarray(((bits >> np.uint64(11)) + 1) / 2.0**53)
