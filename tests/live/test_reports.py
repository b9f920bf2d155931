"""The lift that may be watched, and what a learner says of its keys and decisions."""

import json

import numpy as np
import pytest
from typer.testing import CliRunner

from belated import BelatedError, Learner
from belated.cli import app
from belated.live.reports import explain, segments
from examples import shop as example
from tests.live import lifts
from tests.live.worlds import HOUR, Clock, together

AB = ["a", "b"]


@pytest.mark.parametrize("world", lifts.NULLS)
def test_equal_arms_seldom_get_a_verdict_however_often_one_looks(world):
    runs = [lifts.watched(seed, **lifts.NULLS[world]) for seed in range(12)]
    assert sum(any(one["verdict"] != "unclear" for one in run) for run in runs) <= 2


def test_an_arm_with_no_reward_still_has_a_variance():
    looks = [lifts.watched(seed, (0.02, 0.02), lags=(1, 1), count=500)[-1] for seed in range(60)]
    assert sum(one["holdout"] == 0 for one in looks) > 10
    assert not any(one["low"] > 0 for one in looks)


def watch(learner, clock, rates, lags, looks):
    """Yield the lift after each hundred decisions. They take 1/20 of a window."""
    rng, coming = np.random.default_rng(0), []
    for _ in range(looks):
        for one in together(learner, [{"actions": AB, "default": "a"}] * 100):
            if rng.random() < rates[one.action]:
                at = clock.now + lags[one.action] * rng.uniform(0.5, 1)
                coming.append({"id": one.id, "value": 1, "at": at})
        clock.now += HOUR / 20 + 1
        learner.reward_many([one for one in coming if one["at"] <= clock.now])
        coming = [one for one in coming if one["at"] > clock.now]
        yield learner.status()["lift"]


def test_a_real_lift_is_found_and_does_not_jump_when_the_first_window_closes(sqlite, clock):
    with Learner(sqlite, window="1h", holdout=0.2, clock=clock, seed=0) as learner:
        looks = [*watch(learner, clock, {"a": 0.1, "b": 0.3}, {"a": 600, "b": 600}, 42)]
    first = next(place for place, one in enumerate(looks) if one["closed"])
    before, after = looks[first - 1 : first + 1]
    assert after["high"] - after["low"] == pytest.approx(before["high"] - before["low"], rel=0.2)
    assert (after["verdict"], after["provisional"]) == ("unclear", True)
    last = looks[-1]
    assert (last["verdict"], last["provisional"]) == ("better", False)
    assert last["total"] == pytest.approx(last["lift"] * (4200 - last["held_out"]))


def test_a_quicker_default_is_ahead_for_a_while_and_is_never_called_better(sqlite, clock):
    with Learner(sqlite, window="1h", holdout=0.5, explore=1, clock=clock, seed=0) as learner:
        looks = [*watch(learner, clock, {"a": 0.5, "b": 0.5}, {"a": 10, "b": 3500}, 35)]
    assert looks[15]["high"] < 0
    assert {one["verdict"] for one in looks} == {"unclear"}


def test_journeys_get_no_verdict_while_their_later_steps_may_change_it(sqlite, clock):
    """`b` pays 1 at the first step, and the default pays 2 at the third."""
    verdicts = []
    with Learner(sqlite, window="1h", horizon=3, holdout=0.5, clock=clock, seed=0) as learner:
        firsts = {}
        for step in range(3):
            made = together(
                learner, [{"actions": AB, "journey": f"j{n}", "default": "a"} for n in range(400)]
            )
            firsts = firsts or dict(enumerate(one.action for one in made))
            values = {0: {"b": 1}, 2: {"a": 2}}.get(step, {})
            learner.reward_many(
                [{"id": one.id, "value": values.get(firsts[n], 0)} for n, one in enumerate(made)]
            )
            clock.now += 0.7 * HOUR
            verdicts.append(learner.status()["lift"]["verdict"])
        clock.now += HOUR
        assert [*verdicts, learner.status()["lift"]["verdict"]] == ["unclear"] * 3 + ["worse"]


def test_each_context_is_charged_its_own_cost(sqlite, clock):
    """A coupon adds 6, and costs a tenth of the price."""
    with Learner(sqlite, window="1h", explore=1, clock=clock, seed=0) as learner:
        prices = [10, 200] * 100
        bodies = [
            {"actions": [{"id": "coupon", "cost": one / 10}, "none"], "context": {"price": one}}
            for one in prices
        ]
        made = together(learner, bodies)
        learner.reward_many(
            [{"id": one.id, "value": 30 + 6 * (one.action == "coupon")} for one in made]
        )
        clock.now += 2 * HOUR
        status = learner.status(by="price")
    assert {one["value"]: one["best"] for one in status["segments"]} == {10: "coupon", 200: "none"}
    estimates = {one["action"]: one["estimate"] for one in status["actions"]}
    assert estimates == pytest.approx({"coupon": 25.5, "none": 30}, abs=0.5)


@pytest.fixture(scope="module")
def shop(tmp_path_factory):
    """The example's shop, with keys that mean nothing."""
    path, clock, rng = (
        tmp_path_factory.mktemp("shop") / "shop.db",
        Clock(),
        np.random.default_rng(0),
    )
    clock.now = 1.7e9  # in the past, for the command
    with Learner(path, window="1h", holdout=0.1, clock=clock, seed=0) as learner:
        for batch in range(40):
            countries, prices = rng.choice(example.COUNTRIES, 400), rng.integers(500, 20_000, 400)
            contexts = [
                {
                    "country": country,
                    "price": price,
                    "user": {"new": price % 2 == 1, "tags": ["x", "y"][: price % 3]},
                }
                for country, price in zip(countries.tolist(), prices.tolist(), strict=True)
            ]
            ids, people = [f"{batch}-{n}" for n in range(400)], [f"p{n % 200}" for n in range(400)]
            made = learner.decide_many(example.OFFERS, contexts, ids=ids, subjects=people)
            chances = [*map(example.chance, made["action"], countries, prices)]
            clock.now += 900
            learner.reward_many(made.filter(rng.random(400) < chances).select("id", value=1))
        yield learner, path


def test_drivers_and_segments_tell_what_suits_whom(shop):
    learner, _ = shop
    status = learner.status(by="country")
    assert {one["key"] for one in status["drivers"][:2]} == {"country", "price"}
    assert sum(one["importance"] for one in status["drivers"][:2]) > 0.9
    best = {one["value"]: one["best"] for one in status["segments"]}
    assert best == {"DE": "coupon", "FR": "free-shipping", "US": "instalments"}
    assert sum(one["decisions"] for one in status["segments"]) == segments.DECISIONS
    for one in status["segments"]:
        assert sum(action["decisions"] for action in one["actions"]) == one["decisions"]
        truth = example.chance(one["best"], one["value"], 10_250)
        assert one["actions"][0]["estimate"] == pytest.approx(truth, abs=0.03)
    bands = learner.status(by="price")["segments"]
    assert [(one["best"], one["decisive"]) for one in bands[3:]] == [("instalments", True)] * 2
    assert bands[0]["value"].startswith("50")


@pytest.mark.parametrize(
    ("key", "values"), [("user.new", {True, False}), ("user.tags", {"x", "y", None})]
)
def test_nested_keys_and_tags_have_segments(shop, key, values):
    assert {one["value"] for one in shop[0].status(by=key)["segments"]} == values


def test_an_unknown_key_is_refused(shop):
    with pytest.raises(BelatedError, match="did you mean 'country'"):
        shop[0].status(by="contry")


def test_a_subjects_decisions_come_in_pages_from_the_latest(shop):
    engine = shop[0]._engine
    first = engine.lookup_subject("default", "p7")
    second = engine.lookup_subject("default", "p7", first[-1]["id"])
    assert len(first) == explain.PAGE_OF_SUBJECT
    assert [one["id"] for one in first + second] == [
        f"{batch}-{n}" for batch in range(39, -1, -1) for n in (207, 7)
    ]


def test_the_command_explains_looks_up_and_predicts(shop):
    def run(*flags):
        return (
            CliRunner().invoke(app, ["status", str(shop[1]), *flags], catch_exceptions=False).stdout
        )

    stored = shop[0].lookup("3-7")
    assert json.loads(run("--id", "3-7", "--json")) | {"pending": False} == stored
    assert f"country: {stored['context']['country']}" in run("--id", "3-7")
    assert "39-207" in run("--subject", "p7")
    assert "The choices are driven by" in (text := run("--by", "country"))
    assert "best action" in text
    assert "instalments" in run("--predict", "{}")
    with pytest.raises(BelatedError, match="--predict is not JSON"):
        run("--predict", "country=DE")


def test_a_forgotten_subject_is_in_no_segment_or_lookup(database, clock):
    with Learner(database, window="1h", clock=clock) as learner:
        learner.decide(AB, {"town": "Quuxton"}, id="hers", subject="ann")
        learner.decide(AB, {"town": "Ely"}, subject="bob")
        assert "Quuxton" in str(learner.status(by="town"))
        learner.forget("ann")
        assert "Quuxton" not in str(
            [learner.status(by="town"), learner._engine.overview("default", True)]
        )
        assert learner._engine.lookup_subject("default", "ann") == []
        with pytest.raises(BelatedError, match="no decision 'hers'"):
            learner.lookup("hers")
