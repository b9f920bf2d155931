"""Load a spreadsheet into a learner with a period: check all of it, then store what differs."""

import time
from collections.abc import Callable, Iterator
from functools import cache
from typing import Any, NamedTuple, Self

import polars as pl

from belated.core.errors import BelatedError, quote
from belated.core.files import StrPath
from belated.history.log import Skipped
from belated.history.spans import read_span, span
from belated.live.api.calendar import Calendar
from belated.live.api.fields import DAY
from belated.live.api.requests import Settings, parse
from belated.live.engine import Engine
from belated.live.errors import RefusalError
from belated.live.rules.entries import Entry, TotalEntry, UsageEntry
from belated.live.store.database import Database
from belated.live.store.log import EventLog
from belated.live.totals.history import ALL, MEMORY
from belated.live.transfer.load import find_settings
from belated.live.transfer.periods import aggregation
from belated.live.transfer.periods.rows import Columns, Notes, columns_of, read_rows
from belated.live.transfer.periods.stored import KEY, Stored
from belated.live.writing.bulk import check_text

_ADDED, _CORRECTED, _KNOWN = "added", "corrected", "known"
_STATUS = pl.col("status")
_MOST_DESCRIBED = 5  # corrections that get a sentence: enough to see what kind they are


class Changes(NamedTuple):
    """How many pairs of a period and a state were new, were different, or were already there."""

    added: int
    corrected: int
    known: int

    @classmethod
    def of(cls, rows: pl.DataFrame) -> Self:
        """Count rows by their `status`."""
        return cls._make(len(rows.filter(status == _STATUS)) for status in cls._fields)


class Receipt(NamedTuple):
    """What an import did. `first` and `last` are the labels of the file's periods."""

    name: str
    rows: int
    first: str | None
    last: str | None
    totals: Changes
    actions: Changes
    corrected_rows: list[int]
    new_actions: list[str]
    new_states: list[str]
    skipped: dict[str, Skipped]
    warnings: list[str]
    corrections: list[str]  # a sentence for each of the first few


def load(
    address: StrPath,
    name: str,
    path: StrPath,
    columns: Columns,
    *,
    period: str | None = None,
    window: str | None = None,
    timezone: str | None = None,
    clock: Callable[[], float] = time.time,
    advance: Callable[[float], None] = lambda share: None,
) -> Receipt:
    """Import a spreadsheet, whose cells replace stored ones that differ.

    `advance` is called with each share of the work that is done.
    """
    existing, stored, now = find_settings(address, name), Stored(), clock()
    settings = _settings(name, existing, period, window, timezone)
    if existing:
        with Database(address, create=False) as database:
            stored = Stored.of(EventLog.find(database, name))
    calendar, columns = settings.calendar, columns_of(path, columns)
    rows, notes = read_rows(path, columns, stored)
    aggregation.check_density(rows, calendar, notes)
    rows, steps = aggregation.dated(rows, calendar, now, notes)
    aggregation.check_repeats(rows, steps, notes)
    given = rows.drop_nulls("total")
    if columns.named:  # an export says what its learner held, however unlikely
        aggregation.check_spacing_of_totals(given, steps, notes)
    if columns.state:
        given = aggregation.with_overall_totals(rows, stored.by_state, notes)
    aggregation.check_kind(given, stored.by_state, notes)
    totals = _compared_totals(aggregation.totals_of(given, steps, calendar, notes), stored)
    actions = _compared_actions(aggregation.exposures_of(rows, notes), stored)
    _warn(rows, totals, stored, columns, calendar.number(now), notes)
    states = {*totals["state"].unique(), *actions["state"].unique()} - {*stored.states, ALL}
    names = {*rows["action"].drop_nulls().unique()} - stored.actions
    changed = [one.filter(_STATUS != _KNOWN) for one in (actions, totals)]
    with Engine(address, clock=clock, housekeeping=False) as engine:
        check_text(engine.database, [*states, *names], lambda _: notes.path)
        if not existing:
            engine.open(name, settings)
        try:
            for answers in engine.append(name, _entries(calendar, *changed)):
                advance(len(answers) / sum(map(len, changed)))
        except RefusalError as error:
            raise BelatedError(f"the import stopped: {error}. Run it again to finish it") from None
    periods = rows["period"].sort()
    first, last = (calendar.label(periods[end]) if len(rows) else None for end in (0, -1))
    corrected = {row for one in changed for row in one.filter(_STATUS == _CORRECTED)["row"]}
    counts = Changes.of(totals), Changes.of(actions)
    lists = sorted(corrected), sorted(names), sorted(states)
    sentences = notes.warnings, _corrections(calendar, totals, actions, stored)
    return Receipt(name, notes.rows, first, last, *counts, *lists, notes.skipped, *sentences)


def _settings(
    name: str, existing: Settings | None, period: str | None, window: str | None, zone: str | None
) -> Settings:
    """Return the learner's settings, which the flags must match, or those of a new learner."""
    spans = {"period": period, "window": window}
    given: dict[str, Any] = {
        flag: round(read_span(text) * DAY, 6) for flag, text in spans.items() if text is not None
    }
    given |= {} if zone is None else {"timezone": zone}
    if not existing:
        if window is None:
            raise BelatedError(
                f"there is no learner {quote(name)}; to start one, add --window, such as 30d, "
                "which is the longest that an action takes to show in the totals"
            )
        return parse(Settings, given)
    if not existing.period:
        raise BelatedError(
            f"the learner {quote(name)} has no period, so it takes no totals; give another --name, "
            "or leave out --period to import a log of decisions"
        )
    for flag, value in given.items():
        if value != (own := getattr(existing, flag)):
            own, value = (one if isinstance(one, str) else span(one / DAY) for one in (own, value))
            raise BelatedError(
                f"the learner {quote(name)} has a {flag} of {own}, not {value}; "
                f"leave out --{flag}, or give another --name"
            )
    return existing


def _compared_totals(totals: pl.DataFrame, stored: Stored) -> pl.DataFrame:
    rows = totals.join(stored.totals, on=KEY, how="left", suffix="_held").sort(KEY)
    held = pl.col("total_held")
    return rows.with_columns(status=_status(held.is_null(), held == pl.col("total")))


def _compared_actions(exposures: pl.DataFrame, stored: Stored) -> pl.DataFrame:
    """Return a row for each period and state. An action with no count agrees with any."""
    held = stored.exposures.with_columns(found=True)
    rows = exposures.join(held, on=[*KEY, "action"], how="left", suffix="_held")
    count = pl.col("decisions")
    agrees = pl.col("found").is_not_null() & (
        count.is_null() | count.eq_missing(pl.col("decisions_held"))
    )
    rows = (
        rows.with_columns(agrees=agrees)
        .group_by(KEY)
        .agg("action", "decisions", pl.min("row"), pl.all("agrees"))
    )
    rows = rows.join(held.group_by(KEY).len("held"), on=KEY, how="left").sort(KEY)
    same = pl.col("agrees") & (pl.col("held") == pl.col("action").list.len())
    return rows.with_columns(status=_status(pl.col("held").is_null(), same))


def _status(new: pl.Expr, same: pl.Expr) -> pl.Expr:
    old = pl.when(same).then(pl.lit(_KNOWN)).otherwise(pl.lit(_CORRECTED))
    return pl.when(new).then(pl.lit(_ADDED)).otherwise(old)


def _corrections(
    calendar: Calendar, totals: pl.DataFrame, actions: pl.DataFrame, stored: Stored
) -> list[str]:
    """Return a sentence for each of the first corrections, with the old and the new value."""

    def first(rows: pl.DataFrame) -> Iterator[dict[str, Any]]:
        return rows.filter(_STATUS == _CORRECTED).head(_MOST_DESCRIBED).iter_rows(named=True)

    found = [
        (one, "total", f"{one['total_held']:,.15g}", f"{one['total']:,.15g}")
        for one in first(totals)
    ]
    for one in first(actions):
        held = stored.exposures.filter(period=one["period"], state=one["state"])
        found.append((one, "actions", _actions_text(held.to_dict()), _actions_text(one)))
    found.sort(key=lambda change: (change[0]["period"], change[0]["state"]))
    return [
        f"Corrected the {what} of {calendar.label(one['period'])}"
        f"{'' if one['state'] == ALL else ' in ' + quote(one['state'])} "
        f"from {old} to {new} (row {one['row']})."
        for one, what, old, new in found[:_MOST_DESCRIBED]
    ]


def _actions_text(columns: dict[str, Any]) -> str:
    """Return a period's actions, each with its count of decisions if it has one."""
    return " and ".join(
        quote(name) + ("" if count is None else f" x {count:,}")
        for name, count in sorted(zip(columns["action"], columns["decisions"], strict=True))
    )


def _warn(
    rows: pl.DataFrame,
    totals: pl.DataFrame,
    stored: Stored,
    columns: Columns,
    present: int,
    notes: Notes,
) -> None:
    notes.warn(
        totals.filter(pl.col("period") == present)["row"],
        "Totals of a period that is still running",
        "Import them again once it has ended.",
    )
    if columns.value:
        emptied = rows.join(totals, on=KEY, how="anti").join(stored.totals, on=KEY, how="semi")
        notes.warn(
            emptied.filter(pl.col("total").is_null())["row"],
            "Empty cells whose period has a stored total",
            "It was kept; write a number to correct it.",
        )
    notes.warn(
        rows.filter(pl.col("period") < present - MEMORY)["row"],
        f"Rows that are over {MEMORY:,} periods old",
        "They are stored, but the model does not read them.",
    )


def _entries(calendar: Calendar, actions: pl.DataFrame, totals: pl.DataFrame) -> Iterator[Entry]:
    """Yield the requests. Actions go first, so that no fit sees a total without its cause."""
    start = cache(calendar.start)
    for period, state, names, counts in actions.select(*KEY, "action", "decisions").iter_rows():
        yield UsageEntry(dict(zip(names, counts, strict=True)), start(period), state)
    for period, state, total in totals.select(*KEY, "total").iter_rows():
        yield TotalEntry(total, start(period), state, replace=True)
