"""A table that remembers where its cells came from, and the limits on its size."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field, replace

import polars as pl

from belated.core.errors import BelatedError, quote
from belated.tables.names import locate, plain
from belated.tables.notation import filled, parse

MAX_BYTES = 4_000_000_000  # 800 bytes for each row of a log of five million decisions
MAX_WORKBOOK_BYTES = 1_000_000_000  # unzipped; a workbook can only be loaded whole
MAX_ROWS = 50_000_000  # ten such logs; a Parquet file of a few kilobytes can claim more
MAX_COLUMNS = 2_000  # anything wider is a table on its side, or no table

_SAMPLE_ROWS = 50_000  # rows kept of the unused columns: enough to see ids repeat
_SAMPLE_CELLS = 2_000_000  # cells kept of them, so that the sample is cheap beside a wide log


def check_size(path: str, size: int, limit: int, unit: str) -> None:
    """Refuse a file that is past one of the limits."""
    if size > limit:
        raise BelatedError(
            f"{path} has more than {limit:,} {unit}, the most that can be read; "
            "save only the rows and columns that are needed"
        )


class CellError(BelatedError):
    """A cell that cannot be read. `column` is the file's name for it, and `text` what it holds."""

    column = text = ""


@dataclass(frozen=True, eq=False)
class Sheet:
    """The data rows of a user's file, without its titles, empty rows and repeated headers."""

    path: str
    names: tuple[str, ...]  # as in the header; a column without one is "column 3"
    columns: tuple[pl.Series, ...]
    rows: pl.Series  # each row's number in the file, from 1, titles and header included
    decimal_mark: str | None  # for a column whose own cells leave it open, such as 1,234
    # The first rows of the unused columns, as text, from which a message can suggest a column.
    others: pl.DataFrame = field(default_factory=pl.DataFrame)
    summaries: dict[int, str] = field(default_factory=dict)  # labels such as "Total", by row

    def __len__(self) -> int:
        return len(self.rows)

    def has(self, name: str) -> bool:
        """Say whether a name is that of a column."""
        return plain(name) in map(plain, self.names)

    def find(self, name: str) -> str:
        """Return the file's spelling of a name, ignoring case, blanks and underscores."""
        return self.names[locate(self.path, self.names, name)]

    def column(self, name: str) -> pl.Series:
        """Return a column as stored: text from a text file, typed from Excel or Parquet."""
        at = locate(self.path, self.names, name)
        return self.columns[at].alias(self.names[at])

    def only(self, name: str, cells: pl.Series) -> "Sheet":
        """Return a sheet that has only the named column, holding `cells`."""
        return replace(self, names=(self.find(name),), columns=(cells,))

    def blanked(self, name: str, where: pl.Series) -> "Sheet":
        """Return the sheet with some cells of one column emptied."""
        at, columns = locate(self.path, self.names, name), [*self.columns]
        columns[at] = pl.select(pl.when(~where).then(columns[at])).to_series()
        return replace(self, columns=tuple(columns))

    def where(self, kept: pl.Series) -> "Sheet":
        """Return the rows at which `kept` is true."""
        if kept.all():
            return self
        columns = tuple(column.filter(kept) for column in self.columns)
        others = self.others.filter(kept[: len(self.others)]) if self.others.width else self.others
        return replace(self, columns=columns, rows=self.rows.filter(kept), others=others)

    def numbers(self, name: str) -> pl.Series:
        """Return a column as floats, with nulls for blanks and markers such as N/A."""
        cells = self.column(name)
        if cells.dtype.is_numeric() or cells.dtype == pl.Boolean or cells.is_null().all():
            return cells.cast(pl.Float64)
        if not is_text(cells):
            raise self.fault(name, cells.is_not_null(), "is not a number; write a plain number")
        text = filled(cells)
        point, comma = parse(text, "."), parse(text, ",")
        if (neither := text.is_not_null() & point.is_null() & comma.is_null()).any():
            raise self.fault(
                name, neither, "is not a number; write a plain number, or delete the row"
            )
        needs_point, needs_comma = (
            comma.is_null() & point.is_not_null(),
            point.is_null() & comma.is_not_null(),
        )
        if needs_point.any() and needs_comma.any():
            raise self.fault(
                name,
                needs_comma,
                f"has a decimal comma, but row {self.rows.filter(needs_point)[0]} has a decimal "
                "point; use one of them throughout",
            )
        mark = "." if needs_point.any() else "," if needs_comma.any() else self.decimal_mark
        if mark is None and (differ := point != comma).any():
            low, high = sorted((point.filter(differ)[0], comma.filter(differ)[0]), key=abs)
            raise self.fault(
                name,
                differ,
                f"could mean {low:g} or {high:g}; remove the thousands separators or, "
                "if these are decimals, add a 0 to the end of this one",
            )
        return comma if mark == "," else point

    def fault(self, name: str, where: pl.Series, problem: str) -> CellError:
        """Return an error with the row and value of the first cell at which `where` is true."""
        cells, at = self.column(name), where.arg_true()[0]
        cell = cells[at : at + 1]  # Python has no dates past the year 9999
        text = str((cell.cast(pl.String) if _is_far(cell) else cell).to_list()[0])
        error = CellError(
            f"{self.path}, row {self.rows[at]}, column {quote(cells.name)}: {quote(text)} {problem}"
        )
        error.column, error.text = cells.name, text
        return error


def _is_far(cells: pl.Series) -> bool:
    """Say whether a column has dates outside the years that Python can hold."""
    return cells.dtype in (pl.Date, pl.Datetime) and not cells.dt.year().is_between(1, 9999).all()


def is_text(cells: pl.Series) -> bool:
    """Say whether a column holds strings, however they are stored."""
    return cells.dtype in (pl.String, pl.Categorical, pl.Enum)


def is_numeric(cells: pl.Series) -> bool:
    """Say whether a column is meant as numbers, because at least half of its values are."""
    if not is_text(cells):
        return cells.dtype.is_numeric() and cells.count() > 0
    text = filled(cells).drop_nulls()
    return 2 * parse(text, ".").fill_null(parse(text, ",")).count() >= len(text) > 0


def sample_rows(width: int) -> int:
    """Return how many rows to keep in `Sheet.others`, given the number of unused columns."""
    return min(_SAMPLE_ROWS, _SAMPLE_CELLS // max(width, 1))


def text_sample(names: Iterable[str], columns: Iterable[pl.Series]) -> pl.DataFrame:
    """Return `Sheet.others`: the first rows of some columns, as text.

    A column that cannot be text is left out, and a repeated name gets a number.
    """
    named = [*zip(names, columns, strict=True)]
    texts: dict[str, pl.Series] = {}
    for name, cells in named:
        unique, count = name, 1
        while unique in texts:
            unique = f"{name} ({(count := count + 1)})"
        if not cells.dtype.is_nested():
            with suppress(pl.exceptions.PolarsError):
                texts[unique] = cells.head(sample_rows(len(named))).cast(pl.String)
    return pl.DataFrame(texts)
