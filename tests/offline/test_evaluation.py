"""An evaluation finds each policy's true value, and claims no more than the log shows."""

import json
import math

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from typer.testing import CliRunner

import belated
from belated.cli import app
from belated.history.estimates import estimate
from belated.history.layout import Layout
from belated.history.reading import read_log
from belated.offline.evaluation.censoring import completed
from belated.offline.evaluation.conclusion import recommended
from belated.offline.evaluation.feedback import Feedback
from tests.offline import logs

FLAGS = {"action": "offer", "event": "won", "context": ["country", "age"]}


def shop(rows=6000, seed=0, *, lift=0.2):
    """Offers are random. `b` beats `a` by 0.1, but in DE `a` gains `lift`."""
    rng = np.random.default_rng(seed)
    country, offer = rng.choice(["DE", "FR", "UK"], rows), rng.choice(["a", "b"], rows)
    rates = np.where(offer == "b", 0.3, 0.2 + lift * (country == "DE"))
    columns = {"country": country, "age": rng.integers(18, 80, rows), "offer": offer}
    return pl.DataFrame(columns).with_columns(won=rng.random(rows) < rates, chance=0.5)


def policies(account):
    return {one["policy"]: one for one in account.to_dict()["policies"]}


@pytest.mark.parametrize("kind", logs.KINDS)
def test_intervals_hold_the_true_values(kind):
    held = []
    for seed in range(3):
        log = logs.simulated(kind, seed)
        found = log.findings()
        for name, truth in log.true_values(found).items():
            value, low, high = found.policies[name].value
            held.append(low <= truth <= high)
            assert value - 2.5 * (value - low) < truth < value + 2.5 * (high - value)
    assert np.mean(held) > 0.65  # one unlucky log moves all of its policies


def test_equal_actions_seldom_bring_advice():
    found = [logs.simulated(kind, 0, equal=True).findings() for kind in logs.KINDS]
    assert sum(bool(recommended(one)) for one in found) <= 1


@pytest.mark.parametrize(("kind", "action"), [("confounded", "a"), ("pending", "c")])
def test_it_is_right_where_a_plain_mean_is_wrong(kind, action):
    log = logs.simulated(kind, 0, 30_000)
    truth = log.truth[f"always:{action}"]
    plain = log.table.filter(action=action)["won"].is_not_null().mean()
    assert abs(plain - truth) > 0.025
    assert log.findings().policies[f"always:{action}"].value.value == pytest.approx(
        truth, abs=0.017
    )


@given(st.integers(0, 10**6), st.floats(0, 0.9))
def test_completed_rewards_average_to_kaplan_meier_whatever_the_model_says(seed, guess):
    rng = np.random.default_rng(seed)
    delays, watched = rng.exponential(8, 300), rng.uniform(0, 25, 300)
    table = pl.DataFrame(
        {"arm": ["a", "b"] * 150, "days": np.minimum(delays, watched), "won": delays < watched}
    )
    log = read_log(table, Layout("arm", duration="days", event="won"), 10.0)
    feedback = Feedback.of(log, 10.0, event_is_bad=False)
    rewards = completed(feedback, np.full(300, guess), np.ones(300)).rewards
    rates = [curve.rate for curve in estimate(log, 10.0).curves.values()]
    assert [rewards[::2].mean(), rewards[1::2].mean()] == pytest.approx(rates, abs=1e-9)


def test_repeat_visitors_widen_the_intervals():
    table = pl.concat([shop(600).with_row_index("person")] * 6).with_row_index("visit")
    flags = FLAGS | {"context": "country", "decided": "sent"}
    table = table.with_columns(sent=pl.from_epoch(1_700_000_000 + 60 * pl.col("visit").cast(int)))
    apart, together = (
        policies(belated.evaluate(table, **flags, subject=subject))["always:b"]
        for subject in (None, "person")
    )
    ratio = (together["high"] - together["low"]) / (apart["high"] - apart["low"])
    assert ratio == pytest.approx(math.sqrt(6), rel=0.2)


def test_it_names_the_key_and_the_segment_that_context_gains_from():
    found = belated.evaluate(shop(), **FLAGS, probability="chance").to_dict()
    assert found["recommended"] == "learned"
    assert "Context adds to" in found["conclusion"]
    assert found["drivers"][0]["key"] == "country"
    assert [(one["segment"], one["best"]) for one in found["segments"]] == [
        ("'country' is 'DE'", "a")
    ]
    assert found["warnings"] == []


def test_a_fixed_action_is_advised_where_context_adds_nothing():
    account = belated.evaluate(shop(lift=0), **FLAGS)
    assert account.conclusion.startswith("Switch to always choosing 'b'")
    assert account.conclusion.endswith("the learned policy also chooses 'b' every time.")
    assert account.to_dict()["segments"] == []
    assert "no propensities, so they were fitted" in account.warnings[0]


def test_a_policy_that_is_nearly_all_blank_rests_on_its_own_rows():
    table = shop(600).with_columns(mine=pl.when(pl.int_range(600) < 10).then(pl.lit("a")))
    account = belated.evaluate(table, **FLAGS, probability="chance", policy="mine")
    mine, agreed = policies(account)["column:mine"], (table["offer"][:10] == "a").sum()
    assert (mine["judged"], mine["effective_rows"]) == (False, pytest.approx(agreed))


def test_a_bad_event_turns_the_advice_round():
    account = belated.evaluate(shop(lift=0), **FLAGS, event_is_bad=True)
    assert account.to_dict()["recommended"] == "always:a"
    assert policies(account)["always:a"]["value"] == pytest.approx(0.8, abs=0.03)


def test_a_log_that_cannot_tell_says_how_many_rows_would():
    table = pl.DataFrame(
        {"offer": ["a", "b"] * 200, "won": [i % 10 < 2 or i % 50 == 3 for i in range(400)]}
    )
    said = belated.evaluate(table, action="offer", event="won").conclusion
    more = int(said.partition("About ")[2].split()[0].replace(",", ""))
    longer = pl.concat([table] * (1 + math.ceil(more / 400)))
    assert said.startswith("The log cannot tell")
    assert (
        belated.evaluate(longer, action="offer", event="won").to_dict()["recommended"] == "always:b"
    )


def test_the_best_of_many_equal_actions_is_seldom_advised():
    claims = 0
    for rng in map(np.random.default_rng, range(10)):
        table = pl.DataFrame({"offer": rng.integers(30, size=6000), "won": rng.random(6000) < 0.2})
        found = belated.evaluate(
            table.with_columns(p=1 / 30), action="offer", event="won", probability="p"
        )
        claims += bool(found.to_dict()["recommended"])
    assert claims <= 2  # at 95% each, one of 30 would win in over half


def test_a_column_and_a_function_are_the_same_policy():
    def rule(context):
        return "a" if context["country"] == "DE" else "b"

    table = shop().with_columns(mine=pl.col("country").replace_strict({"DE": "A"}, default="b"))
    found = policies(
        belated.evaluate(
            pd.DataFrame(table.to_dict(as_series=False)), **FLAGS, policy=["mine", rule]
        )
    )
    assert found["column:mine"]["value"] == found["function:rule"]["value"]
    assert found["column:mine"]["value"] == pytest.approx(0.3 + 0.1 / 3, abs=0.035)


@pytest.mark.parametrize("chance", [0, -0.1, 1.5])
def test_a_propensity_out_of_range_is_refused(chance):
    table = shop(200)
    table[7, "chance"] = chance
    with pytest.raises(belated.BelatedError, match="'chance'"):
        belated.evaluate(table, **FLAGS, probability="chance")


def test_propensities_that_do_not_fit_the_log_allow_no_verdict():
    account = belated.evaluate(shop().with_columns(chance=0.1), **FLAGS, probability="chance")
    assert account.conclusion.startswith("No verdict")
    assert "column 'chance'" in " ".join(account.warnings)


def test_a_policy_that_picks_an_unknown_action_is_refused():
    with pytest.raises(belated.BelatedError, match="column 'mine' picks 'c' in row"):
        belated.evaluate(shop(200).with_columns(mine=pl.lit("c")), **FLAGS, policy="mine")


def test_a_policy_that_leaves_the_logs_contexts_gets_no_verdict():
    table = shop().filter((pl.col("country") != "UK") | (pl.col("offer") == "b"))
    account = belated.evaluate(table.with_columns(mine=pl.lit("a")), **FLAGS, policy="mine")
    assert [name for name, one in policies(account).items() if not one["judged"]] == [
        "even",
        "always:a",
        "column:mine",
    ]
    assert "'column:mine' picks an action" in account.warnings[0]
    assert "where 'country' is 'UK'" in account.warnings[0]


def test_a_log_of_a_fixed_rule_allows_no_verdict():
    table = shop().filter((pl.col("age") > 50) == (pl.col("offer") == "a"))
    account = belated.evaluate(table, **FLAGS)
    assert account.conclusion.startswith("No verdict: there is too little overlap")
    assert account.to_dict()["recommended"] is None


@pytest.mark.parametrize(
    "leak", [pl.col("won"), pl.col("won") * pl.col("age"), pl.when("won").then(pl.lit("card"))]
)
def test_a_key_that_gives_away_the_outcome_is_refused(leak):
    with pytest.raises(belated.BelatedError, match="context 'paid' gives away the outcome"):
        belated.evaluate(shop(500).with_columns(paid=leak), **FLAGS | {"context": ["age", "paid"]})


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ({"contxt": "age"}, "unknown option 'contxt'.*context"),
        ({"policy": lambda context: context["city"]}, "the function 'lambda' failed on row 1"),
        ({"action": None}, "add --action COLUMN"),
    ],
)
def test_a_mistake_in_the_call_is_named(flags, message):
    with pytest.raises(belated.BelatedError, match=message):
        belated.evaluate(shop(200), **FLAGS | flags)


def test_the_command_prints_what_python_returns(tmp_path):
    table = (
        shop().with_columns(pl.col("offer").replace("a", "[red]$5_{$")).rename({"country": "$_{$"})
    )
    table.write_csv(path := tmp_path / "log.csv")
    account = belated.evaluate(table, action="offer", event="won", context="$_{$")
    line = ["evaluate", str(path), "--action=offer", "--event=won", "--context=$_{$"]
    text, found = (
        CliRunner().invoke(app, [*line, *more], catch_exceptions=False).stdout
        for more in (["--out", str(tmp_path / "new")], ["--json"])
    )
    assert (text, json.loads(found)) == (f"{account}\n", account.to_dict())
    assert "always:[red]$5_{$" in text
    assert {path.name for path in (tmp_path / "new").iterdir()} == {"policies.png", "context.png"}
    assert account.summary()["policy"].to_list() == [*policies(account)]
    assert account.plot().axes[0].get_yticklabels()[0].get_text() == "logged"


def timed(rates, days, seed=0, rows=8000):
    """`a` pays within two days, and `b` after 15 to 29. `rates` is a function of the day."""
    rng = np.random.default_rng(seed)
    day, offer = rng.uniform(0, days, rows), rng.choice(["a", "b"], rows)
    came = day + np.where(offer == "a", rng.uniform(0, 2, rows), rng.uniform(15, 29, rows))
    came[(rng.random(rows) > rates(day)) | (came > days)] = np.nan
    stamps = {"sent": 1.7e9 + 86_400 * day, "won": 1.7e9 + 86_400 * came}
    table = pl.DataFrame(stamps).fill_nan(None).cast(pl.Int64).with_columns(offer=offer)
    return belated.evaluate(table, action="offer", decided="sent", outcome_at="won", window="30d")


def test_a_log_that_is_younger_than_its_window_allows_no_verdict():
    assert timed(lambda _: 0.3, days=10).conclusion.endswith("give a shorter --window.")


def test_a_recent_rise_is_not_credited_to_the_action_that_shows_it_first():
    account = timed(lambda day: np.where(day < 40, 0.1, 0.3), days=60)
    assert account.to_dict()["recommended"] is None
    assert "bring outcomes more often than earlier ones" in account.warnings[0]
    assert not any("left out" in one for one in timed(lambda _: 0.2, days=60).warnings)


def test_a_key_that_the_action_affects_is_named():
    table = shop(lift=0).with_columns(
        opened=(pl.col("age") > 50) | (pl.col("offer") == "a") & (pl.col("age") > 30)
    )
    account = belated.evaluate(table, **FLAGS | {"context": "opened"}, probability="chance")
    assert account.conclusion.startswith("No verdict")
    assert account.warnings[0].startswith("Where 'opened' is false, 'b' was taken")


def test_the_chance_of_one_action_on_every_row_is_not_taken_for_propensities():
    rng = np.random.default_rng(0)
    chance = rng.choice([0.35, 0.6], 8000)
    table = pl.DataFrame({"chance": chance, "offer": rng.random(8000) < chance})
    table = table.with_columns(won=rng.random(8000) > chance)
    account = belated.evaluate(table, action="offer", event="won", probability="chance")
    assert account.conclusion.startswith("No verdict")


def test_leaving_out_actions_is_refused_unless_the_split_was_fixed():
    flags = {"action": "offer", "event": "won", "probability": "chance", "only": "a,b"}
    table = pl.concat([shop(lift=0), shop(3000).with_columns(offer=pl.lit("c"))])
    account = belated.evaluate(table.with_columns(chance=1 / 3), **flags)
    assert (account.to_dict()["recommended"], account.warnings) == ("always:b", [])
    with pytest.raises(belated.BelatedError, match=r"--only leaves out actions.*'chance'"):
        belated.evaluate(table.with_columns(chance=pl.col("age") / 150), **flags)


def test_a_stray_action_does_not_hide_what_context_gains():
    table = shop()
    table[5, "offer"] = "c"
    assert belated.evaluate(table, **FLAGS).to_dict()["recommended"] == "learned"


def test_a_cell_that_turns_numbers_into_text_is_named():
    table = shop(500).cast({"age": pl.String})
    table[7, "age"] = "#DIV/0!"
    assert "'#DIV/0!'" in belated.evaluate(table, **FLAGS).warnings[0]


def test_a_function_that_never_changes_its_pick_is_shown_its_context():
    table = shop(500).with_columns(
        member=pl.col("country").replace_strict({"DE": "yes"}, default="no")
    )
    account = belated.evaluate(
        table, **FLAGS | {"context": "member"}, policy=lambda one: "ab"[one["member"] == "yes"]
    )
    assert "gets contexts like {'member': " in account.warnings[0]


def test_an_amount_may_be_foreseen_but_not_copied():
    last = np.random.default_rng(0).lognormal(4, size=500)
    table = shop(500).with_columns(last=last, bill=(1 + pl.col("age") / 1000) * last)
    flags = {"action": "offer", "value": "bill"}
    assert (
        "'last' nearly gives away" in belated.evaluate(table, **flags, context="last").warnings[0]
    )
    with pytest.raises(belated.BelatedError, match="'copy' gives away"):
        belated.evaluate(table.with_columns(copy="bill"), **flags, context="copy")


def test_subjects_that_keep_one_action_do_not_make_fitted_propensities_wild():
    propensities = logs.simulated("repeats", 0).findings().propensities.values
    assert np.quantile(propensities, [0.01, 0.99]) == pytest.approx([1 / 3, 1 / 3], abs=0.12)
