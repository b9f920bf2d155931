"""The limit on memory, checked before anything large is built."""

import math
from functools import cache

import proclimits

from belated.core.errors import BelatedError

_SHARE = 0.5  # leaves room for the working copies that building and saving take
_ASSUMED = 16e9  # bytes, where the system does not say


def require(numbers: float, what: str, fix: str) -> None:
    """Refuse to go on if that many 8-byte numbers would not fit in memory."""
    if 8 * numbers > _limit():
        raise BelatedError(
            f"{what} would take {8 * numbers / 1e9:,.1f} GB, over the limit of "
            f"{_limit() / 1e9:,.1f} GB (half of the memory that this process may use); {fix}"
        )


@cache
def _limit() -> float:
    # The raw limit, since the library's budget is None wherever it cannot also read the usage.
    found = proclimits.describe()
    return _SHARE * min(found.machine_memory_bytes or _ASSUMED, found.raw_memory_limit or math.inf)
