"""Access control: the tokens, and the refusal of requests that a foreign web page could send."""

import base64
import hmac
import ipaddress
import os
import re
from collections.abc import Mapping
from contextlib import suppress
from functools import lru_cache

from starlette.types import Scope

from belated.core.errors import BelatedError, quote
from belated.live.service.bodies import check_length
from belated.live.service.refusals import (
    ForbiddenError,
    MediaTypeError,
    UnauthorizedError,
)

Headers = Mapping[bytes, bytes]

# All that the read token may do, so that a new route is closed to it until it is listed.
_READS = re.compile(
    r"GET /(|metrics|openapi\.json|v1/learners(/[^/]+(/decisions(/[^/]+)?)?)?)"
    r"|POST /v1/learners/[^/]+/predictions"
)


class Guard:
    """Checks a request by its headers. `host` is the name that the service was started on."""

    def __init__(
        self, token: str | None = None, host: str = "localhost", read_token: str | None = None
    ) -> None:
        if read_token is not None and token is None:
            raise BelatedError(
                "BELATED_READ_TOKEN is set without BELATED_TOKEN, so anyone could write; set both"
            )
        if read_token is not None and read_token == token:
            raise BelatedError(
                "BELATED_READ_TOKEN is the same as BELATED_TOKEN, so it could write; change one"
            )
        self._token = None if token is None else os.fsencode(token)
        self._read_token = None if read_token is None else os.fsencode(read_token)
        self._host = host.lower()

    def check(self, scope: Scope) -> None:
        """Raise a refusal, unless the request may go on."""
        headers = dict(scope["headers"])
        if self._token is None:
            _check_host(headers.get(b"host", b"localhost"), self._host)
        _check_site(scope, headers)
        if self._token is not None and scope["path"] != "/healthz":
            self._check_token(f"{scope['method']} {scope['path']}", _tokens_in(headers))
        _check_body(scope["path"], headers)

    def _check_token(self, asked: str, offered: list[bytes]) -> None:
        if _is_among(self._token, offered):
            return
        if not _is_among(self._read_token, offered):
            raise UnauthorizedError(
                "the token is missing or wrong; send BELATED_TOKEN as 'Authorization: Bearer "
                "TOKEN', as the password of Basic authentication, or as Ocp-Apim-Subscription-Key"
            )
        if not _READS.fullmatch(asked):
            raise ForbiddenError(
                f"the read token cannot change or export anything, so it may not {quote(asked)}; "
                "send BELATED_TOKEN"
            )


def is_loopback(address: str) -> bool:
    """Say whether an IP address can be reached only from this machine."""
    try:
        return ipaddress.ip_address(address).is_loopback
    except ValueError:
        return False


@lru_cache(maxsize=16)
def _check_host(header: bytes, own: str) -> None:
    """Refuse a foreign Host, against DNS rebinding: a page can point its name at 127.0.0.1."""
    host = header.decode("latin-1").lower()
    name = host[1:].partition("]")[0] if host.startswith("[") else host.partition(":")[0]
    if name not in ("localhost", own) and not is_loopback(name):
        raise ForbiddenError(
            f"without a token, the host must be localhost or a loopback address, not "
            f"{quote(host)}; to serve under another name, set BELATED_TOKEN"
        )


def _check_site(scope: Scope, headers: Headers) -> None:
    """Refuse a cross-site request, by its Origin and Sec-Fetch headers."""
    origin = headers.get(b"origin")
    foreign = origin is not None and origin.partition(b"://")[2] != headers.get(b"host")
    if headers.get(b"sec-fetch-site", b"none") not in (b"none", b"same-origin"):
        # A link may lead to the status page: that changes nothing, and shows the linker nothing.
        asked = scope["method"], scope["path"], headers.get(b"sec-fetch-dest")
        foreign = foreign or asked != ("GET", "/", b"document")
    if foreign:
        raise ForbiddenError("another site's page may not call the service; call it from a server")


def _tokens_in(headers: Headers) -> list[bytes]:
    """Return the tokens that a request holds."""
    scheme, _, given = headers.get(b"authorization", b"").partition(b" ")
    offered = given.strip() if scheme.lower() == b"bearer" else b""
    if scheme.lower() == b"basic":
        with suppress(ValueError):
            user, _, password = base64.b64decode(given).partition(b":")
            offered = password or user
    return [one for one in (offered, headers.get(b"ocp-apim-subscription-key")) if one]


def _is_among(token: bytes | None, offered: list[bytes]) -> bool:
    return token is not None and any(hmac.compare_digest(one, token) for one in offered)


def _check_body(path: str, headers: Headers) -> None:
    """Refuse a body that is too large, or not JSON. Any page may send a form or plain text."""
    length = int(headers.get(b"content-length", 0))
    check_length(path, length)
    if length or b"transfer-encoding" in headers:
        kind = headers.get(b"content-type", b"").partition(b";")[0].strip().lower()
        if kind not in (b"application/json", b"application/merge-patch+json"):
            seen = quote(kind.decode("latin-1")) if kind else "missing"
            raise MediaTypeError(
                f"the body's type is {seen}; send JSON, with 'Content-Type: application/json'"
            )
