"""The kinds of value in a request. Nothing is coerced: "3" is not a number, and true is not 1."""

import math
import numbers
import re
from collections.abc import Callable
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from decimal import Decimal
from functools import partial
from typing import Annotated, Any

import numpy as np
from pydantic import PlainValidator

from belated.core.errors import BelatedError, quote
from belated.core.options import LARGEST_VALUE
from belated.history.spans import LONGEST, read_span

LONGEST_KEY = 256  # characters of an id, key or action, which are indexed or kept in memory
LONGEST_HORIZON, MOST_SLOTS = 100, 50
DAY = 86_400  # seconds
_DIGITS = 9  # so that processes agree, though their sums were rounded in different orders
_SHORTEST_SPAN = 0.001
LAST_MOMENT = 253_402_214_400  # the end of the year 9999
NAME = r"[A-Za-z0-9][A-Za-z0-9_.:@-]{0,127}"
_NAME = re.compile(NAME)
_DOT_SEGMENTS = (".", "..")  # clients drop these from a URL, even when they are percent-encoded
_LEAP = re.compile(r"(?<=\d\d:\d\d):60")
_UNSTORABLE = re.compile("[\0\ud800-\udfff]")


def is_name(value: Any) -> bool:
    """Say whether something may be a learner's name."""
    return isinstance(value, str) and _NAME.fullmatch(value) is not None


def is_id(value: Any) -> bool:
    """Say whether something may be the id of a decision, journey or subject.

    >>> [is_id(value) for value in ("#1001", "a/b c", "..", "two\\nlines", 7)]
    [True, True, False, False, False]
    """
    return (
        isinstance(value, str)
        and 0 < len(value) <= LONGEST_KEY
        and value.isprintable()
        and value not in _DOT_SEGMENTS
    )


def learner_name(value: Any) -> str:
    """Return a learner's name, or raise a `ValueError`."""
    if is_name(value):
        return str(value)
    raise _unfit(value, "up to 128 letters, digits and _.:@- that start with a letter or digit")


def identifier(value: Any) -> str:
    """Return the id of a decision, journey or subject, or raise a `ValueError`."""
    if is_id(value):
        return str(value)
    raise _unfit(value, f"1 to {LONGEST_KEY} printable characters, other than . and ..")


def _unfit(value: Any, rule: str) -> ValueError:
    if isinstance(value, numbers.Integral):
        return ValueError(f"should be text, not {quote(value)}; put it in quotation marks")
    return ValueError(f"should be {rule}, not {quote(value)}")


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
        if _SHORTEST_SPAN <= seconds <= DAY * LONGEST:
            return seconds
    raise ValueError(
        f"should be a length of time from 1ms to 1000y, such as 30s, 15min, 12h, 7d or a number of "
        f"seconds, not {quote(value)}"
    )


def _moment(value: Any) -> float:
    with suppress(ValueError, OverflowError):
        time = value
        if isinstance(value, str):  # as in POSIX, a leap second is the first of the next minute
            usual, leaps = _LEAP.subn(":59", value.upper())
            time = datetime.fromisoformat(usual) + timedelta(seconds=leaps)
        aware = isinstance(time, datetime) and time.utcoffset() is not None
        if 0 <= (seconds := time.timestamp() if aware else amount(time)) <= LAST_MOMENT:
            return seconds
    raise ValueError(
        "should be a time since 1970 with an offset, such as 2026-01-31T09:30:00Z, "
        f"or seconds since the epoch, not {quote(value)}"
    )


def rfc3339(seconds: float) -> str:
    """Write a time in UTC."""
    return datetime.fromtimestamp(seconds, UTC).isoformat().replace("+00:00", "Z")


def rounded(value: float) -> float | None:
    """Write an estimate. What is not known yet is NaN, and becomes null."""
    return None if math.isnan(value) else float(f"{value:.{_DIGITS}g}")


def checked_by(check: Callable[[Any], Any], shown: Any) -> PlainValidator:
    """Return a field's validator, which the OpenAPI file shows as another type."""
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
