"""`concurrent.futures` over Ray."""

import itertools
import pickle
import threading
from collections import deque
from collections.abc import Callable
from concurrent.futures import Executor, Future
from typing import Any, ParamSpec, TypeVar

from belated.core.cores import cores
from belated.core.errors import BelatedError
from belated.core.options import Count, checked
from belated.lab.cluster.address import LOCAL, resolve
from belated.lab.cluster.connection import Connection
from belated.lab.cluster.messages import Evicted, Failure, Outcome, Ready, Task
from belated.lab.cluster.packing import Packer, pack_for_here

_P = ParamSpec("_P")
_T = TypeVar("_T")

_MOST_LOCAL = 256  # processes of about 100 MB each
_PATIENCE = 0.1  # seconds: once Polars is imported, Ctrl-C no longer ends an endless wait
_OVERSIZED = (
    "Ray killed the task because its node ran out of memory, even with no other task of ours "
    "running; make it smaller, or use a node with more free memory"
)


class RayExecutor(Executor):
    """A `concurrent.futures.Executor` on a Ray cluster, with `submit`, `map` and `shutdown`.

    Your modules and the data files that a call names are sent with it, so nodes need no shared
    disk. Leaving a `with` block waits for the calls; after an exception it stops them.

    A call that Ray kills for memory may only have had large neighbours. It keeps its worker, so
    that fewer calls run at once, and runs again when it can run alone. If it is killed then too, it
    raises `MemoryError`.

    Args:
        address: `"local"` starts a private cluster on this machine. `"auto"` or `"HOST:PORT"` joins
            a running one.
        workers: The most calls that run at once. By default, one for each of the cluster's CPUs.

    Raises:
        BelatedError: Ray is not installed, or the cluster cannot be used.
    """

    @checked
    def __init__(self, address: str = LOCAL, workers: Count | None = None) -> None:
        address = resolve(address)
        if address == LOCAL and workers and workers > _MOST_LOCAL:
            raise BelatedError(f"a local cluster has at most {_MOST_LOCAL} workers, not {workers}")
        self._max_workers = 0  # as the standard executors name it
        self._lock = threading.RLock()  # a future's callback may submit
        self._packing = threading.Lock()
        self._numbers = itertools.count()
        self._waiting = deque[tuple[Task, Future[Any]]]()
        self._running: dict[int, tuple[Task, Future[Any]]] = {}
        self._evicted = deque[tuple[Task, Future[Any]]]()
        self._alone: int | None = None  # the latest task that was given the cluster to itself
        self._closing = False
        self._failure: str | None = None
        self._started, self._ended = threading.Event(), threading.Event()
        self._connection = Connection(address, workers or cores())
        self._channel = self._connection.channel
        self._pack = pack_for_here if address == LOCAL else Packer(self._channel.send).pack
        self._listener = threading.Thread(target=self._listen, args=(workers,), daemon=True)
        self._listener.start()
        self._wait_for(self._started)
        if self._failure:
            self._wait_for(self._ended)
            raise BelatedError(self._failure)

    def submit(self, fn: Callable[_P, _T], /, *args: _P.args, **kwargs: _P.kwargs) -> Future[_T]:
        """Schedule a call. It can be cancelled until a worker is free for it."""
        with self._packing:
            task = Task(next(self._numbers), *self._pack((fn, args, kwargs)))
        future = Future[_T]()
        with self._lock:
            if self._closing:
                raise RuntimeError("cannot schedule new futures after shutdown")
            if self._failure:
                raise BelatedError(self._failure)
            self._waiting.append((task, future))
            self._dispatch()
        return future

    def shutdown(self, wait: bool = True, *, cancel_futures: bool = False) -> None:
        """Take no more calls, and leave the cluster once those that remain are done."""
        with self._lock:
            self._closing = True
            while cancel_futures and self._waiting:
                _, future = self._waiting.popleft()
                future.cancel()
                future.set_running_or_notify_cancel()
            self._dispatch()
        if wait and threading.current_thread() is not self._listener:
            self._wait_for(self._ended)

    def __exit__(self, kind: type[BaseException] | None, *_: object) -> None:
        """Wait for the calls; but after an exception, such as Ctrl-C, stop them."""
        if kind:
            self._abandon()
        self.shutdown()

    def _abandon(self) -> None:
        self.shutdown(wait=False, cancel_futures=True)
        self._failure = self._failure or "the executor was stopped before the task ended"
        self._channel.end()

    def _wait_for(self, event: threading.Event) -> None:
        try:
            while not event.wait(_PATIENCE):
                pass
        except BaseException:
            self._abandon()
            raise

    def _dispatch(self) -> None:
        if self._evicted and not self._running:
            task, future = self._evicted.popleft()
            self._running[task.number], self._alone = (task, future), task.number
            self._channel.send(task)
        places = 0 if self._alone in self._running else self._max_workers - len(self._evicted)
        while self._waiting and len(self._running) < places:
            task, future = self._waiting.popleft()
            if future.set_running_or_notify_cancel():
                self._running[task.number] = task, future
                self._channel.send(task)
        if self._closing and not self._running:
            self._channel.end()

    def _listen(self, limit: int | None) -> None:
        try:
            for message in self._channel:
                match message:
                    case Ready(cpus):
                        self._max_workers = min(cpus, limit or cpus)
                        self._started.set()
                    case Outcome():
                        self._settle(message)
                    case Evicted(number) if number == self._alone:
                        self._settle(Outcome(number, True, pickle.dumps(MemoryError(_OVERSIZED))))
                    case Evicted(number):
                        with self._lock:
                            self._evicted.append(self._running.pop(number))
                            self._dispatch()
                    case Failure(text):
                        self._failure = text
                        break
        finally:
            self._fail_the_rest()
            self._connection.close()
            self._ended.set()

    def _settle(self, outcome: Outcome) -> None:
        with self._lock:
            _, future = self._running.pop(outcome.number)
            self._dispatch()
        try:
            value = pickle.loads(outcome.value)
        except Exception as error:
            future.set_exception(error)
        else:
            (future.set_exception if outcome.failed else future.set_result)(value)

    def _fail_the_rest(self) -> None:
        with self._lock:
            self._failure = self._failure or (
                f"the connection to Ray ended ({self._connection.last_words()}); "
                "check that the cluster is up, and run again"
            )
            futures = [one for _, one in self._waiting if one.set_running_or_notify_cancel()]
            futures += [one for _, one in (*self._running.values(), *self._evicted)]
            self._waiting.clear()
            self._running.clear()
            self._evicted.clear()
        self._started.set()
        for future in futures:
            future.set_exception(BelatedError(self._failure))
