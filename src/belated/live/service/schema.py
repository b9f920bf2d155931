"""The OpenAPI description. The models here describe answers, and check nothing."""

from collections.abc import Iterable
from datetime import datetime
from typing import Any, Literal

from fastapi import FastAPI, Response
from fastapi.openapi.utils import get_openapi
from pydantic import BaseModel, Field
from pydantic.json_schema import models_json_schema

from belated.live.api.requests import (
    Change,
    Decide,
    DecideMany,
    Predict,
    Rank,
    Request,
    Reward,
    RewardMany,
    Settings,
    SubjectReward,
    Total,
)
from belated.live.service.personalizer.requests import (
    EventReward,
    RankEvent,
    RankSlots,
    SlotRewards,
)

_REFERENCE = "#/components/schemas/{model}"
_FAILURES = {
    "4XX": "Refused, and nothing was stored.",
    "503": "It may have been stored. Retry with the same id.",
}
_EXAMPLES: dict[type[Request], dict[str, Any]] = {
    Settings: {"window": "7d", "holdout": 0.1},
    Change: {"window": "14d"},
    Decide: {"actions": ["coupon", "reminder"], "context": {"country": "DE"}, "id": "visit-1"},
    Reward: {"value": 19.9, "key": "order-1"},
    SubjectReward: {"value": 19.9, "key": "order-1", "at": "2026-01-31T09:30:00Z"},
    Total: {"value": 18250.5, "at": "2026-01-31"},
    Rank: {"actions": ["news", "sport", "travel"], "slots": 2, "id": "page-1"},
    Predict: {"actions": ["coupon", "reminder"], "context": {"country": "DE"}},
    DecideMany: {
        "actions": ["coupon", "reminder"],
        "contexts": [{"country": "DE"}, {"country": "FR"}],
        "ids": ["mail-1", "mail-2"],
    },
    RewardMany: {"rows": [{"id": "mail-1", "value": 19.9, "key": "order-2"}]},
    RankEvent: {
        "contextFeatures": [{"user": {"country": "DE"}}],
        "actions": [{"id": "news", "features": [{"words": 900}]}, {"id": "sport", "features": []}],
        "eventId": "event-1",
    },
    RankSlots: {
        "actions": [{"id": "news", "features": [{"words": 900}]}, {"id": "sport", "features": []}],
        "slots": [
            {"id": "top", "baselineAction": "news"},
            {"id": "side", "baselineAction": "sport"},
        ],
        "eventId": "slots-1",
    },
    EventReward: {"value": 1},
    SlotRewards: {"reward": [{"slotId": "top", "value": 1}]},
}

Outcome = Literal["counted", "duplicate", "early", "late", "unmatched", "withdrawn"]


class Error(BaseModel):
    """Why a request failed."""

    code: str
    message: str


class Decision(BaseModel):
    """The choice, which is already stored."""

    id: str
    action: str
    probability: float | None = Field(description="Of this choice; null with `taken`.")


class Ranking(BaseModel):
    """An action for each slot, which is already stored."""

    id: str
    actions: list[str]
    probabilities: list[float] = Field(description="Of each, given the slots above.")


class Prediction(BaseModel):
    """An action's expected reward less its cost, and its chance of being chosen."""

    action: str
    estimate: float | None
    low: float | None
    high: float | None
    probability: float


class Earning(BaseModel):
    """A reward, after any corrections."""

    value: float
    key: str | None
    at: datetime
    action: str
    late: bool


class Slot(BaseModel):
    """One place of a ranking."""

    action: str
    probability: float


class Lookup(Decision):
    """A stored decision. A ranking's `action` and `probability` are those of its first slot."""

    at: datetime
    actions: list[str | dict[str, Any]]
    context: dict[str, Any]
    held_out: bool
    pending: bool
    rewards: list[Earning]
    ranking: list[Slot] | None
    active: bool
    subject: str | None
    journey: str | None
    state: str | None


class Activated(BaseModel):
    """The decision counts."""

    status: Literal["activated"]


class Withdrawn(BaseModel):
    """The decision never counts."""

    status: Literal["withdrawn"]


class Receipt(BaseModel):
    """What became of a reward."""

    status: Outcome


class TotalReceipt(BaseModel):
    """What became of a total."""

    status: Literal["counted", "duplicate", "corrected"]


class Finished(BaseModel):
    """The journey has ended."""

    status: Literal["finished"]


class Estimate(BaseModel):
    """An action's mean reward less its cost, with its interval."""

    action: str
    decisions: int
    cost: float
    estimate: float | None
    low: float | None
    high: float | None


class Driver(BaseModel):
    """A key of the context, and its share of what the choices gain from all the keys."""

    key: str
    importance: float


class SegmentEstimate(BaseModel):
    """An action's mean reward less its cost, in one segment."""

    action: str
    decisions: int
    estimate: float | None
    low: float | None
    high: float | None


class Segment(BaseModel):
    """The latest decisions that had one value of a key, or a band of its numbers."""

    value: str | bool | float | None
    decisions: int
    best: str | None
    decisive: bool
    actions: list[SegmentEstimate]


class Traffic(BaseModel):
    """Each action's decisions, in bins of `step` seconds."""

    start: datetime | None
    step: float
    counts: dict[str, list[int]]


class Delay(BaseModel):
    """The rewards that took up to this many seconds, and longer than the bucket before."""

    up_to: float
    rewards: int


class Lift(BaseModel):
    """The learner's mean reward less the holdout's, so far. The verdict rests on closed windows."""

    verdict: Literal["better", "worse", "unclear"]
    lift: float
    low: float | None
    high: float | None
    learner: float
    holdout: float
    total: float
    decisions: int
    held_out: int
    closed: int
    provisional: bool
    age: float


class Listed(BaseModel):
    """A learner's settings. Lengths of time are in seconds."""

    name: str
    window: float
    horizon: int | None
    holdout: float
    half_life: float | None
    retention: float | None
    explore: float
    period: float | None
    timezone: str


class Status(Listed):
    """A learner now."""

    decisions: int
    rewards: int
    pending: int
    duplicates: int
    early: int
    unmatched: int
    inactive: int
    late: int
    retired: int
    vacuum_owed: bool
    features: int
    actions: list[Estimate]
    provisional: bool
    traffic: Traffic
    delays: list[Delay]
    lift: Lift | None
    defaults: list[str | None]
    drivers: list[Driver]
    first_decision: datetime | None
    last_decision: datetime | None
    stopped: bool
    segments: list[Segment] = Field([], description="Only with `by`.")
    warnings: list[str]


class Effect(BaseModel):
    """What an action adds to a period's total beyond the average action, less its cost."""

    action: str
    periods: int
    decisions: int
    estimate: float | None
    low: float | None
    high: float | None
    best: float | None = Field(description="The chance that it is best in the long run.")
    clear: bool


class Lag(BaseModel):
    """The share of an effect that shows after 0, 1, ... periods, and the median lag in periods."""

    median: float
    low: float
    high: float
    shares: list[float]


class Epoch(BaseModel):
    """A state's action, from the period that starts at `since` to before that at `until`."""

    state: str | None
    action: str
    since: str
    until: str


class Held(Epoch):
    """What a state holds now."""

    probability: float


class Run(Epoch):
    """Periods in a row in which a state had an action."""

    periods: int


class FittedPeriod(BaseModel):
    """A period's total, which is null if it is missing, beside the model's estimate of it."""

    period: str
    total: float | None
    estimate: float | None
    low: float | None
    high: float | None


class StateEffects(BaseModel):
    """The effects in one state."""

    value: str
    decisions: int
    best: str | None
    actions: list[Effect]


class PeriodStatus(Listed):
    """A learner with a period now."""

    decisions: int
    totals: int
    missing: int
    duplicates: int
    vacuum_owed: bool
    actions: list[Effect]
    plans: bool
    lag: Lag | None
    held: list[Held]
    fit: list[FittedPeriod]
    schedule: list[Run]
    segments: list[StateEffects] = Field([], description="Only with `by=state`.")
    warnings: list[str]


class RankedAction(BaseModel):
    """An action's chance of being chosen, which is 0 if it was excluded."""

    id: str
    probability: float = Field(ge=0, le=1)


class RankedEvent(BaseModel):
    """The choice in Personalizer's form, which is already stored."""

    ranking: list[RankedAction]
    event_id: str = Field(alias="eventId")
    reward_action_id: str = Field(alias="rewardActionId")


class RankedSlot(BaseModel):
    """The action to show in a slot."""

    id: str
    reward_action_id: str = Field(alias="rewardActionId")


class RankedSlots(BaseModel):
    """A ranking in Personalizer's form, which is already stored."""

    slots: list[RankedSlot]
    event_id: str = Field(alias="eventId")


class InnerError(BaseModel):
    """The code that the other routes would give."""

    code: str


class CodedError(Error):
    """Why a request failed, with one of Personalizer's codes."""

    innererror: InnerError


class EventError(BaseModel):
    """A failure in Personalizer's form."""

    error: CodedError


def described(
    status: int,
    body: type[Request] | None = None,
    answer: Any = None,
    or_else: int | None = None,
    error: type[BaseModel] = Error,
) -> dict[str, Any]:
    """Return the arguments that describe a route to FastAPI.

    Routes read their own bodies, for better messages, so `body` is only for the description.
    `or_else` is a second status of success.
    """
    responses: dict[int | str, Any] = {
        code: {"description": meaning, "content": _json(error)}
        for code, meaning in _FAILURES.items()
    }
    if answer:
        responses |= {code: {"model": answer} for code in (status, or_else) if code}
    extra = None
    if body:
        content = _json(body, example=_EXAMPLES[body])
        extra = {"requestBody": {"required": True, "content": content}}
    return {"status_code": status, "responses": responses, "openapi_extra": extra}


def described_file(media_types: Iterable[str]) -> dict[str, Any]:
    """Return the arguments that describe a route which answers with an exported file."""
    arguments = described(200)
    rows = {"description": "How many rows it has.", "required": True, "schema": {"type": "integer"}}
    content: dict[str, Any] = {kind: {} for kind in media_types}
    arguments["responses"][200] = {"content": content, "headers": {"Belated-Rows": rows}}
    return arguments | {"response_class": Response}


def _json(model: type[BaseModel], **more: Any) -> dict[str, Any]:
    """Return an explicit JSON content. FastAPI would use the route's own media type instead."""
    return {
        "application/json": {"schema": {"$ref": _REFERENCE.format(model=model.__name__)}} | more
    }


def openapi(app: FastAPI) -> dict[str, Any]:
    """Return the whole description."""
    whole = get_openapi(title=app.title, version=app.version, routes=app.routes)
    models: list[type[BaseModel]] = [*_EXAMPLES, Error, EventError]
    _, bodies = models_json_schema(
        [(model, "validation") for model in models], ref_template=_REFERENCE
    )
    whole["components"]["schemas"] |= bodies["$defs"]
    schemes = {scheme: {"type": "http", "scheme": scheme} for scheme in ("bearer", "basic")}
    schemes["key"] = {"type": "apiKey", "in": "header", "name": "Ocp-Apim-Subscription-Key"}
    whole["components"]["securitySchemes"] = schemes
    whole["security"] = [*({scheme: []} for scheme in schemes), {}]  # no token on loopback
    return whole
