"""Paths are matched while still percent-encoded, so that an id may hold any character, even "/"."""

import re
from urllib.parse import quote_from_bytes, unquote, unquote_to_bytes

from starlette.types import Scope

from belated.core.errors import quote
from belated.live.errors import RefusalError

# Most of Personalizer's clients put a version in the path. All versions have the same calls.
_PERSONALIZER = re.compile(
    r"(/v1/learners/[^/]+/personalizer)(/v1\.0|/v1\.1-preview\.[123]|/2022-09-01-preview)?(/.*|$)"
)


def encoded_path(scope: Scope) -> str:
    """Return a request's path in one spelling, in which no learner's name has an escape.

    >>> encoded_path({"raw_path": b"/%761/a%3Ab/c%2fd+e"})
    '/v1/a:b/c%2Fd%2Be'
    """
    raw: bytes = scope["raw_path"]
    if b"%" not in raw:
        return str(scope["path"])
    return "/".join(quote_from_bytes(unquote_to_bytes(one), ":@") for one in raw.split(b"/"))


def is_personalizer(path: str) -> bool:
    """Say whether a path is under a learner's `personalizer`, whether or not it has a route."""
    return _PERSONALIZER.match(path) is not None


def unversioned(path: str) -> str:
    """Return a path without Personalizer's version.

    >>> unversioned("/v1/learners/shop/personalizer/v1.0/rank")
    '/v1/learners/shop/personalizer/rank'
    """
    return parts[1] + parts[3] if (parts := _PERSONALIZER.match(path)) else path


def decoded(segment: str) -> str:
    """Return the id that a percent-encoded segment of a path stands for."""
    try:
        return unquote(segment, errors="strict")
    except UnicodeDecodeError:
        raise RefusalError(
            f"{quote(segment)} in the path is not UTF-8; percent-encode the id's UTF-8 bytes"
        ) from None
