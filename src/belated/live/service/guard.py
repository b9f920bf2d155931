"""Who may ask: the holder of the token, and never a foreign web page."""

import base64
import hmac
import os
from collections.abc import Mapping
from contextlib import suppress
from functools import lru_cache

from starlette.types import Scope

from belated.core.errors import quote
from belated.live.service.bodies import check_length
from belated.live.service.listener import is_loopback
from belated.live.service.refusals import (
    ForbiddenError,
    MediaTypeError,
    UnauthorizedError,
)

Headers = Mapping[bytes, bytes]


class Guard:
    """Judges a request by its headers. `host` is the name that the service was started on."""

    def __init__(self, token: str | None = None, host: str = "localhost") -> None:
        self._token = None if token is None else os.fsencode(token)
        self._host = host.lower()

    def check(self, scope: Scope) -> None:
        """Raise a refusal, unless the request may go on."""
        headers = dict(scope["headers"])
        if self._token is None:
            _check_host(headers.get(b"host", b"localhost"), self._host)
        _check_site(scope, headers)
        if self._token is not None and scope["path"] != "/healthz":
            _check_token(headers.get(b"authorization", b""), self._token)
        _check_body(scope["path"], headers)


@lru_cache(maxsize=16)
def _check_host(header: bytes, own: str) -> None:
    """A page can point its own name at 127.0.0.1, and then counts as the same origin."""
    host = header.decode("latin-1").lower()
    name = host[1:].partition("]")[0] if host.startswith("[") else host.partition(":")[0]
    if name not in ("localhost", own) and not is_loopback(name):
        raise ForbiddenError(
            f"without a token, the host must be localhost or a loopback address, not "
            f"{quote(host)}; to serve under another name, set BELATED_TOKEN"
        )


def _check_site(scope: Scope, headers: Headers) -> None:
    origin = headers.get(b"origin")
    foreign = origin is not None and origin.partition(b"://")[2] != headers.get(b"host")
    if headers.get(b"sec-fetch-site", b"none") not in (b"none", b"same-origin"):
        # A link may lead to the status page: that changes nothing, and shows the linker nothing.
        asked = scope["method"], scope["path"], headers.get(b"sec-fetch-dest")
        foreign = foreign or asked != ("GET", "/", b"document")
    if foreign:
        raise ForbiddenError("another site's page may not call the service; call it from a server")


def _check_token(header: bytes, token: bytes) -> None:
    scheme, _, given = header.partition(b" ")
    offered = given.strip() if scheme.lower() == b"bearer" else b""
    if scheme.lower() == b"basic":
        with suppress(ValueError):
            user, _, password = base64.b64decode(given).partition(b":")
            offered = password or user
    if not (offered and hmac.compare_digest(offered, token)):
        raise UnauthorizedError(
            "the token is missing or wrong; send BELATED_TOKEN as 'Authorization: Bearer TOKEN', "
            "or as the password of Basic authentication"
        )


def _check_body(path: str, headers: Headers) -> None:
    """A page can send a form or plain text anywhere, but JSON only with the receiver's consent."""
    length = int(headers.get(b"content-length", 0))
    check_length(path, length)
    if length or b"transfer-encoding" in headers:
        kind = headers.get(b"content-type", b"").partition(b";")[0].strip().lower()
        if kind not in (b"application/json", b"application/merge-patch+json"):
            seen = quote(kind.decode("latin-1")) if kind else "missing"
            raise MediaTypeError(
                f"the body's type is {seen}; send JSON, with 'Content-Type: application/json'"
            )
