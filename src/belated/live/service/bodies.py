"""From a request's bytes to a checked request."""

import asyncio
import json
from typing import Any, TypeVar

from fastapi import Request
from starlette.requests import ClientDisconnect

from belated.live import requests
from belated.live.service.refusals import MalformedError, TooLargeError, TooSlowError

LARGEST_BODY = 1 << 20  # bytes: room for 1,000 actions with 20 features each
TOO_LARGE = f"the body is over {LARGEST_BODY:,} bytes; send fewer actions, or less context"
_PATIENCE = 10  # seconds for a body to come, so that a stalled client cannot hold up a stop

_R = TypeVar("_R", bound=requests.Request)


class _Constant:
    """NaN or Infinity, which JSON lacks. No field takes it, though Python's NaN may be missing."""

    def __init__(self, name: str) -> None:
        self._name = name

    def __repr__(self) -> str:
        return repr(float(self._name))


async def read(kind: type[_R], request: Request) -> _R:
    """Return the body as a request of this kind, or refuse it."""
    body = await _receive(request)
    try:
        return requests.parse(kind, _decode(body))
    except RecursionError:
        raise MalformedError("the JSON is nested too deeply; send flatter objects") from None


async def _receive(request: Request) -> bytearray:
    body = bytearray()
    try:
        async with asyncio.timeout(_PATIENCE):
            async for chunk in request.stream():
                body += chunk
                if len(body) > LARGEST_BODY:
                    raise TooLargeError(TOO_LARGE)
    except (TimeoutError, ClientDisconnect):
        raise TooSlowError(f"the body did not all come in {_PATIENCE} s; send it again") from None
    return body


def _decode(body: bytearray) -> Any:
    """NaN and lone surrogates pass, so that the field that holds them can be named."""
    if not body:
        raise MalformedError("the body is empty; send a JSON object")
    try:
        return json.loads(body.decode().removeprefix("\ufeff"), parse_constant=_Constant)
    except UnicodeDecodeError as error:
        cause = f"has broken Unicode at byte {error.start}; encode it as UTF-8"
    except json.JSONDecodeError as error:
        cause = f"is not JSON ({error}); send a JSON object"
    except ValueError:
        cause = "has a number with thousands of digits; send a smaller one"
    raise MalformedError(f"the body {cause}")
