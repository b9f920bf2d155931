"""Dates mean the same however they are spelt, and an ambiguous one is never guessed."""

import re
from datetime import UTC, date, datetime

import polars as pl
import pytest

from belated.core.errors import BelatedError
from belated.tables import Sheet
from belated.tables.dates import read_date, read_dates

DAY = (date(2024, 3, 25) - date(1970, 1, 1)).days


def read(*columns, order=None):
    names = tuple("ab"[: len(columns)])
    rows = pl.Series(range(2, 2 + len(columns[0])))
    sheet = Sheet("log.csv", names, tuple(map(pl.Series, columns)), rows, ".")
    return [one["time"].to_list() for one in read_dates([(sheet, name) for name in names], order)]


@pytest.mark.parametrize(
    "cell",
    [
        *["2024-03-25", "2024/3/25", "2024.03.25", "20240325", "25.03.2024", "25.3.24", "3/25/24"],
        *["25/03/2024", "03-25-2024", "25 March 2024", "March 25th, 2024", "25-Mar-24", "45376"],
        *["Monday, March 25, 2024", "25. März 2024", "25 de marzo de 2024", "2024年3月25日"],
        *["25MAR2024", date(2024, 3, 25), 20240325, 45376.0],
    ],
)
def test_a_date_in_any_spelling(cell):
    assert read([cell]) == [[DAY]]


@pytest.mark.parametrize(
    "cell",
    [
        *["2024-03-25 18:00:00", "2024-03-25T18:00Z", "2024-03-25T20:00:00.000+02:00"],
        *["2024-03-26 01:00:00+07", "2024-03-25 23:30:00 +0530", "2024-03-25 18:00:00 UTC"],
        *["3/25/2024 6:00 PM", "25.03.2024, 18:00", "Mon, 25 Mar 2024 14:00:00 EDT"],
        *["Mon Mar 25 18:00:00 2024", "20240325T180000Z", "March 25, 2024 at 6:00 p.m."],
        *["Mon Mar 25 2024 19:00:00 GMT+0100 (Central European Time)", "45376,75"],
        *["2024-03-25T19:00:00+01:00[Europe/Paris]", "1711389600", 1711389600000],
        *["2024-03-25 13:00:00 EST-0500", "2024-03-25 13:00:00 -0500 EST", "1.7113896e+15"],
        *["2024-03-25 23:30 IST+05:30", "2024-03-26 02:00 CST+0800", "2024-03-25 13:00 (EST)"],
        *["2024-03-25 13:00 UTC−5", "2024-03-25 20:00 (GMT+2)", "2024-03-25 1:00 PM EST-05"],
        *[datetime(2024, 3, 25, 18), datetime(2024, 3, 25, 18, tzinfo=UTC)],
    ],
)
def test_a_time_in_any_spelling_and_zone(cell):
    assert read([cell]) == [[DAY + 0.75]]


def test_twelve_in_the_morning_is_midnight():
    assert read(["3/25/2024 12:00 AM", "3/25/2024 12:00 PM"]) == [[DAY, DAY + 0.5]]


def test_blanks_and_their_markers_are_no_date():
    assert read([None, "N/A", "NaT", "-", "0000-00-00 00:00:00"]) == [[None] * 5]


@pytest.mark.parametrize(
    "cell",
    [
        *["0", "-1", "1970-01-01", "1969-12-31 19:00:00", "1900-01-01", "0001-01-01T00:00:00Z"],
        *["01/01/0001", "9999-12-31", "31.12.2099", "1/0/1900", "infinity", "1753-01-01"],
    ],
)
def test_a_placeholder_is_no_date(cell):
    assert read(["2024-03-25"] * 2, ["2024-03-25", cell]) == [[DAY] * 2, [DAY, None]]


def test_a_typed_placeholder_is_no_date():
    assert read([date(2024, 3, 25), date(1, 1, 1), date(9999, 12, 31)]) == [[DAY, None, None]]


def test_the_first_day_of_1970_is_a_date_in_a_log_of_that_time():
    assert read(["1969-11-02"], ["1970-01-01"]) == [[-60], [0]]


@pytest.mark.parametrize(
    ("cell", "message"),
    [("2924-03-25", "not in the years 1700 to 2200"), ("1.71139E+12", "lost its last digits")],
)
def test_a_date_that_cannot_be_right_is_named(cell, message):
    with pytest.raises(BelatedError, match=f"row 2.*{message}"):
        read([cell])


def test_one_column_settles_the_order_of_another():
    assert read(["01/03/2024"], ["25/03/2024"]) == [[DAY - 24], [DAY]]


def test_an_ambiguous_order_needs_the_flag():
    with pytest.raises(BelatedError, match=r"row 2.*2024-03-01 or 2024-01-03.*--date-order dmy"):
        read(["01/03/2024"])
    with pytest.raises(BelatedError, match="--date-order ymd"):
        read(["24-03-25"])
    assert read(["03/01/2024"], order="mdy") == read(["24-03-01"], order="ymd") == [[DAY - 24]]


@pytest.mark.parametrize(
    "cell",
    [
        "soon",
        "2024-02-30",
        "12",
        "2024-03-25 25:00:00",
        "2024-03-25 9:00 IST",
        "2024-03-25 9:00 EST+5",
        "2024-03-25 9:00 +2500",
        "2024-03-25T09:00[Asia/Tokyo]",
    ],
)
def test_a_cell_that_is_no_date_is_named(cell):
    with pytest.raises(BelatedError, match=f"row 3, column 'a': '{re.escape(cell)}' is not a date"):
        read(["2024-03-25", cell])


def test_a_typed_date_is_read_by_the_same_rules():
    assert read_date("25 Mar 2024", "--since") == DAY
    with pytest.raises(BelatedError, match="--since '1/3/2024' could be more than one date"):
        read_date("1/3/2024", "--since")
