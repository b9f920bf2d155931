"""A learner's status: its counts, estimates, lift and warnings."""

import math
from collections import Counter
from typing import Any

from belated.live.erasure import owes_vacuum
from belated.live.fields import rfc3339, rounded
from belated.live.model.fitter import Fit
from belated.live.model.tallies import Tallies
from belated.live.model.traffic import RANGES
from belated.live.reports import pace, segments, warnings
from belated.live.reports.latest import Latest, flattened, key_of
from belated.live.reports.lift import lift
from belated.live.store.log import EventLog

COUNTS = {
    "decisions": "Choices made so far.",
    "pending": "Decisions that can still earn, since their window is open.",
    "rewards": "Rewards that came within the window, and count.",
    "late": "Rewards that came after the window, and do not count.",
    "early": "Rewards that wait for a decision which is not known yet.",
    "unmatched": "Those of the early ones that name a subject, and not an id.",
    "duplicates": "Rewards that were sent again, and count once.",
    "inactive": "Decisions that were never shown, and do not count.",
}
_GLANCE, _LEADING = 2000, 2  # decisions and keys, of the segments that are shown unasked
_MOST_KEYS = 24
_RARE = 0.05  # of the latest decisions, up to which their default is not worth naming


def counts(log: EventLog, tallies: Tallies, fit: Fit | None, clock: float) -> dict[str, Any]:
    """Return the settings, counts and warnings. Without a fit, the model's warnings are missing."""
    early, unmatched = log.count_early(tallies.now - tallies.window)
    with log.reading() as transaction:
        unvacuumed = owes_vacuum(transaction)
    actions = tallies.traffic.actions
    made = {name: sum(action["bins"].values()) for name, action in actions.items()}
    busiest = sorted(made, key=lambda name: (-made[name], name))
    return {
        "name": log.learner.name,
        **dict(log.settings),
        "decisions": tallies.decisions,
        "rewards": int(tallies.delays.sum()),
        "pending": tallies.decisions - tallies.closed,
        "duplicates": log.learner.duplicates,
        "early": early,
        "unmatched": unmatched,
        "inactive": tallies.traffic.inactive,
        "late": tallies.late,
        "retired": tallies.retired,
        "vacuum_owed": unvacuumed,
        "actions": [
            {"action": name, "decisions": made[name], "cost": actions[name]["cost"]}
            for name in busiest
        ],
        "warnings": [
            *warnings.about_rewards(tallies, early - unmatched),
            *warnings.about_matching(tallies, unmatched),
            *(warnings.about_model(fit.models[0], busiest) if fit else ()),
            *warnings.about_store(log, clock, unvacuumed),
        ],
    }


def status(
    log: EventLog, tallies: Tallies, fit: Fit, clock: float, by: str | None = None
) -> dict[str, Any]:
    """Return the whole status, from the log's tallies and its model of a decision's own reward."""
    found, [model], latest = counts(log, tallies, fit, clock), fit.models, Latest.of(log)
    costs = {one["action"]: one["cost"] for one in found["actions"]}
    buckets = zip(tallies.edges.tolist(), tallies.delays.tolist(), strict=True)
    first = [at for at, *_ in log.dated((-math.inf, 0), math.inf, 1)]
    found |= {
        "features": (1 + len(costs) + model.actions.inputs) * (1 + model.contexts.inputs) - 1,
        "provisional": not tallies.closed,
        "actions": [
            a | b for a, b in zip(found["actions"], latest.estimates(fit, costs), strict=True)
        ],
        "drivers": latest.drivers(fit, costs),
        "traffic": pace.whole(tallies.traffic),
        "first_decision": rfc3339(first[0]) if first else None,
        "last_decision": rfc3339(latest.records[0].row.at) if latest.records else None,
        "stopped": pace.has_stopped(tallies.traffic, latest, clock, tallies.window),
        "delays": [{"up_to": edge, "rewards": count} for edge, count in buckets],
        "lift": _lift(tallies, log.settings.horizon or 1),
        "defaults": _defaults(latest),
    }
    if by is not None:
        found["segments"] = segments.segments(Latest.of(log, segments.DECISIONS), fit, by)
    return found


def overview(
    log: EventLog, tallies: Tallies, fit: Fit, clock: float, *, glance: bool
) -> dict[str, Any]:
    """Return what the page shows: the status, recent traffic, and the keys and actions in use.

    At a `glance` it has the leading keys' segments too, over few enough decisions to be quick.
    """
    found = status(log, tallies, fit, clock)
    latest = Latest.of(log, _GLANCE if glance and found["drivers"] else 100)
    contexts = (one.get("context", {}) for one in latest.requests[99::-1])
    examples = {
        key_of(path): (path, one) for context in contexts for path, one in flattened(context)
    }
    leading = [one["key"] for one in found["drivers"] if one["key"] in examples]
    return found | {
        "ranges": {key: pace.recent(tallies.traffic, key, clock) for key in RANGES},
        "keys": {
            key: examples[key] for key in [*dict.fromkeys([*leading, *examples])][:_MOST_KEYS]
        },
        "offered": latest.records[0].offered.actions if latest.records else [],
        "glances": {
            key: segments.segments(latest, fit, key) for key in leading[: _LEADING * glance]
        },
    }


def _lift(tallies: Tallies, horizon: int) -> dict[str, Any] | None:
    # A journey may last a window for each step, and may be one step longer than any so far.
    steps, unsettled = min(horizon, tallies.arms.steps + 1), 0.0
    if steps > 1 and tallies.closed < tallies.decisions:
        settled = pace.before(tallies.traffic, tallies.now - steps * tallies.window)
        unsettled = 1 - min(settled / max(tallies.closed, 1), 1)
    if not (found := lift(tallies.arms.sums(), unsettled)):
        return None
    return found | {
        "age": rounded(min(max(tallies.now - tallies.traffic.span[0], 0), tallies.window))
    }


def _defaults(latest: Latest) -> list[str | None]:
    """Return what the holdout has lately been given, the commonest first. None is at random."""
    given = (one.get("default") for record, one in zip(*latest, strict=True) if record.row.holdout)
    counts = Counter(one[0] if isinstance(one, list) else one for one in given)
    return [one for one, count in counts.most_common() if count > _RARE * counts.total()]
