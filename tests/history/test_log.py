"""Both forms of log are read to the same rows, and no row goes missing unnamed."""

from dataclasses import replace

import polars as pl
import pytest

from belated.core.errors import BelatedError
from belated.history.layout import Layout
from belated.history.reading import read_log
from belated.history.spans import read_span

DATES = Layout("offer", decided="sent", outcome_at="won")
DURATIONS = Layout("offer", duration="time", event="won")
SHOP = """offer,sent,won,land,paid
none,2024-01-01,2024-01-03 12:00,DE,$5.50
mail,2024-01-11,,FR,-
,2024-01-12,,DE,
mail,,,DE,
mail,2024-01-13,2024-01-02,DE,$1
mail,2024-01-21 12:00,2024-01-21,DE,"$1,200.00"
"""


@pytest.fixture
def read(tmp_path):
    def read(text, layout=DATES, encoding="utf-8", **changes):
        (tmp_path / "log.csv").write_text(text, encoding)
        return read_log(tmp_path / "log.csv", replace(layout, **changes))

    return read


def rows(log):
    return log.decisions.select("action", "days", "event").rows()


def test_a_row_with_no_outcome_is_watched_until_the_latest_date(read):
    assert rows(read(SHOP)) == [("none", 2.5, True), ("mail", 10.5, False), ("mail", 0, True)]


def test_rows_left_out_are_counted_and_named(read):
    log = read(SHOP)
    assert log.rows == 6
    assert log.skipped == {
        "no action": (1, [4]),
        "no decision date": (1, [5]),
        "outcome before decision": (1, [6]),
    }


def test_as_of_hides_what_came_later_but_not_the_day_itself(read):
    log = read(SHOP, as_of="2024-01-02")
    assert rows(log) == [("none", 1, False)]
    assert log.skipped["decided after --as-of"].total == 4
    assert rows(read(SHOP, as_of="2024-01-03")) == [("none", 2.5, True)]


@pytest.mark.parametrize(
    ("changes", "kept"),
    [
        ({"since": "2024-01-11"}, [3, 7]),
        ({"only": ["none"]}, [2]),
        ({"only": ["Mail, none", "land=de"]}, [2, 7]),
    ],
)
def test_filters_narrow_the_rows(read, changes, kept):
    log = read(SHOP, **changes)
    assert log.decisions["row"].to_list() == kept
    assert len(kept) + sum(skipped.total for skipped in log.skipped.values()) == 6


def test_spellings_of_an_action_become_the_commonest(read):
    log = read("offer,time,won\nCafé,1,1\nCafé,1,0\nCAFÉ.,1,0\nCafe\u0301,1,0\nb,1,0", DURATIONS)
    assert log.decisions["action"].to_list() == ["Café"] * 4 + ["b"]
    assert "Read 'Cafe\u0301', 'CAFÉ.' as 'Café'" in log.warnings[0]


def test_in_a_column_of_ticks_a_blank_is_no(read):
    assert rows(read("offer,time,won\na,1,x\nb,2,", DURATIONS)) == [("a", 1, True), ("b", 2, False)]


def test_amounts_may_carry_their_currency(read):
    assert read(SHOP, value="paid").outcomes["value"].to_list() == [5.5, 1200]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_a_log_as_a_spreadsheet_saves_it(read, encoding):
    text = "Export\n\n Offer ;TIME;Won\nGrüße;36,0;WAHR\n;;\nb;12;no\nb;;1\nb;-1;1\nb;1;\n"
    log = read(text, DURATIONS, encoding, unit="hours")
    assert rows(log) == [("Grüße", 1.5, True), ("b", 0.5, False)]
    assert list(log.skipped) == ["no duration", "negative duration", "no event flag"]


@pytest.mark.parametrize("write", [pl.DataFrame.write_parquet, pl.DataFrame.write_excel])
def test_typed_files_give_the_same_rows(tmp_path, write):
    table = pl.DataFrame({"offer": [1, 2], "time": [1.5, 3.0], "won": [True, False]})
    write(table, tmp_path / "log.xlsx")
    assert rows(read_log(tmp_path / "log.xlsx", DURATIONS)) == [("1", 1.5, True), ("2", 3, False)]


@pytest.mark.parametrize(
    ("text", "changes", "message"),
    [
        ("a,1,1", {"action": "ofer"}, "did you mean 'offer'.*'offer', 'time', 'won'"),
        ("a,1,1\nb,soon,1", {}, "row 3, column 'time': 'soon' is not a number"),
        ("a,1,2", {}, "row 2, column 'won': '2' is neither yes nor no"),
        ("a,inf,1", {}, "row 2.*over a thousand years"),
        ("a,1,1", {"only": ["b"]}, "never holds 'b'.*'a'"),
        ("a,1,1", {"event": None}, "fits is --duration COLUMN --event COLUMN"),
        ("a,1,1", {"event": "Time"}, "two flags name column"),
        ("a,1,1", {"since": "2024-01-01"}, "add --decided"),
        ("a,1,1", {"unit": "m"}, "not a unit of time"),
        ("", {}, "no rows"),
    ],
)
def test_a_mistake_is_named(read, text, changes, message):
    with pytest.raises(BelatedError, match=message):
        read(f"offer,time,won\n{text}", DURATIONS, **changes)


@pytest.mark.parametrize(("paid", "message"), [("1e31", "too large"), ("€2", "second currency")])
def test_a_bad_amount_is_named(read, paid, message):
    with pytest.raises(BelatedError, match=f"row 6.*{message}"):
        read(SHOP.replace("$1\n", f"{paid}\n"), value="paid")


@pytest.mark.parametrize("text", ["0d", "-3d", "nan", "", "2000y"])
def test_a_window_must_be_a_length_of_time(text):
    with pytest.raises(BelatedError, match="such as 90d"):
        read_span(text)
