"""A database's learners in one process. `Learner`, the service and the commands all call it."""

import math
import os
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future
from contextlib import suppress
from functools import partial
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from belated.core.errors import BelatedError, quote
from belated.core.files import StrPath
from belated.live.api.fields import LAST_MOMENT
from belated.live.api.names import id_of, is_name, name_of
from belated.live.api.requests import Change, Decide, Predict, Settings
from belated.live.background import Threads, logger, long_job
from belated.live.counts.counter import SNAPSHOT_EVERY, TallyCounter
from belated.live.counts.tallies import Tallies
from belated.live.errors import NotFoundError, RefusalError, UnavailableError
from belated.live.model.fitter import Fit
from belated.live.model.models import ModelCache
from belated.live.reports import explain, periods, status
from belated.live.reports.latest import Latest
from belated.live.rules.entries import Entry
from belated.live.rules.kinds import refuse_with_period
from belated.live.store.database import Database
from belated.live.store.log import DELETED, EventLog, learner_names, learner_rows
from belated.live.store.rows import LearnerRow, Record
from belated.live.writing import bulk
from belated.live.writing.erasure import Eraser
from belated.live.writing.settings import change_settings, create_learner
from belated.live.writing.writer import Writer

if TYPE_CHECKING:
    import polars as pl

# Seconds between rounds of housekeeping, and so the longest that a fit which is due goes unnoticed.
HOUSEKEEPING_INTERVAL = 2.0
IDLE_TIMEOUT = 900.0  # seconds without a use, after which a learner's model leaves memory
# Retention is applied this often, so that a decision outlives it only briefly.
_RETIRE_SHARE = 1 / 64  # of the retention
_LONGEST_RETIRE_INTERVAL = 60.0  # seconds


class Engine:
    """Holds a database's writer, models and counts, and runs its housekeeping.

    `submit` returns a future. The other calls work on the caller's thread.

    With the real clock, fits and housekeeping run in background threads. With any other they happen
    inside the calls, so that a simulation is repeatable. A command that must delete nothing turns
    `housekeeping` off.
    """

    def __init__(
        self,
        address: StrPath,
        *,
        create: bool = True,
        clock: Callable[[], float] = time.time,
        seed: int | None = None,
        defer_vacuum: bool = False,
        housekeeping: bool = True,
    ) -> None:
        self.database = database = Database(address, create=create)
        self._clock, self._rng = clock, np.random.default_rng(seed)
        self._process, self._closing = os.getpid(), threading.Event()
        self._threads = Threads() if clock is time.time else None
        self._models = ModelCache(database, self.time, self._threads)
        self._counters: dict[
            str, tuple[TallyCounter, float]
        ] = {}  # with the time of their last use
        self._eraser = Eraser(database, defer_vacuum)
        self._retired_at: dict[str, float] = {}  # when each learner's retention was last applied
        self._opened = time.monotonic()
        self._deletion: Future[None] | None = None
        self._writer = Writer(database, self._models, self.time, self._rng, self._after_commit)
        self._housekeeper = threading.Thread(
            target=self._housekeep, name="belated-keeper", daemon=True
        )
        if self._threads and housekeeping:
            self._housekeeper.start()

    def time(self) -> float:
        """Return the clock's reading, checked."""
        reading = self._clock()
        try:
            seconds = float(reading)
        except (TypeError, ValueError):
            seconds = math.nan
        if not 0 <= seconds <= LAST_MOMENT:
            raise RefusalError(f"the clock gave {quote(reading)}; return seconds since the epoch")
        return seconds

    def names(self) -> list[str]:
        """Return the names of the database's learners, in order."""
        return learner_names(self.database)

    def listed(self) -> list[dict[str, Any]]:
        """Return each learner's name and settings, in order."""
        rows = {row.name: row for row in learner_rows(self.database)}
        return [
            {"name": name, **dict(rows[name].settings)} for name in sorted(rows) if is_name(name)
        ]

    def settings(self, name: str) -> Settings:
        """Return a learner's settings."""
        return self._log(name).settings

    def open(self, name: str, settings: Settings) -> bool:
        """Create a learner, and return True; or return False if it exists with these settings."""
        return create_learner(self.database, self._name(name), settings, self._rng.bytes(16).hex())

    def change(self, name: str, request: Change) -> dict[str, Any]:
        """Change a learner's settings, and return them all."""
        return change_settings(self.database, self._name(name), request)

    def submit(self, name: str, entry: Entry) -> Future[Any]:
        """Return the future of an entry's answer: a choice, a reward's status, or None."""
        return self._writer.submit(self._name(name), entry)

    def call(self, name: str, entry: Entry) -> Any:
        """Commit an entry, and return its answer."""
        return self._writer.call(self._name(name), entry)

    def decide_many(
        self, name: str, actions: Any, contexts: Any, ids: Any, subjects: Any, default: Any
    ) -> "pl.DataFrame":
        """Choose for each context, after any fit that is due, and return the choices."""
        import polars as pl  # slow to import

        with long_job():
            call = bulk.BulkDecisions.of(actions, contexts, ids, subjects, default)
            call.check(log := self._log_of_rewards(name, "bulk decisions"))
            fit = self._models.current(log)
            entries = call.entries(range(len(call.ids)))
            chosen, chances = list[str](), list[float]()
            for answers in bulk.commit(self._writer, name, entries, fit):
                chosen += [answer[1] for answer in answers]
                chances += [answer[2] for answer in answers]
        columns = {"id": pl.String, "action": pl.String, "probability": pl.Float64}
        return pl.DataFrame([call.ids, chosen, chances], columns, orient="col")

    def reward_many(self, name: str, rows: Any) -> list[str]:
        """Record each row's reward, and return their statuses."""
        with long_job():
            reports = bulk.reports_of(rows)
            bulk.check_reports(self._log_of_rewards(name, "rewards"), self.time(), reports)
            return [answer for chunk in self.append(name, reports) for answer in chunk]

    def append(self, name: str, entries: Iterable[Entry]) -> Iterator[list[Any]]:
        """Commit checked entries that need no model, and yield each chunk's answers."""
        return bulk.commit(self._writer, name, entries)

    def predict(self, name: str, request: Predict) -> list[dict[str, Any]]:
        """Return each action's estimate and probability, after any fit that is due."""
        log = self._log_of_rewards(name, "predictions")
        return explain.predict(self._models.current(log), log.settings, request)

    def chances(self, name: str, request: Decide) -> dict[str, float]:
        """Return each action's probability under the model that is serving now."""
        log = self._log_of_rewards(name, "context")
        fit = self._models.serving(log.learner, log.learner.time(self.time()))
        fit = fit or self._models.current(log)
        return explain.chances(fit, log.settings, request, request.default)

    def offered(self, name: str) -> list[Any]:
        """Return the latest decision's actions."""
        return [*Latest.of(self._log(name), 1).offered().values()]

    def lookup(self, name: str, id: str) -> dict[str, Any]:
        """Return what a decision offered, knew, chose and earned."""
        return explain.lookup(self.record(name, id), self.time())

    def lookup_subject(
        self, name: str, subject: str, before: str | None = None
    ) -> list[dict[str, Any]]:
        """Return a page of a subject's lookups: the latest, or those `before` an id."""
        log, subject, now = self._log(name), id_of("the subject", subject), self.time()
        if self.database.unstorable([subject]):
            return []
        with long_job():
            records = explain.of_subject(
                log, subject, self.record(name, before) if before else None
            )
            return [explain.lookup(one, now) for one in records]

    def record(self, name: str, id: str) -> Record:
        """Return a decision as the log holds it."""
        log, id = self._log(name), id_of("the decision's id", id)
        if self.database.unstorable([id]) or not (record := log.record(id)):
            raise NotFoundError(
                f"there is no decision {quote(id)}; check the id, unless it was erased or retired"
            )
        return record

    def forget(self, name: str, subject: str) -> None:
        """Erase a subject from the log. Every process's model follows."""
        with long_job():
            self._eraser.forget(self._name(name), id_of("the subject", subject))

    def delete(self, name: str) -> None:
        """Delete a learner, with all of its events."""
        with long_job():
            self._eraser.delete(self._name(name))
        self._release(lambda other, _: other != name)

    def vacuum(self) -> bool:
        """Rewrite a SQLite file if anything has been deleted from it, and say whether it was."""
        return self._eraser.vacuum()

    def retire(self, name: str, *, asked: bool = True) -> None:
        """Delete the decisions that are past a learner's retention.

        Deleting cannot be undone, so the clock is not taken on trust. Until the process has run for
        the learner's `skew`, ages are measured from the log's latest decision that is at least that
        old. A simulation's clock is believed whenever a status or an export has `asked`.
        """
        if not (log := self._log(name)).settings.retention:
            return
        now = self._retired_at[name] = self.time()
        grace = log.learner.skew
        if self._threads:
            now = min(now, self.database.time())
        if not (time.monotonic() - self._opened > grace if self._threads else asked):
            settled = log.dated((now - grace, 0), -math.inf, 1, backwards=True)
            now = settled[0][0] + grace if settled else 0.0
        with long_job():
            self._eraser.retire(log, now, self._counter(name).lock)

    def status(self, name: str, by: Any = None) -> dict[str, Any]:
        """Return the status, which counts every call that has returned. `by` adds segments."""
        if not (by is None or isinstance(by, str)):
            raise RefusalError(f"by should be a key of the context, not {quote(by)}")
        with long_job():
            if (log := self._log(name)).settings.period:
                return self._period_status(log, by)
            return status.status(*self._status_inputs(name), by)

    def overview(self, name: str, glance: bool) -> dict[str, Any]:
        """Return the status, with the further figures that the page shows."""
        with long_job():
            if (log := self._log(name)).settings.period:
                return self._period_status(log, periods.STATE)
            return status.overview(*self._status_inputs(name), glance=glance)

    def counts(self, name: str) -> dict[str, Any]:
        """Return the part of the status that needs no fit."""
        with long_job():
            if (log := self._log(name)).settings.period:
                return self._period_status(log, None)
            log, tallies = self._counter(name).count(clock := self.time())
            return status.counts(log, tallies, self._models.latest(log.learner), clock)

    def close(self) -> None:
        """Answer what has been accepted, stop other work, and release the database."""
        if os.getpid() != self._process or self._closing.is_set():
            return
        if (
            self._writer.is_here
            or long_job.is_here
            or threading.current_thread() is self._housekeeper
        ):
            # A signal or the garbage collector has interrupted work that closing must wait for.
            threading.Thread(target=self.close).start()
            return
        self._closing.set()
        self._writer.close()
        self._release(lambda *_: False)
        self.database.stopped = True
        if self._housekeeper.is_alive():
            self._housekeeper.join()
        if self._threads:
            self._threads.join()
        self.database.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _status_inputs(self, name: str) -> tuple[EventLog, Tallies, Fit, float]:
        if not self._threads:
            self.retire(name)
        log, tallies = self._counter(name).count(clock := self.time())
        return log, tallies, self._models.for_status(log, log.learner.time(clock)), clock

    def _period_status(self, log: EventLog, by: str | None) -> dict[str, Any]:
        if not self._threads:
            self.retire(log.learner.name)
        fit = self._models.current_of_totals(log, log.learner.time(clock := self.time()))
        return periods.status(log, fit, clock, by)

    def _name(self, name: str) -> str:
        """Return a checked name. Every call comes through here, so this also detects a fork."""
        if os.getpid() != self._process:
            raise BelatedError("this learner was opened before a fork; open one in each process")
        return name_of("the learner's name", name)

    def _log(self, name: str) -> EventLog:
        return EventLog.find(self.database, self._name(name))

    def _log_of_rewards(self, name: str, wanted: str) -> EventLog:
        """Return a learner's log, or refuse what is `wanted` if the learner has a period."""
        refuse_with_period((log := self._log(name)).settings, wanted)
        return log

    def _counter(self, name: str) -> TallyCounter:
        fresh = TallyCounter(self.database, self._name(name)), 0.0
        counter, _ = self._counters.setdefault(name, fresh)
        self._counters[name] = counter, time.monotonic()
        return counter

    def _release(self, keep: Callable[[str, float], bool]) -> None:
        """Free the models and counts that `keep` refuses, by name and time of last use."""
        self._models.release(keep)
        for name, (counter, used) in self._counters.copy().items():
            if not keep(name, used):
                self._counters.pop(name, None)
                counter.close()

    def _after_commit(self, before: LearnerRow, after: LearnerRow) -> None:
        """Start any fit, count or retention that is due. A failure here refuses no request."""
        with suppress(RefusalError, RuntimeError):  # the second if no thread can be started
            if not self._threads:
                if self._is_retention_due(after):
                    self.retire(after.name, asked=False)
                return
            self._models.refit_if_due(after)
            passed = before.last_event // SNAPSHOT_EVERY < after.last_event // SNAPSHOT_EVERY
            if passed and not after.settings.period:
                counter = self._counter(after.name)  # so that a status never has far to catch up
                if not counter.lock.locked():
                    self._threads.start(lambda: counter.count(self.time()))

    def _is_retention_due(self, learner: LearnerRow) -> bool:
        if not (retention := learner.settings.retention):
            return False
        since = abs(self.time() - self._retired_at.get(learner.name, -math.inf))
        return since > min(_RETIRE_SHARE * retention, _LONGEST_RETIRE_INTERVAL)

    def _housekeep(self) -> None:
        """Follow what other processes and time have done, and free idle learners."""
        assert self._threads
        while True:
            with long_job(), suppress(RefusalError):  # the requests will report it
                learners, idle = learner_rows(self.database), time.monotonic() - IDLE_TIMEOUT
                names = {learner.name for learner in learners}
                self._release(lambda name, used: name in names and used > idle)  # noqa: B023
                for learner in learners:
                    with suppress(RefusalError):
                        self._models.refit_if_due(learner)
                if self._deletion is None or self._deletion.done():
                    self._deletion = self._threads.start(partial(self._delete_due, learners))
            if self._closing.wait(HOUSEKEEPING_INTERVAL):
                return

    def _delete_due(self, learners: list[LearnerRow]) -> None:
        for learner in learners:
            try:
                if learner.name.startswith(DELETED):
                    self._eraser.finish_deleting(learner.name)
                elif self._is_retention_due(learner):
                    self.retire(learner.name)
            except (NotFoundError, UnavailableError):
                continue
            except RefusalError as error:
                logger.warning("Housekeeping failed for the learner %r: %s", learner.name, error)
