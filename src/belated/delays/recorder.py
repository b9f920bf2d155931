"""A summary of the delays that a run faced, for its report."""

import copy
import math
from typing import Any

import numpy as np

from belated.core.arrays import Floats
from belated.delays.laws import Law
from belated.delays.registry import Delay, Delays, stream

_MAX_RECORDED = 10_000  # delays: enough for a histogram, however long the run
_QUANTILES = 200


class DelayRecorder:
    """Holds one run's copy of a delay. A run calls `delay`, which records its first results."""

    def __init__(self, delay: Delay) -> None:
        self._given, self._recorded = copy.deepcopy(delay), list[float]()
        self._delays: Delays | None = None
        self.delay: Delay = self._given if isinstance(self._given, Law) else self._recording

    def describe(self, rng: np.random.Generator, length: int) -> tuple[Floats, float | None]:
        """Return evenly spaced quantiles of the delays, and the mean of those that arrive.

        Lost feedback has an infinite delay. A law is sampled here, since a run with spread rewards
        uses only its probabilities.
        """
        drawn = np.array(self._recorded)
        if isinstance(self._given, Law):
            drawn = self._given.draw(rng, min(length, _MAX_RECORDED))
        drawn, count = np.sort(drawn), min(len(drawn), _QUANTILES)
        arriving = drawn[drawn < math.inf]
        quantiles = drawn[(2 * np.arange(count) + 1) * len(drawn) // (2 * count or 1)]
        return quantiles, float((arriving / len(arriving)).sum()) if len(arriving) else None

    def _recording(
        self, index: int, feedback: Any, rng: np.random.Generator, arm: int | None = None
    ) -> float:
        self._delays = self._delays or stream(self._given, rng)
        delay = self._delays(index, feedback, arm)
        if len(self._recorded) < _MAX_RECORDED:
            self._recorded.append(delay)
        return delay
