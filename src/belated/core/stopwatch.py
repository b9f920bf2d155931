"""Timing a run, without the time that goes on compilation."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

_running = set["Stopwatch"]()  # on any thread
_CURRENT = ContextVar["Stopwatch | None"]("stopwatch", default=None)


class Stopwatch:
    """Sums the wall time and the CPU time of some blocks.

    CPU time is the process's, since a library may compute on threads of its own. If runs share a
    process, that would count the other runs' work, so the thread's CPU time is used instead.
    """

    def __init__(self) -> None:
        self.seconds = self._process_seconds = self._thread_seconds = 0.0
        self._shares_process = False

    @property
    def cpu_seconds(self) -> float:
        """The CPU time of the blocks so far."""
        return self._thread_seconds if self._shares_process else self._process_seconds

    @contextmanager
    def running(self) -> Iterator[None]:
        """Time a block."""
        _running.add(self)
        if len(running := list(_running)) > 1:
            for watch in running:
                watch._shares_process = True
        token = _CURRENT.set(self)
        self._add_clocks(-1)
        try:
            yield
        finally:
            self._add_clocks(1)
            _CURRENT.reset(token)
            _running.discard(self)

    @staticmethod
    @contextmanager
    def paused() -> Iterator[None]:
        """Leave a block out of the times of the stopwatch that this thread is running, if any."""
        watch = _CURRENT.get() or Stopwatch()
        watch._add_clocks(1)
        try:
            yield
        finally:
            watch._add_clocks(-1)

    def _add_clocks(self, sign: int) -> None:
        """Add each clock's reading to its sum: with the sign −1 at a start, and 1 at a stop."""
        self.seconds += sign * time.perf_counter()
        self._process_seconds += sign * time.process_time()
        self._thread_seconds += sign * time.thread_time()
