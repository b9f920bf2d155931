"""Read a Parquet file. Programs write these, so there are no titles or totals to look for."""

import io
import os
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO

import polars as pl

from belated.core.errors import BelatedError, quote
from belated.tables.frames import normalised
from belated.tables.names import positions
from belated.tables.sheet import MAX_COLUMNS, MAX_ROWS, Sheet, check_size, sample_rows, text_sample

_FAILURES = (pl.exceptions.PolarsError, pl.exceptions.PanicException)
# Without these undocumented settings, Polars panics at a file that has a zone such as +05:30, or an
# interval, in any column. The tests read a sample of each.
_LENIENCE = ("POLARS_IGNORE_TIMEZONE_PARSE_ERROR", "POLARS_IMPORT_INTERVAL_AS_STRUCT")
_INTERVAL = pl.Struct({"months": pl.Int32, "days": pl.Int32, "nanoseconds": pl.Duration("ns")})
_lenient = threading.Lock()


def read_parquet(path: str, stream: IO[bytes], wanted: Sequence[str]) -> Sheet:
    """Read the wanted columns with their types. The first row of data is row 1."""
    # An absolute path cannot be taken for a URL. What an archive holds has no path of its own.
    on_disk = isinstance(stream, io.BufferedReader)
    source = Path(path).resolve() if on_disk else stream.read()
    try:
        with _lenient_polars():
            return _read(path, pl.scan_parquet(source, glob=False, hive_partitioning=False), wanted)
    except _FAILURES as error:
        raise BelatedError(
            f"{path} is a damaged or unfinished Parquet file; write it again"
        ) from error


def _read(path: str, scan: pl.LazyFrame, wanted: Sequence[str]) -> Sheet:
    schema = scan.collect_schema()
    names = [name.strip() for name in schema]
    check_size(path, len(names), MAX_COLUMNS, "columns")
    check_size(path, scan.select(pl.len()).collect().item(), MAX_ROWS, "rows")
    # Polars can name an interval, at any depth, and yet cannot read it.
    readable = [at for at, kind in enumerate(schema.values()) if str(_INTERVAL) not in str(kind)]
    asked = positions(path, names, wanted)
    keep = [at for at in asked if at in readable]
    if keep != asked and (wanted or not keep):
        raise BelatedError(
            f"{path}: column {quote(names[min({*asked} - {*keep})])} holds SQL intervals, which "
            "cannot be read; write them as numbers, such as of seconds"
        )
    table = scan.select(pl.nth(keep)).collect()
    used = table.select(pl.any_horizontal(pl.all().is_not_null())).to_series()
    if not used.all():  # only the other columns can tell an empty row from a blank cell
        in_use = pl.any_horizontal(pl.nth(readable).is_not_null())
        used = scan.select(in_use).collect(engine="streaming").to_series()
    rows = used.arg_true()
    rest = [at for at in readable if at not in keep and not schema.dtypes()[at].is_nested()]
    first, sample = rows.head(sample_rows(len(rest))), pl.DataFrame()
    if rest and len(first):
        with suppress(*_FAILURES):
            head = scan.select(pl.nth(rest)).head(first[-1] + 1).collect()[first]
            sample = text_sample((names[at] for at in rest), map(normalised, head))
    columns = tuple(normalised(cells.filter(used)) for cells in table)
    return Sheet(path, tuple(names[at] for at in keep), columns, rows + 1, ".", sample)


@contextmanager
def _lenient_polars() -> Iterator[None]:
    """Apply `_LENIENCE` for a block. Polars reads it only from the environment."""
    reload = getattr(pl.Config, "reload_env_vars", lambda: None)  # older releases cache nothing
    with _lenient:
        added = [name for name in _LENIENCE if name not in os.environ]
        os.environ.update(dict.fromkeys(added, "1"))
        reload()
        try:
            yield
        finally:
            for name in added:
                del os.environ[name]
            reload()
