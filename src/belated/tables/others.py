"""The first rows of the columns that were not asked for, from which a message can suggest one."""

from collections.abc import Iterable
from contextlib import suppress

import polars as pl

_MOST_ROWS, _MOST_CELLS = 50_000, 2_000_000  # enough to see ids repeat, and cheap beside a log


def rows_kept(width: int) -> int:
    """Return how many rows to keep of so many columns."""
    return min(_MOST_ROWS, _MOST_CELLS // max(width, 1))


def as_text(names: Iterable[str], columns: Iterable[pl.Series]) -> pl.DataFrame:
    """Return the first rows of the columns that can be text. A repeated name gets a number."""
    named = [*zip(names, columns, strict=True)]
    texts: dict[str, pl.Series] = {}
    for name, cells in named:
        unique, count = name, 1
        while unique in texts:
            unique = f"{name} ({(count := count + 1)})"
        if not cells.dtype.is_nested():
            with suppress(pl.exceptions.PolarsError):
                texts[unique] = cells.head(rows_kept(len(named))).cast(pl.String)
    return pl.DataFrame(texts)
