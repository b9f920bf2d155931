"""Read what says that a row had no outcome: the flag of --event, and the words of --never."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import polars as pl

from belated.core.errors import BelatedError, quote
from belated.history import cells
from belated.history.layout import Layout
from belated.tables import Sheet
from belated.tables.sheet import CellError


def event_column(sheet: Sheet, event: str) -> str:
    """Return the column of COLUMN[=VALUE]. Its own name may hold "=", as in "status (1=dead)"."""
    return event if sheet.has(event) else event.rsplit("=", 1)[0]


def flagged(sheet: Sheet, event: str) -> pl.Series:
    """Say which rows had an outcome, with nulls where a column of yes and no is blank."""
    if sheet.has(event):
        return cells.flags(sheet, event)
    column, code = event.rsplit("=", 1)
    return cells.matches(sheet, column, [code], "--event")


@contextmanager
def offering_never(sheet: Sheet, layout: Layout) -> Iterator[None]:
    """Add to the error for an unreadable cell the flag that would read it as no outcome."""
    columns = _outcome_columns(sheet, layout)
    try:
        yield
    except CellError as error:
        if error.column not in columns:
            raise
        offer = f"If it means no outcome, add --never {quote(error.text)}"
        raise BelatedError(f"{error}. {offer}") from None


def without_never(sheet: Sheet, layout: Layout) -> tuple[Sheet, pl.Series]:
    """Blank the cells that mean no outcome, and return the rows that they say had none."""
    never = pl.repeat(False, len(sheet), eager=True)
    if layout.event and layout.final_codes:
        never = cells.matches(
            sheet, event_column(sheet, layout.event), layout.final_codes, "--never"
        )
        if time := layout.outcome_time or layout.duration:
            sheet = sheet.blanked(time, never)  # a deal that is lost is not lost from view
    for name, words in _words_by_column(sheet, layout).items():
        marked = cells.marked(sheet.column(name), words)
        if layout.event and layout.duration and name == sheet.find(layout.duration):
            at_once = cells.marked(sheet.column(name), ["0"]) & flagged(sheet, layout.event)
            marked &= ~at_once.fill_null(False)
        sheet = sheet.blanked(name, marked)
        if not (layout.value and name == sheet.find(layout.value)):
            never |= marked
    return sheet, never


def censoring_codes(sheet: Sheet, layout: Layout, reports: pl.DataFrame) -> list[str]:
    """Return what the column of --event holds in the rows that have a time but no outcome."""
    if not (layout.event and layout.timed):
        return []
    ended = reports["days"] > 0 if layout.duration else reports["end"].is_not_null()
    codes = cells.names(sheet, event_column(sheet, layout.event)).filter(ended & ~reports["event"])
    codes = codes.drop_nulls().unique().sort()
    return codes.filter(cells.folded(codes).is_first_distinct()).to_list()


def _words_by_column(sheet: Sheet, layout: Layout) -> dict[str, Sequence[str]]:
    """A code such as 2 in the column of --event says nothing about a duration or amount of 2."""
    words = dict.fromkeys(_outcome_columns(sheet, layout), layout.never)
    if layout.event:
        name = sheet.find(event_column(sheet, layout.event))
        codes = [word for word in layout.never if re.fullmatch(r"[1-9]\d*", word)]
        codes = [word for word in codes if cells.marked(sheet.column(name), [word]).any()]
        rest = [word for word in layout.never if word not in codes]
        words = {column: layout.never if column == name else rest for column in words}
    return {column: some for column, some in words.items() if some}


def _outcome_columns(sheet: Sheet, layout: Layout) -> list[str]:
    """Return the file's names for the columns in which a word may mean no outcome."""
    names = filter(None, (layout.event, layout.outcome_at, layout.duration, layout.value))
    return [sheet.find(name) for name in names if sheet.has(name)]
