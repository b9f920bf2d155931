"""Reads a request's body, within limits of size and time, and parses it."""

import asyncio
import json
import re
from collections.abc import Callable
from typing import Any, TypeVar

from fastapi import Request

from belated.live.api import requests
from belated.live.background import long_job
from belated.live.service.refusals import MalformedError, TooLargeError, TooSlowError
from belated.live.service.waiting import in_write_pool

LARGEST_BODY = 1 << 20  # bytes: room for 1,000 actions with 20 features each
LARGEST_BULK = 64 << 20  # bytes of a bulk call, which may take ten times as much memory
# Seconds for a body to come, so that a stalled client cannot hold up a stop, or other bulk calls.
_BODY_TIMEOUT, _BULK_TIMEOUT = 10, 120
_BULK = re.compile(r"/v1/learners/[^/]+/(decision|reward)-batches")

_R = TypeVar("_R", bound=requests.Request)


class _NonFinite:
    """Stands for NaN or Infinity, which JSON lacks, so that every field refuses it.

    A float would not do, since a NaN from Python counts as a missing value.
    """

    def __init__(self, name: str) -> None:
        self._name = name

    def __repr__(self) -> str:
        return repr(float(self._name))


_DECODER = json.JSONDecoder(parse_constant=_NonFinite)
# Python's parser holds the GIL until it ends, unless it has a function to call.
_YIELDING_DECODER = json.JSONDecoder(parse_constant=_NonFinite, object_hook=lambda one: one)


async def read(kind: type[_R], request: Request) -> _R:
    """Return the body as a request of this kind, or refuse it."""
    return _parsed(kind, await _receive(request, _BODY_TIMEOUT), _DECODER.decode)


async def read_bulk(kind: type[_R], request: Request) -> _R:
    """Return a bulk call's body as a request. It is parsed in a thread, as it is large."""
    body = await _receive(request, _BULK_TIMEOUT)
    return await in_write_pool(long_job()(_parsed), kind, body, _YIELDING_DECODER.decode)


def check_length(path: str, length: int) -> None:
    """Refuse a body that is too large for its route."""
    if length > LARGEST_BODY and not _BULK.fullmatch(path):
        raise TooLargeError(
            f"the body is over {LARGEST_BODY:,} bytes; send fewer actions, or less context"
        )
    if length > LARGEST_BULK:
        raise TooLargeError(f"the body is over {LARGEST_BULK:,} bytes; split it into several")


async def _receive(request: Request, timeout: float) -> bytearray:
    body, more = bytearray(), True
    try:
        async with asyncio.timeout(timeout):
            while more:
                if (message := await request.receive())["type"] != "http.request":
                    raise TimeoutError  # the client has gone
                body += message.get("body", b"")
                check_length(request.scope["path"], len(body))
                more = message.get("more_body", False)
    except TimeoutError:
        raise TooSlowError(f"the body did not all come in {timeout} s; send it again") from None
    return body


def _parsed(kind: type[_R], body: bytearray, decode: Callable[[str], Any]) -> _R:
    try:
        return requests.parse(kind, _decode(body, decode))
    except RecursionError:
        raise MalformedError("the JSON is nested too deeply; send flatter objects") from None


def _decode(body: bytearray, decode: Callable[[str], Any]) -> Any:
    """Return a body's JSON. NaN and lone surrogates pass, so that their field can be named."""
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
