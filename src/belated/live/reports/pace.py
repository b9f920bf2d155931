"""A learner's traffic over time, and whether it has stopped."""

from collections.abc import Mapping
from itertools import pairwise
from typing import Any

from belated.live.fields import rfc3339
from belated.live.model.traffic import RANGES, Traffic
from belated.live.reports.latest import Latest

_PAUSES = 3  # times the usual one, after which a silence is a stop
_SHORTEST_STOP, _FEWEST = 600.0, 20  # seconds, unless the window is shorter; and decisions


def whole(traffic: Traffic) -> dict[str, Any]:
    """Return each action's counts, from the first bin that has any to the last."""
    counts = {name: action["bins"] for name, action in traffic.actions.items()}
    places = [int(place) for bins in counts.values() for place in bins]
    return _series(
        counts, range(min(places), max(places) + 1) if places else range(0), traffic.step
    )


def recent(traffic: Traffic, key: str, now: float) -> dict[str, Any]:
    """Return the same for one of the `RANGES`, up to now. It starts no earlier than the log."""
    (length, step), counts = RANGES[key], dict[str, dict[str, int]]()
    start = max([now - length + step, *traffic.span[:1]])
    places = range(int(start // step), int(now // step) + 1)
    for place in map(str, places):
        for name, count in traffic.recent.get(key, {}).get(place, {}).items():
            counts.setdefault(name, {})[place] = count
    return _series(counts, places if counts else range(0), step)


def before(traffic: Traffic, time: float) -> int:
    """Count the traffic of the bins that had ended by a time."""
    bins = (one for action in traffic.actions.values() for one in action["bins"].items())
    return sum(count for place, count in bins if (int(place) + 1) * traffic.step <= time)


def has_stopped(traffic: Traffic, latest: Latest, now: float, window: float) -> bool:
    """Say whether the present silence is far longer than the pauses that have recurred lately."""
    rows = [one.row for one in latest.records if one.row.at == one.row.stamp]  # not imported
    if len(rows) < _FEWEST:
        return False
    scales = [[later.at - earlier.at for later, earlier in pairwise(rows)]]
    for key, (length, step) in RANGES.items():
        places = pairwise(sorted(map(int, traffic.recent.get(key, ()))))
        scales.append([(b - a - 1) * step for a, b in places if b * step > rows[0].at - 3 * length])
    usual = max(sorted([0, 0, *pauses])[-2] for pauses in scales)
    return now - rows[0].at > max(_PAUSES * usual, min(window, _SHORTEST_STOP))


def _series(counts: Mapping[str, Mapping[str, int]], places: range, step: float) -> dict[str, Any]:
    if not places:
        return {"start": None, "step": step, "counts": {}}
    rows = {name: [counts[name].get(str(place), 0) for place in places] for name in sorted(counts)}
    return {"start": rfc3339(places[0] * step), "step": step, "counts": rows}
