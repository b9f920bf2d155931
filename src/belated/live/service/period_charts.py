"""Where the marks go for a learner with a period. Each chart is 100 by 100, and is stretched."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

from belated.live.service.charts import COLOURS

Found = Mapping[str, Any]


@dataclass(frozen=True)
class Totals:
    """SVG paths of the totals, the estimate and its band, between two values."""

    points: str
    line: str
    band: str
    low: float
    high: float


@dataclass(frozen=True)
class Schedule:
    """For each state, its runs with their left edges and widths. `end` is the period after them."""

    rows: dict[str | None, list[tuple[Found, float, float]]]
    start: str
    end: str


def colours(status: Found) -> dict[str, int]:
    """Return the colours of the most used actions, in order of name so that they stay."""
    used = sorted(status["actions"], key=lambda one: (-one["periods"], one["action"]))[:COLOURS]
    return {name: place for place, name in enumerate(sorted(one["action"] for one in used))}


def totals(status: Found) -> Totals | None:
    """Return the chart of the totals beside the fit, if there are any."""
    rows, keys = status["fit"], ("total", "estimate", "low", "high")
    if not (values := [row[key] for row in rows for key in keys if row[key] is not None]):
        return None
    low, high = min(values), max(values)

    def places(key: str) -> list[str]:
        return [
            f"{100 * (place + 0.5) / len(rows):.2f} "
            f"{97 - 94 * (row[key] - low) / (high - low) if high > low else 50:.1f}"
            for place, row in enumerate(rows)
            if row[key] is not None
        ]

    def path(points: list[str]) -> str:
        return "M" * bool(points) + "L".join(points)

    dots = "".join(f"M{one}h0" for one in places("total"))
    return Totals(
        dots, path(places("estimate")), path(places("low") + places("high")[::-1]), low, high
    )


def schedule(status: Found) -> Schedule | None:
    """Return the chart of what each state has had, if any has had anything."""
    if not (runs := status["schedule"]):
        return None
    start, end = runs[0]["since"], max((run["until"] for run in runs), key=_seconds)
    first, length = _seconds(start), (_seconds(end) - _seconds(start)) / 100
    rows = defaultdict[str | None, list[tuple[Found, float, float]]](list)
    for run in runs:
        left, right = ((_seconds(run[key]) - first) / length for key in ("since", "until"))
        rows[run["state"]].append((run, round(left, 2), round(right - left, 2)))
    return Schedule(dict(sorted(rows.items(), key=lambda row: row[0] or "")), start, end)


def _seconds(label: str) -> float:
    time = datetime.fromisoformat(label)
    return time.replace(tzinfo=time.tzinfo or UTC).timestamp()
