"""Shares a study's runs among workers, in batches."""

import threading
import time
from collections import deque
from collections.abc import Callable, Collection, Sequence
from concurrent.futures import BrokenExecutor, Executor
from contextlib import ExitStack
from dataclasses import dataclass

from belated.core import extras
from belated.core.errors import BelatedError, describe
from belated.lab.runs.job import Failure, Job, Outcome, play_batch
from belated.lab.runs.trace import Point, Trace
from belated.lab.settings import BUILT_IN_NAMES
from belated.parallel import dependencies
from belated.parallel.cluster import RayExecutor
from belated.parallel.processes import (
    WorkerError,
    WorkerProcess,
    exit_if_importing_main,
    worker_processes,
)
from belated.parallel.scheduler import Scheduler, worker_count

_BATCH_SECONDS = 0.25  # long beside the cost of sending a batch, and short beside a crash's loss
_REPORT_SECONDS = 0.02  # between an idle caller's checks for runs that have returned


@dataclass(frozen=True)
class Backend:
    """Where a study is played: the arguments `jobs`, `ray` and `executor`."""

    jobs: int | None
    ray: str | None
    executor: Executor | None

    def __post_init__(self) -> None:
        exit_if_importing_main()
        if self.ray is not None and self.executor is not None:
            raise BelatedError("ray and executor each say where to run; give only one")
        if self.ray is not None:
            extras.require("ray")  # before the wait for the compiler

    def start(
        self, stack: ExitStack, runs: int, inputs: Collection[object]
    ) -> tuple[list[Executor], bool]:
        """Return workers that end with `stack`, and whether the calling thread plays runs too.

        `inputs` are the study's problems, agents, delays and features, as the user gave them.
        """
        executor = self.executor
        if self.ray is not None:
            executor = stack.enter_context(RayExecutor(self.ray, self.jobs))
        if executor is not None:
            return [executor] * min(self.jobs or worker_count(executor), runs), False
        # This process needs no time to start, but the user's code could crash it.
        caller_plays = self.jobs in (None, 1) or _are_built_in(inputs)
        count = min(self.jobs or 1, runs) - caller_plays
        return [*stack.enter_context(worker_processes(count, Job.__module__))], caller_plays


class Dispatcher:
    """Plays a list of jobs. An error in either callback ends the study.

    The scheduler runs on a background thread, so workers never wait for a run or a callback on the
    calling thread. A batch that is lost is played again run by run, so a crash costs only one run.

    Args:
        jobs: The runs. The callbacks get a run's index in this list.
        on_outcome: Gets each run's outcome, on either thread, one call at a time.
        on_point: Gets each point of each curve, on the calling thread: during a run that is played
            there, and otherwise once the run has returned.
    """

    def __init__(
        self,
        jobs: Sequence[Job],
        on_outcome: Callable[[int, Outcome], None],
        on_point: Callable[[int, Point], None],
    ) -> None:
        self._jobs, self._on_outcome, self._on_point = jobs, on_outcome, on_point
        self._waiting, self._unfinished = deque(range(len(jobs))), len(jobs)
        self._retries = deque[int]()  # the runs of lost batches, which only workers may play
        self._unreported = deque[tuple[int, Trace]]()  # whose points `on_point` has yet to get
        self._lock, self._stopped = threading.Lock(), False
        self._error: BaseException | None = None

    def play(self, workers: Sequence[Executor], *, caller_plays: bool) -> None:
        """Play every run on the workers and, with `caller_plays`, on this thread too."""
        try:
            if workers:
                threading.Thread(target=self._schedule, args=[workers], daemon=True).start()
            while self._unfinished and not self._error:
                if caller_plays and (batch := self._take(1)):
                    self._play_here(*batch)
                else:
                    time.sleep(_REPORT_SECONDS)
                self._report_returned()
        finally:
            with self._lock:
                self._stopped = True
        if self._unfinished and self._error:
            raise self._error
        self._report_returned()

    def _play_here(self, index: int) -> None:
        callback_errors: list[BaseException] = []  # which `play_batch` would blame on the run

        def on_point(point: Point) -> None:
            try:
                self._report_returned()
                self._on_point(index, point)
            except BaseException as error:
                callback_errors.append(error)
                raise

        [outcome] = play_batch([self._jobs[index]], on_point)
        if callback_errors:
            raise callback_errors[0]
        self._finish(index, outcome)

    def _report_returned(self) -> None:
        while self._unreported:
            index, trace = self._unreported.popleft()
            for point in trace.points:
                self._on_point(index, point)

    def _schedule(self, workers: Sequence[Executor]) -> None:
        scheduler = Scheduler[list[int]](workers)
        try:
            # A new process first answers an empty batch, so that no run waits for its imports.
            for worker in workers:
                if isinstance(worker, WorkerProcess):
                    scheduler.submit([], play_batch, [])
            self._fill(scheduler, 1)
            while not self._stopped:
                for call in scheduler.completed():
                    try:
                        returned = list(zip(call.key, call.result(), strict=True))
                    except Exception as error:
                        self._lose(call.key, error)
                        returned = []
                    seconds = time.perf_counter() - call.submitted_at
                    self._fill(scheduler, self._batch_size(len(returned), seconds, len(workers)))
                    for index, outcome in returned:
                        if isinstance(outcome, Trace):
                            self._unreported.append((index, outcome))
                        self._finish(index, outcome)
        except BaseException as error:
            self._error = error
        finally:
            scheduler.cancel()

    def _fill(self, scheduler: Scheduler[list[int]], size: int) -> None:
        """Give each free worker a run to retry, or else a batch of up to `size` runs."""
        while scheduler.free and not self._stopped:
            if not (batch := [self._retries.popleft()] if self._retries else self._take(size)):
                return
            try:
                scheduler.submit(batch, play_batch, [self._jobs[index] for index in batch])
            except Exception as error:
                self._lose(batch, error)

    def _batch_size(self, last_size: int, last_seconds: float, workers: int) -> int:
        """Return a size that takes about `_BATCH_SECONDS`, and at most twice the last size.

        Batches shrink towards the end of a study, so that the workers and the caller end together.
        """
        in_time = int(_BATCH_SECONDS * last_size / last_seconds)
        share = len(self._waiting) // (2 * (workers + 1))
        return max(min(in_time, 2 * last_size, share), 1)

    def _take(self, size: int) -> list[int]:
        """Return up to `size` runs of one problem and agent, which should take equally long."""
        batch: list[int] = []
        with self._lock:
            while self._waiting and len(batch) < size:
                if batch and not _are_alike(self._jobs[batch[0]], self._jobs[self._waiting[0]]):
                    break
                batch.append(self._waiting.popleft())
        return batch

    def _lose(self, batch: list[int], error: Exception) -> None:
        """Handle a batch that could not be sent, or whose worker died."""
        if isinstance(error, BelatedError):
            raise error
        if isinstance(error, BrokenExecutor):
            raise BelatedError(f"the executor broke ({describe(error)}); run again") from error
        if not batch:
            raise BelatedError(
                "a worker process could not start; in a script, call belated.run under "
                "`if __name__ == '__main__':`"
            ) from None
        if len(batch) > 1:
            self._retries.extend(batch)
        else:
            cause = str(error) if isinstance(error, WorkerError) else describe(error)
            self._finish(batch[0], Failure(cause))

    def _finish(self, index: int, outcome: Outcome) -> None:
        with self._lock:
            if not self._stopped:
                self._on_outcome(index, outcome)
                self._unfinished -= 1


def _are_alike(one: Job, other: Job) -> bool:
    return one.problem is other.problem and one.agent is other.agent


def _are_built_in(inputs: Collection[object]) -> bool:
    """Return whether no input holds the user's code. Raise if one cannot be sent to a worker."""
    found = dependencies.find(*inputs, built_in=BUILT_IN_NAMES)
    return not (found.modules or found.installed) and all(isinstance(one, str) for one in inputs)
