"""A process's one writer: a thread that drains a bounded queue, and commits it in batches.

A request's whole path is in `Writer._commit`: lock, choose with the current model, append, commit,
answer.
"""

import gc
import queue
import threading
import time
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future
from contextlib import contextmanager, suppress
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from belated.live.api.answers import Decision
from belated.live.errors import CLOSED, NotFoundError, UnavailableError
from belated.live.model.fitter import Fit
from belated.live.model.models import ModelCache
from belated.live.rules import choosing
from belated.live.rules.batch import Batch
from belated.live.rules.choosing import NoModelError
from belated.live.rules.decisions import Choose
from belated.live.rules.entries import DecisionEntry, Entry
from belated.live.store.database import Database
from belated.live.store.log import EventLog, learner_row
from belated.live.store.rows import LearnerRow

MOST_WAITING = 10_000  # requests in the queue; more are refused, which bounds memory and latency
_LARGEST_BATCH = 1000  # requests of one commit
_MOST_SETS = 100  # sets of actions whose ids are cached for a learner, and learners with a cache
# Seconds that the writer waits at most for a fuller batch. It never waits longer than the last
# batch took, so waiting can at worst double a request's latency.
_LINGER = 0.02


class _Job(NamedTuple):
    name: str
    entries: Sequence[Entry]
    answer: Any = None  # the future of its answer
    bulk: bool = False  # whether it is a chunk of a bulk call, or else one request
    fit: Any = None  # the fit that it has waited for


class Writer:
    """Commits entries for any of a database's learners. An answer comes only after its commit.

    `after_commit` gets a learner's row from before and after each commit of single requests.
    """

    def __init__(
        self,
        database: Database,
        models: ModelCache,
        clock: Callable[[], float],
        rng: np.random.Generator,
        after_commit: Callable[[LearnerRow, LearnerRow], None],
    ) -> None:
        self._database, self._models, self._clock = database, models, clock
        self._rng, self._after_commit = rng, after_commit
        self._queue = queue.SimpleQueue[_Job | None]()
        self._parked = 0  # jobs that wait for a learner's first model, while the others go on
        self._backlog = 0  # jobs that were queued when the last batch was answered
        self._callers = 0  # about how many callers are active, judged by the last batch
        self._set_ids: dict[str, tuple[LearnerRow, dict[str, int]]] = {}  # as of that row
        self._committing = threading.Lock()
        self._caller: int | None = None  # the thread that commits its own entry
        self._lock, self._open = threading.Lock(), True
        self._thread = threading.Thread(target=self._drain, name="belated-writer", daemon=True)
        self._thread.start()

    @property
    def is_here(self) -> bool:
        """Whether the calling thread is one that commits."""
        return threading.get_ident() in (self._caller, self._thread.ident)

    def submit(self, name: str, entry: Entry) -> Future[Any]:
        """Return the future of one entry's answer."""
        return self._put(_Job(name, (entry,), Future()))

    def call(self, name: str, entry: Entry) -> Any:
        """Return one entry's answer. A lone caller commits it itself, with no thread switch."""
        answers = None
        if self._callers <= 1 and self._queue.empty() and self._committing.acquire(blocking=False):
            try:
                self._caller = threading.get_ident()
                with suppress(NoModelError):
                    answers = self._commit([_Job(name, (entry,))]) if self._open else None
            finally:
                self._caller = None
                self._committing.release()
        if answers is None:
            return self.submit(name, entry).result()
        if isinstance(answers[0], Exception):
            raise answers[0]
        return answers[0]

    def submit_chunk(self, name: str, entries: Sequence[Entry], fit: Fit | None) -> Future[Any]:
        """Return the future of `Batch.answers` for entries that share a commit and a `fit`."""
        return self._put(_Job(name, entries, Future(), True, fit))

    def close(self) -> None:
        """Answer the entries that have been accepted, and stop the thread."""
        with self._lock:
            self._open = False
            self._queue.put(None)
        self._thread.join()
        with self._committing:  # a lone caller may be in the middle of its commit
            pass

    def _put(self, job: _Job) -> Future[Any]:
        with self._lock:
            if not self._open:
                raise UnavailableError(CLOSED)
            if self._queue.qsize() + self._parked >= MOST_WAITING:
                raise UnavailableError(
                    f"{MOST_WAITING:,} requests are waiting; retry with the same id"
                )
            self._queue.put(job)
        future: Future[Any] = job.answer
        return future

    def _drain(self) -> None:
        until = 0.0
        while self._has_work():
            batch, started = self._gather(until), time.monotonic()
            by_name = defaultdict[str, list[_Job]](list)
            for job in batch:
                if job:
                    by_name[job.name].append(job)
            self._callers = _LARGEST_BATCH  # so that no caller goes ahead of these
            with self._committing:
                for jobs in by_name.values():
                    self._answer([job for job in jobs if not job.bulk])
                    for job in (job for job in jobs if job.bulk):
                        with _gc_paused():
                            self._answer([job])
            now, self._callers = time.monotonic(), len(batch) + self._backlog
            until = now + min(now - started, _LINGER)

    def _has_work(self) -> bool:
        with self._lock:
            return self._open or self._parked > 0 or not self._queue.empty()

    def _gather(self, until: float) -> list[_Job | None]:
        """Take a batch, giving the callers that were just answered a moment to join it.

        Otherwise they split into two groups that take turns, and pay for twice the commits.
        """
        batch = [self._queue.get()]
        with suppress(queue.Empty):
            while (last := batch[-1]) and not last.bulk and len(batch) < _LARGEST_BATCH:
                expecting = len(batch) < self._callers
                batch.append(self._queue.get(expecting, max(until - time.monotonic(), 0)))
        return batch

    def _answer(self, jobs: list[_Job]) -> None:
        """Commit one learner's jobs, and resolve their futures."""
        if not jobs:
            return
        try:
            try:
                answers = self._commit(jobs)
            except NoModelError:
                self._wait_for_model(jobs)
                return
        except Exception as error:
            shared = isinstance(error, UnavailableError | NotFoundError)
            if len(jobs) > 1 and not shared:  # find the one at fault
                for job in jobs:
                    self._answer([job])
                return
            answers = [error] * len(jobs)
        self._backlog = self._queue.qsize()  # before any of these callers can ask again
        for job, answer in zip(jobs, answers, strict=True):
            if isinstance(answer, Exception):
                job.answer.set_exception(answer)
            else:
                job.answer.set_result(answer)

    def _commit(self, jobs: list[_Job]) -> list[Any]:
        """Return each job's answer, or raise `NoModelError` with nothing stored."""
        entries = [entry for job in jobs for entry in job.entries]
        with self._database.writing() as transaction:
            learner, clock = learner_row(transaction, jobs[0].name, lock=True), self._clock()
            log = EventLog(self._database, learner, transaction)
            choose = self._chooser(log, learner.time(clock), jobs)
            # They are put back only after the commit, since some may be new.
            seen, set_ids = self._set_ids.pop(learner.name, (learner, {}))
            set_ids = set_ids if learner.continues(seen) and len(set_ids) < _MOST_SETS else {}
            batch = Batch(log, clock, entries, choose, set_ids)
            written = batch.write(transaction)
        if len(self._set_ids) >= _MOST_SETS:
            self._set_ids.clear()
        self._set_ids[learner.name] = written, set_ids
        if jobs[0].bulk:
            return [batch.answers]
        self._after_commit(learner, written)
        return [Decision(*one) if type(one) is tuple else one for one in batch.answers]

    def _chooser(self, log: EventLog, now: float, jobs: list[_Job]) -> Choose:
        learner, fit = log.learner, jobs[0].fit
        fit = fit if fit and fit.learner.uid == learner.uid else None
        if log.settings.period:
            fit = fit or self._models.of_totals(learner, now)
            return partial(choosing.choose_held, log, now, fit, self._rng)
        if any(map(_needs_model, jobs)) and not (fit := fit or self._models.serving(learner, now)):
            raise NoModelError
        return partial(choosing.choose, learner, fit, self._rng)

    def _wait_for_model(self, jobs: list[_Job]) -> None:
        """Park the jobs that need a model until it is fitted, and commit the others."""
        if (fitted := self._models.start_fit(jobs[0].name)).done():
            self._answer([job._replace(fit=fitted.result()) for job in jobs])
            return
        parked = [job for job in jobs if _needs_model(job)]
        self._answer([job for job in jobs if not _needs_model(job)])
        with self._lock:
            self._parked += len(parked)
        fitted.add_done_callback(partial(self._resume, parked))

    def _resume(self, jobs: list[_Job], fitted: Future[Any]) -> None:
        for job in jobs:
            if error := fitted.exception():
                job.answer.set_exception(error)
            else:
                self._queue.put(job._replace(fit=fitted.result()))
        with self._lock:
            self._parked -= len(jobs)
            self._queue.put(None)  # in case the writer is waiting to end


@contextmanager
def _gc_paused() -> Iterator[None]:
    """Pause the garbage collector. A chunk's rows all die with its commit, without cycles."""
    enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if enabled:
            gc.enable()


def _needs_model(job: _Job) -> bool:
    return any(isinstance(one, DecisionEntry) and not one.taken for one in job.entries)
