"""Estimates agree with SciPy's Kaplan-Meier, and with the known values of real logs."""

from pathlib import Path

import numpy as np
import polars as pl
import pytest
from scipy import stats

from belated.core.errors import BelatedError
from belated.history.diagnostics import drift_warning, estimate_warnings
from belated.history.estimates import Curve, estimate
from belated.history.layout import Layout
from belated.history.log import Log
from belated.history.reading import read_log

DATA = Path(__file__).parents[3] / "shared" / "data"
real = pytest.mark.skipif(not DATA.is_dir(), reason="needs ../shared/data")


def log_of(as_of=None, **columns):
    table = pl.DataFrame(columns).with_row_index("row", offset=2)
    table = table.cast({"days": pl.Float64}).with_columns(watched="days")
    outcomes = table.filter("event").select("row", "days", pl.col("^value$"), decision="row")
    return Log("log.csv", len(table), table, outcomes, {}, as_of, True, False, [])


def scipy_curve(days, events):
    return stats.ecdf(stats.CensoredData.right_censored(days, ~events)).cdf


def test_rate_and_variance_are_those_of_scipy_with_ties_and_censoring():
    rng = np.random.default_rng(0)
    days, events = rng.integers(0, 30, 400).astype(float), rng.random(400) < 0.5
    curve = Curve.fit(pl.DataFrame({"days": days, "event": events}), 20)
    known = scipy_curve(days, events)
    error = np.sqrt(curve.rate * (1 - curve.rate) / curve.effective_rows)
    assert curve.rate == pytest.approx(known.evaluate(20))
    high = known.confidence_interval().high.evaluate(20)
    assert curve.rate + 1.959964 * error == pytest.approx(high)


@pytest.mark.parametrize("wins", [0, 7, 40])
def test_without_censoring_the_interval_is_wilsons(wins):
    table = pl.DataFrame({"days": [5.0] * 40, "event": np.arange(40) < wins})
    known = stats.binomtest(wins, 40).proportion_ci(method="wilson")
    assert Curve.fit(table, 5).interval() == pytest.approx(tuple(known), abs=1e-6)


def test_a_young_row_is_censored_and_a_late_outcome_is_none():
    table = {"days": [1.0, 2, 3, 20], "event": [True, False, True, True], "value": [8.0, 0, 16, 99]}
    curve = Curve.fit(pl.DataFrame(table), 10)
    assert (curve.rate, curve.delay(0.5)) == (1 / 4 + 3 / 8, 3)
    assert curve.mean() == 8 / 4 + 16 * 3 / 8


def test_the_proposed_window_covers_nineteen_outcomes_in_twenty():
    log = log_of(action=["a", "b"] * 100, days=np.arange(1, 201) + 0.5, event=[True] * 200)
    assert estimate(log).window == 200  # 190.5, rounded up to two digits


def test_an_outcome_with_no_amount_gets_its_actions_mean():
    log = log_of(action=list("aab"), days=[1, 1, 1], event=[True] * 3, value=[4.0, None, 10.0])
    found = estimate(log, 1)
    assert found.curves["a"].mean() == 4
    assert any("no amount" in line and "row 3" in line for line in estimate_warnings(log, found))


def test_unreliable_estimates_bring_warnings():
    log = log_of(80_000, action=["a", "b"], decided=0.0, days=[1, 2], event=[True, False])
    log.warnings.append("Many rows were left out.")
    said = " ".join(estimate_warnings(log, estimate(log, 5)))
    for doubt in ("Fewer than 30", "for 'b' was watched", "Many rows", "in the future"):
        assert doubt in said


def test_heavy_censoring_does_not_make_equal_actions_differ():
    rng = np.random.default_rng(0)
    actions, days = rng.integers(30, size=8000).astype(str), rng.uniform(0, 30, 8000)
    log = log_of(action=actions, days=days, event=rng.random(8000) < 0.1)
    assert estimate(log, 30).p_value() > 0.001


def test_the_test_of_no_difference_is_pearsons():
    events = np.concatenate([np.arange(100) < 10, np.arange(200) < 35])
    log = log_of(action=["a"] * 100 + ["b"] * 200, days=[1] * 300, event=events)
    known = stats.chi2_contingency([[10, 90], [35, 165]], correction=False).pvalue
    assert estimate(log, 1).p_value() == pytest.approx(known)


@pytest.mark.parametrize(("early_rate", "drifts"), [(0.2, False), (0.05, True)])
def test_drift_is_told_from_youth(early_rate, drifts):
    rng = np.random.default_rng(1)
    decided, delay = rng.uniform(0, 100, (2, 6000))
    event = rng.random(6000) < np.where(decided < 20, early_rate, 0.2)
    event &= decided + delay < 100
    log = log_of(100, decided=decided, days=np.where(event, delay, 100 - decided), event=event)
    assert bool(drift_warning(log, 90)) == drifts


@pytest.mark.parametrize(
    ("actions", "event", "message"),
    [
        (["a", "a"], True, "a single action, 'a'"),
        (["a", "b"], False, "no outcomes at all"),
        (["a", "b"], True, "no outcomes within 1 day: the soonest took 5 days"),
        (list(map(str, range(101))), True, "101 actions"),
    ],
)
def test_a_log_that_compares_nothing_is_refused(actions, event, message):
    with pytest.raises(BelatedError, match=message):
        estimate(log_of(action=actions, days=5, event=event), 1)


@real
@pytest.mark.parametrize(
    ("name", "columns", "window", "known"),
    [
        ("colon", ("rx", "time", "status"), 1825, [0.4601, 0.6152, 0.4504]),
        ("actg175", ("arms", "days", "cens"), 730, [0.7322, 0.8650, 0.8752, 0.8381]),
    ],
)
def test_the_trials_give_their_known_rates(name, columns, window, known):
    action, duration, event = columns
    log = read_log(DATA / f"{name}_trial.csv", Layout(action, duration=duration, event=event))
    assert [round(1 - curve.rate, 4) for curve in estimate(log, window).curves.values()] == known


@real
def test_the_stroke_trial_gives_its_known_rates():
    log = read_log(DATA / "stroke_trial.csv.gz", Layout("RXASP", duration="TD", event="DIED"))
    alive = {name: round(1 - curve.rate, 4) for name, curve in estimate(log, 180).curves.items()}
    assert (log.rows, alive) == (19_435, {"N": 0.7766, "Y": 0.7866})


@real
def test_hillstroms_emails_give_their_known_visits_and_spend():
    def curves(**flags):
        log = read_log(DATA / "hillstrom.csv.gz", Layout("segment", **flags))
        assert (len(log.decisions), log.timed, log.warnings) == (64_000, False, [])
        return estimate(log).curves

    visits = {name: round(curve.rate, 4) for name, curve in curves(event="visit").items()}
    assert visits == {"Mens E-Mail": 0.1828, "No E-Mail": 0.1062, "Womens E-Mail": 0.1514}
    for flags in ({}, {"event": "conversion"}):
        spend = [round(curve.mean(), 3) for curve in curves(value="spend", **flags).values()]
        assert spend == [1.423, 0.653, 1.077]


def fashion(name):
    layout = Layout("item_id", "timestamp", event="click", probability="propensity_score")
    return read_log(DATA / f"fashion_{name}.csv.gz", layout)


@real
@pytest.mark.parametrize(("name", "clicks"), [("bts", 69), ("random", 46)])
def test_the_fashion_logs_give_their_known_click_rates(name, clicks):
    log = fashion(name)
    curves = estimate(log).curves.values()
    assert (len(log.decisions), len(curves), log.warnings) == (10_000, 34, [])
    assert sum(curve.rate * curve.rows for curve in curves) == pytest.approx(clicks)


@real
def test_the_fashion_propensities_give_the_known_value_of_a_uniform_choice():
    rows = fashion("bts").decisions
    weights = 1 / 34 / rows["probability"]
    clicks = weights.filter(rows["event"]).sum()
    assert (round(clicks / len(rows), 5), round(clicks / weights.sum(), 5)) == (0.00301, 0.00319)
    assert round(weights.max()) == 178


@real
@pytest.mark.parametrize("window", [90, 365])  # only the longer one leaves rows censored
def test_the_untidy_leads_give_scipys_rates(window):
    log = read_log(DATA / "olist_leads.csv", Layout("origin", "first_contact_date", "won_date"))
    found = estimate(log, window)
    totals = {reason: rows.total for reason, rows in log.skipped.items()}
    assert totals == {"no action": 60, "outcome before decision": 1}
    assert "0.0% of decisions from 2017" in drift_warning(log, 90)
    leads, won = pl.read_csv(DATA / "olist_leads.csv", try_parse_dates=True), pl.col("won_date")
    wait = won.fill_null(won.max()) - pl.col("first_contact_date").cast(pl.Datetime)
    leads = leads.with_columns(days=wait.dt.total_seconds() / 86_400, event=won.is_not_null())
    for name, curve in found.curves.items():
        own = leads.filter(pl.col("days") >= 0, origin=name)
        known = scipy_curve(own["days"].to_numpy(), own["event"].to_numpy())
        assert curve.rate == pytest.approx(known.evaluate(window), abs=1e-9)
