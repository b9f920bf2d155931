"""One worker process, which stops at once when asked to, and is replaced if it dies.

This module imports little, so that a command can start workers before its own slow imports.
"""

import multiprocessing
import os
import signal
import sys
import threading
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager, suppress
from multiprocessing import resource_tracker
from multiprocessing.connection import Connection
from pathlib import Path
from typing import TYPE_CHECKING

import cloudpickle

from belated.core import collector
from belated.core.cores import cores
from belated.core.errors import BelatedError, describe

if TYPE_CHECKING:
    from belated.lab.runs.job import Job
    from belated.lab.workers.batch import Outcome

_EARLY: list["Process"] = []


class Process:
    """Plays batches in a process of its own. A shared pool would lose every run to one crash."""

    def __init__(self) -> None:
        self._lock, self._closed = threading.Lock(), False
        self._start()

    def wait_until_ready(self) -> None:
        """Tell the process where this one stands, and wait while it imports the library."""
        try:
            self._pipe.send((str(Path.cwd()), sys.path, sys.stdout is sys.stderr))
            self._pipe.recv()
        except (EOFError, OSError):
            raise BelatedError(
                "a worker process could not start; in a script, call belated.run under "
                "`if __name__ == '__main__':`"
            ) from None

    def play(self, jobs: Sequence["Job"]) -> list["Outcome"]:
        """Return what came of each job. One that kills the process is a failure."""
        from belated.lab.workers.batch import Failure

        parcels = [cloudpickle.dumps(job) for job in jobs]  # it can send functions and classes
        with suppress(EOFError, OSError):
            self._pipe.send(parcels)
            outcomes: list[Outcome] = self._pipe.recv()
            return outcomes
        self._process.join()
        status = self._process.exitcode
        self._start()
        self.wait_until_ready()
        if len(jobs) > 1:
            return [outcome for job in jobs for outcome in self.play([job])]
        return [Failure(f"its process died, status {status}; if memory ran out, use fewer jobs")]

    def close(self) -> None:
        """End the process, whatever it is doing."""
        with self._lock:
            self._closed = True
            self._process.kill()
            self._process.join()

    def _start(self) -> None:
        spawn = multiprocessing.get_context("spawn")
        with self._lock, _interrupts_held():
            if not self._closed:
                self._pipe, theirs = spawn.Pipe()
                self._process = spawn.Process(target=_serve, args=(theirs,))
                self._process.start()
                theirs.close()


def take() -> Process:
    """Return a process that was started early, or else a new one."""
    return _EARLY.pop() if _EARLY else Process()


@contextmanager
def started_early(count: int) -> Iterator[None]:
    """Start processes now, for `take` to hand out during the block."""
    with ExitStack() as stack:
        stack.callback(_EARLY.clear)
        for _ in range(min(count, cores())):
            _EARLY.append(stack.enter_context(closing(Process())))
        yield


def _serve(pipe: Connection) -> None:
    _follow_parent()
    collector.relax()
    from belated.lab.workers import batch

    def play(parcel: bytes) -> batch.Outcome:
        try:
            job = cloudpickle.loads(parcel)
        except Exception as error:
            return batch.Failure(f"a worker could not read the run: {describe(error)}")
        return batch.play([job])[0]

    with suppress(EOFError, ConnectionError):
        folder, sys.path, prints_aside = pipe.recv()
        os.chdir(folder)
        sys.stdout = sys.stderr if prints_aside else sys.stdout
        pipe.send("ready")
        while True:
            pipe.send([play(parcel) for parcel in pipe.recv()])


def _follow_parent() -> None:
    """Leave Ctrl-C to the parent, and end when it does, however it ends."""

    def wait() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=wait, daemon=True).start()


@contextmanager
def _interrupts_held() -> Iterator[None]:
    """Start workers deaf to Ctrl-C, which would print a traceback from their imports."""
    if not hasattr(signal, "pthread_sigmask"):
        yield
        return
    resource_tracker.ensure_running()  # or its own start would let Ctrl-C through again
    before = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT})
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)
