"""Fits a learner's models to its log, and says when a fit is out of date."""

import math
import threading
import time
from collections.abc import Callable
from contextlib import ExitStack, nullcontext, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple, Self

import filelock
import numpy as np

from belated.core import caches
from belated.live.api.fields import DAY
from belated.live.errors import CLOSED, UnavailableError
from belated.live.model import journeys
from belated.live.model.sampler import Sampler
from belated.live.store.log import EventLog
from belated.live.store.periods import PeriodTables
from belated.live.store.rows import ActionSet, LearnerRow
from belated.live.totals.history import MEMORY, History
from belated.rewards.columns import Values, of_actions, of_contexts
from belated.rewards.model import Chances, RewardModel
from belated.rewards.schedule import REFIT_SHARE, Expiry, expiry
from belated.rewards.simulation import warm_up

if TYPE_CHECKING:
    from belated.live.totals.model import TotalsModel

_LARGE_FIT = 5000  # decisions
_LARGE_FITS = threading.BoundedSemaphore(2)  # at once in a process, since each may take 300 MB
_MOST_SETS = 16  # sets of actions that a fit keeps encoded
_LOCK_TIMEOUT = 60.0  # seconds to wait for another process's compiler, which may be frozen
_LOCK_POLL = 0.05  # seconds between checks that the learner is still open

_kernels_loaded = threading.Event()


@dataclass
class Fit:
    """The reward models that were fitted to a learner's log at one time.

    Attributes:
        models: One for each step of the horizon, or else one.
        chosen: Each action of the sample, with the features that it had when last chosen.
        learner: The learner's row, as the fit read it.
        now: The learner's time of the fit.
        expiry: How much new data or time makes another fit due.
        made: When the fit ended, on `time.monotonic`.
    """

    models: list[RewardModel]
    chosen: Values
    learner: LearnerRow
    now: float
    expiry: Expiry
    made: float = field(default_factory=time.monotonic)
    _among: dict[tuple[int, str], Chances] = field(default_factory=dict)

    def probabilities_among(self, step: int, offered: ActionSet) -> Chances:
        """Return the function from contexts to the probabilities of these actions at a step."""
        if (key := (step, offered.digest)) not in self._among:
            if len(self._among) >= _MOST_SETS:
                self._among.clear()
            self._among[key] = self.models[step].probabilities_among(
                of_actions(offered.actions), offered.costs
            )
        return self._among[key]

    def is_outgrown(self, learner: LearnerRow) -> bool:
        """Say whether the rewards have grown by half. That is rare, so it is always worth a fit."""
        return learner.reports - self.learner.reports > self.expiry.rewards / (2 * REFIT_SHARE)

    def is_due(self, learner: LearnerRow, now: float, oldest: float = float("inf")) -> bool:
        """Say whether to fit again. Once the fit is `oldest` seconds old, one event is enough."""
        fitted, (decisions, rewards, until) = self.learner, self.expiry
        events, reports = learner.last_event - fitted.last_event, learner.reports - fitted.reports
        return (
            not learner.continues(fitted)
            or reports > rewards
            or events - reports > decisions
            or now > until
            or (now < self.now and now < self.now - learner.skew)  # the clock has been put back
            or (events > 0 and time.monotonic() - self.made > oldest)
        )


class Fitter:
    """Fits one learner's models, one fit at a time. It keeps the sample between them."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._sampler: Sampler | None = None
        self.rows = 0  # of the sample in memory

    def for_choices(self, log: EventLog, now: float) -> Fit:
        """Return the fit to choose by. With a horizon, it values the rest of a journey."""
        if not log.settings.horizon:
            return self.for_rewards(log, now)
        if log.learner.reports:
            load_kernels(lambda: log.database.stopped)
        with self._lock:
            models, due = journeys.plan(log, now)
        return _warmed(Fit(models, of_actions([]), log.learner, now, due))

    def for_rewards(self, log: EventLog, now: float) -> Fit:
        """Return a fit of each decision's own reward, whatever the horizon."""
        with self._lock:
            sampler, self._sampler = self._sampler, None
            if sampler and not sampler.serves(log):  # perhaps another fit has got ahead
                log = EventLog.find(log.database, log.learner.name)
            if sampler is None or not sampler.serves(log):
                sampler = Sampler(log)
            decisions = sampler.decisions(log)
            self._sampler, self.rows = sampler, len(decisions.times)
            if (ahead := decisions.times > now + log.learner.skew).any():  # by a wrong clock
                decisions = decisions.take(np.flatnonzero(~ahead))
            window, half_life = log.settings.window, log.settings.half_life
            if len(decisions.rewards.data):
                load_kernels(lambda: log.database.stopped)
            with _LARGE_FITS if self.rows > _LARGE_FIT else nullcontext():
                model = RewardModel(decisions, now, window, half_life)
        names, rewarded = decisions.actions.names, np.count_nonzero(decisions.rewards.lengths)
        latest = len(names) - 1 - np.unique(names[::-1], return_index=True)[1]
        due = expiry(decisions.times, int(rewarded), now, window, half_life)
        chosen = decisions.actions.take(latest)
        return _warmed(Fit([model], chosen, log.learner, now, due))

    def release(self) -> None:
        """Free the sample. The next fit reads it again."""
        self._sampler, self.rows = None, 0


def _warmed(fit: Fit) -> Fit:
    """Use each model once, so that no kernel is compiled on a request's path."""
    for model in fit.models:
        model.probabilities(of_contexts([{}]), of_actions([""]))
    return fit


def load_kernels(is_stopped: Callable[[], bool] = lambda: False) -> None:
    """Compile or load the model's kernels, which takes half a minute the first time.

    A file lock lets one process of a machine compile at a time. Processes that start together would
    otherwise starve each other, including the one that holds the database's lock.
    """
    if _kernels_loaded.is_set():
        return
    folder, until = caches.folder("locks"), time.monotonic() + _LOCK_TIMEOUT
    with ExitStack() as held:
        while folder and time.monotonic() < until and not _kernels_loaded.is_set():
            if is_stopped():
                raise UnavailableError(CLOSED)
            with suppress(filelock.Timeout):
                held.enter_context(filelock.FileLock(Path(folder, "kernels")).acquire(_LOCK_POLL))
                break
        if not _kernels_loaded.is_set():
            warm_up()
            _kernels_loaded.set()


class PeriodFit(NamedTuple):
    """The model of a learner with a period, with the history that it was fitted to."""

    model: "TotalsModel"
    history: History
    learner: LearnerRow

    @classmethod
    def of(cls, log: EventLog, now: float) -> Self:
        """Read the latest periods, and fit them."""
        from belated.live.totals.model import TotalsModel  # an ordinary learner never loads it

        history = _history_of(log, now)
        return cls(TotalsModel(history), history, log.learner)

    def is_due(self, learner: LearnerRow, now: float) -> bool:
        """Say whether a total has come, a period has ended or a setting has changed."""
        fitted = self.learner
        return (
            (learner.uid, learner.settings) != (fitted.uid, fitted.settings)
            or learner.reports > fitted.reports
            or learner.settings.calendar.number(now) != self.history.now
        )


def _history_of(log: EventLog, now: float) -> History:
    """Return the exposures, totals and moves of the `MEMORY` periods up to a time."""
    tables, settings = PeriodTables(log), log.settings
    length, present = tables.calendar.period, tables.calendar.number(now)
    return History(
        exposures=tables.exposures(present - MEMORY, present),
        totals=tables.totals(present - MEMORY, present - 1),
        moves=tables.moves(),
        offered={state: held.offered for state, held in sorted(tables.states().items()) if held},
        now=present,
        lags=math.ceil(round(settings.window / length, 6)),
        week=7 * DAY / length,
        half_life=settings.half_life and settings.half_life / length,
    )
