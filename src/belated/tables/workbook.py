"""Read an Excel or OpenDocument workbook.

fastexcel cannot tell an error cell, or a formula with no stored value, from a blank. So those are
turned into text before it reads the file, or for .xls are found with xlrd.
"""

import io
import logging
import re
import warnings
import zipfile
import zlib
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import IO

import fastexcel
import polars as pl
import xlrd

from belated.core.errors import BelatedError, quote
from belated.tables.header import HEAD_ROWS, Row, build_sheet, column_names, read_header
from belated.tables.names import listed, plain, positions
from belated.tables.notation import decimal_mark, filled, possible_marks
from belated.tables.sheet import MAX_WORKBOOK_BYTES, Sheet, check_size

_ZIP, _XLS = b"PK\x03\x04", b"\xd0\xcf\x11\xe0"
_PARTS = {"[content_types].xml", "xl/workbook.xml", "content.xml"}  # of .xlsx, and of .ods
_AS_DATE = r"^(?:1899-12-31|1900-\d\d-\d\d) \d"  # how fastexcel writes a duration as text

# With no handler, its remark about each empty column would be printed to standard error.
logging.getLogger("fastexcel").addHandler(logging.NullHandler())

_UNCALCULATED = "#FORMULA!"  # stands for a formula whose value was never stored
_ERROR = r"^#(?:[A-Z/0]+[!?]|GETTING_DATA)$"

_SHEET = re.compile(r"(?i)(?:xl/worksheets/[^/]+|content)\.xml")
_N = rb"(?:\w+:)?"  # a namespace's prefix
# #N/A is a blank in a text file too, so it stays one.
_XLSX_ERROR = re.compile(
    rb"""t=["']e["'](?=[^<>]*>\s*(?:<%bf\b[^>]*(?:/>|>[^<]*</%bf>)\s*)?<%bv>(?!#N/A<))"""
    % (_N, _N, _N)
)
_XLSX_UNCALCULATED = re.compile(
    rb"<(%b)c\b([^>]*)>\s*<\1f\b[^>]*(?:/>|>[^<]*</\1f>)\s*(<\1v\s*/>|<\1v></\1v>)?\s*</\1c>" % _N
)
_XLSX_TYPE = re.compile(rb"""\st=["'](\w+)["']""")
_ODS_ERROR = re.compile(
    rb'office:value-type="\w+"[^<>]*? calcext:value-type="error"(?![^<>]*>\s*<text:p>#N/A<)'
)
_ODS_UNCALCULATED = re.compile(
    rb"<table:table-cell\b(?![^>]*value-type)([^>]* table:formula=[^>]*?)(?=/>|>\s*</table:)"
)


def is_workbook(signature: bytes, stream: IO[bytes]) -> bool:
    """Say whether a file is a workbook. All but .xls files are zip archives too."""
    if signature != _ZIP:
        return signature == _XLS
    try:
        with zipfile.ZipFile(stream) as archive:
            return not _PARTS.isdisjoint(map(str.lower, archive.namelist()))
    except (zipfile.BadZipFile, NotImplementedError, OSError, UnicodeDecodeError):
        return False
    finally:
        stream.seek(0)


def read_workbook(path: str, stream: IO[bytes], wanted: Sequence[str]) -> Sheet:
    """Read one visible worksheet. Cells keep their types, and an error such as #REF! is text."""
    try:
        content = _content(path, stream)
        book = fastexcel.read_excel(content)  # given a name, it would trust the extension
        tabs = dict(_as_text(book))
        heads = {tab: _head(cells) for tab, cells in tabs.items()}
        tab = _choose(path, heads, wanted)
        rows = heads.get(tab, [])
        header, start = read_header(path, rows, wanted)
        text = tabs[tab].slice(start)
        keep = positions(path, column_names(header), wanted)
        typed = _typed(book, tab, start, keep)
        if content.startswith(_XLS):
            text = _with_xls_errors(text, content, book, tab, start)
    except (fastexcel.FastExcelError, zipfile.BadZipFile, zlib.error, RuntimeError) as error:
        raise BelatedError(
            f"{path} is damaged, has a password, or is not a workbook; "
            "save the table again as .xlsx or CSV"
        ) from error
    block = text.with_columns(
        _merged(cells, typed.get(at)) if at in keep else cells.set(_is_error(cells), None)
        for at, cells in enumerate(text)
    )
    sheet = build_sheet(
        path, header, start, [block], wanted, decimal_mark(rows[start:], presumed=".")
    )
    for name in wanted:
        _check_column(sheet, name)
    return sheet


def _content(path: str, stream: IO[bytes]) -> bytes:
    check_size(path, stream.seek(0, io.SEEK_END), MAX_WORKBOOK_BYTES, "bytes")
    stream.seek(0)
    content = stream.read()
    if not content.startswith(_ZIP):
        return content
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        size = sum(member.file_size for member in archive.infolist())
    check_size(path, size, MAX_WORKBOOK_BYTES, "bytes when unzipped")
    return _with_errors_as_text(content)


def _as_text(book: fastexcel.ExcelReader) -> Iterator[tuple[str, pl.DataFrame]]:
    for tab in book.sheet_names:
        sheet = book.load_sheet(tab, header_row=None, skip_rows=0, dtypes="string")
        if sheet.visible == "visible" and sheet.width:
            cells = pl.DataFrame(sheet)
            cells.columns = [str(at) for at in range(cells.width)]
            yield tab, cells


def _head(cells: pl.DataFrame) -> list[Row]:
    return [[(cell or "").strip() for cell in row] for row in cells.head(HEAD_ROWS).rows()]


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
            stacklevel=5,
        )
    return best


def _typed(
    book: fastexcel.ExcelReader, tab: str, start: int, keep: Sequence[int]
) -> dict[int, pl.Series]:
    """Return those of some columns whose cells have a type in common, by position."""
    with suppress(fastexcel.UnsupportedColumnTypeCombinationError, fastexcel.CalamineCellError):
        cells = book.load_sheet(
            tab,
            header_row=None,
            skip_rows=start,
            schema_sample_rows=None,
            use_columns=lambda column: column.index in keep,
        )
        return dict(zip(keep, pl.DataFrame(cells), strict=True))
    # One such column fails the whole load, so halve them until it is alone.
    halves = (keep[: len(keep) // 2], keep[len(keep) // 2 :]) if len(keep) > 1 else ()
    return {at: cells for half in halves for at, cells in _typed(book, tab, start, half).items()}


def _with_xls_errors(
    text: pl.DataFrame, content: bytes, book: fastexcel.ExcelReader, tab: str, start: int
) -> pl.DataFrame:
    sheet = book.load_sheet(tab, header_row=None, n_rows=0, dtypes="string")
    errors = _xls_errors(content, tab)
    row = pl.int_range(start, start + len(text))
    return text.with_columns(
        row.replace_strict(found, default=pl.nth(one.index)).alias(str(one.index))
        for one in sheet.selected_columns
        if (found := errors.get(one.absolute_index))
    )


def _merged(text: pl.Series, typed: pl.Series | None) -> pl.Series:
    """Return the typed column, unless it has lost an error, or a "None" that may be a name."""
    if typed is None:
        return text
    lost = _is_error(text) | ((text == "None") & (not typed.dtype.is_temporal()))
    if not lost.any():
        return typed.alias(text.name)
    if typed.dtype.is_float():  # as text, fastexcel keeps nine decimals
        return typed.cast(pl.String).str.strip_suffix(".0").fill_null(text).alias(text.name)
    return text


def _is_error(text: pl.Series) -> pl.Series:
    return text.str.contains(_ERROR).fill_null(False)


def _check_column(sheet: Sheet, name: str) -> None:
    """Refuse the cells that would mislead a caller, or its message, if they came as text."""
    cells = sheet.column(name)
    if cells.dtype != pl.String:
        return
    if (found := cells == _UNCALCULATED).any():
        raise sheet.fault(
            name,
            found,
            "stands for a formula with no stored value; open the workbook in a spreadsheet "
            "program, and save it again",
        )
    durations = cells.str.contains(_AS_DATE)
    words = cells.str.contains(r"^\D") & filled(cells).is_not_null()
    if 2 * durations.sum() >= (~words).sum() > 0 and words.any():
        raise sheet.fault(name, words, "is text among durations; correct it, or empty the cell")


def _with_errors_as_text(content: bytes) -> bytes:
    """Return an .xlsx or .ods file in which error cells and uncalculated formulas are text."""
    with zipfile.ZipFile(io.BytesIO(content)) as book:
        changed = {}
        for name in filter(_SHEET.fullmatch, book.namelist()):
            xml = book.read(name)
            if (shown := (_patch_ods if name == "content.xml" else _patch_xlsx)(xml)) != xml:
                changed[name] = shown
        if not changed:
            return content
        with zipfile.ZipFile(copy := io.BytesIO(), "w") as out:
            for name in dict.fromkeys(book.namelist()):
                out.writestr(name, changed.pop(name) if name in changed else book.read(name))
    return copy.getvalue()


def _xls_errors(content: bytes, tab: str) -> dict[int, dict[int, str]]:
    """Return the error cells of a worksheet in an .xls file, by column and row from 0."""
    # xlrd is stricter than fastexcel about a file's structure, and fails with any kind of error.
    with suppress(Exception):
        book = xlrd.open_workbook(
            file_contents=content,
            on_demand=True,
            ignore_workbook_corruption=True,
            logfile=io.StringIO(),
        )
        sheet = book.sheet_by_name(tab)
        return {
            column: {
                row: text
                for row, kind in enumerate(sheet.col_types(column))
                if kind == xlrd.XL_CELL_ERROR
                and (text := xlrd.error_text_from_code[sheet.cell_value(row, column)]) != "#N/A"
            }
            for column in range(sheet.ncols)
        }
    return {}


def _patch_xlsx(xml: bytes) -> bytes:
    xml = _XLSX_ERROR.sub(b't="str"', xml)
    return _XLSX_UNCALCULATED.sub(_mark_uncalculated, xml) if re.search(rb"f[ >]", xml) else xml


def _mark_uncalculated(cell: re.Match[bytes]) -> bytes:
    prefix, attributes, empty_value = cell.groups()
    # The formula gave "", a true blank.
    if empty_value and _XLSX_TYPE.findall(attributes) == [b"str"]:
        return cell[0]
    value = b"<%bv>%b</%bv>" % (prefix, _UNCALCULATED.encode(), prefix)
    return b'<%bc%b t="str">%b</%bc>' % (prefix, _XLSX_TYPE.sub(b"", attributes), value, prefix)


def _patch_ods(xml: bytes) -> bytes:
    xml = _ODS_ERROR.sub(b'office:value-type="string"', xml)
    marked = b'office:value-type="string" office:string-value="%b"' % _UNCALCULATED.encode()
    return _ODS_UNCALCULATED.sub(rb"<table:table-cell\1 " + marked, xml)
