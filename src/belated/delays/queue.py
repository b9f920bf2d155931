"""Feedback in flight."""

import math
from collections import defaultdict
from typing import Generic, TypeVar

_T = TypeVar("_T")


class DelayQueue(Generic[_T]):
    """Holds feedback until it is due. Time is an integer, and `due` must be called at each one.

    Feedback sent at time k with delay τ is due at k + max(τ, 1), and never if τ is infinite.
    """

    def __init__(self) -> None:
        self._by_arrival: defaultdict[int, list[_T]] = defaultdict(list)

    def send(self, feedback: _T, now: int, delay: float) -> None:
        """Put feedback in flight."""
        if delay < math.inf:
            self._by_arrival[now + max(int(delay), 1)].append(feedback)

    def due(self, now: int) -> list[_T]:
        """Remove and return the feedback that arrives at `now`, in the order sent."""
        return self._by_arrival.pop(now, [])
