"""Frames are read as Parquet files are, whichever library made them."""

import uuid
from datetime import UTC, date, datetime, timedelta, timezone
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pytest

from belated.core.errors import BelatedError
from belated.tables import read_sheet

MAY, INDIA = datetime(2024, 5, 1, 23, 30), timezone(timedelta(hours=5, minutes=30))
ROWS = [
    {"arm": "A", "at": MAY, "wait": timedelta(hours=1), "x": 1.5, "won": True},
    {"arm": None, "at": None, "wait": None, "x": float("nan"), "won": None},
    {"arm": "B", "at": None, "wait": None, "x": float("nan"), "won": False},
]
MAKERS = {
    "list": list,
    "Polars": pl.DataFrame,
    "lazy": pl.LazyFrame,
    "pandas": pd.DataFrame,
    "nullable": lambda rows: pd.DataFrame(rows).convert_dtypes(),
    "objects": lambda rows: pd.DataFrame(rows).astype(object),
    "records": lambda rows: pd.DataFrame(rows).to_dict("records"),
    "categories": lambda rows: pd.DataFrame(rows).astype("category"),
    "indexed": lambda rows: pd.DataFrame(rows).set_index(["arm", "at"]),
    "indexed and kept": lambda rows: pd.DataFrame(rows).set_index("arm", drop=False),
}


@pytest.mark.parametrize("maker", MAKERS)
def test_every_kind_of_frame_gives_the_same_table(maker):
    frame = MAKERS[maker](ROWS)
    sheet = read_sheet(frame)
    for name, value in ROWS[0].items():
        assert sheet.column(name).to_list() == [value, {"arm": "B", "won": False}.get(name)]
    sheet = read_sheet(frame, ["X"])
    assert (sheet.path, sheet.names, sheet.rows.to_list()) == ("the frame", ("x",), [1, 3])
    assert sheet.others["arm"].to_list() == ["A", "B"]


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        ([1, "a", 2.0, True, np.nan], ["1", "a", "2", "true", None]),
        ([np.int64(1), np.float32(0.5), pd.NA], [1, 0.5, None]),
        ([2**70, 2**53 + 1, 3], [str(2**70), str(2**53 + 1), "3"]),
        ([Decimal("1.50"), Decimal("NaN")], ["1.50", None]),
        ([uuid.UUID(int=1)], ["00000000-0000-0000-0000-000000000001"]),
        ([date(2024, 5, 1), pd.NaT], [date(2024, 5, 1), None]),
        ([np.datetime64(MAY, "ns"), np.datetime64("NaT", "ns")], [MAY, None]),
        ([MAY.replace(tzinfo=INDIA), MAY], ["2024-05-01T23:30:00+05:30", "2024-05-01 23:30:00"]),
    ],
)
def test_objects_keep_their_values(cells, expected):
    for frame in (
        [{"x": cell, "n": 1} for cell in cells],
        pd.DataFrame({"x": pd.Series(cells, dtype=object), "n": 1}),
        pl.DataFrame({"x": pl.Series(cells, dtype=pl.Object)}).with_columns(n=1),
    ):
        assert read_sheet(frame, ["x"]).column("x").to_list() == expected


@pytest.mark.parametrize("zone", [UTC, "Europe/Oslo", INDIA, "-03:00", "dateutil/Asia/Tokyo"])
def test_a_pandas_time_keeps_its_local_day(zone):
    times = pd.Series([MAY, None]).dt.as_unit("s").dt.tz_localize(zone)
    found, blank = read_sheet(pd.DataFrame({"at": times, "n": 1})).column("at")
    assert (found if isinstance(found, str) else found.isoformat()) == times[0].isoformat()
    assert blank is None


def test_a_frame_is_left_as_it_was():
    frame = pd.DataFrame({"x": ["a", np.nan], 7: [[1], {}]}, dtype=object).rename_axis("row")
    before = frame.copy()
    assert read_sheet(frame).names == ("row", "x", "7")
    pd.testing.assert_frame_equal(frame, before)


@pytest.mark.parametrize("frame", [pl.DataFrame({"x": [], "y": []}), pd.DataFrame(columns=[*"xy"])])
def test_a_frame_may_have_no_rows(frame):
    assert len(read_sheet(frame, ["x"])) == 0


@pytest.mark.parametrize(
    ("source", "message"),
    [
        (None, "not a value of type NoneType"),
        ({"x": [1]}, "not a value of type dict"),
        (pd.Series([1]), "not a value of type Series"),
        ([{"x": 1}, [2]], r"row 2: \[2\] is not a dictionary"),
        ([], "the frame is empty"),
        (pd.DataFrame([[1, 2]], columns=["x", "x"]), "2 columns that 'x' could mean"),
    ],
)
def test_what_is_no_table_is_refused(source, message):
    with pytest.raises(BelatedError, match=message):
        read_sheet(source, ["x"])
