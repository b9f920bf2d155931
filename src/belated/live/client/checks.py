"""What the client must check by itself: the parts of a path, and a choice that it makes alone."""

import urllib.parse
from typing import Any

from belated.core.errors import quote
from belated.live.answers import default_ranking
from belated.live.errors import RefusalError
from belated.live.names import (
    LONGEST_KEY,
    MOST_ACTIONS,
    MOST_SLOTS,
    check_offered,
    check_once,
    check_room,
    id_of,
)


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
                f"actions.{place} should be a name of 1 to {LONGEST_KEY} characters, or an object "
                f"with one as its id, not {quote(actions[place])}"
            )
    check_once(names, "the action", "offer each once")
    return names


def defaults(request: dict[str, Any]) -> list[str]:
    """Return the action for each slot, of a request that has a default and will not be sent."""
    names, default = offered(request), request["default"]
    for field in ("subject", "journey"):
        if field in request:
            id_of(field, request[field])
    if "slots" not in request:
        check_offered("default", [default], names)
        check_offered("taken", chosen := [request.get("taken", default)], names)
        return chosen
    if type(slots := request["slots"]) not in (int, float) or slots not in range(1, MOST_SLOTS + 1):
        raise RefusalError(
            f"slots should be a whole number from 1 to {MOST_SLOTS}, not {quote(slots)}"
        )
    check_room(int(slots), names)
    check_offered("default", default := default if isinstance(default, list) else [default], names)
    check_once(default, "the default", "give each slot another")
    return default_ranking(default, names, int(slots))


def _is_text(value: Any) -> bool:
    return isinstance(value, str) and 0 < len(value) <= LONGEST_KEY
