"""One HTTP exchange. Only this file needs HTTPX."""

import time
from collections.abc import Mapping
from contextlib import closing
from io import BytesIO
from threading import Event
from typing import BinaryIO

import httpx

from belated.core.errors import BelatedError
from belated.live.client.replies import LATE, NoReplyError, Reply, Request

_KEEP_ALIVE = 60  # seconds. The service closes an idle connection after 75


class Transport:
    """A pool of connections. It follows no redirect and no proxy, which would see the token."""

    def __init__(self, url: str, token: str | None) -> None:
        self.url, self._headers = _checked(url), _authorization(token)
        limits = httpx.Limits(
            max_connections=None, max_keepalive_connections=None, keepalive_expiry=_KEEP_ALIVE
        )
        self._pool = httpx.HTTPTransport(limits=limits)

    def exchange(self, request: Request, send_by: float, end_by: float, sent: Event) -> Reply:
        """Return the reply, or raise a `NoReplyError`. The times are of `time.monotonic`.

        Unless `sent` has been set by `send_by`, no byte of the request ever leaves.
        """

        # httpcore may rename its trace events, so `tests/live/test_dependencies.py` checks this
        # one.
        def trace(step: str, _: object) -> None:
            if step.endswith("send_request_headers.started"):
                sent.set()
                if time.monotonic() >= send_by:
                    raise NoReplyError(LATE)

        connecting, waiting = (max(by - time.monotonic(), 0.001) for by in (send_by, end_by))
        timeout = httpx.Timeout(waiting, connect=connecting)
        outgoing = httpx.Request(
            request.method,
            self.url + request.path,
            content=request.body,
            headers={b"Content-Type": b"application/json", **self._headers},
            extensions={"timeout": timeout.as_dict(), "trace": trace},
        )
        try:
            with closing(self._pool.handle_request(outgoing)) as response:
                body = BytesIO()
                _read(
                    response, request.sink if request.sink and response.is_success else body, end_by
                )
                return Reply(response.status_code, response.headers, body.getvalue())
        except (httpx.ConnectError, httpx.ConnectTimeout) as error:
            raise NoReplyError(f"no connection: {error}") from None
        except httpx.RequestError as error:  # whose own message may quote the token's bytes
            raise NoReplyError(f"no answer: {type(error).__name__}") from None

    def close(self) -> None:
        """Close the connections."""
        self._pool.close()


def _read(response: httpx.Response, file: BinaryIO, end_by: float) -> None:
    file.seek(0)  # an earlier attempt may have written a part
    file.truncate()
    for chunk in response.iter_bytes():
        if time.monotonic() > end_by:
            raise NoReplyError(LATE)
        file.write(chunk)


def _checked(url: str) -> str:
    """Return the service's base URL. No message quotes it, since it may hold a password."""
    try:
        parts = httpx.URL(url)
    except (httpx.InvalidURL, TypeError, ValueError):
        parts = httpx.URL()
    if parts.userinfo:
        raise BelatedError("the URL has a user or a password; remove it, and give token= instead")
    is_web = parts.scheme in ("http", "https") and parts.host and (parts.port or 0) < 1 << 16
    if not is_web or {"?", "#"} & {*str(parts)}:
        raise BelatedError("the URL should be the service's address, such as http://127.0.0.1:8000")
    return str(parts).rstrip("/")


def _authorization(token: str | None) -> Mapping[bytes, bytes]:
    if token is not None and not (isinstance(token, str) and token.strip().isprintable()):
        raise BelatedError("the token should be one line of text: the service's BELATED_TOKEN")
    return {b"Authorization": f"Bearer {token.strip()}".encode()} if token and token.strip() else {}
