"""A refusal in Personalizer's shape, with the nearest of its codes."""

from typing import Any

from belated.live.errors import RefusalError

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


def translated(refusal: RefusalError, path: str) -> tuple[int, dict[str, Any]]:
    """Return the status, and the body's `error`. Its inner error has the service's own code."""
    status, code = refusal.status, _BY_STATUS.get(refusal.status, "BadRequest")
    if status in (409, 422):
        status, code = 400, _BY_CALL.get(path.rpartition("/")[2], code)
    return status, {"code": code, "message": str(refusal), "innererror": {"code": refusal.code}}
