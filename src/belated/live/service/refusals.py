"""The errors that only HTTP has, and the response to every failure."""

import json
import logging
from typing import Any

from fastapi import Response

from belated.core.errors import BelatedError
from belated.live.errors import RefusalError, UnavailableError
from belated.live.service.paths import is_personalizer

HEADERS = {
    401: {"WWW-Authenticate": 'Basic realm="Belated", charset="UTF-8"'},
    503: {"Retry-After": "1"},
}
_BY_CALL = {
    "rank": "InvalidRankRequest",
    "reward": "InvalidRewardRequest",
    "activate": "InvalidEventIdToActivate",
}
_BY_STATUS = {
    401: "InvalidApiAccess",
    403: "OperationNotAllowed",
    404: "ResourceNotFound",
    405: "OperationNotAllowed",
    408: "RequestTimeout",
    413: "PayloadSizeExceeded",
    500: "InternalServerError",
    503: "InternalServerError",
}


class MalformedError(RefusalError):
    """The body is not JSON."""

    code, status = "malformed", 400


class UnauthorizedError(RefusalError):
    """The token is missing or wrong."""

    code, status = "unauthorized", 401


class ForbiddenError(RefusalError):
    """A foreign web page could have sent the request, or its token may only read."""

    code, status = "forbidden", 403


class MethodError(RefusalError):
    """The route does not take this method."""

    code, status = "method_not_allowed", 405


class TooSlowError(RefusalError):
    """The body stopped coming."""

    code, status = "too_slow", 408


class TooLargeError(RefusalError):
    """The body is over the limit."""

    code, status = "too_large", 413


class MediaTypeError(RefusalError):
    """The body is not declared to be JSON."""

    code, status = "unsupported_media_type", 415


class InternalError(RefusalError):
    """A fault in Belated. The traceback is in the service's log."""

    code, status = "internal", 500


def as_refusal(error: Exception) -> RefusalError:
    """Return the error to tell a caller of. An unforeseen one is logged, and not shown."""
    if isinstance(error, RefusalError):
        return error
    if isinstance(error, BelatedError):  # the set-up is wrong, and the request is not
        return UnavailableError(str(error))
    logging.getLogger("uvicorn.error").error("A request failed", exc_info=error)
    return InternalError("the service failed, and its log says why; retry with the same id")


def answer_to(error: Exception, path: str) -> Response:
    """Return `{code, message}`, or Personalizer's shape."""
    refusal = as_refusal(error)
    status, headers = refusal.status, HEADERS.get(refusal.status, {})
    body: dict[str, Any] = {"code": refusal.code, "message": str(refusal)}
    if is_personalizer(path):
        status, inner = _for_personalizer(refusal, path)
        body, headers = {"error": inner}, headers | {"x-ms-error-code": inner["code"]}
    return Response(json.dumps(body, separators=(",", ":")), status, headers, "application/json")


def _for_personalizer(refusal: RefusalError, path: str) -> tuple[int, dict[str, Any]]:
    """Return Personalizer's nearest status and `error`. Its inner error has Belated's code."""
    status, code = refusal.status, _BY_STATUS.get(refusal.status, "BadRequest")
    if status in (409, 422):
        status, code = 400, _BY_CALL.get(path.rpartition("/")[2], code)
    return status, {"code": code, "message": str(refusal), "innererror": {"code": refusal.code}}
