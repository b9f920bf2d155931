"""The errors of a live learner. Each has the code and HTTP status that the service answers with."""

from belated.core.errors import BelatedError

CLOSED = "the learner has been closed; open it again, and retry"


class RefusalError(BelatedError):
    """The request is malformed, and nothing was stored."""

    code, status = "invalid", 422


class NotFoundError(RefusalError):
    """The request names a learner, decision or journey that does not exist."""

    code, status = "not_found", 404


class ConflictError(RefusalError):
    """The request contradicts what is stored."""

    code, status = "conflict", 409


class TooManyError(RefusalError):
    """The request would pass a limit on what is stored."""

    code, status = "too_many", 429


class UnavailableError(RefusalError):
    """The request may or may not have been stored. Retry it with the same id."""

    code, status = "unavailable", 503


class StoreError(RefusalError):
    """The database is damaged or set up wrongly. A retry fails too, until someone mends it."""

    code, status = "bad_database", 500
