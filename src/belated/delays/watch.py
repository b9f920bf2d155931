"""What a run's delays were like, in a few numbers."""

import copy
import math
from typing import Any

import numpy as np

from belated.core.arrays import Floats
from belated.delays.laws import Law
from belated.delays.registry import Delay, Delays, stream

_WATCHED = 10_000  # delays: enough for a histogram, however long the run
_QUANTILES = 200


class Watch:
    """Holds one run's own copy of a delay, and describes the first delays that it gives."""

    def __init__(self, delay: Delay) -> None:
        self._given, self._seen = copy.deepcopy(delay), list[float]()
        self._delays: Delays | None = None
        self.delay: Delay = self._given if isinstance(self._given, Law) else self._noting

    def describe(self, rng: np.random.Generator, length: int) -> tuple[Floats, float | None]:
        """Return evenly spaced quantiles, where ∞ is lost, and the mean of those that arrive.

        A law is drawn from, since a spread reward uses its probabilities and never a draw.
        """
        drawn = np.array(self._seen)
        if isinstance(self._given, Law):
            drawn = self._given.draw(rng, min(length, _WATCHED))
        drawn, count = np.sort(drawn), min(len(drawn), _QUANTILES)
        arriving = drawn[drawn < math.inf]
        quantiles = drawn[(2 * np.arange(count) + 1) * len(drawn) // (2 * count or 1)]
        return quantiles, float((arriving / len(arriving)).sum()) if len(arriving) else None

    def _noting(
        self, index: int, feedback: Any, rng: np.random.Generator, arm: int | None = None
    ) -> float:
        self._delays = self._delays or stream(self._given, rng)
        delay = self._delays(index, feedback, arm)
        if len(self._seen) < _WATCHED:
            self._seen.append(delay)
        return delay
