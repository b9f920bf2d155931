"""Read an Excel or OpenDocument workbook."""

import io
import logging
import warnings
import zipfile
from collections.abc import Iterator, Sequence
from pathlib import Path

import fastexcel
import polars as pl

from belated.core.errors import BelatedError, quote
from belated.tables.body import gather
from belated.tables.header import HEAD_ROWS, Row, read_header
from belated.tables.limits import MAX_WORKBOOK_BYTES, check_size
from belated.tables.names import listed, plain
from belated.tables.notation import decimal_mark, possible_marks
from belated.tables.sheet import Sheet

# With no handler, its remark about each empty column would be printed to standard error.
logging.getLogger("fastexcel").addHandler(logging.NullHandler())


def read_workbook(path: str, wanted: Sequence[str]) -> Sheet:
    """Read one visible worksheet. Cells keep their types."""
    try:
        book = _open(path)
        heads = dict(_heads(book))
        tab = _choose(path, heads, wanted)
        rows = heads.get(tab, [])
        header, start = read_header(path, rows, wanted)
        cells = book.load_sheet(tab, header_row=None, skip_rows=start, schema_sample_rows=None)
        block = pl.DataFrame(cells)
    except (fastexcel.FastExcelError, zipfile.BadZipFile) as error:
        raise BelatedError(
            f"{path} is damaged, has a password, or is an archive and not a workbook; "
            "save the table again as .xlsx or CSV"
        ) from error
    block.columns = [str(at) for at in range(block.width)]
    return gather(path, header, start, [block], wanted, decimal_mark(rows[start:], presumed="."))


def _open(path: str) -> fastexcel.ExcelReader:
    check_size(path, Path(path).stat().st_size, MAX_WORKBOOK_BYTES, "bytes")
    content = Path(path).read_bytes()  # given a name, fastexcel would trust its extension
    if content.startswith(b"PK"):
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            size = sum(member.file_size for member in archive.infolist())
        check_size(path, size, MAX_WORKBOOK_BYTES, "bytes when unzipped")
    return fastexcel.read_excel(content)


def _choose(path: str, heads: dict[str, list[Row]], wanted: Sequence[str]) -> str:
    """Prefer worksheets with the wanted names, then those with numbers, which a cover lacks."""
    names = set(map(plain, wanted))

    def merit(tab: str) -> tuple[bool, bool]:
        return (
            any(names <= set(map(plain, row)) for row in heads[tab]),
            any(possible_marks(cell) for row in heads[tab] for cell in row),
        )

    best = max(heads, key=merit, default="")
    if rivals := [tab for tab in heads if tab != best and merit(tab) == merit(best)]:
        warnings.warn(
            f"{path}: read worksheet {quote(best)} and not {listed(rivals)}; "
            "to read another, move it to the front",
            stacklevel=4,
        )
    return best


def _heads(book: fastexcel.ExcelReader) -> Iterator[tuple[str, list[Row]]]:
    for tab in book.sheet_names:
        head = book.load_sheet(tab, header_row=None, skip_rows=0, n_rows=HEAD_ROWS, dtypes="string")
        if head.visible == "visible" and head.width:
            yield tab, [[(cell or "").strip() for cell in row] for row in pl.DataFrame(head).rows()]
