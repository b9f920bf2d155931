"""What the model makes of a context, and what the log holds of a decision."""

from typing import Any

from belated.live.entries import action_set
from belated.live.fields import rfc3339, rounded
from belated.live.model.fitter import Fit
from belated.live.requests import Predict, Settings
from belated.live.store.rows import Record
from belated.rewards.columns import of_actions, of_contexts


def predict(fit: Fit, settings: Settings, request: Predict) -> list[dict[str, Any]]:
    """Return each action's expected reward less its cost, and its chance with no `default`."""
    offered, contexts = action_set(request), of_contexts([request.context])
    estimates = fit.models[0].estimates(contexts, of_actions(offered.actions))
    [chances] = fit.among(0, offered)(contexts, settings.explore, None)
    chances = (1 - settings.holdout) * chances + settings.holdout / len(chances)
    return [
        {"action": name}
        | {
            part: rounded(values[0, place] - offered.cost(name))
            for part, values in zip(("estimate", "low", "high"), estimates, strict=True)
        }
        | {"probability": float(chances[place])}
        for place, name in enumerate(offered.names)
    ]


def described(record: Record, now: float) -> dict[str, Any]:
    """Return what was offered, known, chosen and rewarded."""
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
    }
