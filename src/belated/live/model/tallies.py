"""Counts for the status: of rewards by age, of traffic, of the holdout, and of the feed.

When an event changes a decision's rewards, the decision is taken out as it was and put back as it
is. So the moments at which the tallies catch up make no difference, beyond rounding.
"""

import copy
import math
import zlib
from collections import Counter
from collections.abc import Iterator, Sequence
from fractions import Fraction
from typing import Any

import numpy as np

from belated.core.arrays import Floats
from belated.live.store.log import EventLog
from belated.live.store.rows import Record

BUCKETS = 12  # of age within the window, each ending at twice the age of the last
MOST_ACTIONS = 1000  # that are followed; those offered longest ago make way
GROUPS = 64  # of subjects, drawn at random: their spread gives the lift's interval
PERIODS = 64  # of the latest window, in which rewards are set against those expected
_BINS = 120  # of traffic, which double in length as time passes


class Tallies:
    """Of the events up to `number`, at the time `now`. A `sign` of −1 takes decisions out."""

    def __init__(self, window: float) -> None:
        self.window, self.number, self.now = window, 0, 0.0
        self.decisions = self.late = self.closed = self.retired = self.inactive = 0
        self.delays = np.zeros(BUCKETS, np.int64)
        # For each name: how often it was `offered`, the `latest` event that did, its `cost` then,
        # and the `bins` of its traffic.
        self.actions: dict[str, dict[str, Any]] = {}
        self.step, self.span = 1.0, list[float]()  # of traffic, in seconds
        # By [learner or holdout, group, bucket or the whole window, weight or reward].
        self.arms = np.zeros((2, GROUPS, BUCKETS + 1, 2))
        self.earned: dict[str, Sequence[int]] = {}  # those rewards, as fractions
        # By [decisions or rewards, bucket]: in all, and in each period up to the present one.
        self.outlived, self.recent = np.zeros((2, BUCKETS)), np.zeros((PERIODS + 1, 2, BUCKETS))

    @property
    def edges(self) -> Floats:
        """The age at which each bucket ends."""
        return self.window * 0.5 ** np.arange(BUCKETS - 1.0, -1, -1)

    def state_dict(self) -> dict[str, Any]:
        """Return the tallies as plain values. The table `retired` stores this form."""
        return {k: v.tolist() if isinstance(v, np.ndarray) else v for k, v in vars(self).items()}

    @classmethod
    def restored(cls, state: dict[str, Any]) -> "Tallies":
        """Return the tallies that `state_dict` gave."""
        tallies = cls(state["window"])
        for name, blank in vars(tallies).items():
            is_array = isinstance(blank, np.ndarray)
            setattr(tallies, name, np.array(state[name], blank.dtype) if is_array else state[name])
        return tallies

    def copied(self) -> "Tallies":
        """Return a copy that another thread may use."""
        return copy.deepcopy(self)

    def follow(self, log: EventLog, now: float) -> Iterator[int]:
        """Take in the passing of time, and then later events. Yield the rows read for each step."""
        if now > self.now:
            yield self._age(log, now)
        for first, last in log.spans(self.number):
            for page in log.touched(first, last):
                before = [one.until(first - 1) for one in page if one.row.number < first]
                self._count(before, -1)
                page = [one.until(last) for one in page if one.row.number <= last]
                self._note([one for one in page if one.row.number >= first], 1)
                self._mark(before, [one for one in page if one.row.number < first])
                self._count(page, 1)
            self.number = last
            yield last + 1 - first

    def remove(self, records: Sequence[Record]) -> None:
        """Take out whatever has been counted of some decisions, which are being deleted."""
        counted = [one.until(self.number) for one in records if one.row.number <= self.number]
        self._count(counted, -1)
        self._note(counted, -1)

    def retire(self, records: Sequence[Record]) -> None:
        """Count closed decisions for good, since the log will no longer hold them."""
        self._note(records, 1)
        self._count(records, 1, math.inf)
        self.retired += len(records)

    def for_window(self, window: float) -> "Tallies":
        """Return retired decisions' tallies for another window. What was late stays so."""
        if window == self.window:
            return self
        moved, blank = self.copied(), Tallies(window)
        np.add.at(
            blank.delays, blank.edges.searchsorted(self.edges).clip(0, BUCKETS - 1), self.delays
        )
        moved.window, moved.delays = window, blank.delays
        moved.outlived, moved.recent = blank.outlived, blank.recent
        return moved

    def _age(self, log: EventLog, now: float) -> int:
        earlier, self.now, rows = self.now, now, 0
        passed = min(_period(now, self.window) - _period(earlier, self.window), PERIODS + 1)
        self.recent = np.concatenate([self.recent[passed:], np.zeros_like(self.recent[:passed])])
        counted = EventLog(log.database, log.learner._replace(last_event=self.number))
        for start, end in _merged(earlier - self.edges, now - self.edges):
            if self.number and self.span and end > self.span[0] and start <= self.span[1]:
                for page in counted.pages(start, min(end, math.nextafter(self.span[1], math.inf))):
                    self._enter(page, earlier, now, 1)
                    rows += len(page)
        return rows

    def _note(self, records: Sequence[Record], sign: int) -> None:
        """Count decisions, their offers and their traffic."""
        if not records:
            return
        self.decisions += sign * len(records)
        latest = {one.offered: one.row.number for one in records}
        for offered, count in Counter(one.offered for one in records).items():
            for name in offered.names:
                action = self.actions.setdefault(name, {"offered": 0, "latest": 0, "bins": {}})
                action["offered"] += sign * count
                if sign * latest[offered] > action["latest"]:
                    action["latest"], action["cost"] = latest[offered], offered.cost(name)
        times = [one.row.at for one in records] + self.span
        self.span = [min(times), max(times)]
        while self.span[1] // self.step - self.span[0] // self.step >= _BINS:
            self.step *= 2
            for action in self.actions.values():
                action["bins"] = _halved(action["bins"])
        self._show(records, sign)
        if sign < 0 or len(self.actions) > MOST_ACTIONS:
            offered_ones = [one for one in self.actions.items() if one[1]["offered"] > 0]
            offered_ones.sort(key=lambda one: one[1]["latest"])
            self.actions = dict(offered_ones[-MOST_ACTIONS:])

    def _mark(self, before: Sequence[Record], after: Sequence[Record]) -> None:
        """Follow the activations and withdrawals of decisions that have been counted."""
        for old, new in zip(before, after, strict=True):
            if new.marks and old.active != new.active:
                self._show([old], -1)
                self._show([new], 1)

    def _show(self, records: Sequence[Record], sign: int) -> None:
        """Count each slot in its action's traffic, or else the decision as inactive."""
        rows = [one.row for one in records if one.active]
        self.inactive += sign * (len(records) - len(rows))
        places = Counter((name, row.at // self.step) for row in rows for name, _ in row.slots)
        for (name, place), count in places.items():
            bins, key = self.actions.get(name, {}).get("bins", {}), str(int(place))
            if (left := bins.pop(key, 0) + sign * count) > 0:
                bins[key] = left

    def _count(self, records: Sequence[Record], sign: int, now: float | None = None) -> None:
        """Count rewards, however young their decisions are, and the buckets outlived so far."""
        if not records:
            return
        rewarded = [record for record in records if record.rewards and record.active]
        ages = [age for record in rewarded for age, _ in record.counted]
        self.delays += sign * np.bincount(self.edges.searchsorted(ages), minlength=BUCKETS)
        self.late += sign * sum(len(record.late) for record in rewarded)
        self._enter(records, -math.inf, now or self.now, sign)

    def _enter(self, records: Sequence[Record], earlier: float, now: float, sign: int) -> None:
        """Count the buckets that some decisions outlived between two times."""
        edges, times = self.edges, np.array([record.row.at for record in records])[:, None]
        entering = (times < now - edges) & ~(times < earlier - edges)
        self.closed += sign * int(entering[:, -1].sum())
        entering &= np.array([record.active for record in records])[:, None]
        rewards, counts = np.zeros((2, len(records), BUCKETS))
        paid = [(place, *one) for place, record in enumerate(records) for one in record.counted]
        places, ages, values = np.reshape(paid, (-1, 3)).T
        cells = places.astype(np.int64), edges.searchsorted(ages)
        np.add.at(rewards, cells, values)
        np.add.at(counts, cells, values != 0)

        rows, buckets = np.nonzero(entering)
        periods = _period(times[rows, 0] + edges[buckets], self.window)
        periods = np.minimum(PERIODS + periods - _period(self.now, self.window), PERIODS)
        kept = periods >= 0
        for part, amounts in enumerate((np.ones(len(rows)), counts[rows, buckets])):
            np.add.at(self.outlived[part], buckets, sign * amounts)
            np.add.at(self.recent[:, part], (periods[kept], buckets[kept]), sign * amounts[kept])

        # Without a holdout, or with nothing else, there was nothing to compare a decision with.
        arms = [
            (place, *_arm(one))
            for place, one in enumerate(records)
            if 0 < (one.row.holdout or 0) < 1
        ]
        if arms:
            place, arm, group, weight, first = map(np.array, zip(*arms, strict=True))
            weights = sign * weight[:, None] * np.c_[entering, entering[:, -1]][place]
            np.add.at(self.arms[..., 0], (arm, group), weights * first[:, None])
            rewards[:, 0] -= [record.cost for record in records]
            earned = weights * np.c_[rewards, rewards.sum(axis=1)][place]
            for row, bucket in zip(*np.nonzero(earned), strict=True):
                self._earn((arm[row], group[row], bucket), earned[row, bucket])

    def _earn(self, cell: tuple[int, int, int], amount: float) -> None:
        """Add exactly, so that a huge amount that is taken back leaves nothing behind."""
        key = " ".join(map(str, cell))
        total = Fraction(*self.earned.get(key, (0, 1))) + Fraction(amount)
        self.earned[key], self.arms[cell][1] = total.as_integer_ratio(), float(total)


def _arm(record: Record) -> tuple[int, int, float, bool]:
    """Return a decision's arm, group and weight, and whether it is its journey's first step."""
    row, share = record.row, record.row.holdout or 0.0
    group = zlib.crc32((row.subject or row.journey or row.decision).encode()) % GROUPS
    return (
        int(bool(row.held_out)),
        group,
        1 / (share if row.held_out else 1 - share),
        not row.earlier,
    )


def _period(times: Any, window: float) -> Any:
    return np.floor(times * (PERIODS / window)).astype(np.int64)


def _merged(starts: Floats, ends: Floats) -> Iterator[tuple[float, float]]:
    """Join each bucket's span of decision times with those it overlaps, to read each once."""
    start, end = float(starts[-1]), float(ends[-1])
    for next_start, next_end in zip(starts[-2::-1].tolist(), ends[-2::-1].tolist(), strict=True):
        if next_start > end:
            yield start, end
            start = next_start
        end = next_end
    yield start, end


def _halved(bins: dict[str, int]) -> dict[str, int]:
    wider: dict[str, int] = {}
    for place, count in bins.items():
        wider[str(int(place) // 2)] = wider.get(str(int(place) // 2), 0) + count
    return wider
