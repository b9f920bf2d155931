"""The status's counts: decisions, rewards by age, the traffic and the sums for the lift.

When an event changes a decision's rewards, the decision is taken out as it was and put back as it
is. So the moments at which the tallies catch up make no difference, beyond rounding.
"""

import math
from collections.abc import Iterator, Sequence
from itertools import compress
from typing import Any

import numpy as np
from pydantic_core import from_json, to_json

from belated.core.arrays import Floats
from belated.live.counts.lift import CLOSED, SO_FAR, Arms
from belated.live.counts.traffic import Traffic
from belated.live.store.log import EventLog
from belated.live.store.rows import Record

BUCKETS = 12  # of a reward's age within the window, each ending at twice the age of the last
PERIODS = 64  # slices of the latest window, in which rewards are compared with those expected


class Tallies:
    """The counts of the events up to `number`, at the time `now`.

    The attributes' names are stored, in the table `retired`. A `sign` of −1 takes decisions out.

    Attributes:
        closed: The decisions whose window has closed.
        delays: The rewards that count, by bucket of age.
        outlived: With shape (2, BUCKETS), the decisions that are older than each bucket's end, and
            their rewards in that bucket.
        recent: With shape (PERIODS + 1, 2, BUCKETS), the same by the period in which the decisions
            passed that age, up to the present period.
    """

    def __init__(self, window: float) -> None:
        self.window, self.number, self.now = window, 0, 0.0
        self.decisions = self.late = self.closed = self.retired = 0
        self.delays = np.zeros(BUCKETS, np.int64)
        self.traffic, self.arms = Traffic(), Arms()
        self.outlived, self.recent = np.zeros((2, BUCKETS)), np.zeros((PERIODS + 1, 2, BUCKETS))

    @property
    def edges(self) -> Floats:
        """The age at which each bucket ends."""
        return self.window * 0.5 ** np.arange(BUCKETS - 1.0, -1, -1)

    def state_dict(self) -> dict[str, Any]:
        """Return the tallies as plain values. The table `retired` stores this form."""
        arrays = {k: v.tolist() for k, v in vars(self).items() if isinstance(v, np.ndarray)}
        return vars(self) | arrays | {"traffic": vars(self.traffic), "arms": vars(self.arms)}

    @classmethod
    def restored(cls, state: dict[str, Any]) -> "Tallies":
        """Return the tallies that `state_dict` gave."""
        tallies = cls(state["window"])
        for name, blank in vars(tallies).items():
            is_array = isinstance(blank, np.ndarray)
            setattr(tallies, name, np.array(state[name], blank.dtype) if is_array else state[name])
        tallies.traffic, tallies.arms = Traffic(**state["traffic"]), Arms(**state["arms"])
        return tallies

    def copied(self) -> "Tallies":
        """Return a copy that another thread may use."""
        return Tallies.restored(from_json(to_json(self.state_dict())))

    def follow(self, log: EventLog, now: float) -> Iterator[int]:
        """Catch up with the time, and then with later events. Yield the rows read at each step."""
        if now > self.now:
            yield self._advance(log, now)
        for first, last in log.spans(self.number):
            for page in log.touched(first, last):
                before = [one.until(first - 1) for one in page if one.row.number < first]
                self._count_rewards(before, -1)
                page = [one.until(last) for one in page if one.row.number <= last]
                self._count_decisions([one for one in page if one.row.number >= first], 1)
                self._count_marks(before, [one for one in page if one.row.number < first])
                self._count_rewards(page, 1)
            self.number = last
            yield last + 1 - first

    def remove(self, records: Sequence[Record]) -> None:
        """Take out whatever has been counted of some decisions, which are being deleted."""
        counted = [one.until(self.number) for one in records if one.row.number <= self.number]
        self._count_rewards(counted, -1)
        self._count_decisions(counted, -1)

    def retire(self, records: Sequence[Record]) -> None:
        """Count closed decisions for good, since the log will no longer hold them."""
        self._count_decisions(records, 1)
        self._count_rewards(records, 1, math.inf)
        self.retired += len(records)

    def for_window(self, window: float) -> "Tallies":
        """Return retired decisions' tallies, rebinned for another window. Late stays late."""
        if window == self.window:
            return self
        moved, blank = self.copied(), Tallies(window)
        np.add.at(
            blank.delays, blank.edges.searchsorted(self.edges).clip(0, BUCKETS - 1), self.delays
        )
        moved.window, moved.delays = window, blank.delays
        moved.outlived, moved.recent = blank.outlived, blank.recent
        return moved

    def _advance(self, log: EventLog, now: float) -> int:
        """Move the time on, count the buckets outlived meanwhile, and return the rows read."""
        earlier, self.now, rows = self.now, now, 0
        passed = min(_period(now, self.window) - _period(earlier, self.window), PERIODS + 1)
        self.recent = np.concatenate([self.recent[passed:], np.zeros_like(self.recent[:passed])])
        span = self.traffic.span
        counted = EventLog(log.database, log.learner._replace(last_event=self.number))
        for start, end in _merge_spans(earlier - self.edges, now - self.edges):
            if self.number and span and end > span[0] and start <= span[1]:
                for page in counted.pages(start, min(end, math.nextafter(span[1], math.inf))):
                    self._count_outlived(page, earlier, now, 1)
                    rows += len(page)
        return rows

    def _count_decisions(self, records: Sequence[Record], sign: int) -> None:
        """Count decisions, and their traffic."""
        if records:
            self.decisions += sign * len(records)
            self.traffic.offer(records, sign)

    def _count_marks(self, before: Sequence[Record], after: Sequence[Record]) -> None:
        """Follow the activations and withdrawals of decisions that have been counted."""
        pairs = zip(before, after, strict=True)
        if changed := [(old, new) for old, new in pairs if new.marks and old.active != new.active]:
            self.traffic.show([old for old, _ in changed], -1)
            self.traffic.show([new for _, new in changed], 1)

    def _count_rewards(
        self, records: Sequence[Record], sign: int, now: float | None = None
    ) -> None:
        """Count rewards, however young their decisions are, and the buckets outlived so far."""
        if not records:
            return
        rewarded = [record for record in records if record.rewards and record.active]
        ages = [age for record in rewarded for age, _ in record.counted]
        self.delays += sign * np.bincount(self.edges.searchsorted(ages), minlength=BUCKETS)
        self.late += sign * sum(len(record.late) for record in rewarded)
        self.arms.add(SO_FAR, records, sign)
        self._count_outlived(records, -math.inf, now or self.now, sign)

    def _count_outlived(
        self, records: Sequence[Record], earlier: float, now: float, sign: int
    ) -> None:
        """Count the buckets that some decisions outlived between two times."""
        edges, times = self.edges, np.array([record.row.at for record in records])[:, None]
        entering = (times < now - edges) & ~(times < earlier - edges)
        self.closed += sign * int(entering[:, -1].sum())
        self.arms.add(CLOSED, [*compress(records, entering[:, -1])], sign)
        entering &= np.array([record.active for record in records])[:, None]
        counts = np.zeros((len(records), BUCKETS))
        paid = [(place, *one) for place, record in enumerate(records) for one in record.counted]
        places, ages, values = np.reshape(paid, (-1, 3)).T
        cells = places.astype(np.int64), edges.searchsorted(ages)
        np.add.at(counts, cells, values != 0)

        rows, buckets = np.nonzero(entering)
        periods = _period(times[rows, 0] + edges[buckets], self.window)
        periods = np.minimum(PERIODS + periods - _period(self.now, self.window), PERIODS)
        kept = periods >= 0
        for part, amounts in enumerate((np.ones(len(rows)), counts[rows, buckets])):
            np.add.at(self.outlived[part], buckets, sign * amounts)
            np.add.at(self.recent[:, part], (periods[kept], buckets[kept]), sign * amounts[kept])


def _period(times: Any, window: float) -> Any:
    return np.floor(times * (PERIODS / window)).astype(np.int64)


def _merge_spans(starts: Floats, ends: Floats) -> Iterator[tuple[float, float]]:
    """Yield the union of the buckets' spans of decision times, so that each is read once."""
    start, end = float(starts[-1]), float(ends[-1])
    for next_start, next_end in zip(starts[-2::-1].tolist(), ends[-2::-1].tolist(), strict=True):
        if next_start > end:
            yield start, end
            start = next_start
        end = next_end
    yield start, end
