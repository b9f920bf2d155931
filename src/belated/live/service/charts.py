"""Where the status page's marks go. Every chart is 100 wide and 100 high, and is stretched."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

import numpy as np

from belated.live.fields import DAY, LAST_MOMENT
from belated.live.model import traffic as tally

COLOURS = 7  # Okabe and Ito's, which colour-blind readers can tell apart; the rest are grey
RANGES = [*tally.RANGES, "all"]
_LONG, _MOSTLY = 90 * DAY, 0.95  # a log past which a recent range is shown, and what that must hold
_LABEL = 40  # characters


@dataclass(frozen=True)
class Traffic:
    """Each action's share of the decisions, stacked, above the number of decisions."""

    colours: dict[str, int]
    labels: dict[str, str]
    bands: list[tuple[str | None, str]]  # an action, or None for the rest, and its outline
    volume: str
    peak: int
    step: float
    start: str
    end: str


def range_of(status: Mapping[str, Any], asked: str | None) -> str:
    """Return the range to show. By default, recent traffic is not lost at the end of a long log."""
    if asked in RANGES:
        return str(asked)
    whole = status["traffic"]
    made = {key: sum(map(sum, one["counts"].values())) for key, one in status["ranges"].items()}
    length = whole["step"] * len(next(iter(whole["counts"].values()), ()))
    if length < _LONG or not made["month"]:
        return "all"
    return next(key for key in RANGES if made[key] >= _MOSTLY * made["month"])


def traffic(status: Mapping[str, Any], asked: str | None = None) -> Traffic | None:
    """Return the chart of a learner's traffic in a range of time, if it had any."""
    series = status["ranges"].get(range_of(status, asked), status["traffic"])
    counts = series["counts"]
    totals = {action: total for action, bins in counts.items() if (total := sum(bins))}
    if not totals:
        return None
    # In order of name, so that two actions keep their colours when one overtakes the other.
    named = sorted(
        sorted(totals.keys() - {tally.OTHERS}, key=lambda action: (-totals[action], action))[
            :COLOURS
        ]
    )
    volume = np.sum(list(counts.values()), axis=0)
    stacked = np.reshape([counts[action] for action in named], (-1, len(volume))).cumsum(axis=0)
    tops = 100 * stacked / np.maximum(volume, 1)
    bands: list[tuple[str | None, str]] = [*zip(named, map(_steps, tops), strict=True)]
    if len(totals) > len(named):
        bands.append((None, _steps(100.0 * (volume > 0))))
    start = datetime.fromisoformat(series["start"]).timestamp()
    step = series["step"]
    return Traffic(
        colours={action: place for place, action in enumerate(named)},
        labels=_labels(named),
        bands=bands[::-1],  # each stands on the axis, so the tallest is drawn first
        volume=_steps(100 * volume / volume.max()),
        peak=int(volume.max()),
        step=step,
        start=_time(start, step),
        end=_time(start + step * len(volume), step),
    )


def _labels(names: list[str]) -> dict[str, str]:
    """Leave out the middle of long names, unless that would make two of them alike."""
    half = _LABEL // 2
    short = [name if len(name) <= _LABEL else f"{name[:half]}…{name[-half:]}" for name in names]
    return dict(zip(names, short if len(set(short)) == len(short) else names, strict=True))


def _steps(heights: Any) -> str:
    width = 100 / len(heights)
    sides = (f"V{100 - top:.1f}H{width * place:.2f}" for place, top in enumerate(heights, 1))
    return f"M0 100{''.join(sides)}V100Z"


def _time(seconds: float, step: float) -> str:
    form = "%Y-%m-%d" + (" %H:%M:%S" if step < 60 else " %H:%M" if step < DAY else "")
    return datetime.fromtimestamp(min(seconds, LAST_MOMENT), UTC).strftime(form)


@dataclass(frozen=True)
class Scale:
    """An axis for estimates and their intervals. It always holds zero."""

    low: float
    high: float

    def at(self, value: float) -> str:
        """Return a value's place, as a percentage of the width."""
        return f"{100 * (value - self.low) / (self.high - self.low or 1):.1f}%"


def scale(rows: Iterable[Mapping[str, Any]], middle: str) -> Scale:
    """Return the axis that holds these intervals, and the values under the key `middle`."""
    values = [row[key] or 0.0 for row in rows for key in (middle, "low", "high")]
    return Scale(min([0.0, *values]), max([0.0, *values]))


def heights(delays: Sequence[Mapping[str, Any]]) -> list[float]:
    """Return the height of each bucket's bar."""
    most = max([1, *(bucket["rewards"] for bucket in delays)])
    return [round(100 * bucket["rewards"] / most, 1) for bucket in delays]
