"""Worker processes on this machine, which are replaced when they die and can be stopped at once.

This module imports little, so that a command can start workers before its own slow imports.
"""

import importlib
import multiprocessing
import os
import signal
import sys
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import BrokenExecutor, Executor, Future
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from multiprocessing.context import SpawnContext, SpawnProcess
from pathlib import Path
from typing import Any

import cloudpickle
import pebble

from belated.core import collector
from belated.core.cores import cores
from belated.core.errors import describe

_FILES_PER_WORKER = 6  # descriptors that this process holds: two pipes, and the worker's sentinels
_OTHER_FILES = 256
_CLEAN_EXIT = 256  # stands for the exit status 0, and is no real status

_started_early: list["WorkerProcess"] = []


class WorkerError(Exception):
    """A worker process died during a call, or could not unpickle the call."""


class WorkerProcess(Executor):
    """An executor of one process, which imports the module `preload` as it starts.

    A call may hold lambdas and local classes, and runs in the caller's working folder with the
    caller's import path. Each worker is a Pebble pool of its own, because a shared pool never
    answers a call whose process dies before the pool has read which process took the call.
    """

    def __init__(self, preload: str) -> None:
        self._preload, self._context = preload, _Context()
        self._lock, self._stopped = threading.Lock(), False
        self._start()

    def submit(self, fn: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Future[Any]:
        """Start a call. If the process dies, the future raises `WorkerError`."""
        pickled = cloudpickle.dumps((fn, args, kwargs))
        arguments = [pickled, Path.cwd(), sys.path, sys.stdout is sys.stderr]
        with self._lock:
            if self._stopped:
                raise RuntimeError("cannot schedule new futures after shutdown")
            if not self._pool.active:  # Pebble gives up if the process dies outside a call
                self._pool.join()
                self._start()
            scheduled = self._pool.schedule(_call, arguments)
        future = Future[Any]()
        future.set_running_or_notify_cancel()
        scheduled.add_done_callback(partial(self._settle, future))
        return future

    def shutdown(self, wait: bool = True, *, cancel_futures: bool = False) -> None:
        """Take no more calls. With `wait`, also kill the process, whatever it is doing."""
        with self._lock:
            self._stopped = True
            self._pool.stop()  # type: ignore[no-untyped-call, unused-ignore]
            if wait:
                self._pool.join()

    def _start(self) -> None:
        context: Any = self._context
        self._pool = pebble.ProcessPool(
            1, initializer=_initialise, initargs=[self._preload], context=context
        )
        self._pool.active  # noqa: B018, since asking starts the process

    def _settle(self, future: Future[Any], scheduled: Future[Any]) -> None:
        error = scheduled.exception()
        if isinstance(error, pebble.ProcessExpired | BrokenExecutor):
            status = self._context.latest.exitcode
            error = WorkerError(
                f"its process died, status {0 if status == _CLEAN_EXIT else status}; "
                "if memory ran out, use fewer jobs"
            )
        if error is None:
            future.set_result(scheduled.result())
        else:
            future.set_exception(error)


@contextmanager
def worker_processes(count: int, preload: str) -> Iterator[list[WorkerProcess]]:
    """Yield workers, and kill them after the block. Those of `started_early` are used first."""
    _allow_open_files(_OTHER_FILES + _FILES_PER_WORKER * count)
    workers: list[WorkerProcess] = []
    with ExitStack() as stack:
        try:
            for _ in range(count):
                worker = _started_early.pop() if _started_early else WorkerProcess(preload)
                workers.append(stack.enter_context(worker))
            yield workers
        finally:
            for worker in workers:  # each pool takes 0.1 s to notice, so all are told first
                worker.shutdown(wait=False)


@contextmanager
def started_early(count: int, preload: str) -> Iterator[None]:
    """Start workers now, at most one a core, for `worker_processes` to use during the block."""
    with worker_processes(min(count, cores()), preload) as workers:
        _started_early.extend(workers)
        try:
            yield
        finally:
            _started_early.clear()


def exit_if_importing_main() -> None:
    """End a worker that is importing a script with no `__main__` guard. Its parent explains."""
    if getattr(multiprocessing.current_process(), "_inheriting", False):
        sys.exit(1)


class _Process(SpawnProcess):
    """A process that Pebble starts, watches and stops."""

    def start(self) -> None:
        """Start with Ctrl-C blocked, or it would print a traceback from the worker's imports."""
        with ExitStack() as stack:
            if hasattr(signal, "pthread_sigmask"):
                before = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT})
                stack.callback(signal.pthread_sigmask, signal.SIG_SETMASK, before)
            super().start()

    def terminate(self) -> None:
        """Kill the process. Pebble's handler of SIGTERM would wait for compiled code to return."""
        self.kill()

    @property
    def exitcode(self) -> int | None:
        """The exit status. Pebble would ignore 0, as from Fortran's STOP, and wait for ever."""
        status = super().exitcode
        return _CLEAN_EXIT if status == 0 else status


class _Context(SpawnContext):
    """Makes `_Process`es, and remembers the latest."""

    def Process(self, **options: Any) -> _Process:  # type: ignore[override]  # noqa: N802
        self.latest = _Process(**options)
        return self.latest


def _allow_open_files(count: int) -> None:
    """Raise the soft limit on open files. The usual 1,024 is too few for 200 workers."""
    with suppress(ImportError):  # Windows has no such limit
        import resource

        soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
        if soft != resource.RLIM_INFINITY and soft < count:
            allowed = count if hard == resource.RLIM_INFINITY else min(count, hard)
            resource.setrlimit(resource.RLIMIT_NOFILE, (allowed, hard))


def _initialise(preload: str) -> None:
    threading.Thread(target=_exit_with_parent, daemon=True).start()
    collector.relax()
    importlib.import_module(preload)


def _exit_with_parent() -> None:
    """End this process when its parent ends, even by `kill -9`."""
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


def _call(pickled: bytes, folder: Path, import_path: list[str], print_to_stderr: bool) -> Any:
    os.chdir(folder)
    sys.path[:] = import_path
    if print_to_stderr:
        sys.stdout = sys.stderr
    try:
        function, args, kwargs = cloudpickle.loads(pickled)
    except Exception as error:
        raise WorkerError(f"a worker could not read the run: {describe(error)}") from None
    return function(*args, **kwargs)
