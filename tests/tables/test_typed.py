"""Workbooks and Parquet files keep their types, and are known by content and not by name."""

from datetime import datetime

import polars as pl
import pytest
import xlsxwriter

from belated.core.errors import BelatedError
from belated.tables import read_sheet

MAY, JUNE = datetime(2024, 5, 1, 9, 30), datetime(2024, 6, 2)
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
