"""The wall time and the CPU time of a run."""

import time
from collections.abc import Iterator
from contextlib import contextmanager

_RUNNING = set["Stopwatch"]()


class Stopwatch:
    """Sums the time of some blocks.

    CPU time is the process's, since a library may compute on threads of its own. While runs share
    a process, that would count the others' work, and so it is the thread's.
    """

    def __init__(self) -> None:
        self.seconds = self.cpu_seconds = 0.0
        self._shares = False

    @contextmanager
    def running(self) -> Iterator[None]:
        """Time a block."""
        _RUNNING.add(self)
        if len(running := list(_RUNNING)) > 1:
            for watch in running:
                watch._shares = True
        wall, process, thread = time.perf_counter(), time.process_time(), time.thread_time()
        try:
            yield
        finally:
            _RUNNING.discard(self)
        self.seconds += time.perf_counter() - wall
        self.cpu_seconds += (
            time.thread_time() - thread if self._shares else time.process_time() - process
        )
