"""Numbers from 0 for the states or actions of a finite space."""

import math
import operator
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np

from belated.core.arrays import Ints
from belated.core.errors import BelatedError, quote


@dataclass(frozen=True)
class Numbering:
    """Numbers the values of a space that is one whole number, or a row of them.

    Part i of a value runs from `starts[i]`, and takes `sizes[i]` values.
    """

    noun: str  # "state" or "action", for messages
    sizes: tuple[int, ...]
    starts: tuple[int, ...] = (0,)
    scalar: bool = True

    @cached_property
    def count(self) -> int:
        """How many values there are."""
        return math.prod(self.sizes)

    @cached_property
    def is_identity(self) -> bool:
        """Whether each value is its own number."""
        return self.scalar and self.starts == (0,)

    def encode(self, value: Any) -> int:
        """Return the number of one value."""
        if self.scalar and isinstance(value, int | np.integer):
            number = operator.index(value) - self.starts[0]
            if 0 <= number < self.sizes[0]:
                return number
        return int(self.encode_all([value])[0])

    def encode_all(self, values: Any) -> Ints:
        """Return the numbers of a sequence of values, or name one that is not in the space."""
        numbers = self._numbers(values)
        if numbers is None:
            listed = values if np.iterable(values) else []
            unknown = next((one for one in listed if self._numbers([one]) is None), values)
            shown = unknown.item() if isinstance(unknown, np.generic) else unknown
            raise BelatedError(
                f"unknown {self.noun} {quote(shown)}; the {self.noun}s run "
                f"from {self.decode(0)} to {self.decode(self.count - 1)}"
            )
        return numbers

    def without_warnings(self) -> Self:
        """Return this numbering, which refuses an unknown value and so never warns."""
        return self

    def decode(self, number: int) -> Any:
        """Return the value that has this number."""
        if self.scalar:
            return int(number) + self.starts[0]
        parts = np.unravel_index(number, self.sizes)
        return tuple(int(part) + start for part, start in zip(parts, self.starts, strict=True))

    def decode_all(self, numbers: Ints) -> Ints:
        """Return the values that have these numbers."""
        if self.scalar:
            return numbers if self.is_identity else numbers + self.starts[0]
        return np.stack(np.unravel_index(numbers, self.sizes), axis=-1) + self.starts

    def _numbers(self, values: Any) -> Ints | None:
        try:
            array = np.asarray(values)
            if array.dtype != np.int64:
                if array.dtype.kind not in "biuf" or not (np.abs(array) < 2**62).all():
                    return None
                if (array != (array := array.astype(np.int64))).any():
                    return None
            parts = array.reshape(len(array), len(self.sizes))
            if any(self.starts):
                parts = parts - self.starts
            return np.asarray(np.ravel_multi_index(tuple(parts.T), self.sizes), np.int64)
        except (TypeError, ValueError):
            return None
