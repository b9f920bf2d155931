"""The models that a process chooses by. The old one answers until the new one is ready."""

import threading
import time
from collections.abc import Callable
from concurrent.futures import Future
from dataclasses import dataclass, field
from typing import Any

from belated.live.background import Threads, logger
from belated.live.errors import NotFoundError
from belated.live.model.fitter import Fit, Fitter
from belated.live.model.periods import PeriodFit
from belated.live.store.database import Database
from belated.live.store.log import EventLog
from belated.live.store.rows import LearnerRow

MOST_ROWS = 300_000  # of all the samples in memory; those used longest ago make way
_OLDEST = 60.0  # seconds, after which a model takes in even a single event
_REST, _LONGEST_REST = 19, 5.0  # between fits: times as long as one takes, and seconds at most
_ALWAYS_FRESH = 20_000  # decisions, up to which a status fits a model of its own


@dataclass
class _Slot:
    fitter: Fitter = field(default_factory=Fitter)
    serving: Fit | None = None
    reported: Fit | None = None  # for the latest status
    of_totals: PeriodFit | None = None  # in place of those two, where there is a period
    fitting: Future[Any] | None = None
    took: float = 0.0  # seconds, for the last fit
    rested: float = 0.0  # when the next may start
    failed: bool = False
    used: float = field(default_factory=time.monotonic)


class Models:
    """Fits in `threads`, or with none inside the calls, which makes a simulation repeatable."""

    def __init__(
        self, database: Database, clock: Callable[[], float], threads: Threads | None
    ) -> None:
        self._database, self._clock, self._threads = database, clock, threads
        self._slots: dict[str, _Slot] = {}
        self._lock = threading.Lock()

    def serving(self, learner: LearnerRow, now: float) -> Fit | None:
        """Return the fit to choose by, or None if a request must wait for `fresh`."""
        fit = self._slot(learner.name).serving
        if fit is None or fit.learner.uid != learner.uid:
            return None
        return None if not self._threads and fit.is_due(learner, now) else fit

    def of_totals(self, learner: LearnerRow, now: float) -> PeriodFit | None:
        """Likewise, with a period. A choice is then held for long, so no old fit may make it."""
        fit = self._slot(learner.name).of_totals
        return None if fit is None or fit.is_due(learner, now) else fit

    def current_of_totals(self, log: EventLog, now: float) -> PeriodFit:
        """Return a fit that knows every total. It is made on this thread, if need be."""
        fit = self.of_totals(log.learner, now) or PeriodFit.of(log, now)
        self._slot(log.learner.name).of_totals = fit
        return fit

    def fresh(self, name: str) -> Future[Any]:
        """Start a fit of the learner's kind, unless one is under way, and return its future."""
        slot = self._slot(name)
        if self._threads:
            return self._start(name, slot, self._threads)
        (done := Future[Any]()).set_result(self._fit(name, slot))
        return done

    def current(self, log: EventLog) -> Fit:
        """Wait for a fit that knows the log, but for what would not make one due."""
        slot, learner = self._slot(log.learner.name), log.learner
        for _ in range(2):  # one that is under way may have started too soon
            if slot.serving and not self._is_behind(slot.serving, learner):
                return slot.serving
            fit: Fit = self.fresh(learner.name).result()
        return fit

    def notice(self, learner: LearnerRow) -> None:
        """Start a fit beside the requests, if a learner's model is in use and due."""
        slot = self._slots.get(learner.name)
        if self._threads and slot and slot.serving and not slot.fitting:
            now = learner.time(self._clock())
            urgent = not slot.failed and slot.serving.is_outgrown(learner)
            ready = urgent or time.monotonic() > slot.rested
            if ready and slot.serving.is_due(learner, now, _OLDEST):
                self._start(learner.name, slot, self._threads)

    def for_status(self, log: EventLog, now: float) -> Fit:
        """Return a model of a decision's own reward. It is fitted on this thread, if need be."""
        slot = self._slot(log.learner.name)
        if self._threads and slot.fitter.rows > _ALWAYS_FRESH:
            for fit in (slot.reported, None if log.settings.horizon else slot.serving):
                if fit and not fit.is_due(log.learner, now, _OLDEST):
                    return fit
        slot.reported = fit = slot.fitter.for_rewards(log, now)
        self._make_room()
        return fit

    def known(self, learner: LearnerRow) -> Fit | None:
        """Return the latest fit that is in memory."""
        slot = self._slots.get(learner.name) or _Slot()
        fits = [one for one in (slot.serving, slot.reported) if one]
        ours = (one for one in fits if one.learner.uid == learner.uid)
        return max(ours, key=lambda one: one.made, default=None)

    def release(self, keep: Callable[[str, float], bool]) -> None:
        """Free the learners that `keep` refuses, by their name and the time of their last use."""
        with self._lock:
            self._slots = {name: one for name, one in self._slots.items() if keep(name, one.used)}

    def _slot(self, name: str) -> _Slot:
        with self._lock:
            slot = self._slots.get(name) or self._slots.setdefault(name, _Slot())
        slot.used = time.monotonic()
        return slot

    def _is_behind(self, fit: Fit, learner: LearnerRow) -> bool:
        ours = fit.learner
        later = ours.generation >= learner.generation and ours.last_event > learner.last_event
        return not (later and ours.uid == learner.uid) and fit.is_due(
            learner, learner.time(self._clock())
        )

    def _start(self, name: str, slot: _Slot, threads: Threads) -> Future[Any]:
        with self._lock:
            if slot.fitting is None:
                slot.fitting = threads.start(lambda: self._fit_beside(name, slot))
            return slot.fitting

    def _fit_beside(self, name: str, slot: _Slot) -> Fit | PeriodFit:
        started, rest, slot.failed = time.monotonic(), _LONGEST_REST, True
        try:
            fit = self._fit(name, slot)
            # The shorter of two, since one may have had to compile, or to read the whole sample.
            took, slot.took = slot.took, time.monotonic() - started
            rest = min(_REST * took, _REST * slot.took, rest)
            slot.failed = False
            return fit
        except Exception as error:
            if slot.serving and not self._database.stopped and not isinstance(error, NotFoundError):
                logger.warning("The learner %r keeps its old model: %s", name, error)
            raise
        finally:
            with self._lock:
                slot.fitting, slot.rested = None, time.monotonic() + rest

    def _fit(self, name: str, slot: _Slot) -> Fit | PeriodFit:
        log = EventLog.find(self._database, name)
        now = log.learner.time(self._clock())
        if log.settings.period:
            slot.serving = None  # of a deleted learner that had the name
            return self.current_of_totals(log, now)
        slot.serving = fit = slot.fitter.for_choices(log, now)
        if slot.reported and not log.learner.continues(slot.reported.learner):
            slot.reported = None  # it may know of a subject that has been forgotten
        self._make_room()
        return fit

    def _make_room(self) -> None:
        with self._lock:
            slots, rows = sorted(self._slots.values(), key=lambda one: -one.used), 0
        for slot in slots:
            if (rows := rows + slot.fitter.rows) > MOST_ROWS:
                slot.fitter.release()
