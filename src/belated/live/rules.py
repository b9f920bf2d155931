"""The rules for decisions, rewards and finishes, applied under a learner's lock."""

import uuid
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from pydantic_core import from_json

from belated.core.errors import quote
from belated.live.choosing import Choice, Question
from belated.live.entries import Ask, Entry, Finish, Report
from belated.live.errors import ConflictError, NotFoundError, RefusalError, TooManyError
from belated.live.fields import rfc3339
from belated.live.store.backend import Transaction
from belated.live.store.log import EventLog
from belated.live.store.rows import (
    DECISION,
    FINISH,
    REWARD,
    ActionSet,
    Event,
    LearnerRow,
    earlier_of,
    encoded,
    is_joined,
)

MOST_REWARDS = 1000  # of one decision, corrections included
MOST_STEPS = 1000  # of a journey, where there is no horizon
_ROOM_TO_CONFIRM = 100  # events of a decision: the rest of its room is for changes

Choose = Callable[[Sequence[Question]], Sequence[Choice]]


@dataclass(frozen=True)
class Decision:
    """A choice. `probability` is None if it was made elsewhere."""

    id: str
    action: str
    probability: float | None


class Batch:
    """Some entries' new events, in one transaction. An entry that is refused adds none.

    `set_ids` has those of some stored sets of actions, by digest. The batch adds to it.

    Attributes:
        answers: For each entry, a decision's id, action and probability, or a reward's status, or
            None for a finish, or the refusal.
    """

    def __init__(
        self,
        log: EventLog,
        clock: float,
        entries: Sequence[Entry],
        choose: Choose,
        set_ids: dict[str, int],
    ) -> None:
        self._log, self._learner, self._settings = log, log.learner, log.settings
        self._clock, self._stamp, self._choose = clock, log.learner.time(clock), choose
        self._new: list[Event] = []
        self._joined: list[int] = []  # the early rewards whose decisions have now come
        self._duplicates = self._reports = 0
        self._asked: dict[str, Ask] = {}  # the new decisions, by id
        self._set_ids = set_ids
        self._new_sets: list[tuple[int, int, str, str]] = []
        # Choices are made together, until an entry comes that depends on one of them.
        self._questions: dict[int, Question] = {}  # by the entry's place
        self._open: set[str | None] = set()  # their ids and journeys

        self._by_id: dict[str, list[Event]] = {}
        self._by_journey: dict[str | None, list[Event]] = {}
        ids = {one.id for one in entries if not isinstance(one, Finish) and one.id}
        for event in log.events("decision", ids):
            self._by_id.setdefault(event.decision, []).append(event)
        journeys = {one.journey for one in entries if not isinstance(one, Report) and one.journey}
        for event in log.events("journey", journeys):
            self._by_journey.setdefault(event.journey, []).append(event)

        self.answers: list[Any] = [None] * len(entries)
        for place, entry in enumerate(entries):
            try:
                if isinstance(entry, Ask):
                    self._decide(place, entry)
                    continue
                if entry[0] in self._open:
                    self._settle()
                if isinstance(entry, Report):
                    self.answers[place] = self._reward(entry)
                else:
                    self._finish(entry.journey)
            except (ConflictError, NotFoundError, TooManyError) as refusal:
                self.answers[place] = refusal
        self._settle()

    @property
    def refusal(self) -> tuple[int, RefusalError] | None:
        """The place of the first entry that was refused, and why."""
        refused = (one for one in enumerate(self.answers) if isinstance(one[1], RefusalError))
        return next(refused, None)

    def write(self, transaction: Transaction) -> LearnerRow:
        """Add the new events to the transaction, and return the learner's new row."""
        learner = self._learner
        if not (self._new or self._duplicates):
            return learner
        if self._new_sets:
            columns = "learner", "id", "digest", "content"
            transaction.insert("action_sets", columns, self._new_sets)
        if self._new:
            transaction.insert("events", Event._fields, self._new)
        transaction.change("UPDATE events SET early = NULL", learner.id, self._joined)
        counters = (
            learner.last_event + len(self._new),
            self._stamp,
            learner.reports + self._reports,
            learner.duplicates + self._duplicates,
        )
        transaction.run(
            "UPDATE learners SET last_event = ?, last_stamp = ?, reports = ?, duplicates = ? "
            "WHERE id = ?",
            *counters,
            learner.id,
        )
        return LearnerRow(*learner[:5], *counters, learner.generation)

    def _decide(self, place: int, ask: Ask) -> None:
        """Ask for a choice, or repeat the answer that this id had."""
        if ask.id in self._open or ask.journey in self._open:
            self._settle()
        id = ask.id or str(uuid.uuid4())
        if id in self._by_id and (first := self._decision(id)):
            if not self._is_same(ask, first):
                raise ConflictError(
                    f"the id {quote(id)} was used for another request; use a new id"
                )
            self.answers[place] = id, first.action, first.probability
            return
        steps, earlier = self._steps(ask.journey) if ask.journey else ((), ())
        self._questions[place] = Question(id, ask, steps, earlier)
        self._asked[id] = ask
        self._open.add(id)
        if ask.journey:
            self._open.add(ask.journey)

    def _settle(self) -> None:
        """Make the open choices, and append their events."""
        if not self._questions:
            return
        learner, stamp, clock, new = self._learner.id, self._stamp, self._clock, self._new
        number = self._learner.last_event + len(new)
        choices = self._choose([*self._questions.values()])
        for (place, (id, ask, steps, earlier)), choice in zip(
            self._questions.items(), choices, strict=True
        ):
            number += 1
            offered = ask.offered
            event = Event(
                learner, number, DECISION, stamp, clock, stamp if ask.at is None else ask.at,
                id, "", 0, ask.request, None, None,
                ask.journey, ask.subject or (_subject_of(steps) if steps else None),
                *choice, encoded(earlier) if earlier else None,
                self._set_ids.get(offered.digest) or self._set_id(offered, number),
                len(ask.request) + len(offered.content),
            )  # fmt: skip
            new.append(event)
            if waiting := self._by_id.get(id):
                self._joined += [one.number for one in waiting]
            self._by_id[id] = [*waiting, event] if waiting else [event]
            if ask.journey:
                self._by_journey.setdefault(ask.journey, []).append(event)
            self.answers[place] = id, choice[0], choice[1]
        self._questions, self._open = {}, set()

    def _set_id(self, offered: ActionSet, number: int) -> int:
        """Return the id of a set of actions. A new one takes the number of its first decision."""
        if not (id := self._stored_set_id(offered)):
            self._new_sets.append((self._learner.id, id := number, offered.digest, offered.content))
        self._set_ids[offered.digest] = id
        return id

    def _stored_set_id(self, offered: ActionSet) -> int | None:
        if offered.digest not in self._set_ids:
            with self._log.reading() as transaction:
                key = "digest", [offered.digest]
                for (id,) in transaction.select("id", "action_sets", self._learner.id, *key):
                    self._set_ids[offered.digest] = id
        return self._set_ids.get(offered.digest)

    def _is_same(self, ask: Ask, first: Event) -> bool:
        """Say whether a request is a decision's own. Keys may be in any order, and 1 is 1.0."""
        same_set = first.action_set and first.action_set == self._stored_set_id(ask.offered)
        if same_set and ask.request == first.request:
            return True
        if twin := self._asked.get(first.decision):
            request, actions = from_json(twin.request), twin.offered.actions
        elif pages := [*self._log.decisions([first.decision])]:
            request, actions = pages[0][0].request, pages[0][0].offered.actions
        else:
            return True  # a dry run has met an erasure, and the real one will judge
        request.pop("actions", None)  # as format 1 has them
        return bool(request == from_json(ask.request) and actions == ask.offered.actions)

    def _reward(self, report: Report) -> str:
        """Add or correct a reward, and say how it counts."""
        id, key, window = report.id, report.key or "", self._settings.window
        events, decision = self._by_id.setdefault(id, []), self._decision(id)
        stored = [one for one in events if one.kind == REWARD and one.key == key]
        same_key = [  # the rest stopped waiting
            one
            for one in stored
            if (is_joined(one, decision, window) if decision else one.stamp >= self._stamp - window)
        ]
        revision = stored[-1].revision + 1 if stored else 0  # retention may have taken the first
        if same_key and self._is_duplicate(report, same_key, revision):
            self._duplicates += 1
            return "duplicate"
        if len(events) > MOST_REWARDS:
            raise TooManyError(
                f"{quote(id)} has {MOST_REWARDS:,} rewards; add them up, and replace"
            )
        at = self._append_reward(report, revision)
        if not decision:
            return "early"
        return "late" if (same_key[0].at if same_key else at) - decision.at > window else "counted"

    def _is_duplicate(self, report: Report, same_key: list[Event], revision: int) -> bool:
        """Say whether a reward repeats one with its key, or else check that it may correct that."""
        id, retried = report.id, _is_retry(report, same_key)
        if retried or report.value == same_key[-1].value:
            # It changes nothing, but its own retry and any older correction are known by its time.
            if not retried and report.at is not None and len(self._by_id[id]) < _ROOM_TO_CONFIRM:
                self._append_reward(report, revision)
            return True
        if not report.replace:
            raise ConflictError(
                f"{quote(id)} has a reward of {same_key[-1].value:g} already, "
                f"{f'with the key {quote(report.key)}' if report.key else 'with no key'}; "
                "give this one a key of its own to add it, or set replace to correct that one"
            )
        if report.at is not None and report.at < (latest := _corrected_at(same_key)):
            raise ConflictError(
                f"{quote(id)} has a later correction, of {rfc3339(latest)}; "
                "drop this one, or give it a later at"
            )
        return False

    def _finish(self, journey: str) -> None:
        """Mark a journey as terminated."""
        if not (events := self._by_journey.get(journey)):
            raise NotFoundError(f"there is no journey {quote(journey)}; finish one that has a step")
        if not any(event.kind == FINISH for event in events):
            events.append(self._append(FINISH, at=self._stamp, journey=journey))

    def _decision(self, id: str) -> Event | None:
        return next((event for event in self._by_id[id] if event.kind == DECISION), None)

    def _steps(self, journey: str) -> tuple[Sequence[Event], Sequence[str]]:
        """Return the steps of a journey that can take another, and with a horizon their actions."""
        steps, horizon = self._by_journey.get(journey, []), self._settings.horizon
        # The last step knows of the first ones, which retention may have deleted.
        earlier = [*earlier_of(steps[-1]), steps[-1].action] if horizon and steps else []
        if any(event.kind == FINISH for event in steps):
            ended = "was finished"
        elif (count := len(earlier or steps)) >= (horizon or MOST_STEPS):
            ended = f"has all of its {count:,} steps"
        elif horizon and steps and self._stamp - steps[-1].at > self._settings.window:
            ended = "ended when its last step's window closed"
        else:
            return [*steps], earlier
        raise ConflictError(f"the journey {quote(journey)} {ended}; start another")

    def _append_reward(self, report: Report, revision: int) -> float:
        """Add a reward's event, and return when it happened."""
        at: float = self._stamp if report.at is None else report.at
        event = self._append(
            REWARD,
            at=at,
            decision=report.id,
            key=report.key or "",
            revision=revision,
            request=encoded(report.stored()),
            value=report.value,
            early=None if self._decision(report.id) else True,
        )
        self._by_id[report.id].append(event)
        self._reports += 1
        return at

    def _append(self, kind: str, **fields: Any) -> Event:
        number = self._learner.last_event + len(self._new) + 1
        self._new.append(Event(self._learner.id, number, kind, self._stamp, self._clock, **fields))
        return self._new[-1]


def _subject_of(steps: Sequence[Event]) -> str | None:
    return next((step.subject for step in steps if step.subject), None)


def _is_retry(report: Report, same_key: list[Event]) -> bool:
    """A retry may arrive after a later correction, and must not undo it.

    A correction with no time may just as well mean to return to an earlier value, so it counts.
    """
    if not report.replace:
        return any(one.value == report.value for one in same_key)
    stored = report.stored()
    return report.at is not None and any(one.decoded(one.request) == stored for one in same_key)


def _corrected_at(same_key: list[Event]) -> float:
    """Return the latest `at` that a correction was sent with."""
    requests = [one.decoded(one.request) for one in same_key]
    return max((one.get("at", 0.0) for one in requests if one.get("replace")), default=0.0)
