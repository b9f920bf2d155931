"""The array types that kernels take, and the checks that stand between users and kernels."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from belated.core.errors import BelatedError, quote
from belated.core.options import LARGEST_VALUE

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]
Bools = NDArray[np.bool_]


def finite(name: str, values: Any) -> Floats:
    """Return a copy of the values as floats, or name the first that no agent should be given."""
    try:
        given = np.asarray(values)
        if given.dtype.kind not in "biufO":
            raise TypeError
        array = given.astype(np.float64, order="C")
    except (TypeError, ValueError, OverflowError):
        raise BelatedError(f"{name} should hold real numbers, not {quote(values)}") from None
    if not np.abs(array).max(initial=0.0) <= LARGEST_VALUE:
        place = first(~(np.abs(array) <= LARGEST_VALUE))
        raise BelatedError(
            f"{name}{list(place) or ''} is {array[place]}; "
            f"it should be a finite number, at most {LARGEST_VALUE:g} in size"
        )
    return array


def sums_by(groups: Ints, values: Floats, size: int = 0) -> Floats:
    """Return the sum of the values of each group, for at least `size` groups."""
    return np.bincount(groups, values, size).astype(np.float64, copy=False)


def first(mask: Bools) -> tuple[int, ...]:
    """Return the place of the first true entry."""
    return tuple(int(index) for index in np.unravel_index(np.argmax(mask), mask.shape))
