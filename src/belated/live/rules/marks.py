"""Activating or withdrawing a decision, and finishing a journey. Repeating one changes nothing."""

from belated.core.errors import quote
from belated.history.spans import span
from belated.live.entries import Mark
from belated.live.errors import ConflictError, NotFoundError
from belated.live.fields import DAY
from belated.live.rules.draft import Draft
from belated.live.store.rows import ACTIVATION, FINISH, WITHDRAWAL, is_active, is_withdrawn


def mark(draft: Draft, entry: Mark) -> None:
    """Record that a decision was shown, or that it was not acted on."""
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
                f"the window of {quote(id)}, {span(draft.window / DAY)}, has closed, so it cannot "
                "be activated; make a new decision"
            )
        draft.append(ACTIVATION, decision=id)


def finish(draft: Draft, journey: str) -> None:
    """Mark a journey as terminated."""
    if not (events := draft.by_journey.get(journey)):
        raise NotFoundError(f"there is no journey {quote(journey)}; finish one that has a step")
    if not any(event.kind == FINISH for event in events):
        events.append(draft.append(FINISH, journey=journey))
