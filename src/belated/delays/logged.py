"""Read the delays that the spec `log:FILE` resamples."""

import math
import warnings

import numpy as np
import polars as pl
from numpy.typing import NDArray

from belated.core.errors import BelatedError, quote
from belated.tables import Sheet, read_sheet
from belated.tables.names import listed, plain
from belated.tables.notation import filled
from belated.tables.sheet import is_numeric, is_text

_ROW_LABELS = ("id", "index", "row")  # numeric, but a sign that the delays were left out
_FEWEST_TERMS = 4  # fewer delays than this often add up to the next by chance, as in 1, 2, 3, 6


def read_delays(path: str, column: str | None = None) -> NDArray[np.float64]:
    """Return the delays in a column of a table, one for each row that has one.

    With no `column`, it is the one named for delays, or else the only one that holds numbers.
    """
    sheet = read_sheet(path, () if column is None else (column,))
    name = _delay_column(sheet) if column is None else sheet.find(column)
    cells = sheet.numbers(name)
    if (wrong := ~cells.is_finite() | (cells < 0)).any():
        raise sheet.fault(
            name,
            wrong,
            "is not a delay; write a finite number that is 0 or more, or delete the row "
            "(lost= models feedback that never arrives)",
        )
    if not cells.count():
        raise BelatedError(f"{path} has no delays in column {quote(name)}; add at least one")
    if blanks := cells.null_count():
        warnings.warn(
            f"{path}: skipped {blanks:,} of {len(cells):,} rows with no delay in column "
            f"{quote(name)}, from row {sheet.rows.filter(cells.is_null())[0]}; if their feedback "
            f"never arrived, model that with lost={blanks / len(cells):.3g}",
            stacklevel=2,
        )
    delays = cells.drop_nulls().to_numpy(writable=True)
    if _ends_in_its_sum(delays):
        warnings.warn(
            f"{path}, row {sheet.rows.filter(cells.is_not_null())[-1]}: {delays[-1]:g} is the sum "
            "of the delays above it; delete the row if it is a total",
            stacklevel=2,
        )
    return delays


def _delay_column(sheet: Sheet) -> str:
    """Return the delay column, by name first so that a bad cell cannot make ids the choice."""
    if not len(sheet):
        raise BelatedError(
            f"{sheet.path} has no delays below its header, {listed(sheet.names)}; add at least one"
        )
    columns = list(zip(sheet.names, sheet.columns, strict=True))
    found = (
        [name for name in sheet.names if plain(name) in ("delay", "delays")]
        or [name for name, cells in columns if "delay" in plain(name) and not _is_words(cells)]
        or [name for name, cells in columns if len(columns) == 1 or is_numeric(cells)]
    )
    if len(found) != 1 or plain(found[0]) in _ROW_LABELS:
        raise BelatedError(
            f"cannot tell which column of {sheet.path} holds the delays; its columns are "
            f"{listed(sheet.names)}; write log:{sheet.path},column=NAME"
        )
    return found[0]


def _is_words(cells: pl.Series) -> bool:
    """Return whether a column holds flags, dates or remarks, as `delay_reason` would."""
    if not is_text(cells):
        return cells.dtype in (pl.Boolean, pl.Date, pl.Datetime)
    text = filled(cells).drop_nulls()
    return 2 * text.str.contains(r"\d").sum() < len(text)


def _ends_in_its_sum(delays: NDArray[np.float64]) -> bool:
    terms = delays[:-1]
    if np.count_nonzero(terms) < _FEWEST_TERMS:
        return False
    with np.errstate(over="ignore"):
        return math.isclose(terms.sum(), delays[-1])
