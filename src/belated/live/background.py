"""Background threads that end with their owner, and leave the GIL to the requests."""

import logging
import os
import sys
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from contextlib import contextmanager
from typing import TypeVar

# A request releases the GIL at every call to the database. Beside a busy thread, it would by
# default wait 5 ms each time to get the GIL back.
_SWITCH_INTERVAL = 1e-4  # seconds
_FORK_TIMEOUT = 60.0  # seconds that a fork waits for jobs, which is enough to compile the kernels

logger = logging.getLogger("belated")
_T = TypeVar("_T")


class _LongJobs:
    """Tracks the threads that are in a long job. Use it as `with long_job():`."""

    def __init__(self) -> None:
        self._changed, self._jobs, self._usual_interval = threading.Condition(), list[int](), 0.0
        if hasattr(os, "register_at_fork"):
            os.register_at_fork(
                before=self._before_fork,
                after_in_parent=lambda: self._changed.release(),
                after_in_child=self._leave_parent,
            )

    @contextmanager
    def __call__(self) -> Iterator[None]:
        """Shorten the GIL's switch interval during a job, and make any fork wait for the job."""
        with self._changed:
            if not self._jobs:
                self._usual_interval = sys.getswitchinterval()
                sys.setswitchinterval(min(self._usual_interval, _SWITCH_INTERVAL))
            (jobs := self._jobs).append(threading.get_ident())
        try:
            yield
        finally:
            with self._changed:
                jobs.remove(threading.get_ident())
                if not self._jobs:
                    sys.setswitchinterval(self._usual_interval)
                    self._changed.notify_all()

    @property
    def is_here(self) -> bool:
        """Whether the calling thread is inside a long job."""
        return threading.get_ident() in self._jobs

    def _before_fork(self) -> None:
        """Wait for the jobs: a child would inherit their import and SQLite locks, held for ever."""
        self._changed.acquire()
        self._changed.wait_for(lambda: not self._jobs or self.is_here, _FORK_TIMEOUT)

    def _leave_parent(self) -> None:
        if self._jobs:
            sys.setswitchinterval(self._usual_interval)
        self._changed, self._jobs = threading.Condition(), []


long_job = _LongJobs()


class Threads:
    """Runs each job in a daemon thread of its own.

    A `ThreadPoolExecutor` would not do: at exit, Python waits for a pool's threads before it closes
    the learners that could stop them.
    """

    def __init__(self) -> None:
        self._running = set[threading.Thread]()

    def start(self, job: Callable[[], _T]) -> Future[_T]:
        """Start a job, and return its future."""
        future = Future[_T]()

        def run() -> None:
            try:
                with long_job():
                    future.set_result(job())
            except Exception as error:
                future.set_exception(error)
            finally:
                self._running.discard(thread)

        thread = threading.Thread(target=run, name="belated-background", daemon=True)
        self._running.add(thread)
        thread.start()
        return future

    def join(self) -> None:
        """Wait for the jobs that have been started."""
        for thread in self._running.copy():
            if thread.is_alive():
                thread.join()
