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
    assert "of the 4,000 decisions: 'c' in 2,000 (50%)" in account.to_dict()["notes"][-1]


@pytest.mark.parametrize(("offer", "rows"), [(["A", "b"], 1), (["A"], 0)])
def test_an_action_that_was_on_offer_once_gets_no_verdict(sqlite, offer, rows):
    now = 1.7e9
    with belated.Learner(sqlite, window="1h", explore=1, clock=lambda: now, seed=0) as learner:
        made = learner.decide_many(["a", "b"], [{}] * 199)
        learner.reward_many([{"id": id, "value": 1} for id in made.filter(action="a")["id"][::2]])
        now += 7200
        learner.decide(offer, taken="A")
    account = belated.evaluate(sqlite)
    stray = policies(account)["always:A"]
    assert (stray["judged"], stray["effective_rows"]) == (False, pytest.approx(rows))
    assert (stray["gain_high"] - stray["gain_low"] > 1e-3) or not rows
    assert f"always:A - - - - {rows} no verdict" in " ".join(repr(account).split())
    assert "of the 200 decisions: 'A' in 1 (0.5%)" in " ".join(account.warnings)
    assert account.to_dict()["recommended"] == "always:a"


@pytest.mark.parametrize("name", [None, "shop"])
def test_a_table_with_no_flags_is_asked_for_its_columns(tmp_path, name):
    (path := tmp_path / "my.csv").write_text("email,won\na,1\n")
    with pytest.raises(belated.BelatedError, match=r"^to evaluate .* add --action") as raised:
        belated.evaluate(path, name=name)
    assert "backup" not in str(raised.value)


def test_a_learner_with_nothing_to_compare_is_refused(sqlite):
    with belated.Learner(sqlite, "shop", "1h") as learner:
        learner.decide(["a", "b"])
    with pytest.raises(belated.BelatedError, match="'shop' has no rewards yet"):
        belated.evaluate(sqlite, name="shop")
    with pytest.raises(belated.BelatedError, match="window is 1 hour; give --window no more"):
        belated.evaluate(sqlite, window="2h")
    with pytest.raises(belated.BelatedError, match="choose among 'shop'"):
        belated.evaluate(sqlite, name="shops")
    with pytest.raises(belated.BelatedError, match="is a database, not a table"):
        belated.evaluate(sqlite, action="action", event="reward")


def test_rankings_are_judged_by_their_first_shown_slot_less_its_cost(sqlite):
    now, actions = 1.7e9, [{"id": "paid", "cost": 0.75}, "free"]
    with belated.Learner(sqlite, window="1h", explore=1, clock=lambda: now, seed=0) as learner:
        for turn in range(200):
            ranking = learner.rank(actions, slots=2, deferred=turn % 2 == 1)
            learner.reward(ranking.id, 1, action="paid")
            learner.reward(ranking.id, 0.5 + turn % 2, action="free")
        now += 7200
        learner.withdraw("never made")
    account = belated.evaluate(sqlite)
    values = [policies(account)[f"always:{name}"]["value"] for name in ("paid", "free")]
    assert values == pytest.approx([0.25, 0.5], abs=0.01)
    assert account.to_dict()["recommended"] == "always:free"
    assert "Only the first slot" in account.warnings[0]
