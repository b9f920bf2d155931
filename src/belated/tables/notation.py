"""Numbers as people write them: 1234.5, 1,234.5, 1.234,5, 1 234,5 or 1'234.5.

The patterns mean the same to Python and to Polars.
"""

import re
from collections.abc import Iterable

import polars as pl

MISSING = ("", "na", "n/a", "#n/a", "<na>", "null", "none", "\\n")  # in lower case; \N is SQL's
_GAPS = " \u00a0\u2009\u202f'’"  # these group digits whatever the decimal mark


def _pattern(mark: str, group: str) -> str:
    thousands = rf"[1-9][0-9]{{0,2}}(?:[{group}{_GAPS}][0-9]{{3}})+"
    lakhs = rf"[1-9][0-9]?(?:[{group}][0-9]{{2}})+[{group}][0-9]{{3}}"
    digits = rf"(?:{thousands}|{lakhs}|[0-9]+)(?:[{mark}][0-9]*)?|[{mark}][0-9]+"
    return rf"(?i)^[-+−]?(?:(?:{digits})(?:e[-+]?[0-9]+)?|nan|inf|infinity)$"


_GROUP = {".": ",", ",": "."}
_NUMBER = {mark: _pattern(mark, group) for mark, group in _GROUP.items()}


def possible_marks(cell: str) -> set[str]:
    """Return the decimal marks under which a cell is a number.

    >>> [sorted(possible_marks(cell)) for cell in ("1,5", "1,500", "soon")]
    [[','], [',', '.'], []]
    """
    return {mark for mark, pattern in _NUMBER.items() if re.match(pattern, cell)}


def decimal_mark(rows: Iterable[Iterable[str]], presumed: str = "") -> str | None:
    """Return the decimal mark on which the cells and the presumption agree, if they do."""
    readings = (possible_marks(cell) for row in rows for cell in row)
    marks = set(presumed).union(*(marks for marks in readings if len(marks) == 1))
    return marks.pop() if len(marks) == 1 else None


def filled(cells: pl.Series) -> pl.Series:
    """Return a column as trimmed text, with nulls for blanks and markers such as N/A."""
    text = pl.first().cast(pl.String).str.strip_chars()
    present = pl.when(~text.str.to_lowercase().is_in(MISSING)).then(text)
    return cells.to_frame().select(present).to_series()


def parse(text: pl.Series, mark: str) -> pl.Series:
    """Return the numbers under one decimal mark, with nulls for cells that are not numbers."""
    cell = pl.first()
    bare = cell.str.replace_many(
        [*_GAPS, _GROUP[mark], mark, "−"], [*[""] * len(_GAPS), "", ".", "-"]
    )
    number = pl.when(cell.str.contains(_NUMBER[mark])).then(bare.cast(pl.Float64, strict=False))
    return text.to_frame().select(number).to_series()
