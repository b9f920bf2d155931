"""Runs on several cores, which stop at once when asked to."""

import multiprocessing
import os
import pickle
import queue
import signal
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from contextlib import AbstractContextManager, contextmanager, suppress

import cloudpickle
from threadpoolctl import threadpool_limits

from belated.core.errors import BelatedError
from belated.lab.job import Job, Trace

_PATIENCE = 0.1  # seconds


def run_all(jobs: Sequence[Job], workers: int, advance: Callable[[float], None]) -> list[Trace]:
    """Return each job's trace, in order. `advance` is told of progress, in runs."""
    if workers == 1 or len(jobs) == 1:
        with _one_thread():
            return [job.run(advance) for job in jobs]
    try:
        parcels = [cloudpickle.dumps(job) for job in jobs]  # it can send functions and classes
    except (TypeError, pickle.PicklingError) as error:
        raise BelatedError(
            f"the run cannot be sent to other processes ({error}); use jobs=1, "
            "or give a function that builds the object"
        ) from None
    strangers = set(multiprocessing.active_children())
    spawn = multiprocessing.get_context("spawn")
    with ProcessPoolExecutor(min(workers, len(jobs)), spawn, _start_worker) as pool:
        try:
            with _interrupts_held():
                futures = [pool.submit(_run, parcel) for parcel in parcels]
            for future in _as_completed(futures):
                future.result()
                advance(1)
        except BaseException as error:
            for worker in set(multiprocessing.active_children()) - strangers:
                worker.kill()
            if isinstance(error, BrokenProcessPool):
                raise BelatedError(
                    "a worker process died. If memory ran out, use fewer jobs; in a script, "
                    "call belated.run under `if __name__ == '__main__':`"
                ) from None
            raise
    return [future.result() for future in futures]


def _as_completed(futures: Sequence[Future[Trace]]) -> Iterator[Future[Trace]]:
    """Wait in short spells: once Polars is imported, Ctrl-C no longer ends an endless wait."""
    done = queue.SimpleQueue[Future[Trace]]()
    for future in futures:
        future.add_done_callback(done.put)
    waiting = len(futures)
    while waiting:
        with suppress(queue.Empty):
            yield done.get(timeout=_PATIENCE)
            waiting -= 1


def _run(parcel: bytes) -> Trace:
    job: Job = cloudpickle.loads(parcel)
    return job.run()


@contextmanager
def _interrupts_held() -> Iterator[None]:
    """Start workers deaf to Ctrl-C, which would print a traceback from their imports."""
    if not hasattr(signal, "pthread_sigmask"):
        yield
        return
    before = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT})
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)


def _one_thread() -> AbstractContextManager[object]:
    """Keep linear algebra to one thread, from now until the result is exited.

    Workers' threads would fight over the cores, and a sum's rounding depends on their number.
    """
    limits: AbstractContextManager[object] = threadpool_limits(1, user_api="blas")
    return limits


def _start_worker() -> None:
    _one_thread()
    _follow_parent()


def _follow_parent() -> None:
    """Leave Ctrl-C to the parent, and end when it does, however it ends."""

    def wait() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=wait, daemon=True).start()
