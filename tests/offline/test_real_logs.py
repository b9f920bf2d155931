"""Public logs give their known values."""

import pytest

import belated
from tests.offline import logs
from tests.offline.test_evaluation import policies
from tests.rewards.worlds import DATA, read_classes

pytestmark = pytest.mark.skipif(not DATA.is_dir(), reason="needs ../shared/data")


def test_context_is_not_said_to_beat_hillstroms_mens_email():
    keys = [
        "recency",
        "history_segment",
        "history",
        "mens",
        "womens",
        "zip_code",
        "newbie",
        "channel",
    ]
    account = belated.evaluate(
        DATA / "hillstrom.csv.gz", action="segment", event="visit", context=keys
    )
    values = [
        policies(account)[f"always:{name} E-Mail"]["value"] for name in ("Mens", "Womens", "No")
    ]
    assert values == pytest.approx([0.1828, 0.1514, 0.1062], abs=0.003)
    assert account.to_dict()["recommended"] == "always:Mens E-Mail"
    assert "adds nothing clear" in account.conclusion


def test_hillstroms_spend_is_rehearsed_at_its_real_volume():
    account = belated.rehearse(DATA / "hillstrom.csv.gz", action="segment", value="spend")
    assert account.to_dict()["simulated_decisions"] == 64_000
    assert "would have done better" in account.conclusion


def test_a_bandits_log_tells_what_a_random_one_measured():
    account = belated.evaluate(
        DATA / "fashion_bts.csv.gz",
        action="item_id",
        event="click",
        probability="propensity_score",
        context=["position", *(f"user_feature_{key}" for key in range(4))],
    )
    even = policies(account)["even"]
    assert max(even["low"], 0.0033) < min(even["high"], 0.0059)
    assert any("weights are uneven" in warning for warning in account.warnings)
    assert account.to_dict()["recommended"] is None


def test_the_stroke_trial_agrees_with_kaplan_meier():
    account = belated.evaluate(
        DATA / "stroke_trial.csv.gz",
        action="RXASP",
        duration="TD",
        event="DIED",
        event_is_bad=True,
        window="180d",
        context=["AGE", "SEX", "RCONSC", "RSBP", "STYPE"],
    )
    values = [policies(account)[f"always:{arm}"]["value"] for arm in "NY"]
    assert values == pytest.approx([0.7766, 0.7866], abs=0.003)


def test_the_learned_policy_is_valued_rightly_on_a_biased_and_censored_log():
    log = logs.labelled(*read_classes(DATA, "mushroom"), seed=0)
    found = log.findings()
    truth = log.true_values(found)["learned"]
    assert truth > 0.95
    assert found.policies["learned"].value.value == pytest.approx(truth, abs=0.02)
