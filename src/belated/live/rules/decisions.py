"""Decisions and rankings: their retries, journeys, activations and withdrawals."""

import uuid
from collections.abc import Callable, Sequence
from typing import Any

from pydantic_core import from_json

from belated.core.errors import quote
from belated.live.api.answers import Ranking
from belated.live.api.fields import format_span
from belated.live.errors import ConflictError, NotFoundError
from belated.live.rules.choosing import Choice, PendingChoice
from belated.live.rules.draft import Draft
from belated.live.rules.entries import DecisionEntry, MarkEntry
from belated.live.store.rows import (
    ACTIVATION,
    DECISION,
    FINISH,
    REWARD,
    WITHDRAWAL,
    Event,
    earlier_of,
    encoded,
    is_active,
    is_withdrawn,
)

MOST_STEPS = 1000  # of a journey with no horizon, since each step reads all the earlier ones

Choose = Callable[[Sequence[PendingChoice]], Sequence[Choice]]


class Decider:
    """Collects decisions, so that one call of the model can choose for many.

    `flush` must come before any entry that depends on one of them.

    Attributes:
        pending: The ids and journeys of the decisions that have not been chosen yet.
    """

    def __init__(self, draft: Draft, choose: Choose, answers: list[Any]) -> None:
        self._draft, self._choose, self._answers = draft, choose, answers
        self._asked: dict[str, DecisionEntry] = {}  # the new decisions, by id
        self._questions: dict[int, PendingChoice] = {}  # by the entry's place
        self.pending: set[str | None] = set()

    def ask(self, place: int, ask: DecisionEntry) -> None:
        """Queue a decision, or repeat the first answer if its id is known."""
        if ask.id in self.pending or ask.journey in self.pending:
            self.flush()
        draft, id = self._draft, ask.id or str(uuid.uuid4())
        if draft.by_id.setdefault(id, ()) and (first := draft.decision(id)):
            if not self._is_same(ask, first):
                raise ConflictError(
                    f"the id {quote(id)} was used for another request; use a new id"
                )
            self._answers[place] = _answer(first)
            return
        if ask.slots and draft.log.settings.horizon:
            raise ConflictError(
                "a learner with a horizon plans journeys of single choices, and cannot rank; "
                "use one without"
            )
        steps, earlier = self._steps(ask.journey) if ask.journey else ((), ())
        self._questions[place] = PendingChoice(id, ask, steps, earlier)
        self._asked[id] = ask
        self.pending.add(id)
        if ask.journey:
            self.pending.add(ask.journey)

    def flush(self) -> None:
        """Choose for the pending decisions, and append their events."""
        if not self._questions:
            return
        draft = self._draft
        learner, stamp, clock, new = draft.learner.id, draft.stamp, draft.clock, draft.new
        number = draft.learner.last_event + len(new)
        choices = self._choose([*self._questions.values()])
        for (place, (id, ask, steps, earlier)), (slots, held_out, holdout) in zip(
            self._questions.items(), choices, strict=True
        ):
            number += 1
            offered = ask.offered
            event = Event(
                learner, number, DECISION, stamp, clock, stamp if ask.at is None else ask.at,
                id, "", 0, ask.request, None, None,
                ask.journey, ask.subject or (_subject_of(steps) if steps else None),
                *slots[0], held_out, holdout, encoded(earlier) if earlier else None,
                draft.set_id(offered, number), len(ask.request) + len(offered.content),
                ask.deferred or None, encoded(slots) if ask.slots else None, None, ask.state,
            )  # fmt: skip
            new.append(event)
            for one in draft.by_id[id]:  # a reward for an action that is not shown goes on waiting
                if one.kind != REWARD or event.slot_of(one.item) is not None:
                    draft.joined[one.number] = id
            draft.by_id[id] += (event,)
            if ask.journey:
                draft.by_journey.setdefault(ask.journey, []).append(event)
            self._answers[place] = _answer(event)
        self._questions, self.pending = {}, set()

    def _is_same(self, ask: DecisionEntry, first: Event) -> bool:
        """Say whether a request repeats a stored one. Keys may be in any order, and 1 is 1.0."""
        same_set = first.action_set and first.action_set == self._draft.stored_set_id(ask.offered)
        if same_set and ask.request == first.request:
            return True
        if twin := self._asked.get(first.decision):
            request, actions = from_json(twin.request), twin.offered.actions
        elif record := self._draft.log.record(first.decision):
            request, actions = record.request, record.offered.actions
        else:
            return True  # it was erased during a dry run; the real commit checks again
        request.pop("actions", None)  # format 1 stored them in the request
        return bool(request == from_json(ask.request) and actions == ask.offered.actions)

    def _steps(self, journey: str) -> tuple[Sequence[Event], Sequence[str]]:
        """Return a journey's steps and, with a horizon, their actions. Refuse one that ended."""
        draft = self._draft
        steps, horizon = draft.by_journey.get(journey, []), draft.log.settings.horizon
        # The last step knows of the first ones, which retention may have deleted.
        earlier = [*earlier_of(steps[-1]), steps[-1].action] if horizon and steps else []
        if any(event.kind == FINISH for event in steps):
            ended = "was finished"
        elif (count := len(earlier or steps)) >= (horizon or MOST_STEPS):
            ended = f"has all of its {count:,} steps"
        elif horizon and steps and draft.stamp - steps[-1].at > draft.window:
            ended = "ended when its last step's window closed"
        else:
            return [*steps], earlier
        raise ConflictError(f"the journey {quote(journey)} {ended}; start another")


def _answer(event: Event) -> Any:
    if not event.ranking:
        return event.decision, event.action, event.probability
    actions, probabilities = zip(*event.slots, strict=True)
    return Ranking(event.decision, [*actions], [*probabilities])


def _subject_of(steps: Sequence[Event]) -> str | None:
    return next((step.subject for step in steps if step.subject), None)


def mark(draft: Draft, entry: MarkEntry) -> None:
    """Record that a decision was shown, or was not acted on. A repeat changes nothing."""
    id, kind = entry
    events, decision = draft.by_id[id], draft.decision(id)
    if kind == WITHDRAWAL:
        # The request for an unknown decision may still be on its way, so the withdrawal waits.
        if not is_withdrawn(events):
            draft.append(WITHDRAWAL, decision=id, early=None if decision else True)
    elif is_withdrawn(events):
        raise ConflictError(f"{quote(id)} was withdrawn, which is final; make a new decision")
    elif not decision:
        raise NotFoundError(f"there is no decision {quote(id)}; activate one that was deferred")
    elif not is_active(decision, events):
        if draft.stamp - decision.at > draft.window:
            raise ConflictError(
                f"the window of {quote(id)}, {format_span(draft.window)}, has closed, so it cannot "
                "be activated; make a new decision"
            )
        draft.append(ACTIVATION, decision=id)


def finish(draft: Draft, journey: str) -> None:
    """Record that a journey has terminated. A repeat changes nothing."""
    if not (events := draft.by_journey.get(journey)):
        raise NotFoundError(f"there is no journey {quote(journey)}; finish one that has a step")
    if not any(event.kind == FINISH for event in events):
        events.append(draft.append(FINISH, journey=journey))
