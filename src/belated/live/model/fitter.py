"""A learner's models in one process: when they are due, and their fitting."""

import threading
import time
from contextlib import nullcontext
from dataclasses import dataclass, field

import numpy as np

from belated.live.model import journeys, kernels
from belated.live.model.sampler import Sampler
from belated.live.store.log import EventLog
from belated.live.store.rows import ActionSet, LearnerRow
from belated.rewards.columns import Values, of_actions, of_contexts
from belated.rewards.model import Chances, RewardModel
from belated.rewards.schedule import REFIT_SHARE, Expiry, expiry

_AT_ONCE = threading.BoundedSemaphore(2)  # large fits in a process, since each may take 300 MB
_SMALL = 5000  # decisions
_MOST_SETS = 16  # of actions, that a fit keeps encoded


@dataclass
class Fit:
    """The models of a log at a time."""

    models: list[RewardModel]  # by step
    chosen: Values  # each action of the sample, as it was last chosen
    learner: LearnerRow
    now: float
    expiry: Expiry
    made: float = field(default_factory=time.monotonic)
    _among: dict[tuple[int, str], Chances] = field(default_factory=dict)

    def among(self, step: int, offered: ActionSet) -> Chances:
        """Return the function from contexts to the chances of some actions."""
        if (key := (step, offered.digest)) not in self._among:
            if len(self._among) >= _MOST_SETS:
                self._among.clear()
            self._among[key] = self.models[step].among(of_actions(offered.actions), offered.costs)
        return self._among[key]

    def is_outgrown(self, learner: LearnerRow) -> bool:
        """Say whether the rewards have grown by half. That is rare, so it is always worth a fit."""
        return learner.reports - self.learner.reports > self.expiry.rewards / (2 * REFIT_SHARE)

    def is_due(self, learner: LearnerRow, now: float, oldest: float = float("inf")) -> bool:
        """Say whether to fit again. After `oldest` seconds, any news at all is enough."""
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
        """Return the models to choose by, which with a horizon value the rest of a journey."""
        if not log.settings.horizon:
            return self.for_rewards(log, now)
        if log.learner.reports:
            kernels.load(lambda: log.database.stopped)
        with self._lock:
            models, due = journeys.plan(log, now)
        return _warmed(Fit(models, of_actions([]), log.learner, now, due))

    def for_rewards(self, log: EventLog, now: float) -> Fit:
        """Return the model of a decision's own reward."""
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
                kernels.load(lambda: log.database.stopped)
            with _AT_ONCE if self.rows > _SMALL else nullcontext():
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
