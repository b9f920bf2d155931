"""What the client must check by itself: the parts of a path, and a choice that it makes alone.

The rules and their words are those of `live.requests`, which is too heavy to import.
"""

import numbers
import re
import urllib.parse
from collections import Counter
from typing import Any

from belated.core.errors import quote
from belated.live.answers import default_ranking
from belated.live.client.encoding import MOST_ACTIONS
from belated.live.errors import RefusalError

_NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9_.:@-]{0,127}")
_LONGEST_KEY, _MOST_SLOTS = 256, 50


def name_of(name: Any) -> str:
    """Return the checked name of a learner."""
    if isinstance(name, str) and _NAME.fullmatch(name):
        return str(name)
    rule = "up to 128 letters, digits and _.:@- that start with a letter or digit"
    raise _unfit("the learner's name", name, rule)


def id_of(what: str, id: Any) -> str:
    """Return the checked id of a decision, journey or subject."""
    if _is_text(id) and id.isprintable() and id not in (".", ".."):
        return str(id)
    raise _unfit(what, id, f"1 to {_LONGEST_KEY} printable characters, other than . and ..")


def segment(id: str) -> str:
    """Return a checked id as a part of a path."""
    return urllib.parse.quote(id, safe="")


def offered(request: dict[str, Any]) -> list[str]:
    """Return the names of a request's actions."""
    if not isinstance(actions := request["actions"], list):
        raise RefusalError(f"actions should be a list, not {quote(actions)}")
    if not actions:
        raise RefusalError("actions is empty; give at least one")
    if len(actions) > MOST_ACTIONS:
        raise RefusalError(f"actions has over {MOST_ACTIONS:,} entries; give fewer")
    names: list[Any] = [one.get("id") if isinstance(one, dict) else one for one in actions]
    for place, name in enumerate(names):
        if not _is_text(name):
            raise RefusalError(
                f"actions.{place} should be a name of 1 to {_LONGEST_KEY} characters, or an object "
                f"with one as its id, not {quote(actions[place])}"
            )
    _check_once(names, "the action", "offer each once")
    return names


def defaults(request: dict[str, Any]) -> list[str]:
    """Return the action for each slot, of a request that has a default and will not be sent."""
    names, default = offered(request), request["default"]
    for field in ("subject", "journey"):
        if field in request:
            id_of(field, request[field])
    if "slots" not in request:
        _check_offered("default", [default], names)
        _check_offered("taken", chosen := [request.get("taken", default)], names)
        return chosen
    if type(slots := request["slots"]) not in (int, float) or slots not in range(
        1, _MOST_SLOTS + 1
    ):
        raise RefusalError(
            f"slots should be a whole number from 1 to {_MOST_SLOTS}, not {quote(slots)}"
        )
    if slots > len(names):
        raise RefusalError(
            f"there are {slots:g} slots and only {len(names)} actions; offer more, or fill fewer"
        )
    _check_offered("default", default := default if isinstance(default, list) else [default], names)
    _check_once(default, "the default", "give each slot another")
    return default_ranking(default, names, int(slots))


def _is_text(value: Any) -> bool:
    return isinstance(value, str) and 0 < len(value) <= _LONGEST_KEY


def _unfit(what: str, value: Any, rule: str) -> RefusalError:
    if isinstance(value, numbers.Integral):
        return RefusalError(f"{what} should be text, not {quote(value)}; put it in quotation marks")
    return RefusalError(f"{what} should be {rule}, not {quote(value)}")


def _check_once(names: list[str], what: str, fix: str) -> None:
    if len(set(names)) < len(names):
        [(twice, _)] = Counter(names).most_common(1)
        raise RefusalError(f"{what} {quote(twice)} is repeated; {fix}")


def _check_offered(field: str, chosen: list[Any], names: list[str]) -> None:
    for name in chosen:
        if name not in names:
            raise RefusalError(f"{field} is {quote(name)}, which is not among the actions; add it")
