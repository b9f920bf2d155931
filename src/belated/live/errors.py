"""Why a request was refused. Each kind has the code and status that the service answers with."""

from belated.core.errors import BelatedError


class RefusalError(BelatedError):
    """The request is malformed, and nothing was stored."""

    code, status = "invalid", 422


class NotFoundError(RefusalError):
    """It names a learner or a journey that does not exist."""

    code, status = "not_found", 404


class ConflictError(RefusalError):
    """It contradicts what is stored."""

    code, status = "conflict", 409


class TooManyError(RefusalError):
    """It would pass a limit on what is held."""

    code, status = "too_many", 429


class UnavailableError(RefusalError):
    """It may or may not have been stored. Retry it with the same id."""

    code, status = "unavailable", 503


class StoreError(RefusalError):
    """The database is damaged or set up wrongly. A retry fails too, until someone mends it."""

    code, status = "bad_database", 500
