"""A learner's own log can be evaluated."""

import numpy as np
import pytest

import belated
from tests.offline.test_evaluation import policies

RATES = {"DE": {"a": 0.6, "b": 0.2, "c": 0.1}, "FR": {"a": 0.1, "b": 0.4}}


def test_policies_are_valued_on_what_a_learner_offered_and_chose(database):
    rng, now, earned = np.random.default_rng(0), 1.7e9, []
    with belated.Learner(database, "shop", "1h", holdout=0.5, clock=lambda: now, seed=0) as learner:
        for country in ["DE", "FR"] * 10:
            made = learner.decide_many([*RATES[country]], [{"where": {"country": country}}] * 200)
            won = rng.random(200) < made["action"].replace_strict(RATES[country]).to_numpy()
            now += 600
            learner.reward_many([{"id": id, "value": 1} for id in made["id"].filter(won)])
            earned += [*won]
    account = belated.evaluate(database)
    values = {name: one["value"] for name, one in policies(account).items()}
    assert values["logged"] == pytest.approx(np.mean(earned))
    expected = {"even": 0.275, "always:a": 0.35, "always:b": 0.3, "learned": 0.5}
    assert {name: values[name] for name in expected} == pytest.approx(expected, abs=0.05)
    assert account.to_dict()["drivers"][0]["key"] == "where.country"
    assert account.to_dict()["recommended"] == "learned"
    assert account.warnings == []


def test_a_learner_with_nothing_to_compare_is_refused(sqlite):
    with belated.Learner(sqlite, "shop", "1h") as learner:
        learner.decide(["a", "b"])
    with pytest.raises(belated.BelatedError, match="'shop' has no rewards yet"):
        belated.evaluate(sqlite, name="shop")
    with pytest.raises(belated.BelatedError, match="--window describes a table"):
        belated.evaluate(sqlite, window="2h")
