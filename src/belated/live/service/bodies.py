"""From a request's bytes to a checked request."""

import asyncio
import json
import re
from collections.abc import Callable
from typing import Any, TypeVar

from fastapi import Request

from belated.live import requests
from belated.live.background import sharing
from belated.live.service.refusals import MalformedError, TooLargeError, TooSlowError
from belated.live.service.waiting import changing

LARGEST_BODY = 1 << 20  # bytes: room for 1,000 actions with 20 features each
LARGEST_BULK = 64 << 20
_BULK = re.compile(r"/v1/learners/[^/]+/(decision|reward)-batches")
# Seconds for a body to come, so that a stalled client cannot hold up a stop, or other bulk calls.
_PATIENCE, _BULK_PATIENCE = 10, 120

_R = TypeVar("_R", bound=requests.Request)


class _Constant:
    """NaN or Infinity, which JSON lacks. No field takes it, though Python's NaN may be missing."""

    def __init__(self, name: str) -> None:
        self._name = name

    def __repr__(self) -> str:
        return repr(float(self._name))


_DECODER = json.JSONDecoder(parse_constant=_Constant)
# Python's parser holds the interpreter's lock until it ends, unless it has a function to call.
_YIELDING_DECODER = json.JSONDecoder(parse_constant=_Constant, object_hook=lambda one: one)


async def read(kind: type[_R], request: Request) -> _R:
    """Return the body as a request of this kind, or refuse it."""
    return _parsed(kind, await _receive(request, _PATIENCE), _DECODER.decode)


async def read_bulk(kind: type[_R], request: Request) -> _R:
    """Likewise, of a large body, which is parsed beside the other requests."""
    body = await _receive(request, _BULK_PATIENCE)
    return await changing(sharing()(_parsed), kind, body, _YIELDING_DECODER.decode)


def check_length(path: str, length: int) -> None:
    """Refuse a body that is too large for its route."""
    if length > LARGEST_BODY and not _BULK.fullmatch(path):
        raise TooLargeError(
            f"the body is over {LARGEST_BODY:,} bytes; send fewer actions, or less context"
        )
    if length > LARGEST_BULK:
        raise TooLargeError(f"the body is over {LARGEST_BULK:,} bytes; split it into several")


async def _receive(request: Request, patience: float) -> bytearray:
    body, more = bytearray(), True
    try:
        async with asyncio.timeout(patience):
            while more:
                if (message := await request.receive())["type"] != "http.request":
                    raise TimeoutError  # the client has gone
                body += message.get("body", b"")
                check_length(request.scope["path"], len(body))
                more = message.get("more_body", False)
    except TimeoutError:
        raise TooSlowError(f"the body did not all come in {patience} s; send it again") from None
    return body


def _parsed(kind: type[_R], body: bytearray, decode: Callable[[str], Any]) -> _R:
    try:
        return requests.parse(kind, _decode(body, decode))
    except RecursionError:
        raise MalformedError("the JSON is nested too deeply; send flatter objects") from None


def _decode(body: bytearray, decode: Callable[[str], Any]) -> Any:
    """NaN and lone surrogates pass, so that the field that holds them can be named."""
    if not body:
        raise MalformedError("the body is empty; send a JSON object")
    try:
        return decode(body.decode().removeprefix("\ufeff"))
    except UnicodeDecodeError as error:
        cause = f"has broken Unicode at byte {error.start}; encode it as UTF-8"
    except json.JSONDecodeError as error:
        cause = f"is not JSON ({error}); send a JSON object"
    except ValueError:
        cause = "has a number with thousands of digits; send a smaller one"
    raise MalformedError(f"the body {cause}")
