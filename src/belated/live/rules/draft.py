"""A learner's log as a batch sees it: the stored events that it needs, and those that it adds."""

from collections import defaultdict
from collections.abc import Iterable
from typing import Any

from belated.live.store.backend import Transaction
from belated.live.store.log import EventLog
from belated.live.store.rows import DECISION, REWARD, ActionSet, Event, LearnerRow


class Draft:
    """The events that a batch has read, and those that it adds. Nothing is stored until `write`.

    Attributes:
        clock: The raw reading of the clock.
        stamp: The learner's time, which new events are stamped with.
        new: The events to insert.
        by_id: The events of each decision that has been loaded, in order.
        by_journey: The same, for each journey.
        joined: The id of the decision that each early event, by number, has now found.
        duplicates: How many repeated rewards or totals the batch has seen.
        reports: How many totals and usages it has stored, which are not events.
    """

    def __init__(self, log: EventLog, clock: float, set_ids: dict[str, int]) -> None:
        self.log, self.learner, self.window = log, log.learner, log.settings.window
        self.clock, self.stamp = clock, log.learner.time(clock)
        self.new: list[Event] = []
        self.by_id: dict[str, tuple[Event, ...]] = {}
        self.by_journey: dict[str | None, list[Event]] = {}
        self.joined: dict[int, str] = {}
        self.duplicates = self.reports = 0
        self._set_ids, self._new_sets = set_ids, list[tuple[int, int, str, str]]()
        self._by_subject, self._sorted = defaultdict[str | None, list[Event]](list), 0

    def load(self, ids: Iterable[str]) -> None:
        """Read the events of those of these decisions that are not loaded yet."""
        wanted = [id for id in ids if id not in self.by_id]
        self.by_id |= dict.fromkeys(wanted, ())
        for event in self.log.events("decision", wanted):
            self.by_id[event.decision] += (event,)

    def load_journeys(self, journeys: set[str]) -> None:
        """Read the steps and finishes of some journeys."""
        for event in self.log.events("journey", journeys):
            self.by_journey.setdefault(event.journey, []).append(event)

    def decision(self, id: str) -> Event | None:
        """Return the event that made a loaded decision, or None if it has not come."""
        return next((event for event in self.by_id[id] if event.kind == DECISION), None)

    def new_of(self, subject: str) -> list[Event]:
        """Return the new events that name a subject."""
        for event in self.new[self._sorted :]:
            self._by_subject[event.subject].append(event)
        self._sorted = len(self.new)
        return self._by_subject[subject]

    def append(self, kind: str, at: float | None = None, **fields: Any) -> Event:
        """Add an event that happened `at` some time, or else now."""
        number, at = self.learner.last_event + len(self.new) + 1, self.stamp if at is None else at
        event = Event(self.learner.id, number, kind, self.stamp, self.clock, at, **fields)
        self.new.append(event)
        if event.decision:
            self.by_id[event.decision] += (event,)
        return event

    def set_id(self, offered: ActionSet, number: int) -> int:
        """Return the id of a set of actions. A new one takes the number of its first decision."""
        if not (id := self.stored_set_id(offered)):
            self._set_ids[offered.digest] = id = number
            self._new_sets.append((self.learner.id, id, offered.digest, offered.content))
        return id

    def stored_set_id(self, offered: ActionSet) -> int | None:
        """Return the id of a set of actions, if it has one."""
        if offered.digest not in self._set_ids:
            with self.log.reading() as transaction:
                key = "digest", [offered.digest]
                for (id,) in transaction.select("id", "action_sets", self.learner.id, *key):
                    self._set_ids[offered.digest] = id
        return self._set_ids.get(offered.digest)

    def write(self, transaction: Transaction) -> LearnerRow:
        """Add the new events to the transaction, and return the learner's new row."""
        learner = self.learner
        if not (self.new or self.duplicates or self.reports):
            return learner
        if self._new_sets:
            columns = "learner", "id", "digest", "content"
            transaction.insert("action_sets", columns, self._new_sets)
        if self.new:
            transaction.insert("events", Event._fields, self.new)
        for number, id in self.joined.items():
            transaction.run(
                "UPDATE events SET early = NULL, decision = ? WHERE learner = ? AND number = ?",
                *(id, learner.id, number),
            )
        counters = (
            learner.last_event + len(self.new),
            self.stamp,
            learner.reports + self.reports + sum(event.kind == REWARD for event in self.new),
            learner.duplicates + self.duplicates,
        )
        transaction.run(
            "UPDATE learners SET last_event = ?, last_stamp = ?, reports = ?, duplicates = ? "
            "WHERE id = ?",
            *counters,
            learner.id,
        )
        return LearnerRow(*learner[:5], *counters, learner.generation)
