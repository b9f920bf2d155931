"""Find the table in rows of cells: its header, below any titles, and then its rows of data."""

import re
import statistics
from collections.abc import Iterable, Sequence

import polars as pl

from belated.core.errors import BelatedError
from belated.tables.names import plain, positions
from belated.tables.notation import MISSING, possible_marks
from belated.tables.sheet import MAX_COLUMNS, MAX_ROWS, Sheet, check_size, sample_rows, text_sample

HEAD_ROWS = 200  # the rows looked at: several times the longest preamble of a usual export

Row = Sequence[str]

_SUM = "totals?|sum|summe|gesamt|totale|totaal|somme|итого|合计|合計"
# A pattern for the label of a row of totals, in several languages.
TOTAL = rf"(?i)^(?:grand |sub-? ?)?(?:{_SUM})(?: ?\(.*\))? ?:?$"
_STATISTIC = r"(?i)^(?:average|avg|mean|median|count|total .*):?$"
_FOOTER_ROWS = 5  # a total, and a few statistics beside it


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
    """Say whether a row is a comment, a code fence, or a label such as "Exported:"."""
    first = next(filter(None, row), "")
    return first.startswith(("# ", "##", "//", "```")) or first.endswith(":")


def column_names(header: Sequence[str]) -> list[str]:
    """Return a header's names. A column without one is named by its place."""
    return [name or f"column {at + 1}" for at, name in enumerate(header)]


def build_sheet(
    path: str,
    header: Sequence[str],
    start: int,
    blocks: Iterable[pl.DataFrame],
    wanted: Sequence[str],
    decimal_mark: str | None,
) -> Sheet:
    """Join blocks of rows, the first of which follows row `start`, keeping the wanted columns.

    There is at least one block, and its columns are named "0", "1" and so on.
    """
    names = column_names(header)
    keep = positions(path, names, wanted)
    rest = [at for at in range(len(names)) if at not in keep]
    parts, labels, first, room = [], [], [], sample_rows(len(rest))
    for block in blocks:
        check_size(path, start + len(block), MAX_ROWS, "rows")
        data = _data_rows(block, header, start)
        labels.append(_summary_labels(data))
        parts.append(data.select("row", *map(str, keep)))
        if room:
            first.append(data.head(room))
            room -= len(first[-1])
        start += len(block)
    table = pl.concat(parts)
    summaries = _summaries(pl.concat(labels), table["row"])
    keep = [at for at in keep if wanted or header[at] or table[str(at)].count()]
    columns = tuple(table[str(at)] for at in keep)
    head = pl.concat(first)
    sample = text_sample((names[at] for at in rest), (head[str(at)] for at in rest))
    kept = tuple(names[at] for at in keep)
    return Sheet(path, kept, columns, table["row"], decimal_mark, sample, summaries)


def _data_rows(block: pl.DataFrame, header: Sequence[str], start: int) -> pl.DataFrame:
    """Trim and number the rows, and drop the empty ones, comments and repeats of the header."""
    trimmed = pl.col(pl.String).str.strip_chars(" \t\n\0\u00a0\u3000\ufeff")
    block = block.with_columns(pl.when(trimmed != "").then(trimmed))
    cells = [pl.col(name).to_physical() for name in block.columns]  # a duration has no text
    count = pl.sum_horizontal(cell.is_not_null() for cell in cells)
    comment = (count == 1) & cells[0].cast(pl.String).str.contains("^(# |```$)")
    repeat = pl.all_horizontal(
        cell.cast(pl.String).eq_missing(name or None)
        for cell, name in zip(cells, header, strict=True)
    )
    numbered = block.with_row_index("row", offset=start + 1)
    return numbered.filter(count > 0, ~comment.fill_null(False), ~repeat)


def _summary_labels(data: pl.DataFrame) -> pl.DataFrame:
    """Return the row, column and text of each cell that reads like "Total" or "Mean"."""
    label = f"{TOTAL}|{_STATISTIC}"
    text = data.select("row", pl.col(pl.String))
    if text.width == 1:
        text = text.with_columns(none=pl.lit(None, pl.String))
    text = text.filter(pl.any_horizontal(pl.col(pl.String).str.contains(label)))
    cells = text.unpivot(index="row", variable_name="column", value_name="label")
    return cells.filter(pl.col("label").str.contains(label))


def _summaries(labels: pl.DataFrame, rows: pl.Series) -> dict[int, str]:
    """Return the label of each row that sums up others, by row.

    A label such as "Average" counts only near the end and if it is unique, since it may be a
    category.
    """
    leads = (pl.col("column") == "0") & pl.col("label").str.contains(TOTAL)
    ends = pl.col("row").is_in(rows.tail(_FOOTER_ROWS).to_list())
    found = labels.filter(leads | (ends & pl.struct("column", "label").is_unique()))
    return dict(found.select("row", "label").unique("row", keep="first").sort("row").rows())
