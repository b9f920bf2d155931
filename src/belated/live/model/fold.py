"""The fold: all that a learner knows, as a function of its log and the time.

When an event changes a decision's rewards, the decision is taken out of the tallies as it was and
put back as it is, and replaces its row in the sample. So neither the batching of events nor the
moments at which the fold catches up make any difference, beyond rounding.
"""

import copy
import math
from collections.abc import Iterator, Sequence

import numpy as np

from belated.core import archive
from belated.core.arrays import Floats
from belated.live.model import columns
from belated.live.model.tallies import BUCKETS, Tallies, aged
from belated.live.requests import Settings
from belated.live.store.log import EventLog, Record
from belated.rewards.model import RewardModel
from belated.rewards.sample import Sample

_KIND = "live/fold-5"  # a snapshot of any other kind is rebuilt


class Fold:
    """Tallies and a sample of bounded size, over the events up to `number`, at the time `now`."""

    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.edges = settings.window * 0.5 ** np.arange(BUCKETS - 1.0, -1, -1)
        self.tallies, self.sample = Tallies(), Sample()
        self.number, self.now = 0, -math.inf
        self.entries = 0  # counts the changes to the tallies' age buckets

    def catch_up(self, log: EventLog, now: float) -> None:
        """Take in the log's later events, and then the passing of time."""
        for last, records in log.after(self.number):
            before = [one.until(self.number) for one in records if one.row.number <= self.number]
            for record in records:
                if record.row.number > self.number:
                    self.tallies.note(record.row, record.request)
            for some, sign in ((before, -1), (records, 1)):
                self.tallies.count(some, self.edges, sign)
                self._enter(some, -math.inf, sign)
            self._sample(records)
            self.number = last
        if now > self.now:
            earlier, self.now = self.now, now
            self.tallies.advance(now, self.settings.window)
            for start, end in _merged(earlier - self.edges, now - self.edges):
                if end > self.tallies.span[0] and start <= self.tallies.span[1]:
                    for page in log.pages(start, end):
                        self._enter(page, earlier, 1)

    def model(self) -> RewardModel:
        """Fit the model of a decision's own reward."""
        window, half_life = self.settings.window, self.settings.half_life
        return RewardModel(self.sample.decisions(), self.now, window, half_life)

    def copied(self) -> "Fold":
        """Return a copy that another thread may use."""
        fold = copy.copy(self)
        fold.tallies, fold.sample = self.tallies.copied(), copy.copy(self.sample)
        return fold

    def saved(self) -> bytes:
        """Return a snapshot."""
        parts = {"tallies": self.tallies.state_dict(), "sample": self.sample.state_dict()}
        return archive.to_bytes(_KIND, parts | {"at": [self.number, self.now]})

    @classmethod
    def restored(cls, settings: Settings, content: bytes) -> "Fold":
        """Return what a snapshot holds or, if that cannot be read, the fold of nothing."""
        fold = cls(settings)
        if saved := archive.from_bytes(_KIND, content):
            fold.number, fold.now = saved["at"]
            fold.tallies.load_state_dict(saved["tallies"])
            fold.sample.load_state_dict(saved["sample"])
        return fold

    def _sample(self, records: Sequence[Record]) -> None:
        ranks = columns.ranks_of(records)
        if len(places := self.sample.wanted(ranks)):
            wanted = [records[place] for place in places.tolist()]
            decisions = columns.decisions_of(wanted, [one.counted for one in wanted])
            self.sample.put(ranks.take(places), decisions)

    def _enter(self, records: Sequence[Record], earlier: float, sign: int) -> None:
        some = aged(records, self.edges, earlier, self.now)
        if some.records:
            self.tallies.enter(some, self.settings.window, sign)
            self.entries += int(some.entering.sum())


def _merged(starts: Floats, ends: Floats) -> Iterator[tuple[float, float]]:
    """Join each bucket's span of decision times with those it overlaps, to read each once."""
    start, end = float(starts[-1]), float(ends[-1])
    for next_start, next_end in zip(starts[-2::-1].tolist(), ends[-2::-1].tolist(), strict=True):
        if next_start > end:
            yield start, end
            start = next_start
        end = next_end
    yield start, end
