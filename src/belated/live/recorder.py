"""One learner's work in one process: catch up, lock, stamp, decide, append, commit."""

import math
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from belated.core.arrays import Floats
from belated.core.errors import quote
from belated.live.errors import RefusalError
from belated.live.fields import LAST_MOMENT
from belated.live.model.current import CurrentModel
from belated.live.model.fold import Fold
from belated.live.requests import Decide, Reward
from belated.live.rules import Batch
from belated.live.store.database import Database
from belated.live.store.log import EventLog, learner_row
from belated.rewards.model import RewardModel

_KEEP_UP = 5000  # events that a process appends, unchosen, before it folds them for the next start
_WORTH_SAVING = 100  # events, at closing


class Entry(NamedTuple):
    """A decision, a reward, or with no request the finish of a journey."""

    request: Decide | Reward | None
    id: str | None = None
    journey: str | None = None


class Recorder:
    """Reads outside the lock, since the log only grows, and holds the lock only to write."""

    def __init__(
        self, database: Database, name: str, clock: Callable[[], float], rng: np.random.Generator
    ) -> None:
        self._log, self._clock, self._rng = EventLog.find(database, name), clock, rng
        self._model: CurrentModel | None = None
        self._unfolded = 0

    def record(self, entries: Sequence[Entry]) -> list[Any]:
        """Commit some entries together, and return each one's answer or refusal."""
        requests = [entry.request for entry in entries]
        choosing = any(isinstance(one, Decide) and one.taken is None for one in requests)
        ids = {entry.id for entry in entries if entry.id}
        journeys = {entry.journey for entry in entries if entry.journey}
        if self._unfolded > _KEEP_UP:
            self._caught_up()
        # What this process has appended is known without asking, and spares a wasted lock.
        last_event = self._log.learner.last_event + self._unfolded
        behind = choosing and self._is_behind(self._log.learner, last_event, self._time())
        while True:
            if behind:
                self._caught_up().refit(self._log)
            with self._log.database.writing() as connection:
                learner = learner_row(connection, self._log.learner.name, lock=True)
                # Once caught up, only a new generation is worth another round.
                last_event = 0 if behind else learner.last_event
                behind = choosing and self._is_behind(learner, last_event, 0.0)
                if not behind:
                    log = EventLog(self._log.database, learner)
                    batch = Batch(connection, log, self._time(), ids, journeys)
                    answers = [self._answer(batch, entry) for entry in entries]
                    self._unfolded += batch.write()
                    return answers

    def copied(self) -> tuple[EventLog, Fold, RewardModel | None, float]:
        """Return what a status needs, for another thread to use."""
        current = self._caught_up()
        return self._log, current.fold.copied(), current.for_status(), self._time()

    def rebuild(self) -> None:
        """Drop what an earlier generation left in memory, and fold the log again."""
        self._caught_up()

    def close(self) -> None:
        """Leave a snapshot for the next start."""
        if self._model:
            self._model.save(self._log, _WORTH_SAVING)

    def _answer(self, batch: Batch, entry: Entry) -> Any:
        try:
            match entry:
                case Entry(Decide() as request):
                    return batch.decide(request, self._chances, self._rng)
                case Entry(Reward() as reward, str(id)):
                    return batch.reward(id, reward)
                case Entry(None, _, str(journey)):
                    batch.finish(journey)
        except RefusalError as refusal:
            return refusal
        return None

    def _chances(self, request: Mapping[str, Any]) -> Floats:
        assert self._model
        return self._model.chances(request)

    def _is_behind(self, learner: Any, last_event: int, now: float) -> bool:
        model = self._model
        return model is None or not model.serves(learner) or model.is_behind(last_event, now)

    def _caught_up(self) -> CurrentModel:
        log = self._log = EventLog.find(self._log.database, self._log.learner.name)
        now, model = max(self._time(), log.learner.last_stamp), self._model
        self._model = None  # so that one that fails halfway is not used again
        if model is None or not model.serves(log.learner) or model.is_ahead(now):
            model = CurrentModel(log, now)
        model.catch_up(log, now)
        self._model, self._unfolded = model, 0
        return model

    def _time(self) -> float:
        reading = self._clock()
        try:
            seconds = float(reading)
        except (TypeError, ValueError):
            seconds = math.nan
        if not 0 <= seconds <= LAST_MOMENT:
            raise RefusalError(f"the clock gave {quote(reading)}; return seconds since the epoch")
        return seconds
