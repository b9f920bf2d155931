"""Read delimited text a block at a time, so that only the wanted columns stay in memory."""

import contextlib
import csv
import io
import itertools
import re
from collections.abc import Iterator, Sequence
from typing import TextIO

import polars as pl

from belated.core.errors import BelatedError, quote
from belated.tables import spaced
from belated.tables.body import gather
from belated.tables.dialect import check_text, find_separator, split
from belated.tables.header import HEAD_ROWS, read_header
from belated.tables.notation import decimal_mark
from belated.tables.sheet import Sheet

_BLOCK_CHARACTERS = 8_000_000  # large enough to hide the cost of a call to Polars
_HEAD_CHARACTERS = 1_000_000  # the head is parsed in Python, once for each separator


def read_text(path: str, stream: TextIO, wanted: Sequence[str]) -> Sheet:
    """Read a CSV, TSV or similar file. Its cells stay text."""
    head = stream.read(_HEAD_CHARACTERS)
    check_text(path, head)
    lines = list(itertools.islice(io.StringIO(head), HEAD_ROWS))
    declared = re.match(r'(?i)"?sep=([\t!#-~])', lines[0]) if lines else None
    if declared:
        lines[0] = "\n"
    try:
        separator = declared[1] if declared else find_separator(lines)
        rows, starts = split(lines, separator)
        has_row_names = False
        if not declared and (found := spaced.find_spaced(lines, wanted, rows)):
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
    return gather(path, header, start, blocks, wanted, mark)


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
    """Parse with Polars, which is fast but needs its quotation marks just so."""
    if '"' in text and (text.count('"') % 2 or f'{separator} "' in text):
        return None
    source = f"{separator.join(names)}\n{text}".encode()
    with contextlib.suppress(pl.exceptions.PolarsError):
        block = pl.read_csv(source, separator=separator, infer_schema=False)
        return block if separator != " " or spaced.is_regular(text, block.drop("extra")) else None
    return None


def _parse_irregular(
    path: str, text: str, stream: TextIO, separator: str, width: int, start: int
) -> Iterator[list[str]]:
    """Parse in Python, which allows 5" and a, "b". A last cell may run on into the stream."""
    lines = list(io.StringIO(text))
    source = itertools.chain(lines, iter(stream.readline, ""))
    if separator == " ":
        reader = csv.reader(spaced.unescaped(source), delimiter=" ", strict=True)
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
            row = spaced.cells_of(path, start, row, width)
        yield [*row[:width], *[""] * (width - len(row)), " ".join(row[width:])]
