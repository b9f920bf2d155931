"""Checks a context, or an action's features, and returns it in the form that the log stores."""

import math
import numbers
from collections.abc import Iterable, Mapping
from decimal import Decimal
from itertools import islice
from typing import Annotated, Any

import numpy as np

from belated.core.errors import quote
from belated.core.options import LARGEST_VALUE
from belated.live.api.fields import amount, checked_by, text
from belated.live.api.names import LONGEST_KEY

# These limits bound the time that one request can take from the others.
LONGEST_TEXT = 1024  # characters of a value
MOST_KEYS = 256  # of one object, and items of a list that is not all numbers
LONGEST_EMBEDDING = 1024  # numbers
DEEPEST = 8  # objects and lists inside each other, the outermost included
MOST_VALUES = 1024  # in a whole context, outside its lists of numbers
MOST_LISTED = 8192  # numbers in all of its lists
_PLAIN = str, float, int, bool

Path = tuple[Any, ...]  # of keys and places, down to a value


def checked_context(value: Any) -> dict[str, Any]:
    """Return a checked context, or raise a `ValueError`.

    None and NaN are left out. A list as the whole context gets its positions as keys.
    """
    if type(value) is dict and len(value) <= MOST_KEYS and (flat := _flat(value)) is not None:
        return flat
    if _is_list(value):
        if len(value) > MOST_KEYS:
            raise ValueError(
                f"has over {MOST_KEYS} keys; give fewer, or put an embedding under a key of its own"
            )
        value = {str(place): one for place, one in enumerate(value)}
    if not isinstance(value := {} if value is None else value, Mapping):
        raise ValueError(f"should be an object of numbers, text and booleans, not {quote(value)}")
    if excess := too_many([value], MOST_VALUES, MOST_LISTED):
        raise ValueError(f"has {excess}; give fewer")
    return _object(value, ())


def _flat(value: dict[Any, Any]) -> dict[str, Any] | None:
    """Return a flat context of plainly valid values, or else None. This is the quick path."""
    read = {}
    for key, one in value.items():
        if type(key) is not str or not 0 < len(key) <= LONGEST_KEY or not key.isprintable():
            return None
        if (kind := type(one)) is str:
            sound = len(one) <= LONGEST_TEXT and one.isprintable()
        elif one is None:
            continue
        else:
            sound = kind in _PLAIN and -LARGEST_VALUE <= one <= LARGEST_VALUE
        if not sound:
            return None
        read[key] = one
    return read


def too_many(objects: Iterable[Any], most_values: int, most_listed: int) -> str | None:
    """Return which limit some unchecked contexts pass, if any. Counting stops at the limit."""
    values = listed = 0
    for whole in objects:
        unread = [whole]
        while unread:
            one = unread.pop()
            parts = one.values() if isinstance(one, Mapping) else one if _is_list(one) else ()
            if one is not whole and _is_list(one) and _is_numeric(one[: LONGEST_EMBEDDING + 1]):
                listed += min(len(one), LONGEST_EMBEDDING)
            else:
                given = [part for part in islice(parts, MOST_KEYS) if part is not None]
                values += len(given)
                unread += [part for part in given if type(part) not in _PLAIN]
            if values > most_values:
                return f"over {most_values:,} features in all"
            if listed > most_listed:
                return f"over {most_listed:,} numbers in lists"
    return None


def _object(value: Mapping[Any, Any], path: Path) -> dict[str, Any]:
    if len(value) > MOST_KEYS:
        raise _refusal(path, f"has over {MOST_KEYS} keys; give fewer")
    read = {key: _read(one, (*path, key)) for key, one in value.items()}
    return {_key(key, path): one for key, one in read.items() if one is not None}


def _read(value: Any, path: Path) -> Any:
    if type(value) in _PLAIN or not (isinstance(value, Mapping) or _is_list(value)):
        return _plain(value, path)
    if len(path) >= DEEPEST:
        raise _refusal(path, f"is nested over {DEEPEST} deep; flatten it")
    if isinstance(value, Mapping):
        return _object(value, path)
    if len(value) > LONGEST_EMBEDDING:
        raise _refusal(path, f"has over {LONGEST_EMBEDDING:,} items; give fewer")
    if len(value) > MOST_KEYS and not _is_numeric(value):
        raise _refusal(path, f"has over {MOST_KEYS} tags or other items; give fewer")
    items = value.tolist() if isinstance(value, np.ndarray) else value
    return [_read(one, (*path, place)) for place, one in enumerate(items)]


def _is_numeric(items: Any) -> bool:
    return all(issubclass(kind, numbers.Number | None) for kind in {*map(type, items)})


def _is_list(value: Any) -> bool:
    return isinstance(value, list | tuple) or (isinstance(value, np.ndarray) and value.ndim == 1)


def _plain(value: Any, path: Path) -> bool | float | str | None:
    if type(value) is float and abs(value) <= LARGEST_VALUE:  # most of an embedding's checks
        return value
    try:
        if isinstance(value, str):
            return text(value, LONGEST_TEXT, 0)
        if isinstance(value, bool | np.bool_):
            return bool(value)
        if value is None or _is_nan(value):
            return None
        number = amount(value)
        return int(value) if isinstance(value, numbers.Integral) else number
    except ValueError as error:
        raise _refusal(path, str(error)) from None


def _is_nan(value: Any) -> bool:
    if isinstance(value, Decimal):
        return value.is_qnan()
    return isinstance(value, float | np.floating) and math.isnan(value)


def _key(key: Any, path: Path) -> str:
    try:
        return text(key)
    except ValueError as error:
        raise _refusal((*path, key), str(error)) from None


def _refusal(path: Path, fault: str) -> ValueError:
    place = path[0] if len(path) == 1 else ".".join(map(str, path))
    return ValueError(f"entry {quote(place)} {fault}" if path else fault)


Context = Annotated[dict[str, Any], checked_by(checked_context, dict[str, Any] | list[Any] | None)]
