import pytest

from belated.core.errors import BelatedError
from belated.history.layout import Layout
from belated.history.reading import read_log


def context(tmp_path, cells):
    path = tmp_path / "log.csv"
    path.write_text("arm,days,event,fact\n" + "".join(f'a,1,0,"{cell}"\n' for cell in cells))
    layout = Layout("arm", duration="days", event="event", context=["fact"])
    return read_log(path, layout).decisions["context"].struct.field("fact").to_list()


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["3", "", "N/A", "4.5", "-"], [3.0, None, None, 4.5, None]),
        (["0", "1"], [0.0, 1.0]),
        (["12,50 €", "3,00 €"], [12.5, 3.0]),
        (["TRUE", "false", ""], [True, False, None]),
        (["Yes", "no"], [True, False]),
        (["NO", "NO"], ["NO", "NO"]),
        (["F", "F"], ["F", "F"]),
        (["01067", "10115"], ["01067", "10115"]),
        (["36", "38", "XL"], ["36", "38", "XL"]),
        (["none", "gold", ""], ["none", "gold", None]),
        (["", ""], [None, None]),
    ],
)
def test_a_column_of_context_takes_the_kind_that_all_its_cells_have(tmp_path, cells, expected):
    assert repr(context(tmp_path, cells)) == repr(expected)


def test_an_infinite_number_in_context_is_refused_by_row(tmp_path):
    with pytest.raises(BelatedError, match=r"row 3.*too large"):
        context(tmp_path, ["1", "inf"])


def test_the_outcome_cannot_also_be_context():
    with pytest.raises(BelatedError, match="two flags name column"):
        Layout("arm", duration="days", event="event", context=["Event"])


def test_a_row_that_is_left_out_does_not_make_numbers_text(tmp_path):
    path = tmp_path / "log.csv"
    path.write_text("arm,days,event,Price\na,1,0,3\n,,,free\nb,1,0,4\n")
    log = read_log(path, Layout("arm", duration="days", event="event", context=["price"]))
    assert log.decisions["context"].to_list() == [{"price": 3.0}, {"price": 4.0}]


def test_padding_after_a_name_makes_no_other_action():
    rows = [{"arm": arm, "click": 1} for arm in ("a", "a\0\0", "b")]
    assert read_log(rows, Layout("arm", event="click")).decisions["action"].to_list() == [*"aab"]
