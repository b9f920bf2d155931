"""Rows that cannot be used never bias a rate in silence."""

import numpy as np
import pytest

from belated.core.errors import BelatedError
from belated.history.diagnostics import log_warnings
from belated.history.layout import Layout
from belated.history.reading import read_log

DATES = {"decided": "at", "outcome_at": "done"}
DELAYS = {"decided": "at", "duration": "delay", "event": "sale"}


def shop(count=2000, rate=0.05):
    rng, rows = np.random.default_rng(0), []
    for number in range(count):
        day, sale = 1 + number * 25 // count, rng.random() < rate
        rows.append(
            {"user": f"u{number}", "arm": "AB"[number % 2], "at": f"2025-03-{day:02}"}
            | {"sale": int(sale), "delay": 2 if sale else None}
            | {"done": f"2025-03-{day + 2:02}" if sale else None}
        )
    return rows


def spoilt(which, change, share=0.4):
    rng = np.random.default_rng(1)
    return [row | change if which(row) and rng.random() < share else row for row in shop()]


def sold(row):
    return row["sale"] == 1


@pytest.mark.parametrize(
    ("which", "change", "flags", "message"),
    [
        (sold, {"delay": None}, DELAYS, "with an outcome.*no duration.*leave out --duration"),
        (sold, {"delay": -9}, DELAYS, "with an outcome.*add --never=-9"),
        (sold, {"done": None}, DATES | {"event": "sale"}, "leave out --outcome-at"),
        (sold, {"at": None}, DATES, "with an outcome.*no decision date"),
        (sold, {"arm": None}, DATES, "with an outcome.*--only A,B"),
        (lambda row: not sold(row), {"sale": None}, DELAYS, "no outcome.*--event sale=1"),
        (lambda row: not sold(row), {"done": "2000-01-01"}, DATES, "--never 2000-01-01"),
        (lambda row: row["arm"] == "B", {"at": None}, DATES, "of the action 'B'"),
    ],
)
def test_many_rows_lost_from_one_side_stop_the_reading(which, change, flags, message):
    with pytest.raises(BelatedError, match=message):
        read_log(spoilt(which, change), Layout("arm", **flags))


@pytest.mark.parametrize(
    ("change", "flags"),
    [({"sale": None}, DELAYS | {"event": "sale=1"}), ({"done": "2000-01-01 00:00"}, DATES)],
)
def test_the_flag_that_is_offered_reads_them(change, flags):
    rows = spoilt(lambda row: not sold(row), change)
    log = read_log(rows, Layout("arm", never=["2000-01-01"], **flags))
    assert (log.skipped, len(log.outcomes)) == ({}, sum(map(sold, shop())))


def test_a_smaller_loss_from_one_side_is_a_warning():
    log = read_log(spoilt(sold, {"delay": None}, share=0.07), Layout("arm", **DELAYS))
    assert "biases the rates (no duration" in log.warnings[0]


def test_rows_lost_at_random_do_not_stop_it():
    log = read_log(spoilt(lambda row: True, {"at": None}), Layout("arm", **DATES))
    [warning] = log.warnings
    assert warning.startswith("Many rows were left out (no decision date)")
    assert warning.endswith("fill in their dates.")


def test_a_placeholder_in_every_silent_row_stops_the_reading():
    rows = spoilt(lambda row: not sold(row), {"done": "2000-01-01"}, share=1)
    with pytest.raises(BelatedError, match=r"all the rest have an outcome.*--never 2000-01-01"):
        read_log(rows, Layout("arm", **DATES))


def said(rows, **flags):
    return " ".join(log_warnings(read_log(rows, Layout("arm", **flags))))


def test_events_that_are_read_as_decisions_are_pointed_out():
    shown = [row | {"sale": 0} for row in shop()]
    paid = [row | {"at": row["done"]} for row in shop() if sold(row)]
    flags = {"decided": "at", "event": "sale"}
    assert "if they are one, add --id user" in said(shown + paid, **flags)
    unset = [row | {"arm": "(not set)"} for row in paid]
    assert "Every decision for '(not set)' has an outcome" in said(shown + unset, **flags)


def test_silent_rows_that_repeat_are_pointed_out():
    copies = [row for row in shop(200) if not sold(row)]
    assert "add --id user" in said(shop(200) + copies, **DATES)
    assert said(shop(200), **DATES) == ""


def test_a_time_of_last_activity_is_not_quietly_taken_for_a_last_contact():
    rows = [row | {"seen": row["at"] if n % 10 else "2025-03-31"} for n, row in enumerate(shop())]
    assert "were watched for under 2 days" in said(rows, last_seen="seen", **DATES)


@pytest.mark.parametrize(
    ("name", "words"), [(None, "can match no outcome"), ("guest", "'guest' has 200 of the")]
)
def test_decisions_about_unknown_people_are_pointed_out(name, words):
    rows = [row if n % 10 else row | {"user": name} for n, row in enumerate(shop())]
    orders = [row for row in rows if sold(row) and row["user"]]
    assert words in said(rows, outcomes=orders, subject="user", **DATES)


def test_files_that_each_number_their_own_rows_are_pointed_out():
    rows = [row | {"id": n} for n, row in enumerate(shop())]
    orders = [*filter(sold, rows)]
    assert said(rows, outcomes=orders, id="id", **DATES) == ""
    orders = [row | {"id": n} for n, row in enumerate(orders)]
    assert "the rates are wrong; add --subject user" in said(
        rows, outcomes=orders, id="id", **DATES
    )


def test_a_file_of_flags_is_joined_to_dated_decisions_by_subject():
    log = read_log(shop(), Layout("arm", "at", outcomes=shop(), subject="user", event="sale"))
    assert log.decisions["event"].to_list() == [*map(sold, shop())]


def two_files(orders, **flags):
    return read_log(shop(), Layout("arm", outcomes=orders, subject="user", **DATES, **flags))


def test_outcomes_that_all_match_nothing_are_refused_with_an_example():
    orders = [row | {"user": "c-" + row["user"]} for row in shop() if sold(row)]
    with pytest.raises(BelatedError, match=r"like 'c-u\d+', and the decisions' like 'u0'"):
        two_files(orders)


@pytest.mark.parametrize(
    ("first", "last", "flag"), [(0, 31, None), (15, 31, "--since"), (0, 12, "--as-of")]
)
def test_outcomes_of_a_shorter_period_than_the_decisions_are_pointed_out(first, last, flag):
    orders = [row for row in shop() if sold(row) and first <= int(row["done"][-2:]) <= last]
    said = [*log_warnings(two_files(orders))]
    assert [flag in one for one in said] == ([True] if flag else [])


def test_cancelled_orders_are_not_taken_for_a_last_contact():
    orders = [row | {"paid": number % 2} for number, row in enumerate(filter(sold, shop()))]
    with pytest.raises(BelatedError, match="use --outcome-when"):
        two_files(orders, event="paid")
    assert len(two_files(orders, outcome_when="paid=1").outcomes) == len(orders) // 2


def test_events_that_lack_their_time_stop_the_reading():
    rows = shop() + [row | {"at": None, "arm": "paid"} for row in shop() if sold(row)]
    when = {"decision_when": "arm=A,B", "outcome_when": "arm=paid"}
    with pytest.raises(BelatedError, match=r"outcomes cannot be used.*--outcome-at"):
        read_log(rows, Layout("arm", "at", subject="user", **when))


@pytest.mark.parametrize(
    ("cell", "flags", "message"),
    [
        ("1.23457E+17", {"subject": "x"}, "column 'x'.*lost its last digits"),
        *[(cell, {"probability": "x"}, "column 'x'.*not a probability") for cell in ("0", "25")],
    ],
)
def test_an_id_or_a_propensity_that_cannot_be_right_is_named(cell, flags, message):
    with pytest.raises(BelatedError, match=message):
        read_log([row | {"x": cell} for row in shop(3)], Layout("arm", **DATES, **flags))


@pytest.mark.parametrize(
    "flags",
    [
        {},
        {"decided": "at"},
        {"outcome_at": "done"},
        {"duration": "delay"},
        DATES | {"duration": "delay"},
        DATES | {"outcomes": "orders.csv"},
        {"decided": "at", "outcomes": "orders.csv", "subject": "user"},
        DATES | {"decision_when": "kind=shown", "subject": "user"},
        DATES | {"decision_when": "shown", "outcome_when": "paid", "subject": "user"},
        {"event": "sale", "last_seen": "seen"},
        DATES | {"event": "stage=won", "never": ["status=lost"]},
    ],
)
def test_flags_that_do_not_fit_get_a_set_that_does(flags):
    with pytest.raises(BelatedError, match=r"; a set of flags that fits is --\w+"):
        Layout("arm", **flags)
