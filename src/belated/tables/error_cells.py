"""Show the cells of a workbook that hold no value, which fastexcel cannot tell from blanks."""

import io
import re
import zipfile
from contextlib import suppress

import xlrd

UNCALCULATED = "#FORMULA!"  # stands for a formula whose value was never stored
ERROR = r"^#(?:[A-Z/0]+[!?]|GETTING_DATA)$"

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


def with_errors_as_text(content: bytes) -> bytes:
    """Return an .xlsx or .ods file in which error cells and uncalculated formulas are text."""
    with zipfile.ZipFile(io.BytesIO(content)) as book:
        changed = {}
        for name in filter(_SHEET.fullmatch, book.namelist()):
            xml = book.read(name)
            if (shown := (_ods if name == "content.xml" else _xlsx)(xml)) != xml:
                changed[name] = shown
        if not changed:
            return content
        with zipfile.ZipFile(copy := io.BytesIO(), "w") as out:
            for name in dict.fromkeys(book.namelist()):
                out.writestr(name, changed.pop(name) if name in changed else book.read(name))
    return copy.getvalue()


def xls_errors(content: bytes, tab: str) -> dict[int, dict[int, str]]:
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


def _xlsx(xml: bytes) -> bytes:
    xml = _XLSX_ERROR.sub(b't="str"', xml)
    return _XLSX_UNCALCULATED.sub(_marked, xml) if re.search(rb"f[ >]", xml) else xml


def _marked(cell: re.Match[bytes]) -> bytes:
    prefix, attributes, empty_value = cell.groups()
    if empty_value and _XLSX_TYPE.findall(attributes) == [b"str"]:  # it gave "", a true blank
        return cell[0]
    value = b"<%bv>%b</%bv>" % (prefix, UNCALCULATED.encode(), prefix)
    return b'<%bc%b t="str">%b</%bc>' % (prefix, _XLSX_TYPE.sub(b"", attributes), value, prefix)


def _ods(xml: bytes) -> bytes:
    xml = _ODS_ERROR.sub(b'office:value-type="string"', xml)
    marked = b'office:value-type="string" office:string-value="%b"' % UNCALCULATED.encode()
    return _ODS_UNCALCULATED.sub(rb"<table:table-cell\1 " + marked, xml)
