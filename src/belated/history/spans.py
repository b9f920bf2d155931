"""Lengths of time, such as 90d or 12h."""

import re

from belated.core.errors import BelatedError, quote

_DAYS = {
    "ms millisecond": 1 / 86_400_000,
    "s sec second": 1 / 86_400,
    "min minute": 1 / 1440,
    "h hr hour": 1 / 24,
    "d day": 1.0,
    "w wk week": 7.0,
    "mo month": 365.25 / 12,
    "y yr year": 365.25,
}
_UNITS = {name: days for names, days in _DAYS.items() for name in names.split()}
LONGEST = 365_250.0  # a thousand years: anything longer is in the wrong unit


def unit_days(unit: str) -> float:
    """Return the days in one of a unit."""
    name = unit.strip().lower()
    if days := _UNITS.get(name) or _UNITS.get(name.removesuffix("s")):
        return days
    raise BelatedError(f"{quote(unit)} is not a unit of time; use ms, s, min, h, d, w, mo or y")


def read_span(text: str, unit: str = "d") -> float:
    """Return a length of time in days. A bare number is in `unit`.

    >>> read_span("90d"), read_span("12 hours"), read_span("2", unit="weeks")
    (90.0, 0.5, 14.0)
    """
    found = re.fullmatch(r"\s*(\d+\.?\d*|\.\d+)\s*([A-Za-z]*)\s*", text)
    days = float(found[1]) * unit_days(found[2] or unit) if found else 0.0
    if not 0 < days <= LONGEST:
        raise BelatedError(
            f"{quote(text)} is not a length of time above 0 and up to 1000y; "
            "write one such as 90d or 12h"
        )
    return days


def span(days: float) -> str:
    """Return a length of time as text, in the unit that suits it.

    >>> span(1825), span(1), span(0.5), span(0.001)
    ('1,825 days', '1 day', '12 hours', '1.44 minutes')
    """
    unit = next((name for name in ("day", "hour", "minute") if days >= _UNITS[name]), "second")
    unit = unit if days else "day"
    count = days / _UNITS[unit]
    number = f"{count:,.0f}" if count >= 100 else f"{count:.3g}"
    return f"{number} {unit}{'' if number == '1' else 's'}"
