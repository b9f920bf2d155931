"""The types of a request's fields. Nothing is coerced: "3" is not a number, and true is not 1."""

import math
import numbers
import re
from collections.abc import Callable
from contextlib import suppress
from datetime import UTC, date, datetime, timedelta, tzinfo
from decimal import Decimal
from functools import cache, partial
from typing import Annotated, Any
from zoneinfo import available_timezones

import numpy as np
from pydantic import PlainValidator

from belated.core.errors import BelatedError, quote, suggest
from belated.core.options import LARGEST_VALUE
from belated.history.spans import LONGEST, read_span, span
from belated.live.api.names import LONGEST_KEY, MOST_SLOTS, identifier

LONGEST_HORIZON = 100  # steps, each of which has a model of its own
DAY = 86_400  # seconds
LAST_MOMENT = 253_402_214_400  # the end of the year 9999, where `datetime` ends
SHORTEST_SPAN = 0.001  # seconds
_LONGEST_PERIOD = 364  # days
_DIGITS = 9  # of an estimate, so that processes agree though they summed in different orders
_LEAP_SECOND = re.compile(r"(?<=\d\d:\d\d):60")
_UNSTORABLE = re.compile("[\0\ud800-\udfff]")  # PostgreSQL refuses NUL, and UTF-8 lone surrogates


def text(value: Any, longest: int = LONGEST_KEY, shortest: int = 1) -> str:
    """Return text that any database can store, or raise a `ValueError`."""
    if not isinstance(value, str) or not shortest <= len(value) <= longest:
        raise ValueError(
            f"should be text of {shortest} to {longest:,} characters, not {quote(value)}"
        )
    if _UNSTORABLE.search(value):
        raise ValueError(f"holds a NUL or broken Unicode, in {quote(value)}; remove it")
    return str(value)


def amount(value: Any) -> float:
    """Return a finite number, or raise a `ValueError`."""
    if isinstance(value, numbers.Real | Decimal) and not isinstance(value, bool):
        with suppress(OverflowError, ValueError):
            if abs(float(value)) <= LARGEST_VALUE:
                return float(value)
    raise ValueError(
        f"should be a finite number, at most {LARGEST_VALUE:g} in size, not {quote(value)}"
    )


def _flag(value: Any) -> bool:
    if not isinstance(value, bool | np.bool_):
        raise ValueError(f"should be true or false, not {quote(value)}")
    return bool(value)


def _share(value: Any) -> float:
    if not 0 <= (share := amount(value)) <= 1:
        raise ValueError(f"should be a share from 0 to 1, not {quote(value)}")
    return share


def _count(value: Any, most: int) -> int:
    if not (amount(value).is_integer() and 1 <= value <= most):
        raise ValueError(f"should be a whole number from 1 to {most}, not {quote(value)}")
    return int(value)


def _span(value: Any) -> float:
    with suppress(BelatedError, ValueError):
        if isinstance(value, str):
            seconds = round(DAY * read_span(re.sub(r"(?<=\d) ?m$", "min", value), "s"), 6)
        else:
            seconds = value.total_seconds() if isinstance(value, timedelta) else amount(value)
        if SHORTEST_SPAN <= seconds <= DAY * LONGEST:
            return seconds
    raise ValueError(
        f"should be a length of time from 1ms to 1000y, such as 30s, 15min, 12h, 7d or a number of "
        f"seconds, not {quote(value)}"
    )


def _moment(value: Any) -> float:
    with suppress(ValueError, OverflowError):
        time = value
        if isinstance(value, str):  # as in POSIX, a leap second is the first of the next minute
            usual, leaps = _LEAP_SECOND.subn(":59", value.upper())
            time = datetime.fromisoformat(usual) + timedelta(seconds=leaps)
        aware = isinstance(time, datetime) and time.utcoffset() is not None
        if 0 <= (seconds := time.timestamp() if aware else amount(time)) <= LAST_MOMENT:
            return seconds
    raise ValueError(
        "should be a time since 1970 with an offset, such as 2026-01-31T09:30:00Z, "
        f"or seconds since the epoch, not {quote(value)}"
    )


def _local_moment(value: Any) -> float | datetime:
    """Return seconds since the epoch, or a naive `datetime` to read in the learner's zone."""
    with suppress(ValueError, OverflowError):
        return _moment(value)
    with suppress(ValueError):
        time = datetime.fromisoformat(str(value).upper()) if isinstance(value, str | date) else None
        if time and not time.tzinfo and 1970 < time.year < 9999:
            return time
    raise ValueError(
        "should be a date or a time since 1971, such as 2026-01-31 or 2026-01-31T09:30:00Z, "
        f"or seconds since the epoch, not {quote(value)}"
    )


def _period(value: Any) -> float:
    seconds = _span(value)
    ratio = max(seconds / DAY, DAY / seconds)
    if abs(ratio - round(ratio)) > 1e-9 * ratio or seconds > _LONGEST_PERIOD * DAY:
        raise ValueError(
            f"should be up to {_LONGEST_PERIOD} whole days, or divide a day evenly, such as 1h, "
            f"1d, 1w or 4w, not {quote(value)}"
        )
    return seconds


def _zone(value: Any) -> str:
    name = str(value) if isinstance(value, tzinfo) else value
    if not isinstance(name, str) or (name != "UTC" and name not in _zones()):
        hint = suggest(name, sorted(_zones())) if isinstance(name, str) else ""
        raise ValueError(f"is {quote(value)};{hint} give an IANA name, such as Europe/Berlin")
    return name


@cache
def _zones() -> set[str]:
    return available_timezones() - {"localtime"}  # which differs between machines


def _state(value: Any) -> str:
    is_whole = isinstance(value, numbers.Integral) and not isinstance(value, bool)
    return identifier(str(value) if is_whole else value)


def rfc3339(seconds: float) -> str:
    """Format seconds since the epoch as RFC 3339 text in UTC."""
    return datetime.fromtimestamp(seconds, UTC).isoformat().replace("+00:00", "Z")


def format_span(seconds: float) -> str:
    """Format a length of time as a setting would give it, such as "7d"."""
    return span(seconds / DAY)


def rounded(value: float) -> float | None:
    """Round an estimate for an answer. NaN, for one that is not known yet, becomes None."""
    return None if math.isnan(value) else float(f"{value:.{_DIGITS}g}")


def checked_by(check: Callable[[Any], Any], shown: Any) -> PlainValidator:
    """Return a Pydantic validator that calls `check`. The OpenAPI file shows the type `shown`."""
    return PlainValidator(lambda value: check(value), json_schema_input_type=shown)


Id = Annotated[str, checked_by(identifier, str)]
Text = Annotated[str, checked_by(text, str)]
Amount = Annotated[float, checked_by(amount, float)]
Flag = Annotated[bool, checked_by(_flag, bool)]
Share = Annotated[float, checked_by(_share, float)]
Steps = Annotated[int, checked_by(partial(_count, most=LONGEST_HORIZON), int)]
Slots = Annotated[int, checked_by(partial(_count, most=MOST_SLOTS), int)]
Span = Annotated[float, checked_by(_span, str | float)]
Moment = Annotated[float, checked_by(_moment, datetime | float)]
LocalMoment = Annotated[float | datetime, checked_by(_local_moment, date | datetime | float)]
Period = Annotated[float, checked_by(_period, str | float)]
Zone = Annotated[str, checked_by(_zone, str)]
State = Annotated[str, checked_by(_state, str | int)]
