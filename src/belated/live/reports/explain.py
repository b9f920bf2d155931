"""Predictions for a context, and lookups of stored decisions."""

import math
from itertools import islice
from typing import Any

from belated.live.api.fields import rfc3339, rounded
from belated.live.api.requests import Predict, Settings
from belated.live.model.fitter import Fit
from belated.live.rules.entries import action_set
from belated.live.store.log import EventLog
from belated.live.store.rows import Record
from belated.rewards.columns import of_actions, of_contexts

PAGE_OF_SUBJECT = 50  # decisions in one answer about a subject


def predict(fit: Fit, settings: Settings, request: Predict) -> list[dict[str, Any]]:
    """Return each action's expected reward less its cost, its interval and its probability."""
    offered, contexts = action_set(request), of_contexts([request.context])
    estimates = fit.models[0].estimates(contexts, of_actions(offered.actions))
    chance = chances(fit, settings, request)
    return [
        {"action": name}
        | {
            part: rounded(values[0, place] - offered.cost(name))
            for part, values in zip(("estimate", "low", "high"), estimates, strict=True)
        }
        | {"probability": chance[name]}
        for place, name in enumerate(offered.names)
    ]


def chances(
    fit: Fit, settings: Settings, request: Predict, default: str | None = None
) -> dict[str, float]:
    """Return the probability that a decision would give each action, the holdout included."""
    offered, share = action_set(request), settings.holdout
    [row] = fit.probabilities_among(0, offered)(
        of_contexts([request.context]), settings.explore, None
    )
    return {
        name: (1 - share) * chance + share * (name == default if default else 1 / len(row))
        for name, chance in zip(offered.names, row.tolist(), strict=True)
    }


def of_subject(log: EventLog, subject: str, before: Record | None) -> list[Record]:
    """Return a page of a subject's decisions, from the latest back, or from `before` one."""
    end, number = (before.row.at, before.row.number) if before else (math.inf, None)
    rows = islice(log.of_subject(subject, -math.inf, end, number), PAGE_OF_SUBJECT)
    return [one for page in log.decisions([row.decision for row in rows]) for one in page]


def lookup(record: Record, now: float) -> dict[str, Any]:
    """Return what a decision offered, knew, chose and earned."""
    row, request = record.row, record.request
    ranking = [{"action": action, "probability": chance} for action, chance in row.slots]
    return {
        "id": row.decision,
        "at": rfc3339(row.at),
        "actions": record.offered.actions,
        "context": request.get("context", {}),
        "action": row.action,
        "probability": row.probability,
        "held_out": bool(row.held_out),
        "pending": row.at >= now - record.window,
        "rewards": [
            {"value": one.value, "key": one.key or None, "at": rfc3339(one.at)}
            | {"action": row.slots[one.slot][0], "late": one.age > record.window}
            for one in record.earnings
        ],
        "ranking": ranking if row.ranking else None,
        "active": record.active,
        "subject": row.subject,
        "journey": row.journey,
        "state": row.state,
    }
