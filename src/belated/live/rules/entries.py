"""Checked requests as plain tuples, which wait in the writer's queue for a commit."""

from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import Any, NamedTuple

from belated.live.api.answers import default_ranking
from belated.live.api.names import id_of
from belated.live.api.requests import Action, Decide, Predict, Rank, Reward, Total
from belated.live.store.rows import ActionSet, encoded
from belated.live.totals.history import ALL


class DecisionEntry(NamedTuple):
    """A request for a decision or a ranking."""

    id: str | None
    offered: ActionSet
    request: str  # as JSON, from `stored_request`
    subject: str | None = None
    journey: str | None = None
    default: str | tuple[str, ...] | None = None  # a ranking's has an action for each slot
    taken: str | None = None
    at: float | None = None  # when an imported decision was made
    probability: float | None = None  # its logged propensity
    deferred: bool = False
    slots: tuple[tuple[str, ...], ...] = ()  # of a ranking: the actions that each may not take
    state: str | None = None  # where the learner has a period

    @classmethod
    def of(cls, body: Decide) -> "DecisionEntry":
        """Return the entry for a request's body."""
        fields = body.subject, body.journey, body.default, body.taken
        more: dict[str, Any] = {"deferred": body.deferred, "state": body.state}
        request = stored_request(body.context, *fields, **more)
        return cls(body.id, action_set(body), request, *fields, **more)

    @classmethod
    def of_ranking(cls, body: Rank, places: Sequence[dict[str, Any]] = ()) -> "DecisionEntry":
        """Return the entry for a ranking's body.

        `places` may give each slot an `id`, `features`, and `excluded` actions. The exclusions must
        leave each slot some action, whatever the slots above it take.
        """
        default = body.default and tuple(default_ranking(body.default, body.names, body.slots))
        fields = body.subject, None, default or None
        slots = [*places] or body.slots
        request = stored_request(body.context, *fields, deferred=body.deferred, slots=slots)
        excluded = tuple(tuple(one.get("excluded", ())) for one in places or [{}] * body.slots)
        return cls(
            body.id, action_set(body), request, *fields, deferred=body.deferred, slots=excluded
        )


class RewardEntry(NamedTuple):
    """A reward for a decision, or with no `id` for a subject."""

    id: str | None
    value: float
    key: str | None = None
    at: float | None = None
    replace: bool = False
    action: str | None = None
    subject: str | None = None

    @classmethod
    def of(cls, id: str, body: Reward) -> "RewardEntry":
        """Return the entry for a request's body."""
        id = id_of("the decision's id", id)
        return cls(id, body.value, body.key, body.at, body.replace, body.action)

    @classmethod
    def of_subject(cls, subject: str, body: Reward) -> "RewardEntry":
        """Return the entry for a reward by subject, whose body has a key."""
        subject = id_of("the subject", subject)
        return cls(None, body.value, body.key, body.at, body.replace, body.action, subject)

    def stored(self) -> dict[str, Any]:
        """Return the request as the log stores it: the value, and any key, time or replace."""
        given = zip(self._fields[1:5], self[1:5], strict=True)
        return {name: value for name, value in given if value is not None and value is not False}


class MarkEntry(NamedTuple):
    """The activation or the withdrawal of a decision."""

    id: str
    kind: str

    @classmethod
    def of(cls, id: str, kind: str) -> "MarkEntry":
        """Return the entry for a decision's id."""
        return cls(id_of("the decision's id", id), kind)


class FinishEntry(NamedTuple):
    """The end of a journey."""

    journey: str

    @classmethod
    def of(cls, journey: str) -> "FinishEntry":
        """Return the entry for a journey's name."""
        return cls(id_of("the journey", journey))


class TotalEntry(NamedTuple):
    """A period's total. A time with no offset is in the learner's zone."""

    value: float
    at: float | datetime
    state: str = ALL
    replace: bool = False

    @classmethod
    def of(cls, body: Total) -> "TotalEntry":
        """Return the entry for a request's body."""
        return cls(body.value, body.at, body.state or ALL, body.replace)


class UsageEntry(NamedTuple):
    """The actions that a state had in an imported period, with their decisions where known."""

    actions: Mapping[str, int | None]
    at: float | datetime
    state: str = ALL


Entry = DecisionEntry | RewardEntry | MarkEntry | FinishEntry | TotalEntry | UsageEntry


def action_set(body: Predict) -> ActionSet:
    """Return the actions of a request's body."""
    return ActionSet([one if isinstance(one, str) else _stored(one) for one in body.actions])


def _stored(action: Action) -> dict[str, Any]:
    cost = {"cost": action.cost} if action.cost else {}
    return {"id": action.id, "features": action.features} | cost


def stored_request(
    context: dict[str, Any],
    subject: str | None = None,
    journey: str | None = None,
    default: str | Sequence[str] | None = None,
    taken: str | None = None,
    *,
    deferred: bool = False,
    slots: int | list[dict[str, Any]] = 0,
    state: str | None = None,
) -> str:
    """Return a decision's request as stored JSON, without its id, actions or empty fields."""
    fields: dict[str, Any] = {"context": context} if context else {}
    if journey:
        fields["journey"] = journey
    if subject:
        fields["subject"] = subject
    if default:
        fields["default"] = default
    if taken:
        fields["taken"] = taken
    if deferred:
        fields["deferred"] = True
    if slots:
        fields["slots"] = slots
    if state:
        fields["state"] = state
    return encoded(fields)
