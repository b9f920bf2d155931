"""Numbers and times as the page and the verdict write them."""

from datetime import UTC, datetime
from typing import Any

from belated.live.fields import LAST_MOMENT

_UNITS = {"y": 31_557_600, "d": 86_400, "h": 3600, "min": 60, "s": 1, "ms": 0.001}


def commas(number: int) -> str:
    """Write a whole number."""
    return f"{number:,}"


def amount(number: float | None, sign: str = "") -> str:
    """Write a reward in any units, to three figures or more.

    >>> [amount(one) for one in (0.12, 12345.6, 1e30, None)]
    ['0.120', '12,346', '1.00e+30', '–']
    """
    if number is None:
        return "–"
    form = ",.0f" if 99.95 <= abs(number) < 1e9 else "#.3g"
    return format(number, sign + form).replace("-", "−") if number else "0"


def plain(value: Any) -> str:
    """Write a value of a context as it was given.

    >>> [plain(one) for one in (True, 12.0, 0.25, ["golf", "tea"])]
    ['true', '12', '0.25', 'golf, tea']
    """
    if isinstance(value, list):
        return ", ".join(value)
    if isinstance(value, bool):
        return str(value).lower()
    return str(value).removesuffix(".0") if isinstance(value, float) else str(value)


def share(part: float) -> str:
    """Write a share as a percentage, which is 0% or 100% only if it is exactly that.

    >>> [share(one) for one in (0.1, 0.125, 0.0004, 0.995, 0.99999, 1)]
    ['10%', '12.5%', '0.04%', '99.5%', '99.999%', '100%']
    """
    if 0 < part < 1e-6:
        return "under 0.0001%"
    written = (f"{100 * part:.{digits}g}%" for digits in range(3, 18))
    return next((one for one in written if one != "100%" or part == 1), "100%")


def percent(change: float) -> str:
    """Write the size of a change, roughly.

    >>> [percent(one) for one in (0.0123, 0.456, 25)]
    ['1.2%', '46%', '2,500%']
    """
    return f"{100 * change:,.0f}%" if change >= 0.1 else f"{100 * change:.2g}%"


def moment(time: str | float) -> str:
    """Write a time, given in RFC 3339 or as seconds since the epoch.

    >>> moment("2026-01-31T09:30:05.25Z")
    '2026-01-31 09:30:05 UTC'
    """
    seconds = datetime.fromisoformat(time).timestamp() if isinstance(time, str) else time
    return f"{datetime.fromtimestamp(min(seconds, LAST_MOMENT), UTC):%Y-%m-%d %H:%M:%S} UTC"


def span(seconds: float) -> str:
    """Write a length of time.

    >>> [span(one).split() for one in (0.25, 90, 604_800)]
    [['250', 'ms'], ['90', 's'], ['7', 'd']]
    """
    unit = next((unit for unit, size in _UNITS.items() if seconds >= 2 * size), "ms")
    unit = next((whole for whole, size in _UNITS.items() if seconds == size), unit)
    return f"{seconds / _UNITS[unit]:.3g}\N{NO-BREAK SPACE}{unit}"
