"""Read a Polars or pandas frame, or a list of dictionaries. Neither pandas nor Arrow is needed."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from datetime import date, datetime, timedelta
from decimal import Decimal
from itertools import chain
from typing import Any

import numpy as np
import polars as pl

from belated.core.errors import BelatedError, quote
from belated.tables.names import positions
from belated.tables.sheet import MAX_COLUMNS, MAX_ROWS, Sheet, check_size, sample_rows, text_sample

_PATH = "the frame"
_TYPES: list[tuple[set[type], Any]] = [
    ({bool}, pl.Boolean),
    ({int}, pl.Int64),
    ({int, float}, pl.Float64),
    ({date}, pl.Date),
    ({datetime}, pl.Datetime("us")),
    ({timedelta}, pl.Duration("us")),
]
_EXACT = 2**53  # a float holds every integer up to here

Column = Callable[[int, slice], pl.Series]  # returns some rows of the column at a position

_UUID_BYTES = 16


def read_frame(frame: Any, wanted: Sequence[str]) -> Sheet:
    """Read the wanted columns with their types. The first row is row 1, and NaN is a blank."""
    if isinstance(frame, pl.LazyFrame):
        frame = frame.collect()
    labels, column = _columns(frame)
    names = [str(label).strip() for label in labels]
    if not names:
        raise BelatedError(f"{_PATH} is empty; it needs named columns, and rows of data")
    check_size(_PATH, len(names), MAX_COLUMNS, "columns")
    check_size(_PATH, len(frame), MAX_ROWS, "rows")
    keep = positions(_PATH, names, wanted)
    rest = [at for at in range(len(names)) if at not in keep]
    columns = [column(at, slice(None)) for at in keep]
    used = pl.repeat(False, len(frame), eager=True)
    # Only the other columns can tell an empty row from a blank cell.
    for cells in chain(columns, (column(at, slice(None)) for at in rest)):
        if (used := used | cells.is_not_null()).all():
            break
    rows = used.arg_true()
    first = rows.head(sample_rows(len(rest)))
    head = slice(first[-1] + 1 if len(first) else 0)
    sample = text_sample((names[at] for at in rest), (column(at, head)[first] for at in rest))
    kept = tuple(cells.filter(used) for cells in columns)
    return Sheet(_PATH, tuple(names[at] for at in keep), kept, rows + 1, ".", sample)


def _columns(frame: Any) -> tuple[Sequence[Any], Column]:
    """Return a frame's labels, and a function that converts only the cells that it is asked for."""
    if isinstance(frame, pl.DataFrame):
        return frame.columns, lambda at, rows: _from_polars(frame.to_series(at)[rows])
    if hasattr(frame, "iloc") and hasattr(frame, "columns"):
        levels = [name for name in frame.index.names if name is not None]
        if levels := [name for name in levels if name not in frame.columns]:
            frame = frame.reset_index(levels)
        labels = [
            ".".join(str(part) for part in label if part != "") if type(label) is tuple else label
            for label in frame.columns
        ]
        return labels, lambda at, rows: _from_pandas(frame.iloc[rows, at])
    if isinstance(frame, list | tuple):
        for at, row in enumerate(frame, 1):
            if not isinstance(row, Mapping):
                raise BelatedError(
                    f"{_PATH}, row {at}: {quote(row)} is not a dictionary; "
                    "give each row as {column: value}"
                )
        keys = [*dict.fromkeys(chain.from_iterable(frame))]
        return keys, lambda at, rows: _from_objects([row.get(keys[at]) for row in frame[rows]])
    raise BelatedError(
        "a table should be a file's path, a Polars or pandas frame, or a list of dictionaries, "
        f"not a value of type {type(frame).__name__}"
    )


def _from_polars(cells: pl.Series) -> pl.Series:
    if cells.dtype == pl.Object:
        return _from_objects(cells.to_list())
    return cells.fill_nan(None) if cells.dtype.is_float() else normalised(cells)


def _from_pandas(cells: Any) -> pl.Series:
    if zone := getattr(cells.dtype, "tz", None):
        utc = _from_pandas(cells.dt.tz_convert(None))
        # A fixed offset has no name that Polars knows, and nor does a zone of dateutil's.
        with suppress(pl.exceptions.PolarsError):
            return utc.dt.replace_time_zone("UTC").dt.convert_time_zone(str(zone))
        return _with_offsets(utc, _from_pandas(cells.dt.tz_localize(None)))
    if isinstance(cells.dtype, np.dtype) and cells.dtype.kind in "biufmM":
        values = cells.to_numpy()
        if values.dtype.kind in "mM":  # Polars lacks pandas's unit of seconds
            values = values.astype(f"{values.dtype.kind}8[us]")
        return pl.Series(values, nan_to_null=True)
    values = cells.astype(object).to_numpy(copy=True)
    values[cells.isna().to_numpy(bool)] = None
    return _from_objects(values.tolist())


def _from_objects(values: list[Any]) -> pl.Series:
    """Return a typed column if its cells are of one kind, and otherwise what a CSV would hold."""
    if not {*map(type, values)} <= {str, type(None)}:
        values = [*map(_plain, values)]
    kinds = {*map(type, values)} - {type(None)}
    for allowed, dtype in _TYPES:
        if kinds and kinds <= allowed:
            return pl.Series(values, dtype=dtype)
    return text_column([one if one is None or type(one) is str else _text(one) for one in values])


def _plain(value: Any) -> Any:
    """Return a cell in a built-in type, or as text where such a column would lose something."""
    if isinstance(value, np.datetime64 | np.timedelta64):
        value = value.astype(f"{value.dtype.kind}8[us]")
    if isinstance(value, np.generic):
        value = value.item()
    if type(value).__name__ in ("NAType", "NaTType"):
        return None
    if isinstance(value, float | Decimal) and value != value:
        return None
    if isinstance(value, datetime):  # pandas has subclasses of this and of `timedelta`
        return value.isoformat() if value.tzinfo else datetime.combine(value.date(), value.time())
    if isinstance(value, timedelta):
        return timedelta(seconds=value.total_seconds())
    return str(value) if type(value) is int and abs(value) > _EXACT else value


def _text(value: Any) -> str:
    if isinstance(value, bool):
        return str(value).lower()
    return str(value).removesuffix(".0") if isinstance(value, float) else str(value)


def normalised(cells: pl.Series) -> pl.Series:
    """Return a column in a type that callers expect.

    UUIDs become text, and so do times in a zone that Polars lacks, with their offsets.
    """
    if cells.dtype == pl.Binary and (cells.bin.size() == _UUID_BYTES).all():
        return cells.bin.encode("hex").str.replace(r"(.{8})(.{4})(.{4})(.{4})", "$1-$2-$3-$4-")
    if isinstance(kind := cells.dtype, pl.Datetime) and (kind.time_zone or " ")[0] in "+-":
        hours, _, minutes = str(kind.time_zone).partition(":")
        east = 60 * int(hours) + int(hours[0] + (minutes or "0"))
        utc = cells.to_physical().cast(pl.Datetime(kind.time_unit))
        return _with_offsets(utc, utc.dt.offset_by(f"{east}m"))
    return cells


def _with_offsets(utc: pl.Series, local: pl.Series) -> pl.Series:
    """Return times as ISO 8601 text, given what clocks showed in UTC and in their own zone."""
    east = (local - utc).dt.total_minutes()
    written = {
        one: f"{'-' if one < 0 else '+'}{abs(one) // 60:02}:{abs(one) % 60:02}"
        for one in east.drop_nulls().unique()
    }
    offsets = east.replace_strict(written, default=None, return_dtype=pl.String)
    return local.dt.to_string("%Y-%m-%dT%H:%M:%S%.f") + offsets


def text_column(values: Sequence[str | None]) -> pl.Series:
    """Return a column of text, escaping any lone surrogate, which Polars would refuse."""
    try:
        return pl.Series(values, dtype=pl.String)
    except UnicodeEncodeError:
        return pl.Series([one and one.encode(errors="backslashreplace").decode() for one in values])
