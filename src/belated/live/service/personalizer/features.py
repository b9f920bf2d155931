"""Personalizer's features, which are a list of objects, as a learner's, which are one object."""

from collections import defaultdict
from typing import Annotated, Any

from belated.core.errors import quote
from belated.live.facts import facts
from belated.live.fields import checked_by


def features(given: Any) -> dict[str, Any]:
    """Return the checked features, whatever the order of the objects, or raise a `ValueError`.

    >>> features([{"user": {"tier": "gold"}}, {"tag": "b"}, {"user": {"age": 30}, "tag": "a"}])
    {'tag': ['a', 'b'], 'user': {'age': 30, 'tier': 'gold'}}
    """
    objects = [one for one in (given if isinstance(given, list) else [given]) if one is not None]
    for one in objects:
        if not isinstance(one, dict):
            raise ValueError(f"should be a list of objects, but holds {quote(one)}")
    return facts(_merged(objects))


def _merged(objects: list[dict[str, Any]]) -> dict[str, Any]:
    values = defaultdict[str, list[Any]](list)
    for one in objects:
        for key, value in one.items():
            if value is not None:
                values[key] += value if _is_list_of(dict, value) else [value]
    return {key: _joined(values[key]) for key in sorted(values)}


def _joined(values: list[Any]) -> Any:
    """Return a key's one value, or else all of them in a fixed order."""
    parts = [one for one in values if not isinstance(one, dict)]
    if objects := [one for one in values if isinstance(one, dict)]:
        parts.append(_merged(objects))
    if len(parts) == 1 or len({*map(repr, parts)}) == 1:
        return parts[0]
    items = (item for one in parts for item in (one if _is_list_of(str, one) else [one]))
    distinct = {repr(item): item for item in items}
    return [distinct[text] for text in sorted(distinct)]


def _is_list_of(kind: type, value: Any) -> bool:
    return isinstance(value, list) and {*map(type, value)} == {kind}


Features = Annotated[dict[str, Any], checked_by(features, list[dict[str, Any]])]
