"""The rules for names, ids and lists of actions. The client shares them, so imports stay light."""

import numbers
import re
from collections import Counter
from typing import Any

from belated.core.errors import quote
from belated.live.errors import RefusalError

LONGEST_KEY = 256  # characters of an id, key or action, which are indexed or kept in memory
MOST_ACTIONS = 1000  # of one request
MOST_SLOTS = 50  # of a ranking
_NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9_.:@-]{0,127}")
_DOT_SEGMENTS = (".", "..")  # clients drop these from a URL, even when they are percent-encoded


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


def identifier(value: Any) -> str:
    """Return the id of a decision, journey or subject, or raise a `ValueError`."""
    if is_id(value):
        return str(value)
    raise _invalid(value, f"1 to {LONGEST_KEY} printable characters, other than . and ..")


def _invalid(value: Any, rule: str) -> ValueError:
    if isinstance(value, numbers.Integral):
        return ValueError(f"should be text, not {quote(value)}; put it in quotation marks")
    return ValueError(f"should be {rule}, not {quote(value)}")


def name_of(what: str, given: Any) -> str:
    """Return a learner's name, or refuse it in a message that starts with `what`."""
    if is_name(given):
        return str(given)
    rule = "up to 128 letters, digits and _.:@- that start with a letter or digit"
    raise RefusalError(f"{what} {_invalid(given, rule)}")


def id_of(what: str, given: Any) -> str:
    """Return an `identifier`, or refuse it in a message that starts with `what`."""
    try:
        return identifier(given)
    except ValueError as error:
        raise RefusalError(f"{what} {error}") from None


def check_once(names: list[str], what: str, fix: str) -> None:
    """Refuse a name that is repeated."""
    if len(set(names)) < len(names):
        [(twice, _)] = Counter(names).most_common(1)
        raise RefusalError(f"{what} {quote(twice)} is repeated; {fix}")


def check_offered(field: str, chosen: list[Any], names: list[str]) -> None:
    """Refuse a field's actions unless they are among those offered."""
    for name in chosen:
        if name not in names:
            raise RefusalError(f"{field} is {quote(name)}, which is not among the actions; add it")


def check_room(slots: int, names: list[str]) -> None:
    """Refuse more slots than there are actions."""
    if slots > len(names):
        raise RefusalError(
            f"there are {slots} slots and only {len(names)} actions; offer more, or fill fewer"
        )
