"""Deleting a subject, the decisions past their retention, or a whole learner.

Each deletes one page of rows in a transaction, so that requests get their turn, and each can be
interrupted and repeated. On SQLite, a row of `unvacuumed` records that the file may keep stray
copies of deleted rows.
"""

import math
import threading
import time
import uuid
from collections.abc import Callable, Collection, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from functools import partial

from belated.live.background import logger
from belated.live.counts import counter
from belated.live.errors import NotFoundError, StoreError, UnavailableError
from belated.live.store import periods, snapshots
from belated.live.store.backend import Transaction
from belated.live.store.database import Database
from belated.live.store.log import DELETED, PAGE, EventLog, learner_row
from belated.live.store.rows import DECISION, ERASURE, FINISH, RETENTION

_GAP = 0.003  # seconds between transactions, in which a waiting process can take the lock
_GATHERING = 1.0  # seconds at most that a vacuum waits for other erasures, so that they share it

Step = Callable[[EventLog, Transaction], bool]  # deletes a page, and says whether to go on


class Eraser:
    """Deletes on the caller's thread. Erasures that come together share one vacuum."""

    def __init__(self, database: Database, defer_vacuum: bool) -> None:
        self._database, self._defer_vacuum = database, defer_vacuum
        self._page_lock, self._vacuuming = threading.Lock(), threading.Lock()
        self._erasing, self._changed = 0, threading.Condition()

    def forget(self, name: str, subject: str) -> None:
        """Erase a subject's decisions and rewards, with the rest of their journeys."""
        if self._database.unstorable([subject]):  # so it was never stored, and cannot be sought
            EventLog.find(self._database, name)
            return
        with self._vacuumed():
            self._repeat(name, lambda log, transaction: _forget_page(log, transaction, subject))

    def delete(self, name: str) -> None:
        """Delete a learner. Its name is free at once, and the rest follows even after a crash."""
        with self._database.writing() as transaction:
            learner = learner_row(transaction, name, lock=True)
            hidden = f"{DELETED}{uuid.uuid4().hex}"
            transaction.run("UPDATE learners SET name = ? WHERE id = ?", hidden, learner.id)
        with self._vacuumed():
            self.finish_deleting(hidden)

    def finish_deleting(self, hidden: str) -> None:
        """Delete the rows of a learner that `delete` has renamed to `hidden`."""
        with suppress(NotFoundError):  # another process has finished it
            self._repeat(hidden, _delete_page)

    def retire(self, log: EventLog, now: float, counting: AbstractContextManager[object]) -> None:
        """Delete the decisions and the unmatched rewards that are past the retention.

        Each page first takes the lock `counting`, since a deletion would make a count start again.
        """
        if log.settings.retention and any(_expired(log, now, 1)):
            self._repeat(log.learner.name, partial(_retire_page, now=now), counting)

    def vacuum(self) -> bool:
        """Rewrite a SQLite file if anything has been deleted from it, and say whether it was."""
        with self._vacuuming:
            with self._changed:
                self._changed.wait_for(lambda: not self._erasing, _GATHERING)
            with self._database.reading() as transaction:
                marks = transaction.run("SELECT id FROM unvacuumed")
            if marks:
                self._database.vacuum()
                with self._database.writing() as transaction:
                    for mark in marks:
                        transaction.run("DELETE FROM unvacuumed WHERE id = ?", *mark)
            return bool(marks)

    @contextmanager
    def _vacuumed(self) -> Iterator[None]:
        """Wrap an erasure, and then vacuum a SQLite file unless that is deferred."""
        with self._changed:
            self._erasing += 1
        try:
            yield
        finally:
            with self._changed:
                self._erasing -= 1
                self._changed.notify_all()
        if self._database.is_file and not self._defer_vacuum:
            try:
                self.vacuum()
            except UnavailableError as error:
                if not self._database.lacks_room(error):
                    raise
                logger.warning(
                    "The rows are deleted, but %s may keep stray copies: there is no room to "
                    "rewrite it. Free twice its size, and run belated vacuum.",
                    self._database.name,
                )

    def _repeat(
        self, name: str, step: Step, turn: AbstractContextManager[object] | None = None
    ) -> None:
        """Run `step` under the learner's lock, a transaction at a time, until it returns False."""
        while True:
            with turn or nullcontext(), self._page_lock, self._database.writing() as transaction:
                learner = learner_row(transaction, name, lock=True)
                more = step(EventLog(self._database, learner, transaction), transaction)
            if not more:
                return
            time.sleep(_GAP)


def _forget_page(log: EventLog, transaction: Transaction, subject: str) -> bool:
    theirs = transaction.run(
        "SELECT decision, journey, number FROM events "
        "WHERE learner = ? AND subject BETWEEN ? AND ? ORDER BY subject LIMIT ?",
        *(log.learner.id, subject, subject, PAGE),
    )
    steps = log.events("journey", {journey for _, journey, _ in theirs} - {None})
    # A journey's steps that name nobody go first, while the subject's still lead to them.
    anonymous = [one.decision for one in steps if one.kind == DECISION and not one.subject]
    ids = anonymous[:PAGE] or [*dict.fromkeys(id for id, *_ in theirs if id)]
    finishes = [one.number for one in steps if one.kind == FINISH]
    if unmatched := [number for id, _, number in theirs if not id]:
        _mark_unvacuumed(log.database, transaction, ERASURE)
    transaction.delete_events(log.learner.id, [*finishes, *unmatched])
    deleted = _delete_decisions(log, transaction, ids, ERASURE)
    return bool(anonymous) or deleted < len(ids) or len(theirs) == PAGE


def _retire_page(log: EventLog, transaction: Transaction, now: float) -> bool:
    ids, unmatched = _expired(log, now, PAGE)
    journeys = {one.journey for one in log.events("decision", ids)} - {None}
    _delete_decisions(log, transaction, ids, RETENTION)
    left = log.events("journey", journeys)
    going = {one.journey for one in left if one.kind == DECISION}
    finishes = [one.number for one in left if one.journey not in going]
    transaction.delete_events(log.learner.id, [*unmatched, *finishes])
    return bool(ids or unmatched)


def _expired(log: EventLog, now: float, most: int) -> tuple[list[str], list[int]]:
    """Return the ids of the oldest expired decisions, and the numbers of expired early events."""
    before = now - (log.settings.retention or math.inf)
    ids = [id for *_, id in log.dated((-math.inf, 0), before, most)]
    with log.reading() as transaction:
        unmatched = transaction.run(
            "SELECT number FROM events WHERE learner = ? AND early IS NOT NULL AND stamp < ? "
            "ORDER BY stamp LIMIT ?",
            *(log.learner.id, before, most),
        )
    return ids, [number for (number,) in unmatched]


def _delete_decisions(log: EventLog, transaction: Transaction, ids: list[str], cause: str) -> int:
    """Delete as many of these decisions as fit in a page, and return how many that was."""
    if not ids:
        return 0
    learner = log.learner
    try:
        records = next(log.decisions(ids))
        events = [event for one in records for event in (one.row, *one.rewards, *one.marks)]
        counter.remove_from_snapshot(transaction, learner, records, retire=cause == RETENTION)
    except StoreError:
        if cause == RETENTION:
            raise
        events = log.events("decision", ids)  # a damaged row can be forgotten all the same
        snapshots.store(transaction, learner.id, snapshots.TALLIES, None)
    transaction.delete_events(learner.id, [one.number for one in events])
    _drop_unused_sets(transaction, learner.id, {one.action_set for one in events if one.action_set})
    transaction.run("UPDATE learners SET generation = generation + 1 WHERE id = ?", learner.id)
    _mark_unvacuumed(log.database, transaction, cause)
    return sum(one.kind == DECISION for one in events)


def _drop_unused_sets(transaction: Transaction, learner: int, ids: Collection[int]) -> None:
    for id in ids:
        if not transaction.run(
            "SELECT 1 FROM events WHERE learner = ? AND action_set BETWEEN ? AND ? "
            "ORDER BY action_set LIMIT 1",
            *(learner, id, id),
        ):
            transaction.run("DELETE FROM action_sets WHERE learner = ? AND id = ?", learner, id)


def _delete_page(log: EventLog, transaction: Transaction) -> bool:
    learner = log.learner.id
    _mark_unvacuumed(log.database, transaction, ERASURE)
    for table, key in (("events", "number"), ("action_sets", "id")):
        first = f"SELECT {key} FROM {table} WHERE learner = ? ORDER BY {key} LIMIT ?"
        if found := transaction.run(first, learner, 4 * PAGE):
            wanted = f"learner = ? AND {key} BETWEEN ? AND ?"
            transaction.run(f"DELETE FROM {table} WHERE {wanted}", learner, *found[0], *found[-1])
            return True
    if periods.delete_page(transaction, learner):
        return True
    for table in ("retired", "snapshots"):
        transaction.run(f"DELETE FROM {table} WHERE learner = ?", learner)
    transaction.run("DELETE FROM learners WHERE id = ?", learner)
    return False


def _mark_unvacuumed(database: Database, transaction: Transaction, cause: str) -> None:
    """Record a deletion under a new id, so that a vacuum already under way cannot clear it."""
    if database.is_file:
        transaction.run("DELETE FROM unvacuumed WHERE cause = ?", cause)
        transaction.run("INSERT INTO unvacuumed VALUES (?, ?)", uuid.uuid4().hex, cause)
