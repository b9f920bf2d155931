"""One history gives the same decisions and outcomes, in whichever shape it is written."""

import random
from datetime import UTC, datetime, timedelta, timezone
from typing import NamedTuple

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from belated.history.estimates import estimate
from belated.history.layout import Layout
from belated.history.reading import UNMATCHED, read_log

START, DAYS, WINDOW = datetime(2025, 3, 1, tzinfo=UTC), 30, 7
END = START + timedelta(DAYS, seconds=1)
DATES = {"decided": "at", "outcome_at": "done"}


class Decision(NamedTuple):
    id: str
    user: str
    arm: str
    at: datetime
    orders: list  # of (time, amount), each before the user's next decision


def history(seed, most_orders):
    rng, decisions = random.Random(seed), []
    for user in range(25):
        seconds = sorted(rng.sample(range(1, DAYS * 86_400, 7), rng.randint(1, 3)))
        for at, until in zip(seconds, [*seconds[1:], DAYS * 86_400], strict=True):
            room = range(at + 1, min(until, at + WINDOW * 86_400))
            came = sorted(rng.sample(room, min(rng.randint(0, most_orders), len(room))))
            orders = [(START + timedelta(seconds=one), rng.randint(1, 99)) for one in came]
            fields = f"#{len(decisions)}", f"u{user}@x", "AB"[len(decisions) % 2]
            decisions.append(Decision(*fields, START + timedelta(seconds=at), orders))
    rng.shuffle(decisions)
    return decisions


def written(time, hours=0):
    return time and time.astimezone(timezone(timedelta(hours=hours))).isoformat()


def chosen(one):
    return {"id": one.id, "user": one.user, "arm": one.arm, "at": written(one.at, -7)}


def order(time=None, amount=None):
    return {"done": written(time, 9), "total": amount}


def ordered(decisions):
    return [
        {"id": one.id, "user": one.user} | order(*paid) for one in decisions for paid in one.orders
    ]


def shapes_of_many(decisions):
    """Yield each table that can hold several outcomes for a decision, with its flags."""
    joined = [chosen(one) | order(*paid) for one in decisions for paid in one.orders or [()]]
    follow_ups = [chosen(one) | order() for one in decisions] + ordered(decisions)
    events = [chosen(one) | {"kind": "shown"} for one in decisions]
    events += [row | {"at": row["done"], "kind": "paid"} for row in ordered(decisions)]
    events += [{"user": "u1@x", "at": "whenever", "kind": "page view"}]
    when = {"decision_when": "kind=shown", "outcome_when": "kind=paid", "decided": "at"}
    for key in ({"id": "id"}, {"subject": "user"}, {"id": "id", "subject": "user"}):
        yield joined, DATES | key
        yield follow_ups, DATES | key
        yield [*map(chosen, decisions)], DATES | key | {"outcomes": ordered(decisions)}
        yield events, when | key
    by_customer = [{"customer": row["user"].upper()} | row for row in ordered(decisions)]
    yield [*map(chosen, decisions)], DATES | {"outcomes": by_customer, "subject": "user=customer"}
    theirs = {one.user: [] for one in decisions}
    for one in decisions:
        theirs[one.user] += one.orders
    crossed = [chosen(one) | order(*paid) for one in decisions for paid in theirs[one.user] or [()]]
    yield crossed, DATES | {"subject": "user"}


def shapes_of_one(decisions):
    """Yield the tables that hold at most one outcome for each decision."""
    rows = []
    for one in decisions:
        time, amount = one.orders[0] if one.orders else (None, None)
        hours = ((time or END) - one.at).total_seconds() / 3600
        rows.append(
            chosen(one)
            | order(time, amount)
            | {"sale": int(bool(time)), "status": 1 + bool(time), "end": written(time or END)}
            | {"hours": hours, "blank": time and hours, "minus": hours if time else -1}
            | {"zero": hours if time else 0, "epoch": written(time) or "1970-01-01"}
            | {"word": written(time) or "open", "seen": written(END)}
        )
    yield rows, DATES
    yield rows, DATES | {"last_seen": "seen"}
    yield rows, DATES | {"event": "sale"}
    yield rows, DATES | {"outcome_at": "epoch"}
    yield rows, DATES | {"outcome_at": "word", "never": ["Open"]}
    yield rows, DATES | {"outcome_at": "end", "event": "status=2"}
    for duration in ("hours", "blank", "minus", "zero"):
        yield rows, {"decided": "at", "duration": duration, "event": "sale", "unit": "h"}
    follow_up = {"outcomes": rows, "id": "id", "duration": "hours", "event": "sale", "unit": "h"}
    yield [*map(chosen, decisions)], follow_up | {"decided": "at"}
    yield pl.DataFrame(rows, infer_schema_length=None), DATES
    frame = pd.DataFrame(rows)
    yield frame.assign(at=pd.to_datetime(frame["at"]), done=pd.to_datetime(frame["done"])), DATES


@settings(max_examples=8)
@given(seed=st.integers(0, 10**6), most_orders=st.sampled_from([1, 3]))
def test_every_shape_of_a_history_gives_the_same_outcomes_and_estimates(seed, most_orders):
    decisions, estimates = history(seed, most_orders), []
    truth = sorted(
        (one.at.timestamp(), one.arm, (time - one.at).total_seconds(), amount)
        for one in decisions
        for time, amount in one.orders
    )
    shapes = [*shapes_of_many(decisions), *(shapes_of_one(decisions) if most_orders == 1 else ())]
    for table, flags in shapes:
        log = read_log(table, Layout("arm", value="total", as_of=written(END), **flags), WINDOW)
        outcomes = log.amounts().with_columns(log.beside_outcomes("decided"))
        seconds = (pl.col("decided", "days") * 86_400).round()
        found = outcomes.with_columns(seconds).select("decided", "action", "days", "value")
        assert (len(log.decisions), sorted(found.rows())) == (len(decisions), truth), flags
        curves = estimate(log, WINDOW).curves.values()
        estimates.append([number for curve in curves for number in (curve.rate, curve.mean())])
        assert estimates[-1] == pytest.approx(estimates[0]), flags


def test_outcomes_still_to_come_do_not_lower_the_value_of_a_decision():
    rng, count = np.random.default_rng(0), 20_000
    at = rng.uniform(0, 12, count)
    whose = np.repeat(np.arange(count), 3 * (rng.random(count) < 0.5))
    done = at[whose] + rng.uniform(0, 10, len(whose))
    shown = pl.DataFrame({"id": range(count), "arm": rng.choice(["A", "B"], count), "at": at})
    orders = pl.DataFrame({"id": whose, "done": done}).filter(pl.col("done") < 12)
    shown, orders = (one.with_columns(pl.col(pl.Float64) + 45_000) for one in (shown, orders))
    log = read_log(shown, Layout("arm", outcomes=orders, id="id", **DATES), 10)
    # Half of the decisions bring three orders. To count only those seen would give about 1.1.
    assert [one.mean() for one in estimate(log, 10).curves.values()] == pytest.approx(
        [1.5, 1.5], abs=0.06
    )


def two_files(shown, orders, **flags):
    columns = {"user": pl.String, "arm": pl.String, "at": pl.String, "test": pl.String}
    shown = pl.DataFrame([(*row, "x")[:4] for row in shown], columns, orient="row")
    orders = pl.DataFrame(orders, ["user", "done"], orient="row")
    return read_log(shown, Layout("arm", outcomes=orders, subject="user", **DATES, **flags), 7)


def credited(log):
    return log.amounts().select("action", "days").rows()


def test_an_outcome_goes_to_the_latest_earlier_decision_within_the_window():
    shown = [("u", "A", "2025-03-01"), ("u", "B", "2025-03-03"), ("u", "C", "2025-03-20")]
    days = ["2025-02-28", "2025-03-02", "2025-03-05", "2025-03-15"]
    log = two_files(shown, [*(("u", day) for day in days), ("v", "2025-03-05"), (None, days[1])])
    assert credited(log) == [("A", 1), ("B", 2)]
    assert log.skipped == {UNMATCHED: (4, [1, 4, 5, 6])}
    assert "4 of the 6 outcomes match no decision" in log.warnings[0]


def test_an_action_that_is_filtered_out_keeps_its_outcomes_and_another_test_takes_none():
    shown = [("u", "A", "2025-03-01", "x"), ("u", "B", "2025-03-03", "y")]
    assert credited(two_files(shown, [("u", "2025-03-04")], only=["A"])) == []
    assert credited(two_files(shown, [("u", "2025-03-04")], only=["test=x"])) == [("A", 3)]


@pytest.mark.parametrize(
    ("at", "done", "days"),
    [
        ("2025-03-13 18:00 -0700", "2025-03-13", 0),
        ("2025-03-13 06:00 +0900", "2025-03-15", 1.75),
        ("2025-03-13", "2025-03-13 06:00 +0900", 0.25),
        ("2025-03-13 18:00 -0700", "2025-03-14 07:00 +0000", 0.25),
    ],
)
def test_a_bare_date_is_a_day_in_the_zone_of_the_time_beside_it(at, done, days):
    row = [{"arm": "A", "at": at, "done": done}]
    assert credited(read_log(row, Layout("arm", **DATES))) == [("A", days)]
    assert credited(two_files([("u", "A", at)], [("u", done)])) == [("A", days)]


def test_ids_that_another_program_respelt_are_joined_and_pointed_out():
    shown = [("007", "A", "2025-03-01"), ("12", "B", "2025-03-01")]
    log = two_files(shown, [("7", "2025-03-02"), ("12.0", "2025-03-03")])
    assert credited(log) == [("A", 1), ("B", 2)]
    assert "as '12.0' was to '12'" in log.warnings[0]


@pytest.mark.parametrize("mark", [",", ".", "\u00a0"])
def test_ids_that_a_spreadsheet_grouped_in_thousands_are_joined(mark):
    shown = [("2", "A", "2025-03-01"), ("2000", "B", "2025-03-01")]
    assert credited(two_files(shown, [(f"2{mark}000", "2025-03-02")])) == [("B", 1)]


def test_ids_that_number_different_things_in_the_two_files_are_not_joined():
    shown = [
        {"id": n, "user": user, "arm": user, "at": "2025-03-01"} for n, user in enumerate("ab")
    ]
    orders = [{"id": 0, "user": "b", "done": "2025-03-02"}]
    log = read_log(shown, Layout("arm", outcomes=orders, id="id", subject="user", **DATES))
    assert credited(log) == [("b", 1)]


def test_two_like_orders_are_two_and_the_lines_of_one_are_one():
    shown = [{"user": "u", "arm": "A", "at": "2025-03-01"}]
    orders = [{"user": "u", "done": "2025-03-02", "total": total} for total in (5, 5, None)]
    log = read_log(shown, Layout("arm", outcomes=orders, subject="user", value="total", **DATES))
    assert log.outcomes["value"].to_list() == [5, 5]
    assert "each counted: 1, from row 2" in log.warnings[0]


def test_a_column_whose_name_holds_an_equals_sign_is_still_a_column():
    rows = [{"arm": "A", "days": 1, "status (1=dead)": flag} for flag in (0, 1)]
    for event in ("status (1=dead)", "status (1=dead)=1"):
        log = read_log(rows, Layout("arm", duration="days", event=event))
        assert log.decisions["event"].to_list() == [False, True]


@pytest.mark.parametrize("flags", [{}, {"decided": "at"}])
def test_subjects_that_keep_their_action_are_pointed_out(flags):
    rows = [
        {"user": user, "arm": "AB"[user % 2], "at": f"2025-03-0{day}", "click": int(user == day)}
        for user in range(20)
        for day in (1, 2, 3)
    ]
    log = read_log(rows, Layout("arm", event="click", subject="user", **flags))
    assert len(log.decisions) == 60
    assert "once for each row: 20, from row 1" in log.warnings[0]
    log = read_log(rows, Layout("arm", event="click", subject="user", id="user", **flags))
    assert (len(log.decisions), log.decisions["event"].sum()) == (20, 3)
    fresh = [row | {"arm": "AB"[number % 2]} for number, row in enumerate(rows)]
    assert read_log(fresh, Layout("arm", event="click", subject="user", **flags)).warnings == []


@pytest.mark.parametrize("key", ["id", "subject"])
def test_an_enrolment_needs_no_flag_if_visits_follow_it(key):
    rows = [{"record": n, "arm": "A", "at": "2025-03-01"} for n in range(20)]
    rows += [{"record": n, "done": "2025-03-05", "relapse": int(n < 5)} for n in range(20)]
    log = read_log(rows, Layout("arm", event="relapse", **DATES, **{key: "record"}))
    assert (log.skipped, log.decisions["event"].to_list()) == ({}, [True] * 5 + [False] * 15)
