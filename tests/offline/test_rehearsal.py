"""A rehearsal finds what learning earns, and claims nothing that the log does not show."""

import json

import numpy as np
import polars as pl
import pytest
from typer.testing import CliRunner

import belated
from belated.cli import app
from belated.core.errors import BelatedError
from belated.offline.rehearsal import result
from belated.offline.rehearsal.result import spread
from tests.offline.test_evaluation import shop

FLAGS = "--action arm --duration days --event won --window 10d --seeds 6 --rate 10"


@pytest.fixture
def rehearse(tmp_path):
    def rehearse(wins, *flags, delay=2):
        """Rehearse on 300 rows of each action, of which `wins` have an outcome."""
        lines = ["arm,days,won,paid"]
        for paid, (name, count) in enumerate(wins.items(), 1):
            lines += [f"{name},{delay},1,{paid**4}"] * count + [f"{name},10,0,"] * (300 - count)
        (tmp_path / "log.csv").write_text("\n".join(lines))
        line = ["rehearse", str(tmp_path / "log.csv"), *FLAGS.split(), *flags]
        printed = CliRunner().invoke(app, line, catch_exceptions=False).stdout
        return json.loads(printed) if "--json" in flags else printed

    return rehearse


def values(found):
    return {policy["policy"]: policy["value"] for policy in found["policies"]}


def test_learners_earn_nearly_what_the_best_action_does(rehearse):
    found = rehearse({"a": 30, "b": 150}, "--json")
    earned = values(found)
    assert (found["rows"], found["skipped"], found["window_days"]) == (600, {}, 10)
    assert [action["rate"] for action in found["actions"]] == pytest.approx([0.1, 0.5])
    assert [action["median_delay_days"] for action in found["actions"]] == [2, 2]
    assert list(earned) == ["logged", "even", "wait", "zero", "model", "best"]
    assert (earned["logged"], earned["best"]) == pytest.approx((180, 300), rel=0.08)
    assert earned["even"] + 60 < earned["wait"] < earned["model"] < earned["best"]
    assert "would have done better" in found["conclusion"]


def test_a_bad_event_is_avoided(rehearse):
    found = rehearse({"a": 30, "b": 150}, "--json", "--event-is-bad")
    assert [action["rate"] for action in found["actions"]] == pytest.approx([0.9, 0.5])
    assert values(found)["best"] == pytest.approx(540, rel=0.03)
    assert values(found)["model"] > 500


def test_amounts_change_which_action_is_best(rehearse):
    found = rehearse({"a": 150, "b": 90}, "--json", "--value", "paid")
    assert [action["mean_value"] for action in found["actions"]] == pytest.approx([0.5, 4.8])
    assert values(found)["model"] > 0.8 * 4.8 * 600


def test_nothing_is_learnt_from_outcomes_that_come_after_the_last_decision(rehearse):
    earned = values(rehearse({"a": 30, "b": 150}, "--json", "--rate", "1000"))
    assert earned["wait"] == pytest.approx(earned["even"], rel=0.05)


def test_equal_actions_show_no_clear_difference(rehearse):
    found = rehearse({"a": 60, "b": 62, "c": 58}, "--json")
    assert found["conclusion"].startswith("There is no clear difference")


def test_more_seeds_do_not_narrow_an_interval():
    assert spread(np.random.default_rng(0).normal(size=4000))[1] == pytest.approx(1.96, rel=0.05)


def test_a_long_log_is_thinned_and_says_so(rehearse, monkeypatch):
    monkeypatch.setattr(result, "FIRST_VOLUME", 200)
    found = rehearse({"a": 30, "b": 150}, "--json")
    assert any(note.startswith("Only 200") for note in found["notes"])
    assert values(found)["logged"] == pytest.approx(180, rel=0.08)


def test_the_volume_rises_until_thinning_cannot_change_the_verdict(rehearse, monkeypatch):
    monkeypatch.setattr(result, "FIRST_VOLUME", 3)
    found = rehearse({"a": 30, "b": 150}, "--json")
    assert found["simulated_decisions"] > 3
    assert "would have done better" in found["conclusion"]


def test_with_context_the_learner_earns_what_no_fixed_action_can():
    table, flags = shop(lift=0.5), {"action": "offer", "event": "won", "seeds": 4}
    blind = values(belated.rehearse(table, **flags).to_dict())
    account = belated.rehearse(table, **flags, context=["country", "age"])
    earned = values(account.to_dict())
    assert earned["best"] / len(table) == pytest.approx(0.3 + 0.4 / 3, abs=0.03)
    assert blind["best"] + 100 < earned["model"] < earned["best"] + 50
    assert "would have done better" in account.conclusion


def test_with_context_gains_and_losses_that_cancel_out_are_learned_from():
    rng = np.random.default_rng(0)
    keen, offer = rng.random((2, 3000)) < 0.5
    table = pl.DataFrame(
        {"keen": keen, "offer": offer, "profit": rng.normal((keen == offer) - 0.5)}
    )
    found = belated.rehearse(table, action="offer", value="profit", context="keen", seeds=4)
    assert values(found.to_dict())["model"] == pytest.approx(1500, rel=0.2)


def test_with_context_a_confounded_log_flatters_no_action():
    rng = np.random.default_rng(0)
    keen = rng.random(4000) < 0.5
    offered, won = rng.random((2, 4000)) < np.where(keen, [[0.8], [0.5]], [[0.2], [0.1]])
    table, flags = {"keen": keen, "offer": offered, "won": won}, {"action": "offer", "event": "won"}
    blind, seeing = (
        belated.rehearse(pl.DataFrame(table), **flags, context=keys, seeds=4).conclusion
        for keys in ([], ["keen"])
    )
    assert "would have done better" in blind
    assert seeing.startswith("There is no clear difference")


def test_names_stay_text_in_tables_and_figures(rehearse, tmp_path):
    text = rehearse({"[red]$5_{$": 30, "_b": 150}, "--out", str(tmp_path / "new"))
    assert "[red]$5_{$" in text
    assert "not assigned at random" in text
    assert {path.name for path in (tmp_path / "new").iterdir()} == {"delays.png", "earnings.png"}


@pytest.mark.parametrize("flags", [("--seeds", "1"), ("--rate", "0"), ("--rate", "nan")])
def test_a_bad_number_is_refused(rehearse, flags):
    with pytest.raises(BelatedError, match=flags[0]):
        rehearse({"a": 30, "b": 150}, *flags)
