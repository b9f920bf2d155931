"""Requests and replies, and the learner's error that each failure stands for."""

import json
import time
from collections.abc import Mapping
from contextlib import suppress
from email.utils import parsedate_to_datetime
from typing import Any, BinaryIO, NamedTuple

from belated.live import errors
from belated.live.errors import RefusalError, StoreError, UnavailableError

LATE = "no answer in time"
_KINDS = {kind.code: kind for kind in vars(errors).values() if hasattr(kind, "code")}


class Request(NamedTuple):
    """What to send. With a `sink`, a successful reply's body is written there."""

    method: str
    path: str
    body: bytes | None = None
    sink: BinaryIO | None = None


class NoReplyError(Exception):
    """An exchange ended without a reply."""


class Reply(NamedTuple):
    """A response, from the service or from a proxy in front of it."""

    status: int
    headers: Mapping[str, str]
    body: bytes

    def content(self) -> Any:
        """Return the JSON of a success."""
        try:
            return json.loads(self.body)
        except ValueError:
            raise self.foreign() from None

    def error(self) -> RefusalError | None:
        """Return the error to raise, or None for a success. Only `UnavailableError` is retried."""
        if 200 <= self.status < 300:
            return None
        try:
            content = json.loads(self.body)
            code, message = str(content["code"]), str(content["message"])
        except (ValueError, KeyError, TypeError):
            code = message = ""
        is_transient = self.status >= 500 or self.status in (408, 429)
        if is_transient and code not in (StoreError.code, errors.TooManyError.code):
            return UnavailableError(f"status {self.status}: {message}".removesuffix(": "))
        if code in _KINDS:
            refusal: RefusalError = _KINDS[code](message)
            return refusal
        return _coded(code, self.status, message) if code else self.foreign()

    def foreign(self) -> RefusalError:
        """Return the error for a reply that Belated does not give."""
        message = f"the answer, with status {self.status}, is not Belated's; check the URL"
        return _coded("unexpected", self.status, message)

    def retry_after(self) -> float:
        """Return the seconds to wait, which the header gives as a number or as a date.

        >>> [Reply(503, {"retry-after": text}, b"").retry_after() for text in ("2", "soon", "nan")]
        [2.0, 0.0, 0.0]
        """
        text = self.headers.get("retry-after", "")
        with suppress(ValueError):
            return max(0.0, float(text))
        with suppress(ValueError, OverflowError):
            return max(0.0, parsedate_to_datetime(text).timestamp() - time.time())
        return 0.0


def _coded(code: str, status: int, message: str) -> RefusalError:
    """Return a refusal that only HTTP has, such as of a wrong token."""
    error = RefusalError(message)
    error.code, error.status = code, status
    return error
