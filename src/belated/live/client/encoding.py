"""Turns a caller's values into JSON that means the same. The service does the checking.

A NaN or an infinity that is not a missing value is sent as it is, and the service refuses it.
"""

import json
import math
import numbers
import sys
import urllib.parse
from collections.abc import Iterable, Mapping
from contextlib import suppress
from datetime import date, timedelta, tzinfo
from decimal import Decimal
from itertools import islice
from typing import Any

from belated.core.errors import quote
from belated.live.api.names import MOST_ACTIONS
from belated.live.errors import RefusalError

_DEEPEST = 16  # more than the service takes, and enough to stop at a cycle
_LARGEST_INTEGER = 10**300  # more than the service takes, and still short enough to write
_encode = json.JSONEncoder(separators=(",", ":"), check_circular=False).encode


def dumps(content: Any) -> bytes:
    """Return the JSON of plain values."""
    return _encode(content).encode()


def segment(id: str) -> str:
    """Percent-encode a checked id as one segment of a path."""
    return urllib.parse.quote(id, safe="")


def given(**values: Any) -> dict[str, Any]:
    """Return the fields that are not None, in JSON's types."""
    return {name: plain(value, name) for name, value in values.items() if value is not None}


def context_of(value: Any, place: str = "context") -> Any:
    """Return a context or an action's features in JSON's types, with None for NaN."""
    return plain(value, place, nan_is_missing=_is_list(value) or isinstance(value, Mapping))


def actions_of(actions: Any) -> Any:
    """Return the actions, which may be in any collection, as a list in JSON's types."""
    if not isinstance(actions, Iterable) or isinstance(actions, str | bytes | Mapping):
        return plain(actions, "actions")
    some = enumerate(islice(actions, MOST_ACTIONS + 1))
    return [_action(one, f"actions.{place}") for place, one in some]


def _action(action: Any, place: str) -> Any:
    if isinstance(action, Mapping) and "features" in action:
        action = {**action, "features": context_of(action["features"], f"{place}.features")}
    return plain(action, place)


def moment(at: Any) -> Any:
    """Return a date or a time as text. The service judges whether it needs an offset."""
    return at.isoformat() if isinstance(at, date) else at


def settings_of(settings: Mapping[str, Any]) -> dict[str, Any]:
    """Return the settings, with lengths of time in seconds. None is kept."""
    lengths = "window", "half_life", "retention", "period"
    if isinstance(zone := settings.get("timezone"), tzinfo):
        settings = {**settings, "timezone": str(zone)}
    return {
        name: one.total_seconds()
        if isinstance(one, timedelta) and name in lengths
        else plain(one, name)
        for name, one in settings.items()
    }


def plain(value: Any, place: str, *, nan_is_missing: bool = False, depth: int = 0) -> Any:
    """Return a value in JSON's types. Nothing is coerced that a learner would refuse.

    >>> plain({"sizes": (1, Decimal("2.5"), math.nan)}, "context", nan_is_missing=True)
    {'sizes': [1, 2.5, None]}
    """
    if value is None or type(value) in (str, bool):
        return value
    if isinstance(value, str):
        return str(value)
    if isinstance(value, float | int | numbers.Real | Decimal):
        with suppress(OverflowError, TypeError, ValueError):
            if isinstance(value, numbers.Integral) and abs(int(value)) < _LARGEST_INTEGER:
                return int(value)
            return None if math.isnan(number := float(value)) and nan_is_missing else number
        raise RefusalError(f"{place} should be a finite number; give a smaller one")
    if (numpy := sys.modules.get("numpy")) and isinstance(value, numpy.bool_):
        return bool(value)
    if depth > _DEEPEST:
        raise RefusalError(f"{place} is nested too deeply; flatten it")

    def inner(key: object, one: Any) -> Any:
        return plain(one, f"{place}.{key}", nan_is_missing=nan_is_missing, depth=depth + 1)

    if isinstance(value, Mapping):
        return {_key(key, place): inner(key, one) for key, one in value.items()}
    if _is_list(value):
        items = value if isinstance(value, list | tuple) else value.tolist()
        return [inner(key, one) for key, one in enumerate(items)]
    raise RefusalError(
        f"{place} should be a number, text, a boolean, a list or a dictionary, not {quote(value)}"
    )


def _key(key: Any, place: str) -> str:
    if not isinstance(key, str):
        raise RefusalError(f"{place} has the key {quote(key)}, which should be text")
    return str(key)


def _is_list(value: Any) -> bool:
    numpy = sys.modules.get("numpy")  # without it, there can be no array
    is_vector = bool(numpy and isinstance(value, numpy.ndarray) and value.ndim == 1)
    return is_vector or isinstance(value, list | tuple)
