"""Gather the rows below a header into a sheet, leaving out those that are not data."""

from collections.abc import Iterable, Sequence

import polars as pl

from belated.tables import others
from belated.tables.limits import MAX_ROWS, check_size
from belated.tables.names import positions
from belated.tables.sheet import Sheet

_SUM = "totals?|sum|summe|gesamt|totale|totaal|somme|итого|合计|合計"
TOTAL = rf"(?i)^(?:grand |sub-? ?)?(?:{_SUM})(?: ?\(.*\))? ?:?$"
_STATISTIC = r"(?i)^(?:average|avg|mean|median|count|total .*):?$"
_FOOTER_ROWS = 5  # a total, and a few statistics beside it


def column_names(header: Sequence[str]) -> list[str]:
    """Return a header's names. A column without one is named by its place."""
    return [name or f"column {at + 1}" for at, name in enumerate(header)]


def gather(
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
    parts, labels, first, room = [], [], [], others.rows_kept(len(rest))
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
    sample = others.as_text((names[at] for at in rest), (head[str(at)] for at in rest))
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
    """Find the rows that sum up others. "Average" may be a category, but then it recurs."""
    leads = (pl.col("column") == "0") & pl.col("label").str.contains(TOTAL)
    ends = pl.col("row").is_in(rows.tail(_FOOTER_ROWS).to_list())
    found = labels.filter(leads | (ends & pl.struct("column", "label").is_unique()))
    return dict(found.select("row", "label").unique("row", keep="first").sort("row").rows())
