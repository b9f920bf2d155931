"""Read a log with one row for each past decision, and account for every row that is left out."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple, cast

import polars as pl

from belated.core.errors import BelatedError, quote, suggest
from belated.core.files import StrPath
from belated.history import cells
from belated.history.layout import Layout
from belated.tables import Sheet, read_sheet
from belated.tables.dates import read_date, read_dates
from belated.tables.names import listed

_ROWS_NAMED = 5  # enough to find the pattern in the file
_MOST_SEARCHED = 1000  # values, for one like a misspelt one; the search is slow
_PLACES = 9  # of a day: coarser than the rounding of a date, so that 90 days is exactly 90

Reasons = dict[str, pl.Expr]


class Skipped(NamedTuple):
    """The rows that were left out for one reason."""

    total: int
    first_rows: list[int]

    @classmethod
    def of(cls, rows: pl.Series) -> "Skipped":
        """Count rows, given their numbers."""
        return cls(len(rows), rows.sort()[:_ROWS_NAMED].to_list())

    def sentence(self, reason: str) -> str:
        """Say how many were left out, why, and which."""
        total, first = self
        rows = ", ".join(map(str, first)) + (", ..." if total > len(first) else "")
        return f"Left out {total:,}: {reason} (row{'s' if total > 1 else ''} {rows})."


@dataclass(frozen=True, eq=False)
class Log:
    """The usable rows of a log, in the file's order.

    `decisions` has the columns `row` (in the file), `action`, `event` (whether the outcome came)
    and `days` (until it came, or else for which the row was watched). Where the log gives them,
    it also has `decided` (days since 1970), `value`, `id`, `subject` and `context` (a struct),
    with nulls for blanks.
    """

    path: str
    rows: int  # those left out included
    decisions: pl.DataFrame
    skipped: dict[str, Skipped]
    as_of: float | None
    respelt: dict[str, str]  # rarer spellings of an action, and the one that they became

    def about_spellings(self) -> Iterator[str]:
        """Yield a warning if any spellings were merged."""
        if self.respelt:
            rare, usual = (
                listed(list(self.respelt)),
                listed([*dict.fromkeys(self.respelt.values())]),
            )
            yield f"Read {rare} as {usual}; rename any that is an action of its own."


def read_log(path: StrPath, layout: Layout) -> Log:
    """Read a log in either form. An unreadable cell is an error; an unusable row is counted."""
    sheet = read_sheet(str(path), layout.columns())
    if not len(sheet):
        raise BelatedError(f"{path} has no rows below its header; add one for each decision")
    table, rows = _table(sheet, layout), len(sheet)
    facts = {name: sheet.column(name) for name in layout.context}
    sheet = replace(sheet, names=(), columns=())  # its text is most of the memory
    respelt = cells.respellings(table["action"])
    table = table.with_columns(pl.col("action").replace(respelt))
    as_of = _as_of(table, layout)
    reasons = _reasons(layout, as_of)
    skipped = {}
    for reason, applies in reasons.items():
        out = table.select(applies.fill_null(False)).to_series()
        if out.any():
            skipped[reason] = Skipped.of(table["row"].filter(out))
            table = table.filter(~out)
    days, event = pl.col("days"), pl.col("event")
    if as_of is not None:
        age = (as_of - pl.col("decided")).round(_PLACES)
        table = table.with_columns(days=pl.min_horizontal(days, age), event=event & (days <= age))
    if facts:
        table = table.with_columns(context=_context(sheet, facts, table["row"]))
    table = table.drop("kept", "latest", strict=False)
    return Log(str(path), rows, table, skipped, as_of, respelt)


def _table(sheet: Sheet, layout: Layout) -> pl.DataFrame:
    table = pl.DataFrame({"row": sheet.rows, "action": cells.names(sheet, layout.action)})
    table = table.with_columns(kept=True)
    for column, lists in layout.filters().items():
        table = table.with_columns(pl.col("kept") & _matches(sheet, column, lists))
    if layout.value:
        table = table.with_columns(value=cells.amounts(sheet, layout.value))
    for role, name in (("id", layout.id), ("subject", layout.subject)):
        if name:
            table = table.with_columns(cells.names(sheet, name).alias(role))
    dated = [name for name in (layout.decided, layout.outcome_at) if name]
    dates = read_dates(sheet, dated, layout.date_order)
    table = table.with_columns(**dict(zip(("decided", "latest"), dates, strict=False)))
    decided, ended = pl.col("decided"), pl.col("latest")
    if layout.duration and layout.event:
        days = cells.durations(sheet, layout.duration, layout.unit)
        table = table.with_columns(days=days, event=cells.flags(sheet, layout.event))
        return table.with_columns(latest=decided + pl.col("days")) if dated else table
    # An outcome with no time of day, on the day of its decision, did not come before it.
    delay = pl.when(ended == decided.floor()).then(0.0).otherwise(ended - decided)
    return table.with_columns(days=delay.round(_PLACES), event=ended.is_not_null())


def _context(sheet: Sheet, facts: dict[str, pl.Series], rows: pl.Series) -> pl.Series:
    """Only the rows that are used decide a column's kind: a row of units does not make it text."""
    used = sheet.rows.is_in(rows.implode())
    columns = tuple(column.filter(used) for column in facts.values())
    sheet = replace(sheet, names=tuple(facts), columns=columns, rows=rows)
    return pl.DataFrame({name: cells.facts(sheet, name) for name in facts}).to_struct()


def _matches(sheet: Sheet, column: str, lists: list[str]) -> pl.Series:
    text = cells.names(sheet, column)
    known = text.unique().drop_nulls().sort()
    keys = cells.folded(known)

    def spellings(value: str) -> list[str]:
        return known.filter(keys == cells.folded(pl.Series([value]))[0]).to_list()

    wanted = []
    for values in lists:
        for value in [values] if spellings(values) else values.split(","):
            if not spellings(value):
                raise BelatedError(
                    f"--only: column {quote(column)} never holds {quote(value)};"
                    f"{suggest(value, known[:_MOST_SEARCHED])} it holds {listed(known.to_list())}"
                )
            wanted += spellings(value)
    return text.is_in(wanted).fill_null(False)


def _as_of(table: pl.DataFrame, layout: Layout) -> float | None:
    if not layout.decided:
        return None
    times = pl.concat([table["decided"], table["latest"]])
    if not layout.as_of:
        return cast(float | None, times.max())
    day = read_date(layout.as_of, "--as-of", layout.date_order)
    # A log taken on a day includes what it records of that day.
    return cast(float, times.filter(times.floor() == day).max() or day)


def _reasons(layout: Layout, as_of: float | None) -> Reasons:
    """Return the reasons to leave a row out. It is counted under the first that applies."""
    decided, days = pl.col("decided"), pl.col("days")
    reasons = {"not chosen by --only": ~pl.col("kept")}
    if layout.since:
        since = read_date(layout.since, "--since", layout.date_order)
        reasons["decided before --since"] = decided < since
    if layout.as_of:
        reasons["decided after --as-of"] = decided > as_of
    reasons["no action"] = pl.col("action").is_null()
    if layout.decided:
        reasons["no decision date"] = decided.is_null()
    if not layout.duration:
        return reasons | {"outcome before decision": days < 0}
    return reasons | {
        "no duration": days.is_null(),
        "negative duration": days < 0,
        "no event flag": pl.col("event").is_null(),
    }
