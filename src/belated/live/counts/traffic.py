"""How often each action was offered, and how often it was shown over time."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from belated.live.store.rows import Record

MOST_ACTIONS = 1000  # that are counted; the least recently offered are dropped
# Each recent range of time, and the length of its bins, in seconds.
RANGES = {
    "hour": (3600, 60),
    "day": (86_400, 1800),
    "week": (604_800, 7200),
    "month": (2_592_000, 28_800),
}
OTHERS = ""  # in place of the names that a recent bin has no room for
_BINS = 120  # of each series, which is about as many as a chart can show
_NAMES_A_BIN = 200  # so that a snapshot stays small with many actions


@dataclass
class Traffic:
    """Counts by action and time. They are stored as JSON, so the fields are plain values.

    A `sign` of −1 takes decisions out.
    """

    # For each name: how often it was `offered`, the `latest` event that did, its `cost` then, and
    # its counts in `bins` of `step` seconds, which double in length as time passes.
    actions: dict[str, dict[str, Any]] = field(default_factory=dict)
    step: float = 1.0
    span: list[float] = field(default_factory=list)  # the first and last decision's time
    # For each range, its latest bins that had any traffic, with their counts by name.
    recent: dict[str, dict[str, dict[str, int]]] = field(default_factory=dict)
    inactive: int = 0

    def offer(self, records: Sequence[Record], sign: int) -> None:
        """Count the actions that some decisions offered, and those that they showed."""
        latest = {one.offered: one.row.number for one in records}
        for offered, count in Counter(one.offered for one in records).items():
            for name in offered.names:
                action = self.actions.setdefault(
                    name, {"offered": 0, "latest": 0, "cost": 0.0, "bins": {}}
                )
                action["offered"] += sign * count
                if sign * latest[offered] > action["latest"]:
                    action["latest"], action["cost"] = latest[offered], offered.cost(name)
        times = [one.row.at for one in records] + self.span
        self.span = [min(times), max(times)]
        while self.span[1] // self.step - self.span[0] // self.step >= _BINS:
            self.step *= 2
            for action in self.actions.values():
                action["bins"] = _halved(action["bins"])
        self.show(records, sign)
        if sign < 0 or len(self.actions) > MOST_ACTIONS:
            offered_ones = [one for one in self.actions.items() if one[1]["offered"] > 0]
            offered_ones.sort(key=lambda one: one[1]["latest"])
            self.actions = dict(offered_ones[-MOST_ACTIONS:])

    def show(self, records: Sequence[Record], sign: int) -> None:
        """Count each slot for its action, or else the decision as inactive."""
        rows = [one.row for one in records if one.active]
        self.inactive += sign * (len(records) - len(rows))
        seconds = Counter((name, int(row.at)) for row in rows for name, _ in row.slots)
        for (name, place), count in _binned(seconds, int(self.step)).items():
            _add(self.actions.get(name, {}).get("bins", {}), str(place), sign * count)
        minutes = _binned(seconds, 60)
        for key, (_, step) in RANGES.items():
            bins = self.recent.setdefault(key, {})
            for (name, place), count in _binned(minutes, step // 60).items():
                counts = bins.setdefault(str(place), {})
                fits = name in counts or (sign > 0 and len(counts) < _NAMES_A_BIN)
                _add(counts, name if fits else OTHERS, sign * count)
            if sign < 0 or len(bins) > _BINS:
                kept = sorted(filter(bins.get, bins), key=int)[-_BINS:]
                self.recent[key] = {place: bins[place] for place in kept}


def _binned(counts: Counter[tuple[str, int]], width: int) -> Counter[tuple[str, int]]:
    wider = Counter[tuple[str, int]]()
    for (name, place), count in counts.items():
        wider[name, place // width] += count
    return wider


def _add(counts: dict[str, int], key: str, count: int) -> None:
    if (left := counts.pop(key, 0) + count) > 0:
        counts[key] = left


def _halved(bins: dict[str, int]) -> dict[str, int]:
    wider: dict[str, int] = {}
    for place, count in bins.items():
        _add(wider, str(int(place) // 2), count)
    return wider
