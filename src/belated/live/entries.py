"""Checked requests, in the light form in which they wait for a commit."""

from functools import lru_cache
from typing import Any, NamedTuple

from belated.live.requests import Decide, Reward, id_of
from belated.live.store.rows import ActionSet, encoded

_FEW = 64  # plain names, whose set is worth remembering


class Ask(NamedTuple):
    """A request for a decision."""

    id: str | None
    offered: ActionSet
    request: str  # as the log keeps it
    subject: str | None = None
    journey: str | None = None
    default: str | None = None
    taken: str | None = None
    at: float | None = None  # of a decision from a past log, as is the next
    probability: float | None = None

    @classmethod
    def of(cls, body: Decide) -> "Ask":
        """Return the entry for a request's body."""
        fields = body.subject, body.journey, body.default, body.taken
        return cls(body.id, action_set(body), stored_request(body.context, *fields), *fields)


class Report(NamedTuple):
    """A reward for a decision."""

    id: str
    value: float
    key: str | None = None
    at: float | None = None
    replace: bool = False

    @classmethod
    def of(cls, id: str, body: Reward) -> "Report":
        """Return the entry for a request's body."""
        return cls(id_of("the decision's id", id), body.value, body.key, body.at, body.replace)

    def stored(self) -> dict[str, Any]:
        """Return the request as the log keeps it: without what was left out."""
        given = zip(self._fields[1:], self[1:], strict=True)
        return {name: value for name, value in given if value is not None and value is not False}


class Finish(NamedTuple):
    """The end of a journey."""

    journey: str

    @classmethod
    def of(cls, journey: str) -> "Finish":
        """Return the entry for a journey's name."""
        return cls(id_of("the journey", journey))


Entry = Ask | Report | Finish


def action_set(body: Decide) -> ActionSet:
    """Return the actions of a request's body."""
    if len(body.actions) <= _FEW and {*map(type, body.actions)} == {str}:
        return _named(*body.actions)
    return ActionSet([one if isinstance(one, str) else vars(one) for one in body.actions])


@lru_cache(maxsize=256)
def _named(*names: str) -> ActionSet:
    return ActionSet([*names])


def stored_request(
    context: dict[str, Any],
    subject: str | None = None,
    journey: str | None = None,
    default: str | None = None,
    taken: str | None = None,
) -> str:
    """Return a decision's request as the log keeps it: without its id, actions or empty fields."""
    fields: dict[str, Any] = {"context": context} if context else {}
    if journey:
        fields["journey"] = journey
    if subject:
        fields["subject"] = subject
    if default:
        fields["default"] = default
    if taken:
        fields["taken"] = taken
    return encoded(fields)
