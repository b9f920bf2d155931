"""Reading a learner's events, in pages of few rows and bytes, so as not to hold up a commit."""

import math
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from contextlib import AbstractContextManager, nullcontext
from functools import cache
from operator import itemgetter
from typing import Any, Self

from belated.core.errors import quote
from belated.live.errors import NotFoundError
from belated.live.store.backend import Rows, Transaction
from belated.live.store.database import Database
from belated.live.store.rows import DECISION, ERASURE, REWARD, ActionSet, Event, LearnerRow, Record

# A page is small, since on SQLite a reader holds up commits.
PAGE = 250  # rows
PAGE_SIZE = 2_000_000  # characters of their requests and actions
DELETED = " "  # starts the name of a learner that is being deleted, as no other name can
_SHORT_REQUEST = 2000  # characters of a request that is read with its row; longer ones come later

_LEARNERS = f"SELECT {', '.join(LearnerRow._fields).replace('_json', '')} FROM learners"
_EVENT = ", ".join(Event._fields)
_number = itemgetter(1)


class EventLog:
    """A learner's events up to its row's `last_event`. Those deleted since then are left out.

    Each page is read in a transaction of its own, unless the log is `within` one.
    """

    def __init__(
        self, database: Database, learner: LearnerRow, within: Transaction | None = None
    ) -> None:
        self.database, self.learner, self._within = database, learner, within
        self.settings = learner.settings
        self._sets: dict[Any, ActionSet] = {}  # of the latest page, by id

    @classmethod
    def find(cls, database: Database, name: str) -> Self:
        """Return a learner's log as it is now."""
        with database.reading() as transaction:
            return cls(database, learner_row(transaction, name))

    def reading(self) -> AbstractContextManager[Transaction]:
        """Return the transaction for one page."""
        return nullcontext(self._within) if self._within else self.database.reading()

    def spans(self, after: int) -> list[tuple[int, int]]:
        """Return the first and last number of each page of the events after a number."""
        end = self.learner.last_event
        return [(first, min(first + PAGE - 1, end)) for first in range(after + 1, end + 1, PAGE)]

    def touched(self, first: int, last: int) -> Iterator[list[Record]]:
        """Yield the decisions that a span of events made or changed."""
        with self.reading() as transaction:
            found = transaction.run(
                "SELECT decision FROM events WHERE learner = ? AND number BETWEEN ? AND ? "
                "ORDER BY number",
                *(self.learner.id, first, last),
            )
        return self.decisions({id for (id,) in found if id})

    def numbered(self, numbers: Sequence[int]) -> Iterator[list[Record]]:
        """Yield the decisions that have these numbers."""
        for page in self._columns("decision", numbers):
            yield from self.decisions(page)

    def existing(self, numbers: Sequence[int]) -> list[int]:
        """Return those of the numbers whose events have not been deleted."""
        return [number for page in self._columns("number", numbers) for number in page]

    def pages(
        self, start: float = -math.inf, end: float = math.inf, *, backwards: bool = False
    ) -> Iterator[list[Record]]:
        """Yield the decisions made from `start` until before `end`, in order of time."""
        place = (end, 0) if backwards else (start, 0)
        while True:
            page = self.dated(place, start if backwards else end, PAGE, backwards=backwards)
            yield from self.decisions([id for *_, id in page])
            if len(page) < PAGE:
                return
            place = page[-1][:2]

    def dated(
        self, after: tuple[float, int], bound: float, count: int, *, backwards: bool = False
    ) -> list[tuple[float, int, str]]:
        """Return the time, number and id of up to `count` decisions, in order of time.

        They start beyond the (time, number) `after`, and stop at the time `bound`.
        """
        onward, inside, order = ("<", ">=", "DESC") if backwards else (">", "<", "ASC")
        with self.reading() as transaction:
            # Without the "+ 0", a planner may use the index of numbers and sort the whole log.
            return transaction.run(
                "SELECT at, number, decision FROM events WHERE learner = ? AND action IS NOT NULL "
                f"AND (at, number) {onward} (?, ?) AND at {inside} ? AND number + 0 <= ? "
                f"ORDER BY at {order}, number {order} LIMIT ?",
                *(self.learner.id, *after, bound, self.learner.last_event, count),
            )

    def decisions(self, ids: Collection[str]) -> Iterator[list[Record]]:
        """Yield decisions in pages: in the order of `ids` if that is a list, else by number."""
        rewards, marks = defaultdict[str, list[Event]](list), defaultdict[str, list[Event]](list)
        rows = {}
        for one in self.events("decision", ids):
            if one.kind == REWARD:
                rewards[one.decision].append(one)
            elif one.kind == DECISION:
                rows[one.decision] = one
            else:
                marks[one.decision].append(one)
        ordered = [rows[id] for id in ids if id in rows] if isinstance(ids, list) else rows.values()
        window = self.settings.window
        for some in _by_size([*ordered]):
            some = self._with_requests(some)
            pairs = zip(some, self._action_sets(some), strict=True)
            if records := [
                Record(one, rewards[one.decision], at, window, marks.get(one.decision, ()))
                for one, at in pairs
                if at
            ]:
                yield records

    def record(self, id: str) -> Record | None:
        """Return one decision."""
        return next(self.decisions([id]), [None])[0]

    def events(self, key: str, values: Collection[Any], *condition: Any) -> list[Event]:
        """Return the events whose column `key` has one of the values, in order of number.

        A request longer than `_SHORT_REQUEST` is None.
        """
        if not values:
            return []
        with self.reading() as transaction:
            columns, learner = _event_columns(transaction.size), self.learner.id
            found = transaction.select(columns, "events", learner, key, values, *condition)
        return self._checked(sorted(found, key=_number))

    def of_subject(
        self, subject: str, start: float, end: float, before: int | None = None
    ) -> Iterator[Event]:
        """Yield a subject's decisions between two times, from the latest back.

        Of those made at `end` itself, only the ones with a number below `before` are yielded.
        """
        place, count = (end, before or self.learner.last_event + 1), 2
        while True:
            bounds = "AND at >= ? AND (at, number) < (?, ?) ORDER BY at DESC, number DESC LIMIT ?"
            page = self._with_key(subject, "", bounds, start, *place, count)
            yield from self._checked(page)
            if len(page) < count:
                return
            last, count = Event._make(page[-1]), min(4 * count, PAGE)
            place = last.at, last.number

    def keyed(self, subject: str, key: str) -> list[Event]:
        """Return the rewards that were sent for a subject under a key, in order."""
        return self._checked(sorted(self._with_key(subject, key, "ORDER BY at"), key=_number))

    def unmatched(self, subjects: Collection[Any], since: float) -> list[Event]:
        """Return some subjects' rewards that happened since a time, and have no decision."""
        return self.events("subject", subjects, "AND decision IS NULL AND at >= ?", since)

    def count_early(self, since: float) -> tuple[int, int]:
        """Count the rewards since a time that await a decision: all, and those by subject."""
        with self.reading() as transaction:
            [(early, unmatched)] = transaction.run(
                "SELECT count(value), count(subject) FROM events "
                "WHERE learner = ? AND early IS NOT NULL AND stamp >= ?",
                *(self.learner.id, since),
            )
        return early, unmatched

    def owes_vacuum(self) -> bool:
        """Say whether erased rows, of any learner, may have left stray copies in the file."""
        with self.reading() as transaction:
            return bool(transaction.run("SELECT 1 FROM unvacuumed WHERE cause = ?", ERASURE))

    def _with_key(self, subject: str, key: str, rest: str, *parameters: Any) -> Rows:
        with self.reading() as transaction:
            return transaction.run(
                f"SELECT {_event_columns(transaction.size)} FROM events "
                f"WHERE learner = ? AND subject = ? AND key = ? {rest}",
                *(self.learner.id, subject, key, *parameters),
            )

    def _checked(self, rows: Rows) -> list[Event]:
        events = [Event._make(one) for one in rows if one[1] <= self.learner.last_event]
        for one in events:  # SQLite lets any column hold anything
            if type(one.at) is not float or (one.kind == REWARD and type(one.value) is not float):
                raise one.damaged()
        return events

    def _columns(self, column: str, numbers: Sequence[int]) -> Iterator[list[Any]]:
        for first in range(0, len(numbers), PAGE):
            with self.reading() as transaction:
                some = numbers[first : first + PAGE]
                found = transaction.select(column, "events", self.learner.id, "number", some)
            yield [value for (value,) in found]

    def _with_requests(self, rows: list[Event]) -> list[Event]:
        if not (wanted := [one.number for one in rows if one.request is None]):
            return rows
        with self.reading() as transaction:
            found = transaction.select(
                "number, request", "events", self.learner.id, "number", wanted
            )
        texts = {one.number: one.request for one in rows if one.request is not None} | dict(found)
        return [one._replace(request=texts[one.number]) for one in rows if one.number in texts]

    def _action_sets(self, rows: list[Event]) -> list[ActionSet | None]:
        """Return each decision's actions, or None if it has just been erased."""
        users = {one.action_set: one for one in rows if one.action_set}
        self._sets = {id: self._sets[id] for id in users if id in self._sets}
        if wanted := users.keys() - self._sets.keys():
            with self.reading() as transaction:
                found = transaction.select(
                    "id, content", "action_sets", self.learner.id, "id", wanted
                )
            for id, content in found:
                self._sets[id] = _action_set(users[id], users[id].decoded(content, list))
            if lost := self.existing([users[id].number for id in wanted - self._sets.keys()]):
                raise next(one for one in rows if one.number == lost[0]).damaged()
        return [
            self._sets.get(one.action_set)
            if one.action_set
            else _action_set(one, one.decoded(one.request).get("actions"))
            for one in rows
        ]


def learner_rows(database: Database) -> list[LearnerRow]:
    """Return a database's learners, with those that are being deleted."""
    with database.reading() as transaction:
        return [*map(LearnerRow._make, transaction.run(_LEARNERS))]


def learner_names(database: Database) -> list[str]:
    """Return the names of a database's learners, in order."""
    return sorted(row.name for row in learner_rows(database) if not row.name.startswith(DELETED))


def learner_row(transaction: Transaction, name: str, *, lock: bool = False) -> LearnerRow:
    """Return a learner's row. `lock` keeps other writers out until the transaction ends."""
    if not (found := transaction.run(f"{_LEARNERS} WHERE name = ?{transaction.lock * lock}", name)):
        raise NotFoundError(f"there is no learner {quote(name)}; create it, with a window")
    return LearnerRow._make(found[0])


@cache
def _event_columns(size: str) -> str:
    """Return an event's columns as SQL, with NULL for a long request. `size` measures text."""
    columns = _EVENT.replace(
        "request", f"CASE WHEN {size}(request) <= {_SHORT_REQUEST} THEN request END"
    )
    return columns.replace(", size", f", coalesce(size, {size}(request))")


def _by_size(rows: list[Event]) -> Iterator[list[Event]]:
    """Split rows into runs of a page's size, in which a set of actions counts once."""
    first = size = 0
    sets = set[int | None]()
    for place, one in enumerate(rows):
        shared = one.action_set and one.action_set in sets and one.request is not None
        size += len(one.request) if shared else one.size
        sets.add(one.action_set)
        if size > PAGE_SIZE or place == len(rows) - 1:
            yield rows[first : place + 1]
            first, size, sets = place + 1, 0, set()


def _action_set(row: Event, actions: Any) -> ActionSet:
    try:
        if row.action in (offered := ActionSet(actions)).by_name:
            return offered
    except (KeyError, TypeError):
        pass
    raise row.damaged()
