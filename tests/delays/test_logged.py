"""Delays come from the right column of a user's file, and nothing is skipped in silence."""

import numpy as np
import pytest

from belated.core.errors import BelatedError
from belated.delays.logged import read_delays

pytestmark = pytest.mark.filterwarnings("error")


@pytest.fixture
def read(tmp_path):
    def read(content, column=None):
        path = tmp_path / "delays.csv"
        path.write_text(content, encoding="utf-8")
        return read_delays(str(path), column)

    return read


@pytest.mark.parametrize(
    ("content", "column"),
    [
        ("3\n\n0.5\n", None),
        ("who,hours\na,3\n,\nb,0.5\n", None),
        (",hours\n0,3\n1,0.5\n", "hours"),
        ("id,Delay,delay_cost\n1,3,9\n2,0.5,9\n", None),
        ("id,delay_hours,delay_reason\n1,3,rain\n2,0.5,snow\n", None),
        ("hours,delay_reason\n3,rain\n0.5,snow\n", None),
        ("delay,wait_time\n1,3\n2,0.5\n", "Wait Time"),
    ],
)
def test_the_column_is_the_one_asked_for_or_named_for_delays_or_numeric(read, content, column):
    delays = read(content, column)
    assert delays.dtype == np.float64
    assert delays.tolist() == [3, 0.5]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("id,hours\n1,3\n", r"'id', 'hours'; write log:.*delays.csv,column=NAME"),
        ("id,city\n1,Oslo\n", "column=NAME"),
        ("delay_a,delay_b\n1,3\n", "column=NAME"),
        ("id,hours\n1,3\n2,soon\n", "column=NAME"),
        ("id,delay_hours\n1,3 h\n2,4 h\n", r"row 2.*'3 h' is not a number"),
        ("delay\n3\n\n-1\n", r"row 4.*'-1' is not a delay"),
        ("delay\n3\ninf\n", r"row 3.*'inf' is not a delay"),
        ("delay\n3\nNaN\n", r"row 3.*'NaN' is not a delay"),
        ("delay\n", "has no delays"),
        ("id,delay\n1,\n2,NA\n", "has no delays"),
    ],
)
def test_a_file_without_clear_delays_is_refused(read, content, message):
    with pytest.raises(BelatedError, match=message):
        read(content)


@pytest.mark.parametrize("column", [None, "delay"])
def test_blank_delays_are_skipped_with_one_warning_that_counts_them(read, column):
    with pytest.warns(UserWarning, match=r"skipped 2 of 4 rows.*row 3.*lost=0.5") as caught:
        delays = read("id,delay\n1,3\n2,\n,\n3,N/A\n4,7\n", column)
    assert len(caught) == 1
    assert delays.tolist() == [3, 7]


def test_a_last_delay_that_is_the_sum_of_the_rest_is_pointed_out(read):
    with pytest.warns(UserWarning, match="row 6: 26 is the sum"):
        read("delay\n3\n5\n7\n11\n26\n")
