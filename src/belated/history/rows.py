"""Read a log of any shape as two tables: choices and reports.

A choice is a row that describes a decision. A report is a row that says what followed: an outcome,
or a last contact with none. A row that holds both goes into both, under the same `row`.
"""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from itertools import product
from typing import NamedTuple

import polars as pl

from belated.core.errors import BelatedError, quote
from belated.history import cells, times
from belated.history.layout import Layout
from belated.tables import Sheet, Source, read_sheet
from belated.tables.dates import Column, read_dates
from belated.tables.names import NoColumnError
from belated.tables.sheet import CellError


class Rows(NamedTuple):
    """A log's cells, read but not yet put together.

    `choices` has `row` and `action`, and for each flag that is given its `id`, `subject`,
    `probability`, `policies`, the times `decided` and `seen`, `wanted` (by a filter on the action)
    and `relevant` (by the other filters).

    `reports` has `row` and `event`, which says whether an outcome came. It may have `id`,
    `subject`, `value`, and either the time `end` or `days` since the decision.
    """

    choices: pl.DataFrame
    reports: pl.DataFrame
    context: Sheet  # the choices' context, still as cells; its `others` are the unused columns
    total: int  # rows in the main table
    neither: pl.Series  # the numbers of the rows that are neither decisions nor outcomes
    reports_path: str
    reports_others: pl.DataFrame  # the first rows of the reports' unused columns
    censoring_codes: list[str]  # what --event's column holds where a report is a last contact


def read_rows(source: Source, layout: Layout) -> Rows:
    """Read the main table, and that of the outcomes if there is one."""
    keys = {role: name for role in ("id", "subject") if (name := getattr(layout, role))}
    ours = [layout.action, layout.decided, layout.last_seen, layout.probability, *layout.context]
    ours += [*layout.filters(), _column(layout.decision_when), *layout.policy]
    theirs = [layout.outcome_time, layout.duration, layout.value, _column(layout.outcome_when)]
    # A column's own name may hold "=", as in "status (1=dead)".
    events = [[layout.event], [layout.event.rsplit("=", 1)[0]]] if layout.event else [[]]
    if layout.outcomes is None:
        other_keys = keys
        main = other = _sheet(source, [*ours, *keys.values(), *theirs], events, layout)
    else:
        other_keys = {role: name.split("=", 1)[-1] for role, name in keys.items()}
        keys = {role: name.split("=", 1)[0] for role, name in keys.items()}
        either = [[*other_keys.values()], *([name] for name in reversed(other_keys.values()))]
        options = [[*one, *two] for one, two in product(either, events)]
        other = _sheet(layout.outcomes, theirs, options, layout)
        other_keys = {role: name for role, name in other_keys.items() if other.has(name)}
        main = _sheet(source, [*ours, *keys.values()], [[]], layout)
    if not len(main):
        raise BelatedError(f"{main.path} has no rows below its header; add one for each decision")

    count, numbers = len(main), main.rows
    main = _chosen(main, "--decision-when", layout.decision_when)
    other = _chosen(other, "--outcome-when", layout.outcome_when)
    used = main.rows if layout.outcomes is not None else pl.concat([main.rows, other.rows])
    neither = numbers.filter(~numbers.is_in(used.implode())) if layout.decision_when else used[:0]
    with _suggesting_never(other, layout):
        other, never = _without_never(other, layout)
        dates = _dates(main, other, layout)
        reports = _reports(other, layout, other_keys, dates.pop("end", None), never)
    choices = _choices(main, layout, keys).hstack([one for part in dates.values() for one in part])
    facts = tuple(map(main.column, layout.context))
    context = replace(main, names=tuple(layout.context), columns=facts)
    codes = _censoring_codes(other, layout, reports)
    return Rows(choices, reports, context, count, neither, other.path, other.others, codes)


def _sheet(
    source: Source, names: Sequence[str | None], options: Sequence[list[str]], layout: Layout
) -> Sheet:
    """Read the named columns, and the first of the optional sets that the table has."""
    *earlier, last = dict.fromkeys((*filter(None, names), *option) for option in options)
    for wanted in earlier:
        with suppress(NoColumnError):
            return read_sheet(source, wanted, layout.encoding)
    return read_sheet(source, last, layout.encoding)


def _column(condition: str | None) -> str | None:
    return condition and condition.split("=", 1)[0]


def _chosen(sheet: Sheet, flag: str, condition: str | None) -> Sheet:
    if not condition:
        return sheet
    column, values = condition.split("=", 1)
    return sheet.where(cells.matches(sheet, column, [values], flag))


def _dates(main: Sheet, other: Sheet, layout: Layout) -> dict[str, pl.DataFrame]:
    """Read the date columns. In one file, any of them can settle the order of day and month."""
    named = ("decided", main, layout.decided), ("seen", main, layout.last_seen)
    files: dict[str, dict[str, Column]] = {}
    for role, sheet, name in (*named, ("end", other, layout.outcome_time)):
        if name:
            files.setdefault(sheet.path, {})[role] = sheet, name
    return {
        role: dates.rename(dict(zip(dates.columns, times.parts(role), strict=True)))
        for columns in files.values()
        for role, dates in zip(
            columns, read_dates([*columns.values()], layout.date_order), strict=True
        )
    }


def _choices(sheet: Sheet, layout: Layout, keys: dict[str, str]) -> pl.DataFrame:
    table = {"row": sheet.rows, "action": cells.names(sheet, layout.action)}
    table |= {role: cells.keys(sheet, name) for role, name in keys.items()}
    table["wanted"] = table["relevant"] = pl.repeat(True, len(sheet), eager=True)
    for column, lists in layout.filters().items():
        role = "wanted" if column == layout.action else "relevant"
        table[role] = table[role] & cells.matches(sheet, column, lists, "--only")
    if layout.probability:
        table["probability"] = cells.probabilities(sheet, layout.probability)
    if layout.policy:
        picks = {name: cells.names(sheet, name) for name in layout.policy}
        table["policies"] = pl.DataFrame(picks).to_struct()
    return pl.DataFrame(table)


def _reports(
    sheet: Sheet, layout: Layout, keys: dict[str, str], end: pl.DataFrame | None, never: pl.Series
) -> pl.DataFrame:
    table = {"row": sheet.rows}
    if layout.separate:
        table |= {role: cells.keys(sheet, name) for role, name in keys.items()}
    if layout.value:
        table["value"] = cells.amounts(sheet, layout.value)
    if layout.duration:
        table["days"] = cells.durations(sheet, layout.duration, layout.unit)
    if end is not None:
        table |= end.to_dict()
    if layout.event:
        event = _flagged(sheet, layout.event)
    elif layout.outcome_at or layout.duration:
        event = table["end" if layout.outcome_at else "days"].is_not_null()
    elif layout.value and not layout.timed:
        event = (table["value"] != 0).fill_null(False)
    else:
        event = ~never
    return pl.DataFrame(table | {"event": event & ~never})


def _event_column(sheet: Sheet, event: str) -> str:
    """Return the column of COLUMN[=VALUE]. Its own name may hold "=", as in "status (1=dead)"."""
    return event if sheet.has(event) else event.rsplit("=", 1)[0]


def _flagged(sheet: Sheet, event: str) -> pl.Series:
    """Say which rows had an outcome, with nulls where a column of yes and no is blank."""
    if sheet.has(event):
        return cells.flags(sheet, event)
    column, code = event.rsplit("=", 1)
    return cells.matches(sheet, column, [code], "--event")


@contextmanager
def _suggesting_never(sheet: Sheet, layout: Layout) -> Iterator[None]:
    """Add to the error for an unreadable cell the flag that would read it as no outcome."""
    columns = _outcome_columns(sheet, layout)
    try:
        yield
    except CellError as error:
        if error.column not in columns:
            raise
        offer = f"If it means no outcome, add --never {quote(error.text)}"
        raise BelatedError(f"{error}. {offer}") from None


def _without_never(sheet: Sheet, layout: Layout) -> tuple[Sheet, pl.Series]:
    """Blank the cells that --never names, and say which rows they mark as having no outcome."""
    never = pl.repeat(False, len(sheet), eager=True)
    if layout.event and layout.final_codes:
        never = cells.matches(
            sheet, _event_column(sheet, layout.event), layout.final_codes, "--never"
        )
        if time := layout.outcome_time or layout.duration:
            sheet = sheet.blanked(time, never)  # so that a final code does not censor
    for name, words in _words_by_column(sheet, layout).items():
        marked = cells.marked(sheet.column(name), words)
        if layout.event and layout.duration and name == sheet.find(layout.duration):
            at_once = cells.marked(sheet.column(name), ["0"]) & _flagged(sheet, layout.event)
            marked &= ~at_once.fill_null(False)
        sheet = sheet.blanked(name, marked)
        if not (layout.value and name == sheet.find(layout.value)):
            never |= marked
    return sheet, never


def _censoring_codes(sheet: Sheet, layout: Layout, reports: pl.DataFrame) -> list[str]:
    """Return what the column of --event holds in the rows that have a time but no outcome."""
    if not (layout.event and layout.timed):
        return []
    ended = reports["days"] > 0 if layout.duration else reports["end"].is_not_null()
    codes = cells.names(sheet, _event_column(sheet, layout.event)).filter(ended & ~reports["event"])
    codes = codes.drop_nulls().unique().sort()
    return codes.filter(cells.folded(codes).is_first_distinct()).to_list()


def _words_by_column(sheet: Sheet, layout: Layout) -> dict[str, Sequence[str]]:
    """Return the words of --never that apply to each column.

    A code such as 2 in the column of --event says nothing about a duration or an amount of 2.
    """
    words = dict.fromkeys(_outcome_columns(sheet, layout), layout.never)
    if layout.event:
        name = sheet.find(_event_column(sheet, layout.event))
        codes = [word for word in layout.never if re.fullmatch(r"[1-9]\d*", word)]
        codes = [word for word in codes if cells.marked(sheet.column(name), [word]).any()]
        rest = [word for word in layout.never if word not in codes]
        words = {column: layout.never if column == name else rest for column in words}
    return {column: some for column, some in words.items() if some}


def _outcome_columns(sheet: Sheet, layout: Layout) -> list[str]:
    """Return the file's names for the columns in which a word may mean no outcome."""
    names = filter(None, (layout.event, layout.outcome_at, layout.duration, layout.value))
    return [sheet.find(name) for name in names if sheet.has(name)]
