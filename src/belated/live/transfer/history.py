"""Read a learner's decisions as a past log, on which other policies can be evaluated."""

import math
from collections.abc import Callable
from pathlib import Path
from typing import Any

import polars as pl

from belated.core.errors import BelatedError, quote
from belated.core.files import StrPath
from belated.display.progress import progress_bar
from belated.history.log import Log
from belated.history.spans import span
from belated.live.errors import UnavailableError
from belated.live.rules.kinds import refuse_with_period
from belated.live.store.database import Database
from belated.live.store.log import EventLog, learner_names, learner_rows
from belated.live.store.rows import Record, encoded
from belated.live.transfer.export import only_learner
from belated.live.transfer.target import is_database
from belated.tables.dates import SECONDS_A_DAY
from belated.tables.names import listed

_DECISIONS: dict[str, Any] = {
    "action": pl.String,
    "decided": pl.Float64,
    "subject": pl.String,
    "probability": pl.Float64,
    "context": pl.String,
    "days": pl.Float64,
}
_OUTCOMES: dict[str, Any] = {"decision": pl.Int64, "days": pl.Float64, "value": pl.Float64}
_JOURNEYS = (
    "Each step of a journey is judged by its own reward alone, and not by what it leads to, which "
    "this learner also values."
)
_RANKINGS = "Only the first slot of each ranking is judged, by the rewards of its own action."


def read_learner_log(address: StrPath, name: str | None, window: float | None) -> tuple[Log, float]:
    """Return a learner's log, and the window in days: the learner's, unless one is given."""
    if _is_other_file(address):
        raise BelatedError(
            f"to evaluate {str(address)!r} as a table, name its columns: add --action COLUMN and "
            f"the outcome's, such as --outcome-at COLUMN{', and leave out --name' * bool(name)}. "
            "It is not a learner's database"
        )
    try:
        store = Database(address, create=False)
    except BelatedError as error:
        if name is not None or isinstance(error, UnavailableError):
            raise
        raise BelatedError(f"{error}. For a table, name its columns: add --action COLUMN") from None
    with store, progress_bar("Reading", 1, shown=True) as advance:
        if name is not None and name not in (names := learner_names(store)):
            raise BelatedError(f"there is no learner {quote(name)}; choose among {listed(names)}")
        events = EventLog.find(store, name or only_learner(store))
        refuse_with_period(events.settings, "evaluation")
        own = events.settings.window / SECONDS_A_DAY
        if (days := window or own) > own * (1 + 1e-9):
            raise BelatedError(f"the learner's window is {span(own)}; give --window no more")
        return _as_log(events, advance), days


def _is_other_file(address: StrPath) -> bool:
    """Say whether an address is that of a file that can be read, and is not a SQLite file."""
    try:
        return Path(address).is_file() and not is_database(address)
    except (OSError, TypeError):
        return False


def refuse_totals(path: StrPath) -> None:
    """Raise if a file is a database in which every learner has a period."""
    if not is_database(path):
        return
    try:
        with Database(path, create=False) as store:
            learners = learner_rows(store)
    except BelatedError:
        return
    if learners and all(one.settings.period for one in learners):
        refuse_with_period(learners[0].settings, "evaluation")


def _as_log(events: EventLog, advance: Callable[[float], None]) -> Log:
    """Return the log as of its last event, since silence after that may be a broken feed.

    `advance` is called with each share of the events that has been read.
    """
    name, count = f"the learner {quote(events.learner.name)}", 0
    parts, rewards = [pl.DataFrame(schema=_DECISIONS)], [pl.DataFrame(schema=_OUTCOMES)]
    offers, offered = dict[str, str](), list[str]()  # each set of actions is encoded once
    ranked = False
    for whole in events.pages():
        page = [record.split()[0] for record in whole if record.active]
        ranked |= any(len(record.row.slots) > 1 for record in whole)
        counted = [sorted(one for one in record.counted if one[1]) for record in page]
        rows = [*map(_row, page, counted)]
        parts.append(pl.DataFrame(rows, _DECISIONS, orient="row"))
        rows = [
            (row, age / SECONDS_A_DAY, value)
            for row, some in enumerate(counted, count + 1)
            for age, value in some
        ]
        rewards.append(pl.DataFrame(rows, _OUTCOMES, orient="row"))
        for record in page:
            if (digest := record.offered.digest) not in offers:
                costs = map(record.offered.cost, names := record.offered.names)
                offers[digest] = encoded(dict(zip(names, costs, strict=True)))
            offered.append(offers[digest])
        count += len(page)
        advance(sum(1 + len(record.rewards) for record in whole) / events.learner.last_event)
    decisions, outcomes = pl.concat(parts, rechunk=True), pl.concat(rewards, rechunk=True)
    if decisions["action"].n_unique() < 2 or not len(outcomes):
        lacks = "rewards" if count and not len(outcomes) else "two actions to compare"
        raise BelatedError(f"{name} has no {lacks} yet; evaluate it when it has run for longer")
    as_of, days = events.learner.last_stamp / SECONDS_A_DAY, pl.col("days")
    watched = pl.max_horizontal(as_of - pl.col("decided"), days, 0)
    decisions = decisions.with_columns(
        days.fill_null(watched),
        row=pl.int_range(1, count + 1),
        offered=pl.Series(offered, dtype=pl.Enum(sorted({*offers.values()}))),
        watched=watched,
        event=days.is_not_null(),
    )
    outcomes = outcomes.with_columns(row="decision", moment=math.nan, by_subject=False)
    warnings = [_JOURNEYS] * bool(events.settings.horizon) + [_RANKINGS] * ranked
    return Log(name, count, decisions, outcomes, {}, as_of, True, True, warnings)


def _row(record: Record, counted: list[tuple[float, float]]) -> tuple[Any, ...]:
    row, context = record.row, encoded(record.request.get("context", {}))
    first = counted[0][0] / SECONDS_A_DAY if counted else None
    # A journey's steps are no more independent than a subject's decisions.
    subject = row.subject or row.journey
    return row.action, row.at / SECONDS_A_DAY, subject, row.probability, context, first
