"""Counting lost rollouts by cause, when the messages of one cause differ."""

import re
from collections import Counter
from collections.abc import Iterable
from functools import lru_cache

_MOST_WORDINGS = 20  # one place that has more is taken to put something new in each message
_VARIOUS = "various messages, such as "
_PLACE = re.compile(r" \([^()]*, line \d+\)$")  # as `describe` ends a message
# What is quoted or bracketed, and any word with a digit: a number, an address, an id or a path.
_VALUE = re.compile(r"(?<!\w)'[^']*'|\"[^\"]*\"|\[.*\]|(?<!\S)\S*\d\S*")


def add(causes: Counter[str], message: str, count: int = 1) -> None:
    """Count a message under the first that differs from it only in its values.

    Messages that differ in other ways too are one cause if a single place gives many of them.
    """
    origin, wording = _parts(message)
    siblings = [known for known in causes if _parts(known)[0] == origin]
    for known in siblings:
        if known.startswith(_VARIOUS) or _parts(known)[1] == wording:
            causes[known] += count
            return
    causes[message] = count
    if len(siblings) >= _MOST_WORDINGS:
        example = max(siblings, key=causes.__getitem__)
        causes[_VARIOUS + example] = sum(map(causes.pop, [*siblings, message]))


def counted(messages: Iterable[tuple[str, int]]) -> Counter[str]:
    """Return the count of each cause, from the count of each message."""
    causes = Counter[str]()
    for message, count in messages:
        add(causes, message, count)
    return causes


@lru_cache(1024)
def _parts(message: str) -> tuple[tuple[str, str], str]:
    """Return the error's type and place, and its wording without values."""
    text = message.removeprefix(_VARIOUS)
    place = found[0] if (found := _PLACE.search(text)) else ""
    wording = _VALUE.sub("#", text.removesuffix(place))
    return (wording.partition(" ")[0], place), wording
