"""Holds the fits that a process chooses by. The old fit answers until the new one is ready."""

import threading
import time
from collections.abc import Callable
from concurrent.futures import Future
from dataclasses import dataclass, field
from typing import Any

from belated.live.background import Threads, logger
from belated.live.errors import NotFoundError
from belated.live.model.fitter import Fit, Fitter, PeriodFit
from belated.live.store.database import Database
from belated.live.store.log import EventLog
from belated.live.store.rows import LearnerRow

MOST_ROWS = 300_000  # of all the samples in memory; the least recently used are freed
# Once a model is this many seconds old, even one event, such as a correction, makes a fit due.
_OLDEST = 60.0
# After a fit, the next waits this many times as long as it took, so fits use 5% of a core.
_REST_FACTOR = 19
_LONGEST_REST = 5.0  # seconds, so that every process follows an erasure promptly
_ALWAYS_FRESH = 20_000  # decisions, up to which a fit is quick enough for each status to make one


@dataclass
class _Fits:
    """One learner's fits, and the state of its background fitting."""

    fitter: Fitter = field(default_factory=Fitter)
    serving: Fit | None = None  # for choices
    reported: Fit | None = None  # for the latest status
    of_totals: PeriodFit | None = None  # in place of those two, where there is a period
    fitting: Future[Any] | None = None
    took: float = 0.0  # seconds, for the last fit
    rest_until: float = 0.0  # when the next fit may start
    failed: bool = False
    used: float = field(default_factory=time.monotonic)


class ModelCache:
    """Each learner's fits. They are made in `threads`, or with None inside the calls."""

    def __init__(
        self, database: Database, clock: Callable[[], float], threads: Threads | None
    ) -> None:
        self._database, self._clock, self._threads = database, clock, threads
        self._fits: dict[str, _Fits] = {}
        self._lock = threading.Lock()

    def serving(self, learner: LearnerRow, now: float) -> Fit | None:
        """Return the fit to choose by, or None if a request must wait for `start_fit`."""
        fit = self._fits_of(learner.name).serving
        if fit is None or fit.learner.uid != learner.uid:
            return None
        return None if not self._threads and fit.is_due(learner, now) else fit

    def of_totals(self, learner: LearnerRow, now: float) -> PeriodFit | None:
        """Return the fit of a learner with a period, or None if another is due.

        Its choice is held for a whole epoch, so an outdated fit may not make it.
        """
        fit = self._fits_of(learner.name).of_totals
        return None if fit is None or fit.is_due(learner, now) else fit

    def current_of_totals(self, log: EventLog, now: float) -> PeriodFit:
        """Return a fit that knows every total. It is made on this thread, if need be."""
        fit = self.of_totals(log.learner, now) or PeriodFit.of(log, now)
        self._fits_of(log.learner.name).of_totals = fit
        return fit

    def start_fit(self, name: str) -> Future[Any]:
        """Start a fit of the learner's kind, unless one is under way, and return its future."""
        fits = self._fits_of(name)
        if self._threads:
            return self._start(name, fits, self._threads)
        (done := Future[Any]()).set_result(self._fit(name, fits))
        return done

    def current(self, log: EventLog) -> Fit:
        """Return a fit that is not due for this log, and wait for one if need be."""
        fits, learner = self._fits_of(log.learner.name), log.learner
        for _ in range(2):  # one that is under way may have started too soon
            if fits.serving and not self._is_behind(fits.serving, learner):
                return fits.serving
            fit: Fit = self.start_fit(learner.name).result()
        return fit

    def refit_if_due(self, learner: LearnerRow) -> None:
        """Start a fit in the background, if a learner's model is in use and due."""
        fits = self._fits.get(learner.name)
        if self._threads and fits and fits.serving and not fits.fitting:
            now = learner.time(self._clock())
            urgent = not fits.failed and fits.serving.is_outgrown(learner)
            ready = urgent or time.monotonic() > fits.rest_until
            if ready and fits.serving.is_due(learner, now, _OLDEST):
                self._start(learner.name, fits, self._threads)

    def for_status(self, log: EventLog, now: float) -> Fit:
        """Return a fit of each decision's own reward, made on this thread if need be."""
        fits = self._fits_of(log.learner.name)
        if self._threads and fits.fitter.rows > _ALWAYS_FRESH:
            for fit in (fits.reported, None if log.settings.horizon else fits.serving):
                if fit and not fit.is_due(log.learner, now, _OLDEST):
                    return fit
        fits.reported = fit = fits.fitter.for_rewards(log, now)
        self._free_samples()
        return fit

    def latest(self, learner: LearnerRow) -> Fit | None:
        """Return the latest fit that is in memory, without making one."""
        fits = self._fits.get(learner.name) or _Fits()
        ours = (one for one in (fits.serving, fits.reported) if one)
        same = (one for one in ours if one.learner.uid == learner.uid)
        return max(same, key=lambda one: one.made, default=None)

    def release(self, keep: Callable[[str, float], bool]) -> None:
        """Free the learners that `keep` refuses, by their name and the time of their last use."""
        with self._lock:
            self._fits = {name: one for name, one in self._fits.items() if keep(name, one.used)}

    def _fits_of(self, name: str) -> _Fits:
        with self._lock:
            fits = self._fits.get(name) or self._fits.setdefault(name, _Fits())
        fits.used = time.monotonic()
        return fits

    def _is_behind(self, fit: Fit, learner: LearnerRow) -> bool:
        """Say whether a fit is due, unless it has read a later log than this row's."""
        ours = fit.learner
        later = ours.generation >= learner.generation and ours.last_event > learner.last_event
        return not (later and ours.uid == learner.uid) and fit.is_due(
            learner, learner.time(self._clock())
        )

    def _start(self, name: str, fits: _Fits, threads: Threads) -> Future[Any]:
        with self._lock:
            if fits.fitting is None:
                fits.fitting = threads.start(lambda: self._fit_in_background(name, fits))
            return fits.fitting

    def _fit_in_background(self, name: str, fits: _Fits) -> Fit | PeriodFit:
        started, rest, fits.failed = time.monotonic(), _LONGEST_REST, True
        try:
            fit = self._fit(name, fits)
            # Go by the quicker of the last two fits: one may have compiled, or read a whole sample.
            took, fits.took = fits.took, time.monotonic() - started
            rest = min(_REST_FACTOR * took, _REST_FACTOR * fits.took, rest)
            fits.failed = False
            return fit
        except Exception as error:
            if fits.serving and not self._database.stopped and not isinstance(error, NotFoundError):
                logger.warning("The learner %r keeps its old model: %s", name, error)
            raise
        finally:
            with self._lock:
                fits.fitting, fits.rest_until = None, time.monotonic() + rest

    def _fit(self, name: str, fits: _Fits) -> Fit | PeriodFit:
        log = EventLog.find(self._database, name)
        now = log.learner.time(self._clock())
        if log.settings.period:
            fits.serving = None  # of a deleted learner that had the name
            return self.current_of_totals(log, now)
        fits.serving = fit = fits.fitter.for_choices(log, now)
        if fits.reported and not log.learner.continues(fits.reported.learner):
            fits.reported = None  # it may know of a subject that has been forgotten
        self._free_samples()
        return fit

    def _free_samples(self) -> None:
        with self._lock:
            learners, rows = sorted(self._fits.values(), key=lambda one: -one.used), 0
        for fits in learners:
            if (rows := rows + fits.fitter.rows) > MOST_ROWS:
                fits.fitter.release()
