"""Keeps a learner's fold and models fresh enough to choose by, and its snapshot in the store."""

import math
from collections.abc import Mapping
from contextlib import suppress
from typing import Any, NamedTuple

import sqlalchemy as sa

from belated.core.arrays import Floats
from belated.live.errors import RefusalError
from belated.live.model import journeys
from belated.live.model.columns import context_of
from belated.live.model.fold import Fold
from belated.live.model.tallies import BUCKETS
from belated.live.store.log import EventLog, learner_row
from belated.live.store.schema import snapshots
from belated.rewards.columns import of_actions, of_contexts
from belated.rewards.model import RewardModel
from belated.rewards.schedule import REFIT_SHARE

_LAG_SHARE, _MOST_LAG = 0.02, 200  # of the events, and in all, that a choice may not know of
_STALE = 1 / 16  # of the window, likewise
_FADED = 1 / 4  # of a half-life, after which to fit again
_ALWAYS_FRESH = 20_000  # decisions, up to which a status fits a model of its own
_SNAPSHOT_EVERY = 2000  # events, or as many as the sample holds if that is more
SKEW = 60  # seconds by which a fold or a stamp may be ahead of this clock


class _Progress(NamedTuple):
    """How far a fold has come, in each of the ways that bring new evidence."""

    decisions: int
    aged: float  # in passages through the whole window
    reports: int
    closed: int
    now: float

    @classmethod
    def of(cls, fold: Fold) -> "_Progress":
        tallies = fold.tallies
        return cls(
            tallies.decisions, fold.entries / BUCKETS, tallies.reports, tallies.closed, fold.now
        )


class CurrentModel:
    """One generation of one learner, in one process."""

    def __init__(self, log: EventLog, now: float) -> None:
        self._learner = log.learner
        self.fold = Fold.restored(log.settings, _snapshot(log))
        if self.is_ahead(now) or self.fold.number > log.learner.last_event:
            self.fold = Fold(log.settings)
        self._saved = self.fold.number, 0
        self._models: list[RewardModel] = []  # by step
        self._fitted = _Progress.of(self.fold)

    def serves(self, learner: Any) -> bool:
        """Say whether a learner's log, by its row, is a continuation of what has been folded."""
        same = (learner.salt, learner.generation) == (self._learner.salt, self._learner.generation)
        return same and learner.last_event >= self.fold.number

    def is_ahead(self, now: float) -> bool:
        """Say whether the fold has aged its decisions by a clock that has since been put back."""
        return self.fold.now > now + SKEW

    def is_behind(self, last_event: int, now: float) -> bool:
        """Say whether to catch up before choosing."""
        lag = min(_LAG_SHARE * last_event, _MOST_LAG)
        stale = now - self.fold.now > _STALE * self.fold.settings.window
        # A status catches up without fitting, so a fit may be due with nothing to catch up on.
        return stale or last_event - self.fold.number > lag or self._is_due()

    def catch_up(self, log: EventLog, now: float) -> None:
        """Fold in what is new. If this fails, the model is of no more use."""
        self.fold.catch_up(log, now)
        self.save(log, max(_SNAPSHOT_EVERY, len(self.fold.sample)))

    def refit(self, log: EventLog) -> None:
        """Fit again, if enough has changed to pay for it."""
        fold = self.fold
        if self._is_due():
            self._models = journeys.plan(log, fold.now) if fold.settings.horizon else [fold.model()]
            self._fitted = _Progress.of(fold)
            self.chances({"actions": [""]})  # so that no kernel is compiled under the lock

    def for_status(self) -> RewardModel | None:
        """Return the model of a decision's own reward, if it is fresh and costly to fit again."""
        shared = len(self.fold.sample) > _ALWAYS_FRESH and not self.fold.settings.horizon
        return self._models[0] if shared and not self._is_due() else None

    def chances(self, request: Mapping[str, Any]) -> Floats:
        """Return the chance that the learner gives each action."""
        model = self._models[len(request.get("earlier", ()))]
        asked = of_contexts([context_of(request)]), of_actions(request["actions"])
        return model.probabilities(*asked).ravel()

    def save(self, log: EventLog, least: int) -> None:
        """Store a snapshot, if it would spare a restart that much work. It is only a cache."""
        fold = self.fold
        if fold.number - self._saved[0] + (fold.entries - self._saved[1]) // 4 < least:
            return
        self._saved, content = (fold.number, fold.entries), fold.saved()
        with suppress(RefusalError), log.database.writing() as connection:
            learner = learner_row(connection, log.learner.name, lock=True)
            if self.serves(learner):
                connection.execute(snapshots.delete().where(snapshots.c.learner == learner.id))
                row = {"learner": learner.id, "generation": learner.generation, "content": content}
                connection.execute(snapshots.insert(), row)

    def _is_due(self) -> bool:
        settings, sample = self.fold.settings, self.fold.sample
        news = _Progress._make(
            a - b for a, b in zip(_Progress.of(self.fold), self._fitted, strict=True)
        )
        if not self._models or news.now > _FADED * (settings.half_life or math.inf):
            return True
        rewarded = news.reports > REFIT_SHARE * sample.rewarded
        if settings.horizon:  # a plan reads only journeys that have ended, and the log for each
            steps = min(self._fitted.closed, journeys.MOST_STEPS)
            return news.closed > REFIT_SHARE * steps or (
                rewarded and news.reports > REFIT_SHARE * steps
            )
        return rewarded or max(news.decisions, news.aged) > REFIT_SHARE * len(sample)


def _snapshot(log: EventLog) -> bytes:
    ours = snapshots.c.learner == log.learner.id, snapshots.c.generation == log.learner.generation
    with log.database.reading() as connection:
        content = connection.scalar(sa.select(snapshots.c.content).where(*ours))
    return content if isinstance(content, bytes) else b""
