"""Read the cells of a spreadsheet of periods, actions and totals."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any

import polars as pl

from belated.core.errors import BelatedError, quote
from belated.core.files import StrPath
from belated.history import cells
from belated.history.log import Skipped
from belated.live.api.fields import text
from belated.live.api.names import identifier
from belated.live.totals.history import ALL, MOST_ACTIONS, MOST_STATES
from belated.live.transfer.periods.stored import COLUMNS, Stored
from belated.tables import Sheet, read_sheet
from belated.tables.dates import Order, read_times
from belated.tables.header import TOTAL
from belated.tables.names import NoColumnError, listed, plain
from belated.tables.sheet import is_text

_EXPORTED = {"decided": "period", "action": "action", "value": "total", "state": "state"}
_EVERY_STATE = rf"{TOTAL}|^(?:all|overall)$"
_FIRST_DAY = 365  # 1971, as for a live total
_MOST_DECISIONS = 2**53  # a float holds every count up to here


@dataclass(frozen=True)
class Columns:
    """The flags that describe a sheet of totals. If they name no column, it is an export."""

    decided: str | None = None
    action: str | None = None
    value: str | None = None
    state: str | None = None
    date_order: Order | None = None
    encoding: str | None = None

    def __post_init__(self) -> None:
        keys = [*map(plain, self.named)]
        if twice := [name for name in self.named if keys.count(plain(name)) > 1]:
            raise BelatedError(f"two flags name column {quote(twice[0])}; give each its own")

    @property
    def named(self) -> list[str]:
        """The columns that flags name."""
        return [*filter(None, (self.decided, self.action, self.value, self.state))]


@dataclass
class Notes:
    """Collects a file's skipped rows and warnings for the receipt, and makes its errors."""

    path: str
    rows: int
    skipped: dict[str, Skipped] = field(default_factory=dict)
    warnings: list[str] = field(default_factory=list)

    def skip(self, reason: str, rows: pl.Series) -> None:
        """Count some rows, if there are any, as left out."""
        if len(rows):
            self.skipped[reason] = Skipped.of(rows)

    def warn(self, rows: pl.Series, what: str, advice: str) -> None:
        """Add a warning about some rows, if there are any."""
        if len(rows):
            self.warnings.append(f"{what}: {len(rows):,}, from row {rows.sort()[0]}. {advice}")

    def fault(self, row: int, problem: str) -> BelatedError:
        """Return an error about a row."""
        return BelatedError(f"{self.path}, row {row}: {problem}")


def is_export(path: StrPath, flags: Mapping[str, Any]) -> bool:
    """Say whether a file has the columns of an export, and the flags name no others."""
    if all(flags.get(flag) in (None, column) for flag, column in _EXPORTED.items()):
        with suppress(NoColumnError):
            read_sheet(path, COLUMNS, flags.get("encoding"), summaries=True)
            return True
    return False


def columns_of(path: StrPath, given: Columns) -> Columns:
    """Return the columns to read, which name none for an export."""
    if is_export(path, vars(given)):
        return Columns(date_order=given.date_order, encoding=given.encoding)
    if not given.decided:
        raise BelatedError(
            "a learner with a period needs dates; add --decided COLUMN and --value COLUMN or, for "
            f"an export with the columns {listed(COLUMNS)}, give only --action action"
        )
    return given


def read_rows(path: StrPath, columns: Columns, stored: Stored) -> tuple[pl.DataFrame, Notes]:
    """Return the sheet's dated rows, and the notes on it.

    The columns are `row`, `state`, `action`, `decisions` and `total`, with `time`, `zone` and
    `bare` as `read_times` gives them.
    """
    sheet = _sheet(path, columns)
    notes, date = Notes(sheet.path, len(sheet)), columns.decided or "period"
    undated = ~sheet.column(date).cast(pl.String, strict=False).str.contains(r"\d").fill_null(False)
    summary = undated & sheet.rows.is_in([*sheet.summaries])
    notes.skip("a summary of other rows", sheet.rows.filter(summary))
    sheet = sheet.where(~summary)
    [dates] = read_times([(sheet, date)], columns.date_order)
    if (early := dates["time"] < _FIRST_DAY).any():
        raise sheet.fault(date, early, "is before 1971; correct it")
    read = (
        _sheet_cells(sheet, columns, stored, notes)
        if columns.named
        else _export_cells(sheet, stored, notes)
    )
    rows = dates.with_columns(row=sheet.rows, **read).with_columns(pl.col("state").fill_null(ALL))
    filled = pl.col("action").is_not_null() | pl.col("total").is_not_null()
    if len(lost := rows.filter(pl.col("time").is_null(), filled)):
        raise notes.fault(
            lost["row"][0], f"column {quote(date)} has no date; give one, or delete the row"
        )
    _check_names(rows, "state", identifier, notes)
    _check_names(rows, "action", text, notes)
    count = len({*stored.states, *rows.filter(filled)["state"].unique()} - {ALL})
    if count > MOST_STATES:
        raise BelatedError(
            f"{notes.path} would give the learner {count:,} states, and it takes {MOST_STATES}; "
            "check --state, or group them"
        )
    return rows.drop_nulls("time"), notes


def _sheet(path: StrPath, columns: Columns) -> Sheet:
    sheet = read_sheet(path, columns.named or COLUMNS, columns.encoding, summaries=True)
    if columns.named and not len(sheet):
        raise BelatedError(f"{sheet.path} has no rows below its header; add one for each period")
    return sheet


def _export_cells(sheet: Sheet, stored: Stored, notes: Notes) -> dict[str, pl.Series]:
    """Read an export's columns. A learner wrote the names, so even "NA" is taken as it stands."""
    read = {"total": cells.amounts(sheet, "total")}
    for role, known in (("state", stored.states), ("action", stored.actions)):
        names = sheet.column(role).cast(pl.String)
        if is_text(sheet.column("total")):  # undo what writing and reading CSV did
            trimmed = {name.strip(): name for name in known if name.strip() not in known}
            names = names.str.strip_prefix("'").replace(trimmed)
        read[role] = names
        every = pl.Series(sorted({*known, *names.drop_nulls().unique()}), dtype=pl.String)
        if new := [
            name for name in every.filter(cells.folded(every).is_duplicated()) if name not in known
        ]:
            notes.warnings.append(
                f"Kept {listed(new)} apart from {role}s that differ only in case or spacing."
            )
    counts = sheet.numbers("decisions")
    if (wrong := ~counts.is_between(1, _MOST_DECISIONS) | (counts != counts.floor())).any():
        raise sheet.fault("decisions", wrong, "is not a count from 1; correct it, or empty it")
    return read | {"decisions": counts.cast(pl.Int64)}


def _sheet_cells(
    sheet: Sheet, columns: Columns, stored: Stored, notes: Notes
) -> dict[str, pl.Series]:
    """Read the columns that the flags name, allowing for the slips of a sheet kept by hand."""
    states = actions = blank = pl.repeat(None, len(sheet), dtype=pl.String, eager=True)
    totals = blank.cast(pl.Float64)
    if columns.value:
        totals = _totals(sheet, columns.value)
        dashes = sheet.rows.filter(cells.marked(sheet.column(columns.value), cells.DASHES))
        notes.warn(dashes, "Dashes were read as missing totals", "Write 0 where nothing came in.")
    if columns.action:
        actions = _respelt(cells.names(sheet, columns.action), stored.actions, "an action", notes)
        actions = actions.set(actions.is_in(cells.DASHES).fill_null(False), None)
        if (count := actions.drop_nulls().n_unique()) > MOST_ACTIONS:
            raise BelatedError(
                f"{notes.path} has {count:,} actions, and totals cannot tell over {MOST_ACTIONS} "
                "apart; check --action, or group them"
            )
    if columns.state:
        states = _respelt(_states(sheet, columns.state, stored), stored.states, "a state", notes)
        if len(rows := sheet.rows.filter(states.is_null() & actions.is_not_null())):
            raise notes.fault(
                rows[0],
                "there is an action but no single state; name the state, or empty the action",
            )
    elif actions.count() and stored.states and ALL not in stored.states:
        raise BelatedError(
            f"the learner has the states {listed(sorted(stored.states))}; add --state COLUMN"
        )
    return {"state": states, "action": actions, "decisions": blank.cast(pl.Int64), "total": totals}


def _totals(sheet: Sheet, column: str) -> pl.Series:
    """Return the totals, refusing a lone 1.200.

    Online spreadsheets put commas between cells even in locales where that number is 1200.
    """
    has_commas = sheet.column(column).cast(pl.String, strict=False).str.contains(",").any()
    if sheet.decimal_mark == "." and not has_commas:
        sheet = replace(sheet, decimal_mark=None)
    return cells.amounts(sheet, column)


def _states(sheet: Sheet, column: str, stored: Stored) -> pl.Series:
    """Return states, with nulls for all of them at once. "NA" is a region here, and no blank."""
    names, written = cells.names(sheet, column), sheet.column(column).cast(pl.String)
    names = names.zip_with(written.ne_missing("NA"), written)
    overall = names.str.contains(_EVERY_STATE) & ~names.is_in([*stored.states])
    return names.set(overall.fill_null(False), None)


def _respelt(names: pl.Series, known: frozenset[str], what: str, notes: Notes) -> pl.Series:
    """Give each name the learner's spelling, or else the file's commonest."""
    theirs = pl.Series(sorted(known), dtype=pl.String)
    by_key = dict(zip(cells.folded(theirs), theirs, strict=True))
    commonest, new = cells.respellings(names), names.drop_nulls().unique().sort()
    changes = {
        name: usual
        for name, key in zip(new, cells.folded(new), strict=True)
        if name not in known and (usual := by_key.get(key) or commonest.get(name))
    }
    if changes:
        rare, usual = listed([*changes]), listed([*dict.fromkeys(changes.values())])
        notes.warnings.append(f"Read {rare} as {usual}; rename any that is {what} of its own.")
    return names.replace(changes)


def _check_names(rows: pl.DataFrame, role: str, check: Callable[[str], str], notes: Notes) -> None:
    named = rows.filter(
        pl.col(role).is_first_distinct(), (pl.col(role) != ALL) | (role == "action")
    )
    for row, name in named.select("row", role).drop_nulls().iter_rows():
        try:
            check(name)
        except ValueError as error:
            raise notes.fault(row, f"the {role} {error}") from None
