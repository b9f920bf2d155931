"""Decisions and rankings: retries, the steps of journeys, and the new events."""

import uuid
from collections.abc import Callable, Sequence
from typing import Any

from pydantic_core import from_json

from belated.core.errors import quote
from belated.live.answers import Ranking
from belated.live.choosing import Choice, Question
from belated.live.entries import Ask
from belated.live.errors import ConflictError
from belated.live.rules.draft import Draft
from belated.live.store.rows import DECISION, FINISH, REWARD, Event, earlier_of, encoded

MOST_STEPS = 1000  # of a journey, where there is no horizon

Choose = Callable[[Sequence[Question]], Sequence[Choice]]


class Decider:
    """Makes choices together, until an entry comes that depends on one of them.

    Attributes:
        open: The ids and journeys of the choices that are yet to be made.
    """

    def __init__(self, draft: Draft, choose: Choose, answers: list[Any]) -> None:
        self._draft, self._choose, self._answers = draft, choose, answers
        self._asked: dict[str, Ask] = {}  # the new decisions, by id
        self._questions: dict[int, Question] = {}  # by the entry's place
        self.open: set[str | None] = set()

    def ask(self, place: int, ask: Ask) -> None:
        """Ask for a choice, or repeat the answer that this id had."""
        if ask.id in self.open or ask.journey in self.open:
            self.settle()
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
        self._questions[place] = Question(id, ask, steps, earlier)
        self._asked[id] = ask
        self.open.add(id)
        if ask.journey:
            self.open.add(ask.journey)

    def settle(self) -> None:
        """Make the open choices, and append their events."""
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
        self._questions, self.open = {}, set()

    def _is_same(self, ask: Ask, first: Event) -> bool:
        """Say whether a request is a decision's own. Keys may be in any order, and 1 is 1.0."""
        same_set = first.action_set and first.action_set == self._draft.stored_set_id(ask.offered)
        if same_set and ask.request == first.request:
            return True
        if twin := self._asked.get(first.decision):
            request, actions = from_json(twin.request), twin.offered.actions
        elif record := self._draft.log.record(first.decision):
            request, actions = record.request, record.offered.actions
        else:
            return True  # a dry run has met an erasure, and the real one will judge
        request.pop("actions", None)  # as format 1 has them
        return bool(request == from_json(ask.request) and actions == ask.offered.actions)

    def _steps(self, journey: str) -> tuple[Sequence[Event], Sequence[str]]:
        """Return the steps of a journey that can take another, and with a horizon their actions."""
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
