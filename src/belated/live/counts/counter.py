"""Keeps a learner's tallies in step with its log, and their stored copies in step with deletions.

The table `retired` holds the tallies of the decisions that retention has deleted. A snapshot holds
those and the log's, up to some event. Whoever deletes decisions takes them out of the snapshot in
the same transaction, so that no process has to count the log again.
"""

import threading
from collections.abc import Sequence
from contextlib import suppress

from pydantic_core import from_json

from belated.core.errors import quote
from belated.live.counts.tallies import Tallies
from belated.live.errors import RefusalError, StoreError
from belated.live.store import snapshots
from belated.live.store.backend import Transaction
from belated.live.store.database import Database
from belated.live.store.log import EventLog, learner_row
from belated.live.store.rows import LearnerRow, Record, encoded

SNAPSHOT_EVERY = 5000  # rows, and so the most that a restart has to count again
_WORTH_SAVING = 100  # rows since the last snapshot, from which closing stores another
_RESTARTS = 3  # in a row with nothing saved, after which a count goes on despite deletions


class TallyCounter:
    """One learner's tallies in one process. Any thread may use it. A count holds `lock`."""

    def __init__(self, database: Database, name: str) -> None:
        self._database, self._name, self.lock = database, name, threading.Lock()
        self._cached: tuple[LearnerRow, Tallies] | None = None
        self._unsaved = 0

    def count(self, clock: float) -> tuple[EventLog, Tallies]:
        """Bring the tallies up to date, and return the log and a copy of them."""
        with self.lock:
            restarts = 0
            while True:
                log, tallies = self._resume(clock)
                whole = True
                for rows in tallies.follow(log, log.learner.time(clock)):
                    self._unsaved += rows
                    if self._unsaved >= SNAPSHOT_EVERY:
                        if self._save(log.learner, tallies):
                            restarts = 0
                        elif restarts < _RESTARTS:
                            whole = False
                            break
                if whole and self._is_exact(log.learner, tallies, restarts < _RESTARTS):
                    self._cached = log.learner, tallies
                    return log, tallies.copied()
                restarts += 1

    def close(self) -> None:
        """Leave a snapshot for the next start, unless a count is under way."""
        if self.lock.acquire(blocking=False):
            try:
                if self._cached and self._unsaved >= _WORTH_SAVING:
                    self._save(*self._cached)
            finally:
                self.lock.release()

    def _is_exact(self, counted: LearnerRow, tallies: Tallies, strictly: bool) -> bool:
        """Say whether a count stands, given any deletions that came while it ran.

        Unless `strictly`, an erasure may show only in part. Retired decisions must all show.
        """
        with self._database.reading() as transaction:
            learner = learner_row(transaction, self._name)
            return learner.continues(counted) or (
                not strictly and retired(transaction, learner).retired == tallies.retired
            )

    def _resume(self, clock: float) -> tuple[EventLog, Tallies]:
        """Return the log, and the tallies to go on from: cached, a snapshot, or the retired."""
        cached, self._cached = self._cached, None  # tallies that fail halfway are not used again
        with self._database.reading() as transaction:
            learner = learner_row(transaction, self._name)
            if cached and learner.continues(cached[0]):
                tallies: Tallies | None = cached[1]
            else:
                tallies, self._unsaved = _snapshot(transaction, learner), 0
            # Tallies that are ahead have been aged by a wrong clock.
            if not tallies or tallies.now > clock + 2 * learner.skew:
                tallies = retired(transaction, learner)
        return EventLog(self._database, learner), tallies

    def _save(self, learner: LearnerRow, tallies: Tallies) -> bool:
        """Store a snapshot if that can be done. Return False if deletions have outdated it."""
        self._unsaved, content = 0, snapshots.packed(tallies.state_dict())
        with suppress(RefusalError), self._database.writing() as transaction:
            if not learner_row(transaction, self._name, lock=True).continues(learner):
                return False
            snapshots.store(transaction, learner.id, snapshots.TALLIES, content)
        return True


def retired(transaction: Transaction, learner: LearnerRow) -> Tallies:
    """Return the tallies of the decisions that retention has deleted."""
    for (content,) in transaction.run("SELECT content FROM retired WHERE learner = ?", learner.id):
        try:
            return Tallies.restored(from_json(content)).for_window(learner.settings.window)
        except (KeyError, TypeError, ValueError):
            raise StoreError(
                f"the retired counts of the learner {quote(learner.name)} are damaged in the "
                f"database; restore a backup, or DELETE FROM retired WHERE learner = {learner.id}"
            ) from None
    return Tallies(learner.settings.window)


def remove_from_snapshot(
    transaction: Transaction, learner: LearnerRow, records: Sequence[Record], *, retire: bool
) -> None:
    """Take decisions out of the snapshot. With `retire`, their counts are kept for good."""
    if snapshot := _snapshot(transaction, learner):
        snapshot.remove(records)
        if retire:
            snapshot.retire(records)
    content = snapshots.packed(snapshot.state_dict()) if snapshot else None
    snapshots.store(transaction, learner.id, snapshots.TALLIES, content)
    if retire:
        (totals := retired(transaction, learner)).retire(records)
        transaction.run("DELETE FROM retired WHERE learner = ?", learner.id)
        transaction.run(
            "INSERT INTO retired VALUES (?, ?)", learner.id, encoded(totals.state_dict())
        )


def _snapshot(transaction: Transaction, learner: LearnerRow) -> Tallies | None:
    state = snapshots.load(transaction, learner.id, snapshots.TALLIES)
    usable = state and state["window"] == learner.settings.window
    return Tallies.restored(state) if usable else None
