"""The bodies of requests, checked before any of them reaches the store.

The classes' names and docstrings appear in `/openapi.json`.
"""

from collections.abc import Iterable, Iterator, Mapping
from itertools import islice
from typing import Annotated, Any, Self, TypeVar

from pydantic import BaseModel, ConfigDict, Field, ValidationError, model_validator

from belated.core.errors import quote, suggest
from belated.live.api.calendar import Calendar
from belated.live.api.contexts import Context, too_many
from belated.live.api.fields import (
    Amount,
    Flag,
    Id,
    LocalMoment,
    Moment,
    Period,
    Share,
    Slots,
    Span,
    State,
    Steps,
    Text,
    Zone,
    checked_by,
    format_span,
    text,
)
from belated.live.api.names import MOST_ACTIONS, check_offered, check_once, check_room
from belated.live.errors import RefusalError
from belated.live.totals.history import MOST_LAGS
from belated.rewards.model import EXPLORE

# These bound the features of all of a request's actions together.
MOST_VALUES = 20_000  # outside lists of numbers
MOST_LISTED = 400_000  # numbers in lists

_R = TypeVar("_R", bound="Request")


class Request(BaseModel):
    """A request's body."""

    model_config = ConfigDict(extra="forbid", frozen=True)


class Settings(Request):
    """How a learner works. Lengths of time are like "7d", or a number of seconds."""

    window: Span
    horizon: Steps | None = None
    holdout: Share = 0.0
    half_life: Span | None = None
    retention: Span | None = None
    explore: Share = EXPLORE
    period: Period | None = None
    timezone: Zone = "UTC"

    @property
    def calendar(self) -> Calendar:
        """The calendar of a learner that has a period."""
        assert self.period
        return Calendar(self.period, self.timezone)

    @model_validator(mode="after")
    def _suits_the_period(self) -> Self:
        if not self.period:
            if self.timezone != "UTC":
                raise ValueError("timezone says where a period starts; give a period, such as 1d")
        elif self.holdout:
            raise ValueError(
                "a learner with a period has no holdout, since a total mixes everyone's revenue; "
                "offer the usual action among the others, and call status() for its effect"
            )
        elif self.horizon:
            raise ValueError(
                "a learner with a period has no horizon; call decide with state= and subject=, "
                "and it plans for the long run"
            )
        elif self.window > MOST_LAGS * self.period:
            raise ValueError(
                f"a window of {format_span(self.window)} is over {MOST_LAGS} periods of "
                f"{format_span(self.period)}; shorten it, or lengthen the period"
            )
        return self

    @model_validator(mode="after")
    def _retains_the_window(self) -> Self:
        if self.retention and self.retention < self.window:
            raise ValueError(
                f"a retention of {format_span(self.retention)} is shorter than the window of "
                f"{format_span(self.window)}, so rewards would miss their decisions; lengthen it"
            )
        return self


class Change(Request):
    """New settings. Those left out stay, and a null half-life or retention removes it."""

    window: Span | None = None
    holdout: Share | None = None
    half_life: Span | None = None
    retention: Span | None = None
    explore: Share | None = None


class Action(Request):
    """An action with features of its own, or a cost that is paid whenever it is shown."""

    id: Text
    features: Context = {}
    cost: Amount | None = None


class Predict(Request):
    """The actions to estimate, and their context."""

    actions: Annotated[list[Text | Action], Field(min_length=1, max_length=MOST_ACTIONS)]
    context: Context = {}

    @property
    def names(self) -> list[str]:
        """The actions' ids."""
        return [one if isinstance(one, str) else one.id for one in self.actions]

    @model_validator(mode="before")
    @classmethod
    def _small_enough(cls, content: Any) -> Any:
        """Count the features before checking each, so that too many are refused at once."""
        if not isinstance(content, Mapping):
            return content
        if isinstance(actions := content.get("actions"), Iterator):
            content = {**content, "actions": (actions := list(islice(actions, MOST_ACTIONS + 1)))}
        if isinstance(actions, Iterable):
            some = (one for one in islice(actions, MOST_ACTIONS) if type(one) is not str)
            given = (one.get("features") for one in some if isinstance(one, Mapping))
            if excess := too_many(given, MOST_VALUES, MOST_LISTED):
                raise ValueError(f"the actions have {excess}; give fewer")
        return content

    @model_validator(mode="after")
    def _distinct(self) -> Self:
        check_once(self.names, "the action", "offer each once")
        return self


class Decide(Predict):
    """The actions to choose among, and their context."""

    id: Id | None = None
    journey: Id | None = None
    subject: Id | None = None
    default: Text | None = None
    taken: Text | None = None
    state: State | None = None
    deferred: Flag = False

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        for field, name in (("default", self.default), ("taken", self.taken)):
            if name is not None:
                check_offered(field, [name], self.names)
        if self.deferred and self.journey:
            raise ValueError(
                "a step of a journey cannot be deferred, since the next one builds on it; "
                "decide when it is shown"
            )
        return self


def _texts(value: Any) -> list[str]:
    if not isinstance(value, str | list | tuple):
        raise ValueError(f"should be a list of actions' names, not {quote(value)}")
    return [*map(text, [value] if isinstance(value, str) else value[: MOST_ACTIONS + 1])]


class Rank(Predict):
    """The actions to fill slots with. Slots that `default` lacks follow the order offered."""

    slots: Slots
    id: Id | None = None
    subject: Id | None = None
    default: Annotated[list[str], checked_by(_texts, list[str] | str)] | None = None
    deferred: Flag = False

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        check_room(self.slots, self.names)
        check_once(self.default or [], "the default", "give each slot another")
        check_offered("default", self.default or [], self.names)
        return self


class Reward(Request):
    """What a decision earned. For a ranking, `action` says which slot did."""

    value: Amount
    key: Text | None = None
    at: Moment | None = None
    replace: Flag = False
    action: Text | None = None


class Total(Request):
    """The amount for the period that holds `at`, for one state or for all."""

    value: Amount
    at: LocalMoment
    state: State | None = None
    replace: Flag = False


class SubjectReward(Reward):
    """A reward for a subject's latest decision. `key` tells that subject's rewards apart."""

    key: Text


class RewardRow(Reward):
    """A reward among many, by `id`, or by `subject` with a `key`."""

    id: Id | None = None
    subject: Id | None = None

    @model_validator(mode="after")
    def _addressed(self) -> Self:
        if not (self.id or self.subject):
            raise ValueError("id is missing; give the decision's, or a subject")
        if not (self.id or self.key):
            raise ValueError("key is missing; a reward by subject needs one, such as its order's")
        return self


def _list(value: Any) -> list[Any]:
    if not isinstance(value, list):
        raise ValueError(f"should be a list, not {quote(value)}")
    return value


class DecideMany(Request):
    """One decision for each context. `ids`, and `subjects` if given, have one entry for each."""

    # `bulk` checks what the lists hold, and names the row.
    actions: Annotated[list[Any], checked_by(_list, list[Text | Action])]
    contexts: Annotated[list[Any], checked_by(_list, list[Context])]
    ids: Annotated[list[Any], checked_by(_list, list[Id])]
    subjects: Annotated[list[Any], checked_by(_list, list[Id | None])] | None = None
    default: Text | None = None


class RewardMany(Request):
    """Rewards, each with its decision's id or its subject."""

    rows: Annotated[list[Any], checked_by(_list, list[RewardRow])]


def parse(kind: type[_R], content: Any) -> _R:
    """Return the content as a request of this kind, or refuse it and name the faulty field."""
    try:
        return kind.model_validate(content)
    except ValidationError as error:
        # A misspelt field also leaves one missing, and an action fails both as text and as object.
        faults = [one for one in error.errors() if one["type"] != "model_type"] or error.errors()
        fault = max(faults, key=lambda one: (one["type"] == "extra_forbidden", len(one["loc"])))
    parts = [part for part in fault["loc"] if part != "Action" and "[" not in str(part)]
    place = ".".join(quote(part).strip("'") for part in parts) or "the request"
    if fault["type"] == "extra_forbidden":
        known = (Action if len(parts) > 1 else kind).model_fields
        hint = suggest(str(parts[-1]), known)
        message = f"unknown field {place};{hint} the fields are {', '.join(known)}"
    elif fault["type"] == "missing":
        message = f"{place} is missing; give it a value"
    elif fault["type"] == "too_short":
        message = f"{place} is empty; give at least one"
    elif fault["type"] == "too_long":
        message = f"{place} has over {fault['ctx']['max_length']:,} entries; give fewer"
    elif fault["type"] == "value_error":
        message = f"{place} {fault['ctx']['error']}" if parts else str(fault["ctx"]["error"])
    else:
        shape = "a list" if fault["type"] == "list_type" else "an object"
        message = f"{place} should be {shape}, not {quote(fault['input'])}"
    raise RefusalError(message)
