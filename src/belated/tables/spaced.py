"""Text whose columns are set apart by spaces: aligned, or as R, NumPy and pandas write it."""

import csv
import re
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import polars as pl

from belated.core.errors import BelatedError
from belated.tables.header import Row, find_header, lower_half
from belated.tables.names import plain
from belated.tables.notation import possible_marks

_CLOCK = re.compile(r"\d\d?:\d\d")


class Spaced(NamedTuple):
    """The first rows of such a file."""

    rows: list[Row]
    starts: list[int]  # how many lines precede each row, and the end
    has_row_names: bool  # R's, for which the header has no name


def find_spaced(lines: Sequence[str], wanted: Sequence[str], usual: Sequence[Row]) -> Spaced | None:
    """Return the rows of some lines if spaces divide them. `usual` is their reading otherwise."""
    names = {plain(name) for name in wanted}
    if names and any(names <= {*map(plain, row)} for row in usual):
        return None
    try:
        rows, starts = _split(lines, names)
    except csv.Error:  # a quotation mark that opens a cell only in this reading
        return None
    at = find_header(rows, wanted)
    if at is None or len(header := rows[at]) < 2:
        return None
    data = [row for row in rows[at + 1 :] if row and not _is_comment(row)]
    if data and all(len(row) == 1 for row in data):
        return None
    found = Spaced(rows, starts, _has_row_names(data, len(header)))
    named = names & {*map(plain, header)}
    if any(len(row) > 1 for row in usual):
        return found if named == names and names else None
    is_table = named or _is_table(lower_half(data), len(header) + found.has_row_names)
    return found if is_table else None


def unescaped(lines: Iterable[str]) -> Iterator[str]:
    """Yield lines with R's backslash before a quotation mark in the form that CSV has."""
    return (line.replace('\\"', '""') for line in lines)


def is_regular(text: str, block: pl.DataFrame) -> bool:
    """Say whether splitting some text at every space gave its cells, so that no row needs care."""
    return not any(block.null_count().row(0)) and '\\"' not in text and "# " not in text


def cells_of(path: str, number: int, row: list[str], width: int) -> list[str]:
    """Return the cells of a row that was split at every space.

    Spaces in a run align the columns, unless the row is whole only with blanks between them.

    >>> cells_of("log", 2, ["a", "", "1"], width=2), cells_of("log", 2, ["a", "", "1"], width=3)
    (['a', '1'], ['a', '', '1'])
    """
    cells = [cell for cell in row if cell]
    if not cells or _is_comment(cells):
        return []
    if len(cells) < width != len(row):
        raise BelatedError(
            f"{path}, row {number}: only {len(cells)} of {width} cells are there, and spaces do "
            "not show which; write NA for a blank, or save the file as CSV"
        )
    return cells if len(cells) >= width else row


def _split(lines: Sequence[str], names: set[str]) -> tuple[list[Row], list[int]]:
    reader = csv.reader(unescaped(lines), delimiter=" ")
    rows: list[Row] = []
    starts = [0]
    for row in reader:
        cells = [cell for cell in row if cell]
        if cells[:1] == ["#"] and names and names <= {*map(plain, cells)}:
            cells = cells[1:]  # NumPy writes its header as a comment
        rows.append([" ".join(cells)] if _is_comment(cells) else cells)
        starts.append(reader.line_num)
    return rows, starts


def _is_comment(cells: Row) -> bool:
    """Say whether some words are a comment or a code fence."""
    return bool(cells) and (cells[0] == "#" or cells[0].startswith(("# ", "##", "```")))


def _has_row_names(data: Sequence[Row], width: int) -> bool:
    """An unquoted date with its time also makes each row one cell wider than the header."""
    return (
        max(map(len, data), default=0) == width + 1
        and 2 * sum(len(row) > width for row in data) > len(data)
        and len({row[0] for row in data}) == len(data)
        and not any(_CLOCK.match(cell) for row in data for cell in row)
    )


def _is_table(data: Sequence[Row], width: int) -> bool:
    """With no name to go by, "3 days" and "1 234" are one cell, and "10 1 A" is three."""

    def is_divided(row: Row) -> bool:
        numbers = sum(bool(possible_marks(cell)) for cell in row)
        return numbers >= (2 if width == 2 else 1) and not possible_marks(" ".join(row))

    return bool(data) and all(len(row) == width and is_divided(row) for row in data)
