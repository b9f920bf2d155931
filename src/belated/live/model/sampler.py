"""Keeps a bounded sample of a learner's decisions, in the columns that the reward model takes."""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from typing import Any

import numpy as np

from belated.live.errors import RefusalError
from belated.live.store import snapshots
from belated.live.store.log import EventLog, learner_row
from belated.live.store.rows import Record
from belated.rewards.columns import POSITION, Decisions
from belated.rewards.sample import Ranks, Sample

_SNAPSHOT_EVERY = 5000  # events, and so about the most that a restart reads beyond the sample


def model_context(
    request: Mapping[str, Any], earlier: Sequence[str], slot: int = 0
) -> Mapping[str, Any]:
    """Return the context that the model sees: the request's, with earlier actions and slot."""
    context: Mapping[str, Any] = request.get("context", {})
    if not (earlier or "slots" in request):
        return context
    ours: dict[str, Any] = {f"step {step + 1}": name for step, name in enumerate(earlier)}
    if slot:  # the first slot is modelled as a single decision is
        ours[POSITION] = str(slot)
    if isinstance(places := request.get("slots"), list):
        ours["place"] = places[slot].get("features")
    return {**context, "": ours}  # no key of the user's is empty


def decisions_of(
    records: Sequence[Record], rewards: Sequence[Sequence[tuple[float, float]]]
) -> Decisions:
    """Return records as columns. `rewards` has each one's (age, amount) pairs."""
    contexts = (model_context(one.request, one.earlier, one.slot) for one in records)
    chosen = (one.offered.by_name[one.row.action] for one in records)
    return Decisions.of(contexts, chosen, [one.row.at for one in records], rewards)


def _ranks_of(records: Sequence[Record]) -> Ranks:
    """Return each decision's number, inverse propensity, rewardedness and slot.

    Those decide whether the sample keeps it.
    """
    return Ranks(
        np.array([one.row.number for one in records], np.int64),
        np.array([1 / (one.row.probability or 1) for one in records]),
        np.array([float(bool(one.rewards)) for one in records]),
        np.array([one.slot for one in records], np.int64),
    )


class Sampler:
    """A sample that follows a log. If a call fails, the sampler must be discarded.

    Its snapshot lists only the numbers of the sampled events. So it holds nothing that an erasure
    must remove, and no change of settings outdates it.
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
        """Say whether this sampler can catch up with a log. If not, a new one is needed."""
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
            ranks = _ranks_of(records)
            if len(places := self.sample.wanted(ranks)):
                wanted = [records[place] for place in places.tolist()]
                decisions = decisions_of(wanted, [one.counted for one in wanted])
                self.sample.put(ranks.take(places), decisions)

    def _save(self, log: EventLog) -> None:
        self._saved, steps = log.learner.last_event, np.diff(self.sample.numbers, prepend=0)
        content = snapshots.packed([self._saved, self.sample.floors.tolist(), steps.tolist()])
        with suppress(RefusalError), log.database.writing() as transaction:
            if learner_row(transaction, log.learner.name, lock=True).uid == log.learner.uid:
                snapshots.store(transaction, log.learner.id, snapshots.SAMPLE, content)
