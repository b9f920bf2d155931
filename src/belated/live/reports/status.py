"""A learner's status: its counts, estimates, lift and warnings."""

import math
from collections import Counter
from collections.abc import Mapping
from itertools import pairwise
from typing import Any

from belated.live.api.fields import rfc3339, rounded
from belated.live.counts.lift import lift
from belated.live.counts.tallies import Tallies
from belated.live.counts.traffic import RANGES, Traffic
from belated.live.model.fitter import Fit
from belated.live.reports import segments, warnings
from belated.live.reports.latest import Latest, flattened, key_of
from belated.live.store.log import EventLog

# The page shows these on every refresh, so they are kept cheap.
_GLANCE_DECISIONS = 2000  # the latest, over which it shows segments unasked
_GLANCE_KEYS = 2  # the leading drivers, whose segments those are
_EXAMPLES = 100  # latest decisions, whose contexts give the form its fields
_MOST_KEYS = 24  # fields of that form
_RARE_DEFAULT = 0.05  # share of the latest decisions, up to which a default is not worth naming
# A silence counts as a stop once it is this many times the longest pause that has recurred, so that
# nights and weekends raise no alarm.
_STOP_FACTOR = 3
_SHORTEST_STOP = 600.0  # seconds, unless the window is shorter
_FEWEST_FOR_STOP = 20  # decisions, below which the usual pause is unknown


def counts(log: EventLog, tallies: Tallies, fit: Fit | None, clock: float) -> dict[str, Any]:
    """Return the settings, counts and warnings. Without a fit, the model's warnings are missing."""
    early, unmatched = log.count_early(tallies.now - tallies.window)
    unvacuumed = log.owes_vacuum()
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
        "traffic": _all_traffic(tallies.traffic),
        "first_decision": rfc3339(first[0]) if first else None,
        "last_decision": rfc3339(latest.records[0].row.at) if latest.records else None,
        "stopped": _has_stopped(tallies.traffic, latest, clock, tallies.window),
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

    With `glance`, it also has the segments of the leading drivers, over few enough decisions to be
    quick.
    """
    found = status(log, tallies, fit, clock)
    latest = Latest.of(log, _GLANCE_DECISIONS if glance and found["drivers"] else _EXAMPLES)
    contexts = (one.get("context", {}) for one in latest.requests[_EXAMPLES - 1 :: -1])
    examples = {
        key_of(path): (path, one) for context in contexts for path, one in flattened(context)
    }
    leading = [one["key"] for one in found["drivers"] if one["key"] in examples]
    return found | {
        "ranges": {key: _recent_traffic(tallies.traffic, key, clock) for key in RANGES},
        "keys": {
            key: examples[key] for key in [*dict.fromkeys([*leading, *examples])][:_MOST_KEYS]
        },
        "offered": latest.records[0].offered.actions if latest.records else [],
        "glances": {
            key: segments.segments(latest, fit, key) for key in leading[: _GLANCE_KEYS * glance]
        },
    }


def _lift(tallies: Tallies, horizon: int) -> dict[str, Any] | None:
    # A journey may last a window for each step, and may be one step longer than any so far.
    steps, unsettled = min(horizon, tallies.arms.steps + 1), 0.0
    if steps > 1 and tallies.closed < tallies.decisions:
        settled = _traffic_before(tallies.traffic, tallies.now - steps * tallies.window)
        unsettled = 1 - min(settled / max(tallies.closed, 1), 1)
    if not (found := lift(tallies.arms.sums(), unsettled)):
        return None
    return found | {
        "age": rounded(min(max(tallies.now - tallies.traffic.span[0], 0), tallies.window))
    }


def _defaults(latest: Latest) -> list[str | None]:
    """Return the holdout's latest defaults, the commonest first. None is a uniform choice."""
    given = (one.get("default") for record, one in zip(*latest, strict=True) if record.row.holdout)
    counts = Counter(one[0] if isinstance(one, list) else one for one in given)
    return [one for one, count in counts.most_common() if count > _RARE_DEFAULT * counts.total()]


def _all_traffic(traffic: Traffic) -> dict[str, Any]:
    """Return each action's counts, from the first bin that has any to the last."""
    counts = {name: action["bins"] for name, action in traffic.actions.items()}
    places = [int(place) for bins in counts.values() for place in bins]
    return _series(
        counts, range(min(places), max(places) + 1) if places else range(0), traffic.step
    )


def _recent_traffic(traffic: Traffic, key: str, now: float) -> dict[str, Any]:
    """Return each action's counts in one of the `RANGES`, from no earlier than the log."""
    (length, step), counts = RANGES[key], dict[str, dict[str, int]]()
    start = max([now - length + step, *traffic.span[:1]])
    places = range(int(start // step), int(now // step) + 1)
    for place in map(str, places):
        for name, count in traffic.recent.get(key, {}).get(place, {}).items():
            counts.setdefault(name, {})[place] = count
    return _series(counts, places if counts else range(0), step)


def _traffic_before(traffic: Traffic, time: float) -> int:
    """Count the traffic of the bins that had ended by a time."""
    bins = (one for action in traffic.actions.values() for one in action["bins"].items())
    return sum(count for place, count in bins if (int(place) + 1) * traffic.step <= time)


def _has_stopped(traffic: Traffic, latest: Latest, now: float, window: float) -> bool:
    """Say whether the present silence is far longer than the pauses that have recurred lately."""
    rows = [one.row for one in latest.records if one.row.at == one.row.stamp]  # not imported
    if len(rows) < _FEWEST_FOR_STOP:
        return False
    scales = [[later.at - earlier.at for later, earlier in pairwise(rows)]]
    for key, (length, step) in RANGES.items():
        places = pairwise(sorted(map(int, traffic.recent.get(key, ()))))
        scales.append([(b - a - 1) * step for a, b in places if b * step > rows[0].at - 3 * length])
    usual = max(sorted([0, 0, *pauses])[-2] for pauses in scales)
    return now - rows[0].at > max(_STOP_FACTOR * usual, min(window, _SHORTEST_STOP))


def _series(counts: Mapping[str, Mapping[str, int]], places: range, step: float) -> dict[str, Any]:
    if not places:
        return {"start": None, "step": step, "counts": {}}
    rows = {name: [counts[name].get(str(place), 0) for place in places] for name in sorted(counts)}
    return {"start": rfc3339(places[0] * step), "step": step, "counts": rows}
