"""Work out whether a text is a table, and what separates its cells."""

import csv
import re
from collections import Counter
from collections.abc import Sequence

from belated.core.errors import BelatedError
from belated.tables.header import Row, find_header, lower_half
from belated.tables.notation import possible_marks

_SEPARATORS = "\t;|,"  # a tie goes to the first: commas are the likeliest to be part of a cell
_NO_SEPARATOR = "\x1f"  # for one column, whose cells may hold any of the others
_SAMPLE_CHARACTERS = 4096
_MOST_CONTROLS = 0.02  # of the sample; compressed data have about 0.1
_NOT_TABLES = {
    "HTML or XML": r"(?i)\s*<(?:!doctype|\?xml|html|table|meta)\b",  # as some ".xls" exports do
    "JSON": r'\s*\[\s*\{\s*"[^"]*"\s*:',
}


def check_text(path: str, start: str) -> None:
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


def split(lines: Sequence[str], separator: str) -> tuple[list[Row], list[int]]:
    """Return the rows in some lines, and how many lines precede each row and the end."""
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    rows: list[Row] = []
    starts = [0]
    for row in reader:
        rows.append([cell.strip() for cell in row])
        starts.append(reader.line_num)
    return rows, starts


def find_separator(lines: Sequence[str]) -> str:
    """Return the separator that makes the most regular table of a file's first lines."""
    tables = {separator: split(lines, separator)[0] for separator in _SEPARATORS}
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
    """Count the rows of the commonest width, and again those in which a number stands alone."""
    divided = [row for row in rows if len(row) > 1]
    alike = max(Counter(map(len, divided)).values(), default=0)
    return alike + sum(any(map(possible_marks, row)) for row in divided)
