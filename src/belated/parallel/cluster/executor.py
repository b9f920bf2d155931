"""`RayExecutor`: a thread pool in which each thread waits for one task on the cluster."""

import itertools
import pickle
import threading
from collections import deque
from collections.abc import Callable
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from typing import Any, ParamSpec, TypeVar
from weakref import WeakSet

from belated.core.cores import cores
from belated.core.errors import BelatedError
from belated.core.options import Count, checked
from belated.parallel.cluster.connection import Connection, Evicted, Task
from belated.parallel.cluster.network import LOCAL, resolve
from belated.parallel.cluster.packing import Packer, pack_for_local
from belated.parallel.scheduler import POLL_SECONDS

_P = ParamSpec("_P")
_T = TypeVar("_T")

_MOST_LOCAL = 256  # processes of about 100 MB each
_STOPPED = "the executor was stopped before the task ended"
_OUT_OF_MEMORY = (
    "Ray killed the task because its node ran out of memory, even with no other task of ours "
    "running; make it smaller, or use a node with more free memory"
)

_connections = WeakSet[Connection]()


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
        self._connection = connection = Connection(address, workers or cores())
        _connections.add(connection)
        self._wait_for(connection.started)
        if not connection.cpus:
            raise BelatedError(connection.failure)
        self._max_workers = min(connection.cpus, workers or connection.cpus)  # the standard name
        self._thread_prefix = f"belated-ray-{id(self)}"
        self._threads = ThreadPoolExecutor(self._max_workers, self._thread_prefix)
        self._pack = pack_for_local if address == LOCAL else Packer(connection.send).pack
        self._packing, self._numbers, self._gate = threading.Lock(), itertools.count(), _Gate()
        self._lock, self._closing = threading.Lock(), False
        self._unfinished: set[Future[Any]] = set()

    def submit(self, fn: Callable[_P, _T], /, *args: _P.args, **kwargs: _P.kwargs) -> Future[_T]:
        """Schedule a call, and return its future. It can be cancelled until a worker takes it."""
        with self._packing:
            task = Task(next(self._numbers), *self._pack((fn, args, kwargs)))
        with self._lock:
            if self._connection.failure and not self._closing:
                raise BelatedError(self._connection.failure)
            future: Future[_T] = self._threads.submit(self._run, task)
            self._unfinished.add(future)
        future.add_done_callback(self._disconnect_if_finished)
        return future

    def shutdown(self, wait: bool = True, *, cancel_futures: bool = False) -> None:
        """Take no more calls, and leave the cluster once the remaining calls are done."""
        self._threads.shutdown(wait=False, cancel_futures=cancel_futures)
        self._closing = True
        self._disconnect_if_finished()
        in_a_callback = threading.current_thread().name.startswith(self._thread_prefix)
        if wait and not in_a_callback:
            self._wait_for(self._connection.closed)
            self._threads.shutdown()

    def __exit__(self, kind: type[BaseException] | None, *_: object) -> None:
        """Wait for the calls; but after an exception, such as Ctrl-C, stop them."""
        if kind:
            self.shutdown(wait=False, cancel_futures=True)
            self._connection.end(_STOPPED)
        self.shutdown()

    def _run(self, task: Task) -> Any:
        with self._gate:
            reply = self._connection.run(task)
            if isinstance(reply, Evicted):
                self._gate.wait_until_alone()
                reply = self._connection.run(task)
        if isinstance(reply, Evicted):
            raise MemoryError(_OUT_OF_MEMORY)
        value = pickle.loads(reply.value)
        if reply.failed:
            raise value
        return value

    def _disconnect_if_finished(self, done: Future[Any] | None = None) -> None:
        with self._lock:
            self._unfinished.discard(done)
            finished = self._closing and not self._unfinished
        if finished:
            self._connection.end(_STOPPED)

    def _wait_for(self, event: threading.Event) -> None:
        try:
            while not event.wait(POLL_SECONDS):
                pass
        except BaseException:
            self._connection.end(_STOPPED)
            raise


class _Gate:
    """A readers-writer lock, which tasks share unless one has to run alone.

    While a task waits to run alone, others may still join those that are running. The waiting task
    goes first once none is running.
    """

    def __init__(self) -> None:
        self._changed = threading.Condition()
        self._running, self._exclusive = 0, False
        self.waiting = deque[int]()  # the threads whose tasks have to run alone

    def __enter__(self) -> None:
        with self._changed:
            self._changed.wait_for(
                lambda: not self._exclusive and (self._running or not self.waiting)
            )
            self._running += 1

    def __exit__(self, *_: object) -> None:
        with self._changed:
            self._running, self._exclusive = self._running - 1, False
            self._changed.notify_all()

    def wait_until_alone(self) -> None:
        """Exchange this thread's shared hold for an exclusive one."""
        with self._changed:
            self.waiting.append(thread := threading.get_ident())
            self.__exit__()
            self._changed.wait_for(lambda: not self._running and self.waiting[0] == thread)
            self.waiting.popleft()
            self._running, self._exclusive = 1, True


def _end_connections() -> None:
    for connection in list(_connections):
        connection.end(_STOPPED)


# A program that ends, as after Ctrl-C, must not wait for its tasks. Python joins a pool's threads
# before it runs `atexit` functions, and only this private hook runs earlier.
threading._register_atexit(_end_connections)  # type: ignore[attr-defined]
