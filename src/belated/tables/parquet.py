"""Read a Parquet file. Programs write these, so there are no titles or totals to look for."""

from collections.abc import Sequence
from pathlib import Path

import polars as pl

from belated.core.errors import BelatedError
from belated.tables.limits import MAX_COLUMNS, MAX_ROWS, check_size
from belated.tables.names import positions
from belated.tables.sheet import Sheet


def read_parquet(path: str, wanted: Sequence[str]) -> Sheet:
    """Read the wanted columns with their types. The first row of data is row 1."""
    try:
        # An absolute path cannot be taken for a URL.
        scan = pl.scan_parquet(Path(path).resolve(), glob=False, hive_partitioning=False)
        names = [name.strip() for name in scan.collect_schema()]
        check_size(path, len(names), MAX_COLUMNS, "columns")
        check_size(path, scan.select(pl.len()).collect().item(), MAX_ROWS, "rows")
        keep = positions(path, names, wanted)
        table = scan.select(pl.nth(keep)).collect()
        in_use = pl.any_horizontal(pl.all().is_not_null())
        used = table.select(in_use).to_series()
        if not used.all():  # only the other columns can tell an empty row from a blank cell
            used = scan.select(in_use).collect(engine="streaming").to_series()
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException) as error:
        raise BelatedError(
            f"{path} is a damaged or unfinished Parquet file; write it again"
        ) from error
    columns = tuple(table.filter(used).get_columns())
    return Sheet(path, tuple(names[at] for at in keep), columns, used.arg_true() + 1, ".")
