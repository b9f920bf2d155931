"""Shares runs among workers. Each worker has a thread here that fetches its next batch."""

import threading
import time
from collections import deque
from collections.abc import Callable, Sequence
from typing import Protocol

from belated.lab.runs.job import Job
from belated.lab.runs.trace import Point, Trace
from belated.lab.workers import batch
from belated.lab.workers.batch import Outcome

_PATIENCE = 0.02  # seconds: once Polars is imported, Ctrl-C no longer ends an endless wait
_BATCH_SECONDS = 0.25  # long beside handing a batch over, and short beside what a crash loses


class Worker(Protocol):
    """Somewhere else to play runs."""

    def wait_until_ready(self) -> None:
        """Return when a batch would start at once."""

    def play(self, jobs: Sequence[Job]) -> list[Outcome]:
        """Return what came of each job."""


class Crew:
    """One study's runs, each known by its place.

    `done` gets each outcome, one call at a time. `reached` gets each point of a run, on the thread
    of `play`: as it is played there, or when the run has returned. An error in them ends the study.
    """

    def __init__(
        self,
        jobs: Sequence[Job],
        done: Callable[[int, Outcome], None],
        reached: Callable[[int, Point], None],
    ) -> None:
        self._jobs, self._done, self._reached = jobs, done, reached
        self._waiting, self._left = deque(range(len(jobs))), len(jobs)
        self._lock, self._over = threading.Lock(), False
        self._errors: list[BaseException] = []
        self._untold = deque[tuple[int, Trace]]()  # runs that workers have returned

    def play(self, workers: Sequence[Worker], *, here: bool) -> None:
        """Play every run, on the workers and, with `here`, on this thread too."""
        try:
            for worker in workers:
                arguments = worker, len(workers) + here
                threading.Thread(target=self._feed, args=arguments, daemon=True).start()
            while self._left and not self._errors:
                if here and (places := self._take(1)):
                    self._play_here(*places)
                else:
                    time.sleep(_PATIENCE)
                self._tell()
        finally:
            with self._lock:
                self._over = True
        if self._left:
            raise self._errors[0]
        self._tell()

    def _tell(self) -> None:
        while self._untold:
            place, trace = self._untold.popleft()
            for point in trace.points:
                self._reached(place, point)

    def _play_here(self, place: int) -> None:
        not_the_runs: list[BaseException] = []

        def reached(point: Point) -> None:
            try:
                self._tell()
                self._reached(place, point)
            except BaseException as error:
                not_the_runs.append(error)
                raise

        [outcome] = batch.play([self._jobs[place]], reached)
        if not_the_runs:
            raise not_the_runs[0]
        self._finish(place, outcome)

    def _feed(self, worker: Worker, colleagues: int) -> None:
        try:
            worker.wait_until_ready()
            size = 1
            while places := self._take(size):
                started = time.perf_counter()
                outcomes = worker.play([self._jobs[place] for place in places])
                each = (time.perf_counter() - started) / len(places)
                for place, one in zip(places, outcomes, strict=True):
                    if isinstance(one, Trace):
                        self._untold.append((place, one))
                    self._finish(place, one)
                fair = len(self._waiting) // (2 * colleagues)  # so that all end together
                size = max(min(int(_BATCH_SECONDS / each), 2 * size, fair), 1)
        except BaseException as error:
            self._errors.append(error)

    def _take(self, most: int) -> list[int]:
        """Return the next runs. They have one problem and agent, and so take about as long."""
        places: list[int] = []
        with self._lock:
            while self._waiting and len(places) < most and not self._over:
                if places and not _alike(self._jobs[places[0]], self._jobs[self._waiting[0]]):
                    break
                places.append(self._waiting.popleft())
        return places

    def _finish(self, place: int, outcome: Outcome) -> None:
        with self._lock:
            if not self._over:
                self._done(place, outcome)
                self._left -= 1


def _alike(one: Job, other: Job) -> bool:
    return one.problem is other.problem and one.agent is other.agent
