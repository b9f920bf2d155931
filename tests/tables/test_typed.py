"""Workbooks and Parquet files keep their types, and are known by content and not by name."""

import os
import zipfile
from datetime import datetime, timedelta
from pathlib import Path

import polars as pl
import pytest
import xlsxwriter

from belated.core.errors import BelatedError
from belated.tables import read_sheet

MAY, JUNE = datetime(2024, 5, 1, 9, 30), datetime(2024, 6, 2)
SAMPLES = Path(__file__).parent / "samples"  # written by DuckDB, PyArrow and xlwt
HEADER = ["at", "won", "wait"]


def workbook(path, *tabs):
    with xlsxwriter.Workbook(path, {"default_date_format": "yyyy-mm-dd hh:mm"}) as book:
        for rows in tabs:
            tab = book.add_worksheet()
            for at, row in enumerate(rows):
                tab.write_row(at, 1, row)
    return path


def test_a_workbook_keeps_its_types_and_row_numbers_below_a_title(tmp_path):
    rows = [[], ["Offers"], [], HEADER, [MAY, True, 1.234], [], [JUNE, False, 1 / 3]]
    sheet = read_sheet(workbook(tmp_path / "misnamed.csv", [], rows))
    assert sheet.names == ("at", "won", "wait")
    assert sheet.column("at").to_list() == [MAY, JUNE]
    assert sheet.column("won").dtype == pl.Boolean
    assert sheet.numbers("wait").to_list() == [1.234, 1 / 3]
    assert sheet.rows.to_list() == [5, 7]


def test_the_worksheet_with_the_wanted_columns_is_the_one_read(tmp_path):
    path = workbook(tmp_path / "a.xlsx", [["Read me"]], [HEADER, [MAY, True, 4]])
    assert read_sheet(path, ["Wait"]).numbers("wait").to_list() == [4]
    assert read_sheet(path).numbers("wait").to_list() == [4]


def test_a_second_worksheet_of_data_is_not_left_out_in_silence(tmp_path):
    path = workbook(tmp_path / "a.xlsx", [["wait"], [1]], [["wait"], [2]])
    with pytest.warns(UserWarning, match="'Sheet1' and not 'Sheet2'"):
        assert read_sheet(path).numbers("wait").to_list() == [1]


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ([["wait"], *[[1]] * 1500, ["soon"]], r"row 1502.*'soon' is not a number"),
        ([["wait"], [MAY]], r"row 2.*'2024-05-01 09:30:00' is not a number"),
        ([["who", "wait"], ["a", 1], ["Total", 1]], "row 3: 'Total'"),
        ([], "is empty"),
    ],
)
def test_a_fault_in_a_workbook_is_named(tmp_path, rows, message):
    with pytest.raises(BelatedError, match=message):
        read_sheet(workbook(tmp_path / "a.xlsx", rows)).numbers("wait")


def test_parquet_keeps_its_types_and_tells_an_empty_row_from_a_blank_cell(tmp_path):
    path = tmp_path / "log [1].data"
    with path.open("wb") as stream:
        pl.DataFrame({"at": [MAY, None, JUNE], "wait": [3, None, None]}).write_parquet(stream)
    assert read_sheet(path).column("at").to_list() == [MAY, JUNE]
    sheet = read_sheet(path, ["Wait"])
    assert sheet.names == ("wait",)
    assert sheet.numbers("wait").to_list() == [3, None]
    assert sheet.rows.to_list() == [1, 3]


def with_cells(path, *cells):
    """Write a workbook whose column `x` has these cells, given as what follows `<c r="B2"`."""
    workbook(path, [["x", "arm"], *[[777, "a"]] * len(cells)])
    with zipfile.ZipFile(path) as book:
        parts = {name: book.read(name).decode() for name in book.namelist()}
    for cell in cells:
        name = "xl/worksheets/sheet1.xml"
        parts[name] = parts[name].replace("><v>777</v></c>", f"{cell}</c>", 1)
    with zipfile.ZipFile(path, "w") as book:
        for name, part in parts.items():
            book.writestr(name, part)
    return path


@pytest.mark.parametrize("formula", ["", "<f>1/A1</f>", '<f t="shared" si="0"/>'])
@pytest.mark.parametrize("error", ["#REF!", "#DIV/0!", "#NAME?", "#VALUE!", "#NUM!", "#SPILL!"])
def test_an_error_cell_is_text_as_in_csv_and_harmless_elsewhere(tmp_path, error, formula):
    cells = "><v>1.5</v>", f' t="e">{formula}<v>{error}</v>', ' t="e"><v>#N/A</v>'
    path = with_cells(tmp_path / "a.xlsx", *cells)
    assert read_sheet(path, ["x"]).column("x").to_list() == ["1.5", error, None]
    assert len(read_sheet(path, ["arm"])) == 3


@pytest.mark.parametrize("value", ["", "<v/>", "<v />", "<v></v>"])
def test_a_formula_with_no_stored_value_is_refused_only_where_it_is_wanted(tmp_path, value):
    path = with_cells(tmp_path / "a.xlsx", "><f>1+1</f><v>2</v>", f"><f>1+2</f>{value}")
    with pytest.raises(BelatedError, match=r"row 3, column 'x'.* no stored value"):
        read_sheet(path, ["x"])
    assert len(read_sheet(path, ["arm"])) == 2


def test_a_formula_that_gave_empty_text_is_a_blank(tmp_path):
    path = with_cells(tmp_path / "a.xlsx", "><v>2</v>", ' t="str"><f>""</f><v></v>')
    assert read_sheet(path, ["x"]).numbers("x").to_list() == [2, None]


def test_an_error_cell_of_an_xls_file_is_text():
    sheet = read_sheet(SAMPLES / "errors.xls", ["arm", "wait"])
    assert sheet.column("wait").to_list() == ["1.5", "#REF!", None]
    assert sheet.column("arm").to_list() == ["None", "10", "20"]


def test_an_error_cell_of_an_ods_file_is_text(tmp_path):
    def table(cell):
        word = 'office:value-type="string"><text:p>x</text:p></table:table-cell'
        cells = word, 'office:value-type="float" office:value="2"/', cell
        rows = (f"<table:table-row><table:table-cell {one}></table:table-row>" for one in cells)
        with zipfile.ZipFile(path := tmp_path / "a.ods", "w") as book:
            book.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
            book.writestr("META-INF/manifest.xml", "<manifest:manifest/>")
            book.writestr(
                "content.xml", f'<table:table table:name="a">{"".join(rows)}</table:table>'
            )
        return read_sheet(path, ["x"]).column("x").to_list()

    error = 'office:value-type="string" office:string-value="" calcext:value-type="error">'
    assert table(f"{error}<text:p>#DIV/0!</text:p></table:table-cell") == ["2", "#DIV/0!"]
    with pytest.raises(BelatedError, match="no stored value"):
        table('table:formula="of:=1+1"/')


def test_none_among_numbers_is_a_name_and_costs_no_digits(tmp_path):
    path = workbook(tmp_path / "a.xlsx", [["arm"], ["None"], [10], [1 / 3]])
    assert read_sheet(path, ["arm"]).column("arm").to_list() == ["None", "10", str(1 / 3)]


def test_durations_among_text_matter_only_where_they_are_wanted(tmp_path):
    with xlsxwriter.Workbook(
        path := tmp_path / "a.xlsx", {"default_date_format": "[h]:mm"}
    ) as book:
        tab, hours = book.add_worksheet(), timedelta(hours=3)
        for at, row in enumerate([["mixed", "wait", "x"], [hours, hours, 1], ["soon", "NA", 2]]):
            tab.write_row(at, 0, row)
    assert read_sheet(path, ["wait"]).column("wait").to_list() == [hours, None]
    assert read_sheet(path).column("x").to_list() == [1, 2]
    with pytest.raises(BelatedError, match=r"row 3.*'soon' is text among durations"):
        read_sheet(path, ["mixed"])


def test_parquet_keeps_a_time_zone_even_if_it_is_a_bare_offset(capfd):
    before = dict(os.environ)
    sheet = read_sheet(SAMPLES / "zones.parquet")
    assert sheet.column("india").to_list() == ["2024-01-02T01:30:00+05:30", None]
    assert sheet.column("marquesas")[0] == "2024-01-01T10:30:00-09:30"
    assert sheet.column("tokyo")[0].isoformat() == "2024-01-02T05:00:00+09:00"
    assert read_sheet(SAMPLES / "zones.parquet", ["x"]).others.width == 3
    assert (dict(os.environ), capfd.readouterr().err) == (before, "")


def test_parquet_gives_uuids_as_text_and_passes_over_intervals():
    ids = ["12345678-1234-5678-9abc-def012345678", "00000000-0000-0000-0000-000000000001"]
    path = SAMPLES / "interval.parquet"
    assert read_sheet(path).column("id").to_list() == ids
    assert read_sheet(path, ["x"]).others.to_dict(as_series=False) == {"id": ids}
    with pytest.raises(BelatedError, match="'wait' holds SQL intervals"):
        read_sheet(path, ["x", "wait"])
