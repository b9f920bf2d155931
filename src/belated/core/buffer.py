"""Random draws that are made in fixed blocks, and used in pieces of any size."""

from collections.abc import Callable

import numpy as np

from belated.core.arrays import Floats

BLOCK = 4096  # fixed, so that the draws never depend on how a run is cut into pieces


class Buffer:
    """A stream of draws."""

    def __init__(self, draw: Callable[[int], Floats]) -> None:
        self._draw = draw
        self._unused: Floats = np.zeros(0)

    def peek(self, most: int) -> Floats:
        """Return the next draws without using them: at least one, and at most that many."""
        if not len(self._unused):
            self._unused = self._draw(BLOCK)
        return self._unused[:most]

    def drop(self, count: int) -> None:
        """Use up that many of the draws that `peek` showed."""
        self._unused = self._unused[count:]

    def take(self, count: int) -> Floats:
        """Return exactly that many draws, at least one, and use them up."""
        draws = self.peek(count)
        self.drop(len(draws))
        return draws if len(draws) == count else np.r_[draws, self.take(count - len(draws))]
