"""Logs in the shapes of real exports give the right rates, or say what is needed.

The files are made up. Most hold one history: 40 decisions for each of the actions A and B, of
which 4 and 20 have an outcome within 7 days.
"""

import json
import shlex
from pathlib import Path

import polars as pl
import pytest
from typer.testing import CliRunner

from belated import BelatedError
from belated.cli import app

CASES = Path(__file__).with_name("cases")
WEEK = "--action arm --window 7d --as-of 2025-04-30"
DATES = f"{WEEK} --decided at --outcome-at done"
DELAYS = f"{WEEK} --decided at --duration delay --event sale"
EVENTS = "--decision-when event_name=exposure --outcome-when event_name=purchase"
VISITS = "--decision-when redcap_event_name=enrol --outcome-when redcap_event_name=follow"
SHOP = (
    "exported-ids/shopify.csv --action 'Discount Code' --window 7d --as-of 2025-04-30 "
    "--decided 'Created at' --outcome-at 'Paid at'"
)
FANOUT = f"several-orders-one-decision/fanout.csv {DATES} --value total"
BOTH_ARMS = f"one-person-both-arms/multi.csv {DATES}"
TRIAL = "--action arm --window 300d"
ENDS = f"end-date-and-flag/enddate.csv {TRIAL} --decided start --outcome-at end"
RELAPSES = (
    "last-contact-date/lastseen.csv --action arm --window 365d --as-of 2016-02-17 "
    "--decided entry --outcome-at relapse --event-is-bad"
)
USUAL = [
    f"no-delay-without-outcome/blankdelay.csv {DELAYS}",
    f"no-delay-without-outcome/minus1.csv {DELAYS}",
    f"no-delay-without-outcome/minus1.csv {WEEK} --decided at --duration delay --never=-1",
    f"epoch-means-never/epoch.csv {DATES}",
    f"epoch-means-never/zero.csv {DATES}",
    f"word-means-never/notcompleted.csv {DATES} --never '[not completed]'",
    f"event-per-row/events.csv {WEEK} {EVENTS} --decided event_timestamp --subject user_pseudo_id",
    f"event-per-row/redlong.csv {DATES} --id id",
    f"event-per-row/redlong.csv {DATES} --subject id",
    f"event-per-row/redlong.csv {DATES} {VISITS} --subject id",
    f"two-files/exposures.csv {DATES} --outcomes two-files/orders.csv --subject user",
    f"two-files/exposures.csv {DATES} --outcomes two-files/orders.csv --id user",
    f"flag-without-time/click.csv {WEEK} --decided at --event click",
    "flag-without-time/click.csv --action arm --window 7d --event click",
    f"gzip-zip-jsonl/audience.zip {DATES}",
    f"gzip-zip-jsonl/log.jsonl {DATES}",
    f"gzip-zip-jsonl/plain.csv.gz {DATES}",
    f"scientific-unix-time/sci.csv {DATES}",
    f"exported-ids/mixp.csv {DATES} --id user",
    f"{SHOP} --id Name --subject Email",
    f"{SHOP} --subject Email --value Total",
]
CENSORED = [
    f"{ENDS} --event status",
    f"status-1-2/r12.csv {TRIAL} --duration time --event status=2",
    f"space-separated/space.csv {TRIAL} --duration time --event status",
]


def belated(line):
    return CliRunner().invoke(app, shlex.split(line), catch_exceptions=False).stdout


@pytest.fixture(autouse=True)
def _among_the_cases(monkeypatch):
    monkeypatch.chdir(CASES)


def rehearsed(line):
    return json.loads(belated(f"rehearse {line} --seeds 2 --json"))


def each(key, found):
    return [action[key] for action in found["actions"]]


@pytest.fixture
def imported(tmp_path):
    def run(line):
        """Return the receipt, and each action's decisions, share with a reward, and mean reward."""
        receipt = json.loads(belated(f"import {tmp_path}/a.db {line} --name a --json"))
        belated(f"export {tmp_path}/a.db {tmp_path}/a.parquet")
        rows = pl.read_parquet(tmp_path / "a.parquet").group_by("action")
        totals = rows.agg(pl.len(), (pl.col("rewards") > 0).mean(), pl.mean("reward"))
        return receipt, totals.sort("action").drop("action").rows()

    return run


@pytest.mark.parametrize("line", USUAL)
def test_every_shape_of_one_history_gives_its_rates(line, imported):
    found = rehearsed(line)
    assert each("decisions", found) == [40, 40]
    assert each("rate", found) == pytest.approx([0.1, 0.5])
    receipt, totals = imported(line)
    assert (receipt["decisions"], receipt["rewards"]) == (80, 24)
    assert [row[:2] for row in totals] == [(40, 0.1), (40, 0.5)]
    again, _ = imported(line)
    assert (again["decisions"], again["rewards"], again["known"]) == (0, 0, 80)


@pytest.mark.parametrize("line", CENSORED)
def test_a_trial_gives_its_kaplan_meier_rates(line, imported):
    assert each("rate", rehearsed(line)) == pytest.approx([0.4906, 0.2207], abs=1e-4)
    # An import keeps a random part of a censored log. These are two standard errors.
    assert [row[1] for row in imported(line)[1]] == pytest.approx([0.4906, 0.2207], abs=0.2)


@pytest.mark.parametrize("key", ["--id", "--subject"])
def test_the_orders_of_one_decision_add_up(key, imported):
    found = rehearsed(f"{FANOUT} {key} user")
    assert each("rate", found) == pytest.approx([0.25, 0.25])
    assert each("mean_value", found) == pytest.approx([15, 15])
    assert found["conclusion"].startswith("There is no clear difference")
    assert imported(f"{FANOUT} {key} user")[1] == [(40, 0.25, 15)] * 2


def test_a_date_is_a_day_in_the_zone_of_its_decision(imported):
    line = f"zoned-decision-dated-outcome/zoned.csv {DATES}"
    assert each("rate", rehearsed(line)) == pytest.approx([0.5, 0.5])
    assert imported(line)[1] == [(40, 0.5, 0.5)] * 2


def test_a_date_of_last_contact_censors(imported):
    line = f"{RELAPSES} --last-seen last_seen"
    assert each("rate", rehearsed(line)) == pytest.approx([0.5, 0.5])
    assert [row[2] for row in imported(line)[1]] == [-0.5, -0.5]


def test_a_purchase_beside_both_of_a_persons_actions_goes_to_the_later(imported):
    assert each("rate", rehearsed(f"{BOTH_ARMS} --subject user")) == pytest.approx([0, 0.5])
    assert imported(f"{BOTH_ARMS} --subject user")[0]["rewards"] == 20


def test_finished_outcomes_say_nothing_of_delays():
    found = rehearsed("flag-without-time/click.csv --action arm --event click")
    assert (found["window_days"], each("median_delay_days", found)) == (None, [None, None])
    assert any("knows nothing of delays" in warning for warning in found["warnings"])


def test_a_log_of_1887_is_rehearsed_and_a_learner_names_its_limit(imported):
    line = "before-1901/old.csv --action arm --window 7d --decided at --outcome-at done"
    assert each("rate", rehearsed(f"{line} --as-of 1887-04-30")) == pytest.approx([0.1, 0.5])
    with pytest.raises(BelatedError, match=r"row 2.*since 1970"):
        imported(line)


@pytest.mark.parametrize(
    ("line", "words"),
    [
        (FANOUT, "add --id user or --subject user"),
        (BOTH_ARMS, "counted more than once; add --subject user"),
        (RELAPSES, "add --last-seen last_seen"),
        (ENDS, "add --event COLUMN"),
        (SHOP, "add --id Name;"),
    ],
)
def test_a_flag_that_seems_to_be_missing_is_offered(line, words, imported):
    assert words in " ".join(rehearsed(line)["warnings"])
    assert words in " ".join(imported(line)[0]["warnings"])


@pytest.mark.parametrize(
    ("line", "message"),
    [
        (f"word-means-never/notcompleted.csv {DATES}", r"add --never '\[not completed\]'"),
        (f"event-per-row/redlong.csv {DATES}", "add --id id;"),
        (f"{BOTH_ARMS} --id user", "repeats the id 'u0'.*use --subject"),
        (f"status-1-2/r12.csv {TRIAL} --duration time --event status", "--event status=2, or"),
        (f"two-files/exposures.csv {DATES} --outcomes two-files/orders.csv", "--id or --subject"),
    ],
)
def test_a_log_that_would_be_misread_is_refused_with_the_flag_that_reads_it(
    line, message, imported, tmp_path
):
    for command in (rehearsed, imported):
        with pytest.raises(BelatedError, match=message):
            command(line)
    assert not list(tmp_path.iterdir())


def test_a_clean_log_has_no_warning_about_its_shape(imported):
    assert imported(f"epoch-means-never/epoch.csv {DATES}")[0]["warnings"] == []
