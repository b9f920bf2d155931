"""The limit on memory, checked before anything large is built."""

import os
from contextlib import suppress
from functools import cache
from pathlib import Path

from belated.core.errors import BelatedError

_SHARE = 0.5  # leaves room for the working copies that building and saving take
_ASSUMED = 16e9  # bytes, where the system does not say
_CONTAINER_LIMIT = Path("/sys/fs/cgroup/memory.max")


def require(numbers: float, what: str, fix: str) -> None:
    """Refuse to go on if that many 8-byte numbers would not fit in memory."""
    if 8 * numbers > _limit():
        raise BelatedError(
            f"{what} would take {8 * numbers / 1e9:,.1f} GB, over the limit of "
            f"{_limit() / 1e9:,.1f} GB (half of this machine's memory); {fix}"
        )


@cache
def _limit() -> float:
    size = _ASSUMED
    with suppress(AttributeError, ValueError):
        size = os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES")
    with suppress(OSError, ValueError):
        size = min(size, int(_CONTAINER_LIMIT.read_text()))
    return _SHARE * size
