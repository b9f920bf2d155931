"""The scheduler that studies and trainings share. It gives each worker one call at a time."""

import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Executor, Future
from contextlib import suppress
from dataclasses import dataclass
from queue import Empty, SimpleQueue
from typing import Annotated, Any, Generic, TypeVar

from pydantic import Field

from belated.core.cores import cores
from belated.core.options import Count

_Key = TypeVar("_Key")

MOST_WORKERS = 4096
WorkerCount = Annotated[Count, Field(le=MOST_WORKERS)]
# Once Polars is imported, Ctrl-C cannot interrupt a wait that has no timeout. So every wait polls.
POLL_SECONDS = 0.1


class FrozenWorkerError(Exception):
    """A call ran for so long that the scheduler stopped waiting for it."""


@dataclass
class Call(Generic[_Key]):
    """A call that was given to a worker, with the caller's key for it."""

    key: _Key
    worker: Executor
    future: Future[Any]
    submitted_at: float
    running_since: float | None = None
    frozen: bool = False

    def result(self) -> Any:
        """Return what the call returned, or raise its exception or `FrozenWorkerError`."""
        if self.frozen:
            raise FrozenWorkerError
        return self.future.result()


class Scheduler(Generic[_Key]):
    """Submits calls to free workers, and yields the calls as they end. One thread uses it.

    No call waits in a queue, so the caller chooses each one as late as possible: a training sends
    its newest policy, and a study sizes a batch by how long the last one took.

    Args:
        workers: One executor for each call that may run at once. List a pool of n workers n times.
        frozen_after: The seconds after which a running call is given up. Its worker stays busy
            until the call does end.
    """

    def __init__(self, workers: Iterable[Executor], frozen_after: float | None = None) -> None:
        self._free, self._frozen_after = deque(workers), frozen_after
        self._awaited: dict[Future[Any], Call[_Key]] = {}
        self._frozen: dict[Future[Any], Call[_Key]] = {}
        self._ended = SimpleQueue[Future[Any]]()

    @property
    def free(self) -> int:
        """The number of workers that have no call."""
        return len(self._free)

    @property
    def awaited(self) -> int:
        """The number of calls that `completed` has yet to yield."""
        return len(self._awaited)

    def submit(self, key: _Key, function: Callable[..., Any], *arguments: object) -> None:
        """Give a call to a free worker. If the executor refuses the call, the worker stays free."""
        future = self._free[0].submit(function, *arguments)
        self._awaited[future] = Call(key, self._free.popleft(), future, time.perf_counter())
        future.add_done_callback(self._ended.put)

    def completed(self) -> Iterator[Call[_Key]]:
        """Wait up to `POLL_SECONDS`, and yield each call that has ended or has frozen."""
        for future in self._ended_futures():
            call = self._awaited.pop(future, None) or self._frozen.pop(future)
            self._free.append(call.worker)
            if not call.frozen:
                yield call
        if self._frozen_after:
            now = time.perf_counter()
            for call in [one for one in self._awaited.values() if one.future.running()]:
                call.running_since = call.running_since or now
                if now - call.running_since > self._frozen_after:
                    call.frozen = True
                    self._frozen[call.future] = self._awaited.pop(call.future)
                    yield call

    def cancel(self) -> int:
        """Cancel the calls that have not started, and return the number of idle workers."""
        for future in self._awaited:
            future.cancel()
        return self.free + sum(future.done() for future in (*self._awaited, *self._frozen))

    def _ended_futures(self) -> Iterator[Future[Any]]:
        with suppress(Empty):
            yield self._ended.get(timeout=POLL_SECONDS)
            while True:
                yield self._ended.get_nowait()


def worker_count(executor: Executor) -> int:
    """Return how many calls an executor runs at once, or else the number of cores.

    `Executor` has no public way to ask, but the standard pools keep the number in `_max_workers`.
    """
    stated = getattr(executor, "_max_workers", None)
    return stated if isinstance(stated, int) else cores()
