"""Keeps a sample of a learner's decisions in step with its log."""

from collections.abc import Iterable
from contextlib import suppress

import numpy as np

from belated.live.errors import RefusalError
from belated.live.model import columns
from belated.live.store import snapshots
from belated.live.store.log import EventLog, learner_row
from belated.live.store.rows import Record
from belated.rewards.columns import Decisions
from belated.rewards.sample import Sample

_SNAPSHOT_EVERY = 5000  # events


class Sampler:
    """If a call fails, it is of no more use.

    Its snapshot lists only the sample's numbers. So it holds nothing that an erasure must remove,
    and no change of settings outdates it.
    """

    def __init__(self, log: EventLog) -> None:
        with log.reading() as transaction:
            saved = snapshots.load(transaction, log.learner.id, snapshots.SAMPLE)
        number, floors, steps = saved or (0, (0, 0), [])
        self.sample, self._saved = Sample(floors), number
        self._read = log.learner._replace(last_event=min(number, log.learner.last_event))
        self._withdrawn: list[int] = []  # numbers that the sample may still have
        self._put(log.numbered(np.cumsum(steps, dtype=np.int64).tolist()))

    def serves(self, log: EventLog) -> bool:
        """Say whether it can catch up with a log, or must be made again."""
        ours, theirs = self._read, log.learner
        same = (ours.uid, ours.settings.window) == (theirs.uid, theirs.settings.window)
        return (
            same and ours.last_event <= theirs.last_event and ours.generation <= theirs.generation
        )

    def decisions(self, log: EventLog) -> Decisions:
        """Catch up with the log, and return the sample."""
        if log.learner.generation != self._read.generation:
            self.sample.keep(np.array(log.existing(self.sample.numbers.tolist()), np.int64))
        # From the latest back, so that few of a long log's decisions are wanted and encoded.
        for span in reversed(log.spans(self._read.last_event)):
            self._put(log.touched(*span))
        if self._withdrawn:
            self.sample.keep(np.setdiff1d(self.sample.numbers, self._withdrawn))
        self._read, self._withdrawn = log.learner, []
        if log.learner.last_event - self._saved >= _SNAPSHOT_EVERY:
            self._save(log)
        return self.sample.decisions()

    def _put(self, pages: Iterable[list[Record]]) -> None:
        for page in pages:
            self._withdrawn += [one.row.number for one in page if one.marks and not one.active]
            records = [slot for one in page if one.active for slot in one.split()]
            ranks = columns.ranks_of(records)
            if len(places := self.sample.wanted(ranks)):
                wanted = [records[place] for place in places.tolist()]
                decisions = columns.decisions_of(wanted, [one.counted for one in wanted])
                self.sample.put(ranks.take(places), decisions)

    def _save(self, log: EventLog) -> None:
        self._saved, steps = log.learner.last_event, np.diff(self.sample.numbers, prepend=0)
        content = snapshots.packed([self._saved, self.sample.floors.tolist(), steps.tolist()])
        with suppress(RefusalError), log.database.writing() as transaction:
            if learner_row(transaction, log.learner.name, lock=True).uid == log.learner.uid:
                snapshots.store(transaction, log.learner.id, snapshots.SAMPLE, content)
