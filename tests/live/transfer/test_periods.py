import json
import math
import random
from datetime import UTC, date, datetime, timedelta
from pathlib import Path

import polars as pl
import pytest
from typer.testing import CliRunner

from belated.cli import app
from belated.core.errors import BelatedError
from belated.live.api.requests import Decide, Settings
from belated.live.engine import Engine
from belated.live.rules.entries import DecisionEntry, TotalEntry, UsageEntry
from belated.live.store.database import Database
from belated.live.store.log import EventLog
from belated.live.store.periods import PeriodTables
from belated.live.transfer.export import export
from belated.live.transfer.periods.load import load
from belated.live.transfer.periods.rows import Columns

NOW = datetime(2025, 3, 20, 12, tzinfo=UTC).timestamp()  # a Thursday
PLAIN, STATES = "day,ad,revenue\n", "day,region,ad,revenue\n"
FLAGS = "--decided day --action ad --value revenue"


@pytest.fixture(autouse=True)
def _in_scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def belated(line):
    return CliRunner().invoke(app, line.split(), catch_exceptions=False).stdout


def imported(text, database="shop.db", **settings):
    Path("sheet.csv").write_text(text, encoding="utf-8")
    columns = Columns("day", "ad", "revenue", "region" if "region" in text else None)
    settings = {"period": "1d", "window": "7d"} | settings
    return load(database, "shop", "sheet.csv", columns, **settings, clock=lambda: NOW)


def exported(database="shop.db"):
    with Database(database) as store:
        export(store, "shop", "out.csv")
    header, *lines = Path("out.csv").read_text(encoding="utf-8-sig").splitlines()
    assert header == "period,state,action,decisions,total"
    return lines


def tables(database, name):
    with Database(database) as store:
        held, ends = PeriodTables(log := EventLog.find(store, name)), (-math.inf, math.inf)
        return held.exposures(*ends), [one[:3] for one in held.totals(*ends)], log.learner


def test_a_sheet_as_people_keep_it():
    receipt = imported(
        "Spring sales\n\n" + PLAIN + '15 Mar 2025,radio,"$1,200.50"\n16 Mar 2025,Radio ,\n'
        "17 Mar 2025,,$0\n18 Mar 2025,radio,-\n19 Mar 2025,,\n20 Mar 2025,tv,\n21 Mar 2025,tv,\n"
        '22 Mar 2025,,0\nTotal,,"$1,200.50"\n'
    )
    assert exported() == [
        "2025-03-15,,radio,,1200.5",
        "2025-03-16,,radio,,",
        "2025-03-17,,,,0.0",
        "2025-03-18,,radio,,",
        "2025-03-20,,tv,,",
    ]
    assert {reason: rows.first_rows for reason, rows in receipt.skipped.items()} == {
        "a summary of other rows": [12],
        "no action and no total": [8],
        "not begun yet": [10, 11],
    }
    assert [one[:13] for one in receipt.warnings] == ["Dashes were r", "Read 'Radio' "]


def test_the_newest_file_wins_even_with_a_value_that_was_there_before(database):
    first = PLAIN + "2025-03-17,radio,10\n2025-03-18,radio,20\n2025-03-19,tv,\n"
    assert imported(first, database).totals == (2, 0, 0)
    second = PLAIN + "2025-03-17,RADIO,11\n2025-03-18,tv,20\n2025-03-19,tv,30\n2025-03-20,tv,\n"
    receipt = imported(second, database)
    assert (receipt.totals, receipt.actions) == ((1, 1, 1), (1, 1, 2))
    assert (receipt.corrected_rows, receipt.new_actions) == ([2, 3], [])
    assert receipt.corrections == [
        "Corrected the total of 2025-03-17 from 10 to 11 (row 2).",
        "Corrected the actions of 2025-03-18 from 'radio' to 'tv' (row 3).",
    ]
    assert "It was kept" in imported(first, database).warnings[0]
    assert exported(database) == [
        "2025-03-17,,radio,,10.0",
        "2025-03-18,,radio,,20.0",
        "2025-03-19,,tv,,30.0",
        "2025-03-20,,tv,,",
    ]


def test_a_sheet_keeps_the_counts_of_live_decisions():
    with Engine("shop.db", clock=lambda: NOW) as engine:
        engine.open("shop", Settings(window="7d", period="1d"))
        for action in "aab":
            engine.call("shop", DecisionEntry.of(Decide(actions=["a", "b"], taken=action)))
    assert imported(PLAIN + "2025-03-20,a,5\n2025-03-20,b,\n").actions == (0, 0, 1)
    assert exported() == ["2025-03-20,,a,2,5.0", "2025-03-20,,b,1,"]
    assert imported(PLAIN + "2025-03-20,a,5\n").actions == (0, 1, 0)
    assert exported() == ["2025-03-20,,a,2,5.0"]


@pytest.mark.parametrize(
    ("written", "day"),
    [
        ("2025-03-10", "2025-03-10"),
        ("2025-03-10 01:00", "2025-03-10"),
        ("2025-03-10T01:00:00Z", "2025-03-09"),
        ("1741568400", "2025-03-09"),  # the same, in Unix time
        ("2025-03-10T00:00:00Z", "2025-03-10"),  # a date that went through a timestamp
        ("45726", "2025-03-10"),  # a spreadsheet's serial day
    ],
)
def test_dates_are_in_the_learners_zone(written, day):
    imported(f"{PLAIN}{written},a,1\n", timezone="America/New_York")
    assert exported() == [f"{day},,a,,1.0"]


def test_daily_rows_add_up_to_the_weeks_that_have_every_day():
    days = [date(2025, 3, 1) + timedelta(n) for n in range(19)]
    rows = (f"{day},a,{'' if day.day == 12 else day.day}\n" for day in days)
    receipt = imported(PLAIN + "".join(rows), period="1w")
    assert exported() == [
        "2025-02-24,,a,,",
        f"2025-03-03,,a,,{3 + 4 + 5 + 6 + 7 + 8 + 9}.0",
        "2025-03-10,,a,,",
        "2025-03-17,,a,,",
    ]
    assert receipt.skipped["totals of a period that lacks some days"].total == 2 + 6 + 3


def test_an_overall_total_on_every_states_row_counts_once():
    rows = (f"2025-03-1{n},{state},a,{n}\n" for n in (1, 2, 3) for state in ("EU", "NA"))
    assert "overall" in imported(STATES + "".join(rows)).warnings[0]
    assert exported()[:3] == ["2025-03-11,,,,1.0", "2025-03-11,EU,a,,", "2025-03-11,NA,a,,"]
    assert imported(STATES + "2025-03-14,eu,a,4\n2025-03-14,NA,b,4\n").totals == (1, 0, 0)
    with pytest.raises(BelatedError, match="row 2: this total is by state, and the learner's"):
        imported(STATES + "2025-03-15,EU,a,4\n2025-03-15,NA,b,5\n")
    assert len(exported()) == 4 * 3


def test_a_row_that_was_pasted_twice_counts_once():
    assert "counted once" in imported(PLAIN + "2025-03-10,a,5\n" * 2).warnings[0]
    assert exported() == ["2025-03-10,,a,,5.0"]


def month(has_total):
    days = [date(2025, 2, n) for n in range(1, 29)]
    return "".join(f"{day},a,{5 if has_total(day) else ''}\n" for day in days)


def daily(*cells):
    return "".join(f"2025-03-1{n},{one.format(n)}\n" for n in (1, 2, 3) for one in cells)


@pytest.mark.parametrize(
    ("text", "period", "message"),
    [
        (PLAIN + "2025-03-20,a,1\n2025-03-21,a,2\n", "1d", "row 3: 2025-03-21 is in the future"),
        (PLAIN + "2025-03-10,a,1\n2025-03-11,a,lots\n", "1d", "row 3, .*'lots' is not a number"),
        (PLAIN + "2025-03-10,a,1\n,b,2\n", "1d", "row 3: column 'day' has no date"),
        (PLAIN + "01/02/2025,a,1\n02/02/2025,a,1\n", "1d", "--date-order"),
        (PLAIN + "2025-03-10,a,1\n2025-03-10,b,2\n", "1d", "row 3: .* total 2, and 1 in row 2"),
        (PLAIN + "2025-03-10 09:00,a,1\n2025-03-10 10:00,a,1\n", "1d", "row 3: .*single decisions"),
        (PLAIN + "".join(f"2025-03-10 0{n}:00,a,1\n" for n in range(9)), "1d", "rows in a period"),
        (PLAIN + "2025-03-10,a,980 €\n2025-03-11,a,1.200 €\n", "1d", "row 3, .*could mean"),
        (PLAIN + "2025-03-10,a,1\n" * 3, "1d", "row 4: .*single decisions"),
        (PLAIN + "2025-03-03,a,1\n2025-03-10,a,1\n", "1d", "7 days or more apart"),
        (PLAIN + "2025-01-01,a,1\n2025-02-01,a,1\n", "1w", "31 days or more apart"),
        (PLAIN + "2025-03-02,a,1\n2025-03-09,a,1\n", "1w", "row 2: .*period's first day"),
        (PLAIN + "2025-03-10,a,1\n", "1h", "no time of day"),
        (PLAIN + f"2025-03-10,{'a' * 300},1\n", "1d", "row 2: the action should be"),
        (PLAIN, "1d", "no rows"),
        (STATES + daily("n,a,1", "s,a,2", "Total,,3"), "1d", "row 4: .*cannot mix"),
        (STATES + daily("n,a,{}", "s,a,"), "1d", "row 2: only one state has a total"),
        (STATES + daily("n,a,{}", "s,a,{}", "w,a,{}")[:-2] + "9\n", "1d", "row 2: every state"),
        (PLAIN + month(lambda day: day.weekday() == 6), "1d", "totals of .* 7 days or more apart"),
        (PLAIN + month(lambda day: day.weekday() < 5), "1w", "write 0 for a day"),
        (STATES + "2025-03-10,n,a,5\n2025-03-10,s,a,5\n", "1d", "every state has the same"),
        (STATES + "2025-03-10,n,a,5\n2025-03-10,,a,\n", "1d", "row 3: .*no single state"),
        (STATES + "".join(f"2025-03-10,s{n},a,{n}\n" for n in range(201)), "1d", "201 states"),
    ],
    ids=lambda value: value[-24:],
)
def test_bad_input_names_its_cause_and_creates_nothing(text, period, message):
    with pytest.raises(BelatedError, match=message):
        imported(text, period=period)
    assert not Path("shop.db").exists()


NAMES = ["a", "A", "NA", "=1+1", "'quoted", "-", "Total", "007", "1.0", 'x, "y"', "Zürich", "none"]


@pytest.mark.parametrize(("kind", "seed"), [*(("sqlite", n) for n in range(5)), ("postgresql", 5)])
def test_an_export_comes_back_as_the_same_tables(request, kind, seed):
    database = request.getfixturevalue(kind)
    rng, period = random.Random(seed), ["1d", "1h", "1w"][seed % 3]
    settings = Settings(window="7d", period=period, timezone="Europe/Berlin")
    states, calendar = ["", *rng.sample(NAMES, 4)], settings.calendar
    autumn = calendar.number(datetime(2024, 10, 27, tzinfo=UTC).timestamp())  # clocks go back
    entries = []
    for number in range(autumn - 4, autumn + 4, 1 if seed else 7):
        at = calendar.start(number)
        for state in states:
            if used := rng.sample(NAMES, rng.randrange(3)):
                entries.append(
                    UsageEntry({one: rng.choice([None, 1, 900]) for one in used}, at, state)
                )
            if bool(state) == (seed < 3) and rng.random() < 0.8:
                entries.append(TotalEntry(rng.choice([0.0, 1.234, rng.gauss(0, 1e9)]), at, state))
    with Engine(database, clock=lambda: NOW) as engine:
        engine.open("shop", settings)
        list(engine.append("shop", entries))
        export(engine.database, "shop", path := ["out.csv", "out.parquet"][seed % 2])
    before = tables(database, "shop")
    flags = {"shop": Columns(action="action"), "copy": Columns("period", "action", "total")}
    for name, columns in flags.items():
        given = {"period": period, "window": "7d", "timezone": "Europe/Berlin"}
        load(database, name, path, columns, **given, clock=lambda: NOW)
    assert tables(database, "shop") == before
    assert tables(database, "copy")[:2] == before[:2]


@pytest.mark.parametrize("file", ["out.csv", "out.parquet"])
def test_a_learner_with_nothing_yet_exports_only_its_columns(file):
    with Engine("shop.db", clock=lambda: NOW) as engine:
        engine.open("shop", Settings(window="7d", period="1d"))
    assert belated(f"export shop.db {file}") == f"Wrote 0 rows to {file}\n"
    assert "Read 0 rows." in belated(f"import shop.db {file} --name shop --action action")


def test_the_commands_tell_a_learner_with_a_period_from_others():
    Path("sheet.csv").write_text(PLAIN + "2025-03-10,a,1\n2025-03-11,b,2\n")
    start = "import shop.db sheet.csv --name"
    text = belated(f"{start} shop {FLAGS} --period 1d --window 30d --timezone Asia/Tokyo")
    assert "Read 2 rows, for the periods 2025-03-10 to 2025-03-11.\nNew actions: 'a', 'b'." in text
    receipt = json.loads(belated(f"{start} shop {FLAGS} --json"))
    assert receipt["totals"] == {"added": 0, "corrected": 0, "known": 2}
    assert belated("export shop.db out.parquet") == "Wrote 2 rows to out.parquet\n"
    assert pl.read_parquet("out.parquet").row(0) == ("2025-03-10", None, "a", None, 1.0)
    for line, message in {
        "evaluate shop.db": "has no evaluation; call status",
        f"rehearse shop.db {FLAGS}": "has no evaluation; call status",
        f"{start} shop {FLAGS} --period 1w": "a period of 1 day, not 7 days",
        f"{start} shop {FLAGS} --window 7d": "a window of 30 days, not 7 days",
        f"{start} shop {FLAGS} --timezone UTC": "a timezone of Asia/Tokyo, not UTC",
        f"{start} shop {FLAGS} --outcome-at paid": "--outcome-at is for a log of single decisions",
        f"{start} shop {FLAGS} --context region": "as --state",
        f"{start} shop {FLAGS} --event-is-bad": "negative totals",
        f"{start} shop --action ad": "needs dates",
        f"{start} shop --action action": "for an export with the columns",
        "import shop.db out.parquet --name new --action action": "is an export of totals",
        f"{start} new {FLAGS} --period 1d": "add --window",
        f"{start} new {FLAGS} --window 7d --state region": "--state is for a learner with a period",
        f"{start} new {FLAGS} --window 7d --timezone UTC": "--timezone is for a learner with a",
    }.items():
        with pytest.raises(BelatedError, match=message):
            belated(line)
    belated(f"{start} plain {FLAGS} --window 1h")
    with pytest.raises(BelatedError, match="'plain' has no period"):
        belated(f"{start} plain {FLAGS} --period 1d")
