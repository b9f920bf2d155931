"""Bring the typed columns of Parquet files and frames to the few types that callers expect."""

from collections.abc import Sequence

import polars as pl

_UUID_BYTES = 16


def usual(cells: pl.Series) -> pl.Series:
    """Return a column with UUIDs as text, and with its offsets if Polars lacks its time zone."""
    if cells.dtype == pl.Binary and (cells.bin.size() == _UUID_BYTES).all():
        return cells.bin.encode("hex").str.replace(r"(.{8})(.{4})(.{4})(.{4})", "$1-$2-$3-$4-")
    if isinstance(kind := cells.dtype, pl.Datetime) and (kind.time_zone or " ")[0] in "+-":
        hours, _, minutes = str(kind.time_zone).partition(":")
        east = 60 * int(hours) + int(hours[0] + (minutes or "0"))
        utc = cells.to_physical().cast(pl.Datetime(kind.time_unit))
        return with_offsets(utc, utc.dt.offset_by(f"{east}m"))
    return cells


def with_offsets(utc: pl.Series, local: pl.Series) -> pl.Series:
    """Return times as ISO 8601 text, given what clocks showed in UTC and in their own zone."""
    east = (local - utc).dt.total_minutes()
    written = {
        one: f"{'-' if one < 0 else '+'}{abs(one) // 60:02}:{abs(one) % 60:02}"
        for one in east.drop_nulls().unique()
    }
    offsets = east.replace_strict(written, default=None, return_dtype=pl.String)
    return local.dt.to_string("%Y-%m-%dT%H:%M:%S%.f") + offsets


def text_column(values: Sequence[str | None]) -> pl.Series:
    """Return a column of text. Half of a surrogate pair, which Polars refuses, is spelt out."""
    try:
        return pl.Series(values, dtype=pl.String)
    except UnicodeEncodeError:
        return pl.Series([one and one.encode(errors="backslashreplace").decode() for one in values])
