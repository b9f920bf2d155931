"""Find the header among a file's first rows, below any titles, comments and export details."""

import re
import statistics
from collections.abc import Sequence

from belated.core.errors import BelatedError
from belated.tables.limits import MAX_COLUMNS, check_size
from belated.tables.names import plain
from belated.tables.notation import MISSING, possible_marks

HEAD_ROWS = 200  # the rows looked at: several times the longest preamble of a usual export

Row = Sequence[str]


def lower_half(rows: Sequence[Row]) -> list[Row]:
    """Return the rows most likely to be data: the later half of those that hold anything."""
    used = [row for row in rows if any(row) and not _is_note(row)]
    return used[len(used) // 2 :]


def find_header(rows: Sequence[Row], wanted: Sequence[str] = ()) -> int | None:
    """Return the position of the header, or None if the data start without one.

    It is the first row that has the wanted names, or else the fullest row of words above the data.
    """
    usual = statistics.median_high([_count(row) for row in lower_half(rows)] or [1])
    names = set(map(plain, wanted))
    wide = [at for at, row in enumerate(rows) if 2 * _count(row) > usual]
    for at in wide if names else ():
        # A header on top may hold a number, such as a year. Lower down, that marks data.
        if names <= set(map(plain, rows[at])) and (at == wide[0] or not _has_value(rows[at])):
            return at
    start = _first_data(rows, usual)
    above = [at for at, row in enumerate(rows[:start]) if 2 * _count(row) >= usual]
    worded = [at for at in above if not _has_value(rows[at]) and not _is_note(rows[at])]
    if not worded and start == 0 and re.match(r"\D+ \D", rows[0][0]) and len(rows) > 1:
        # "Waits in May, 2024" splits into a phrase and a number, and yet is a title.
        return find_header([[], *rows[1:]], wanted)
    if not worded:
        # NumPy writes its header as a comment.
        return next((at for at in reversed(above) if not _has_value(rows[at])), None)
    most = max(_count(rows[at]) for at in worded)
    fullest = [at for at in worded if _count(rows[at]) == most]
    if start is None:
        return fullest[0]
    # In a narrow table a title is as full as the header, but it stands apart, or is a phrase.
    gap = max((at for at in range(fullest[-1]) if not any(rows[at])), default=-1)
    first, last = next(at for at in fullest if at > gap), fullest[-1]
    is_title = most == 1 and " " in "".join(rows[first])
    return last if is_title and not re.search(r"\d", "".join(rows[last])) else first


def read_header(path: str, rows: Sequence[Row], wanted: Sequence[str]) -> tuple[Row, int]:
    """Return the header's cells, and how many rows come before the data."""
    if not any(map(any, rows)):
        raise BelatedError(f"{path} is empty; it needs a row of column names, then rows of data")
    check_size(path, max(map(len, rows)), MAX_COLUMNS, "columns")
    at = find_header(rows, wanted)
    if at is not None:
        return rows[at], at + 1
    start = _first_data(rows, 1) or 0
    if any(_count(row) > 1 for row in lower_half(rows)):
        raise BelatedError(
            f"{path} has no header: row {start + 1} already holds numbers; "
            "add a row above it that names each column in words"
        )
    return [""] * len(rows[start]), start


def _first_data(rows: Sequence[Row], cells: int) -> int | None:
    full = (at for at, row in enumerate(rows) if _count(row) >= cells and not _is_note(row))
    return next((at for at in full if _has_value(rows[at])), None)


def _count(row: Row) -> int:
    return sum(map(bool, row))


def _has_value(row: Row) -> bool:
    return any(cell.lower() in MISSING or possible_marks(cell) for cell in row if cell)


def _is_note(row: Row) -> bool:
    first = next(filter(None, row), "")
    return first.startswith(("# ", "##", "//", "```")) or first.endswith(":")
