"""The best action for each value of a key, or each band of a number, among the latest decisions."""

from collections import defaultdict
from itertools import pairwise
from typing import Any

import numpy as np

from belated.core.errors import quote, suggest
from belated.live.errors import RefusalError
from belated.live.model.fitter import Fit
from belated.live.reports.latest import Latest, flattened, key_of
from belated.tables.names import listed

# These keep a status quick to make, and short enough to read.
DECISIONS = 10_000  # the latest, which segments cover
_MOST_SEGMENTS = 30  # the busiest
_MOST_ACTIONS = 50  # of a segment, the most shown
_FEW_NUMBERS = 10  # distinct values, up to which a number is taken for a code, each a segment
_BANDS = 5  # of equal traffic, into which any other number is cut


def segments(latest: Latest, fit: Fit, key: str) -> list[dict[str, Any]]:
    """Return a key's segments: bands from the lowest up, then values from the busiest down."""
    members = _members(latest, key)
    return [_segment(value, latest.take(places), fit) for value, places in members[:_MOST_SEGMENTS]]


def _members(latest: Latest, key: str) -> list[tuple[Any, list[int]]]:
    """Return each segment's value, which is None where the key is missing, and its decisions."""
    members, numbers, keys = defaultdict[Any, list[int]](list), dict[int, float](), set[str]()
    for place, (record, request) in enumerate(zip(*latest, strict=True)):
        values = {key_of(path): one for path, one in flattened(request.get("context", {}))}
        keys.update(values)
        if type(value := values.get(key)) in (int, float) and record.active:
            numbers[place] = value  # type: ignore[assignment]
        elif record.active:
            for one in dict.fromkeys(value or [None]) if isinstance(value, list) else [value]:
                members[one].append(place)
    if latest.records and key not in keys:
        known = f"choose among {listed(sorted(keys))}" if keys else "they have no context"
        raise RefusalError(
            f"no recent decision has a key {quote(key)} of text, numbers or tags;"
            f"{suggest(key, keys)} {known}"
        )
    return [*_bands(numbers), *sorted(members.items(), key=lambda one: (-len(one[1]), str(one[0])))]


def _bands(numbers: dict[int, float]) -> list[tuple[Any, list[int]]]:
    places, values = np.array([*numbers]), np.array([*numbers.values()], np.float64)
    if len(distinct := sorted({*numbers.values()})) <= _FEW_NUMBERS:
        return [(one, places[values == one].tolist()) for one in distinct]
    ends = np.unique(np.quantile(values, np.arange(1, _BANDS + 1) / _BANDS, method="lower"))
    bands = [(values > low) & (values <= high) for low, high in pairwise([-np.inf, *ends])]
    edges = [(float(values[band].min()), float(values[band].max())) for band in bands]
    digits = next((n for n in range(3, 17) if _are_distinct([*np.unique(edges)], n)), 17)
    labels = (
        " to ".join(dict.fromkeys(_format_edge(end, digits) for end in both)) for both in edges
    )
    return [(label, places[band].tolist()) for label, band in zip(labels, bands, strict=True)]


def _are_distinct(edges: list[float], digits: int) -> bool:
    return len({_format_edge(edge, digits) for edge in edges}) == len(edges)


def _format_edge(number: float, digits: int) -> str:
    whole = number.is_integer() or abs(number) >= 10**digits
    return f"{number:,.0f}" if whole and abs(number) < 1e15 else f"{number:,.{digits}g}"


def _segment(value: Any, some: Latest, fit: Fit) -> dict[str, Any]:
    shown, offered = some.shown(), some.offered()
    names = sorted(offered, key=lambda name: (-shown[name], name))[:_MOST_ACTIONS]
    actions: list[dict[str, Any]] = [
        {"action": name, "decisions": shown[name]} | estimate
        for name, estimate in zip(
            names, some.estimates(fit, dict.fromkeys(names, 0.0)), strict=True
        )
    ]
    actions.sort(key=lambda one: -(one["estimate"] or 0))
    best, rivals = actions[0], actions[1:2]
    known = best["estimate"] is not None
    return {
        "value": value,
        "decisions": len(some.records),
        "best": best["action"] if known else None,
        "decisive": known and all(_is_ahead(best, one) for one in rivals),
        "actions": actions,
    }


def _is_ahead(best: dict[str, Any], rival: dict[str, Any]) -> bool:
    """Say whether the best action leads by more than the two half-intervals in quadrature."""
    margin = np.hypot(best["estimate"] - best["low"], rival["high"] - rival["estimate"])
    return bool(best["estimate"] - rival["estimate"] > margin)
