"""A learner's decisions as a past log, which other policies can be evaluated on."""

import math
from collections.abc import Callable
from typing import Any

import polars as pl

from belated.core.errors import BelatedError, quote
from belated.history.log import Log
from belated.live.store.log import EventLog
from belated.live.store.rows import Record, encoded
from belated.tables.spelling import SECONDS_A_DAY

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


def history_of(events: EventLog, advance: Callable[[float], None]) -> Log:
    """Return the log as of its last event: silence since then may be a feed that has stopped.

    `advance` is told each share of the events that has been read.
    """
    name, count = f"the learner {quote(events.learner.name)}", 0
    parts, rewards = [pl.DataFrame(schema=_DECISIONS)], [pl.DataFrame(schema=_OUTCOMES)]
    menus, offered = dict[str, str](), list[str]()  # each set of actions is encoded once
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
            if (digest := record.offered.digest) not in menus:
                costs = map(record.offered.cost, names := record.offered.names)
                menus[digest] = encoded(dict(zip(names, costs, strict=True)))
            offered.append(menus[digest])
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
        offered=pl.Series(offered, dtype=pl.Enum(sorted({*menus.values()}))),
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
