"""A learner takes either rewards or, with a period, totals. Each kind refuses the other's calls."""

from pydantic_core import from_json

from belated.live.api.requests import Settings
from belated.live.errors import ConflictError
from belated.live.rules.entries import (
    DecisionEntry,
    Entry,
    FinishEntry,
    RewardEntry,
    TotalEntry,
    UsageEntry,
)
from belated.live.totals.history import MOST_ACTIONS

_INSTEAD = {
    "rewards": "send each period's sum with total(value, at=), or POST it to …/totals",
    "context": "give the one thing that matters most as state=, such as a region",
    "features of actions": "offer the actions' names, with a cost if they have one",
    "journeys": "give subject= to link one person's decisions",
    "rankings": "call decide(actions, state=), with each slot as a state",
    "bulk decisions": "call decide(actions, state=) for each",
    "predictions": 'call status(by="state") for the effect of each action',
    "evaluation": "call status(), or run belated status, for the effect of each action",
}


def refuse_with_period(settings: Settings, what: str) -> None:
    """Refuse something that needs a reward for each decision, if the learner has a period."""
    if settings.period:
        raise ConflictError(
            f"a learner with a period learns from totals, and has no {what}; {_INSTEAD[what]}"
        )


def check(settings: Settings, entry: Entry) -> None:
    """Refuse an entry that is for the other kind of learner."""
    if not settings.period:
        if isinstance(entry, TotalEntry | UsageEntry):
            raise ConflictError(
                "this learner has no period, so it takes no totals; call reward(id, value) for "
                'each decision, or create another learner with a period such as "1d"'
            )
        if isinstance(entry, DecisionEntry) and entry.state:
            raise ConflictError(
                "state is for a learner with a period, and this one has none; "
                "give it as a key of the context"
            )
    elif isinstance(entry, RewardEntry | FinishEntry):
        refuse_with_period(settings, "rewards" if isinstance(entry, RewardEntry) else "journeys")
    elif isinstance(entry, DecisionEntry):
        _check_ask(settings, entry)


def _check_ask(settings: Settings, ask: DecisionEntry) -> None:
    for what, given in {
        "rankings": ask.slots,
        "context": "context" in from_json(ask.request),
        "journeys": ask.journey,
        "features of actions": any(
            one["features"] for one in ask.offered.actions if not isinstance(one, str)
        ),
    }.items():
        if given:
            refuse_with_period(settings, what)
    if len(ask.offered.names) > MOST_ACTIONS:
        raise ConflictError(
            f"totals cannot tell over {MOST_ACTIONS} actions apart; offer fewer, or group them"
        )
