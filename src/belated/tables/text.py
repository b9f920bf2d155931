"""Read delimited text: find its separator, and then read it a block at a time.

Only the wanted columns stay in memory. Polars parses the regular blocks, and Python the rest.
"""

import contextlib
import csv
import io
import itertools
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple, TextIO

import polars as pl

from belated.core.errors import BelatedError, quote
from belated.tables.header import HEAD_ROWS, Row, build_sheet, find_header, lower_half, read_header
from belated.tables.names import plain
from belated.tables.notation import decimal_mark, possible_marks
from belated.tables.sheet import Sheet

_BLOCK_CHARACTERS = 8_000_000  # large enough to hide the cost of a call to Polars
_HEAD_CHARACTERS = 1_000_000  # the head is parsed in Python, once for each separator

_SEPARATORS = "\t;|,"  # a tie goes to the first: commas are the likeliest to be part of a cell
_NO_SEPARATOR = "\x1f"  # for one column, whose cells may hold any of the others
_SAMPLE_CHARACTERS = 4096
_MOST_CONTROLS = 0.02  # share of control characters in text; compressed data have about 0.1
_NOT_TABLES = {
    "HTML or XML": r"(?i)\s*<(?:!doctype|\?xml|html|table|meta)\b",  # as some ".xls" exports do
    "JSON": r'\s*\[\s*\{\s*"[^"]*"\s*:',
}

_CLOCK = re.compile(r"\d\d?:\d\d")


def read_text(path: str, stream: TextIO, wanted: Sequence[str]) -> Sheet:
    """Read a CSV, TSV or similar file. Its cells stay text."""
    head = stream.read(_HEAD_CHARACTERS)
    _check_text(path, head)
    lines = list(itertools.islice(io.StringIO(head), HEAD_ROWS))
    declared = re.match(r'(?i)"?sep=([\t!#-~])', lines[0]) if lines else None
    if declared:
        lines[0] = "\n"
    try:
        separator = declared[1] if declared else _find_separator(lines)
        rows, starts = _split_rows(lines, separator)
        has_row_names = False
        if not declared and (found := _find_spaced(lines, wanted, rows)):
            separator, (rows, starts, has_row_names) = " ", found
    except csv.Error as error:
        raise BelatedError(
            f"{path} starts with a cell too long for a table; "
            "look for a quotation mark that is never closed, or save the file as CSV"
        ) from error
    header, start = read_header(path, rows, wanted)
    header = ["", *header] if has_row_names else header
    # Where the comma is the decimal mark, spreadsheets separate cells with something else.
    mark = decimal_mark(rows[start:], presumed="." if separator == "," else "")
    stream.seek(0)
    for _ in range(starts[start]):
        stream.readline()
    blocks = _blocks(path, stream, separator, len(header), start)
    return build_sheet(path, header, start, blocks, wanted, mark)


def _blocks(
    path: str, stream: TextIO, separator: str, width: int, start: int
) -> Iterator[pl.DataFrame]:
    """Yield the rest of a file, and refuse a row with more cells than the header."""
    names = [*map(str, range(width)), "extra"]
    yield pl.DataFrame(schema=dict.fromkeys(names[:-1], pl.String))
    while text := stream.read(_BLOCK_CHARACTERS) + stream.readline():
        block = _parse_regular(text, separator, names)
        if block is None:
            rows = _parse_irregular(path, text, stream, separator, width, start)
            block = pl.DataFrame(list(rows), dict.fromkeys(names, pl.String), orient="row")
        if len(spilt := (block["extra"].str.strip_chars() != "").arg_true()):
            raise BelatedError(
                f"{path}, row {start + spilt[0] + 1}: {quote(block['extra'][spilt[0]])} lies "
                "beyond the header's last column; name every column, and put quotation marks "
                f"round any cell that holds {separator!r}"
            )
        yield block.drop("extra")
        start += len(block)


def _parse_regular(text: str, separator: str, names: Sequence[str]) -> pl.DataFrame | None:
    """Parse a block with Polars, or return None if its quoting or spacing is irregular."""
    if '"' in text and (text.count('"') % 2 or f'{separator} "' in text):
        return None
    source = f"{separator.join(names)}\n{text}".encode()
    with contextlib.suppress(pl.exceptions.PolarsError):
        block = pl.read_csv(source, separator=separator, infer_schema=False)
        return (
            block if separator != " " or _is_regularly_spaced(text, block.drop("extra")) else None
        )
    return None


def _parse_irregular(
    path: str, text: str, stream: TextIO, separator: str, width: int, start: int
) -> Iterator[list[str]]:
    """Parse a block with Python's csv, which accepts stray quotation marks, as in 5".

    A quoted cell at the end of the block may continue into the stream.
    """
    lines = list(io.StringIO(text))
    source = itertools.chain(lines, iter(stream.readline, ""))
    if separator == " ":
        reader = csv.reader(_unescaped(source), delimiter=" ", strict=True)
    else:
        reader = csv.reader(source, delimiter=separator, skipinitialspace=True, strict=True)
    while reader.line_num < len(lines):
        start += 1
        try:
            row = next(reader)
        except csv.Error as error:
            raise BelatedError(
                f"{path}, row {start}: a quotation mark opens a cell but none ends it; "
                'close the cell, and write any " inside it as ""'
            ) from error
        if separator == " ":
            row = _spaced_cells(path, start, row, width)
        yield [*row[:width], *[""] * (width - len(row)), " ".join(row[width:])]


def _check_text(path: str, start: str) -> None:
    """Refuse a file whose start is not text, or is text of another kind than a table."""
    text = start[:_SAMPLE_CHARACTERS]
    if text.startswith("SQLite format 3\0"):
        raise BelatedError(
            f"{path} is a database, not a table; export it, or evaluate it with no --action"
        )
    # One NUL is let pass even in a tiny file: fixed-width exports leave them after a text.
    if len(re.findall(r"[\x00-\x08\x0e-\x19]", text)) > 1 + _MOST_CONTROLS * len(text):
        raise BelatedError(
            f"{path} is binary, or text in a rare encoding, or packed otherwise than by gzip or "
            "zip; unpack it, give --encoding, or save it as CSV, Excel or Parquet"
        )
    for kind, pattern in _NOT_TABLES.items():
        if re.match(pattern, text):
            raise BelatedError(
                f"{path} holds {kind}, whatever its name says; "
                "save it as CSV, JSON Lines, .xlsx or Parquet"
            )


def _split_rows(lines: Sequence[str], separator: str) -> tuple[list[Row], list[int]]:
    """Return the rows in some lines, and how many lines precede each row and the end."""
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    rows: list[Row] = []
    starts = [0]
    for row in reader:
        rows.append([cell.strip() for cell in row])
        starts.append(reader.line_num)
    return rows, starts


def _find_separator(lines: Sequence[str]) -> str:
    """Return the separator that makes the most regular table of a file's first lines."""
    tables = {separator: _split_rows(lines, separator)[0] for separator in _SEPARATORS}
    separator = max(tables, key=lambda separator: _regularity(tables[separator]))
    rows = tables[separator]
    divided = [len(row) > 1 for row in lower_half(rows)]
    at = find_header(rows)
    if at is None:
        several = all(divided)
    else:
        # Under a header without a comma, 12,5 is one number.
        decimals = separator == "," and len(rows[at]) == 1
        several = any(divided) and not (decimals and any(any(row[1:]) for row in rows[at:]))
    return separator if several else _NO_SEPARATOR


def _regularity(rows: Sequence[Row]) -> int:
    """Score a split: the rows of the commonest width, plus the rows with a numeric cell."""
    divided = [row for row in rows if len(row) > 1]
    alike = max(Counter(map(len, divided)).values(), default=0)
    return alike + sum(any(map(possible_marks, row)) for row in divided)


class _Spaced(NamedTuple):
    """The first rows of a file whose columns are set apart by spaces, as R and NumPy write them."""

    rows: list[Row]
    starts: list[int]  # how many lines precede each row, and the end
    has_row_names: bool  # R's, for which the header has no name


def _find_spaced(
    lines: Sequence[str], wanted: Sequence[str], usual: Sequence[Row]
) -> _Spaced | None:
    """Return the rows of some lines if spaces separate their cells, or else None.

    `usual` is how the same lines read with the best other separator.
    """
    names = {plain(name) for name in wanted}
    if names and any(names <= {*map(plain, row)} for row in usual):
        return None
    try:
        rows, starts = _split_spaced(lines, names)
    except csv.Error:  # a quotation mark that opens a cell only in this reading
        return None
    at = find_header(rows, wanted)
    if at is None or len(header := rows[at]) < 2:
        return None
    data = [row for row in rows[at + 1 :] if row and not _is_comment(row)]
    if data and all(len(row) == 1 for row in data):
        return None
    found = _Spaced(rows, starts, _has_row_names(data, len(header)))
    named = names & {*map(plain, header)}
    if any(len(row) > 1 for row in usual):
        return found if named == names and names else None
    is_table = named or _is_table(lower_half(data), len(header) + found.has_row_names)
    return found if is_table else None


def _unescaped(lines: Iterable[str]) -> Iterator[str]:
    """Yield lines with R's backslash before a quotation mark in the form that CSV has."""
    return (line.replace('\\"', '""') for line in lines)


def _is_regularly_spaced(text: str, block: pl.DataFrame) -> bool:
    """Say whether splitting a block at every space gave exactly its cells."""
    return not any(block.null_count().row(0)) and '\\"' not in text and "# " not in text


def _spaced_cells(path: str, number: int, row: list[str], width: int) -> list[str]:
    """Return the cells of a row that was split at every space.

    Spaces in a run align the columns, unless the row is whole only with blanks between them.

    >>> _spaced_cells("log", 2, ["a", "", "1"], width=2)
    ['a', '1']
    >>> _spaced_cells("log", 2, ["a", "", "1"], width=3)
    ['a', '', '1']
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


def _split_spaced(lines: Sequence[str], names: set[str]) -> tuple[list[Row], list[int]]:
    reader = csv.reader(_unescaped(lines), delimiter=" ")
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
    """Say whether each row starts with one of R's row names, and so is wider than the header.

    An unquoted date with its time also widens each row, so times rule that out.
    """
    return (
        max(map(len, data), default=0) == width + 1
        and 2 * sum(len(row) > width for row in data) > len(data)
        and len({row[0] for row in data}) == len(data)
        and not any(_CLOCK.match(cell) for row in data for cell in row)
    )


def _is_table(data: Sequence[Row], width: int) -> bool:
    """Guess whether spaces separate cells: "3 days" and "1 234" are one, and "10 1 A" is three."""

    def is_divided(row: Row) -> bool:
        numbers = sum(bool(possible_marks(cell)) for cell in row)
        return numbers >= (2 if width == 2 else 1) and not possible_marks(" ".join(row))

    return bool(data) and all(len(row) == width and is_divided(row) for row in data)
