"""Rankings, costs and the share that explores."""

from collections import Counter

import numpy as np
import polars as pl
import pytest

from belated import BelatedError, Learner
from belated.live.api.requests import Rank, parse
from belated.live.errors import ConflictError
from belated.live.rules.entries import DecisionEntry
from tests.live.worlds import HOUR, committed, exported, run_pages, teach, together

ABCD = [*"abcd"]


@pytest.fixture
def learner(sqlite, clock):
    with Learner(sqlite, window="1h", clock=clock, seed=0) as opened:
        yield opened


def rankings(learner, count, places=(), **body):
    asks = [
        DecisionEntry.of_ranking(parse(Rank, body | {"id": f"r{n}"}), places) for n in range(count)
    ]
    return committed(learner, asks)


@pytest.mark.parametrize("default", [None, ["d", "a"]])
def test_a_rankings_probabilities_multiply_to_its_frequency(learner, clock, default):
    teach(learner, "a", 20)
    clock.now += 2 * HOUR
    learner.change(holdout=0.3, explore=0.3)
    made = rankings(learner, 20_000, actions=ABCD, slots=3, default=default)
    chances = {tuple(one.actions): np.prod(one.probabilities) for one in made}
    assert all(len(set(order)) == 3 for order in chances)
    assert sum(chances.values()) == pytest.approx(1)
    for order, count in Counter(tuple(one.actions) for one in made).items():
        assert abs(count - 20_000 * chances[order]) < 4 * np.sqrt(20_000 * chances[order])


def test_a_slot_never_takes_an_action_that_it_excludes(learner):
    places = [{"id": "top", "excluded": ["a", "b"]}, {"id": "side", "excluded": ["a"]}]
    made = rankings(learner, 200, places, actions=ABCD, slots=2)
    assert {"".join(one.actions) for one in made} == {"cb", "cd", "db", "dc"}
    assert {tuple(one.probabilities) for one in made} == {(0.5, 0.5)}


def test_each_slot_has_its_own_rewards_and_its_own_row(database, clock):
    actions = [{"id": name, "cost": place} for place, name in enumerate(ABCD)]
    with Learner(database, window="1h", clock=clock) as learner:
        assert learner.reward("page", 7, action="d") == "early"
        ranking = learner.rank(actions, slots=4, id="page")
        assert learner.rank(actions, slots=4, id="page") == ranking
        assert [learner.reward("page", 1, action=name) for name in "aba"] == [
            "counted",
            "counted",
            "duplicate",
        ]
        assert learner.reward("page", 3, action="b", replace=True) == "counted"
        rows, status = exported(learner), learner.status()
    assert rows.select("slot", "action", "probability").rows() == [
        *zip(range(4), ranking.actions, [1 / 4, 1 / 3, 1 / 2, 1], strict=True)
    ]
    assert rows.sort("action").select("reward", "cost").rows() == [(1, 0), (3, 1), (0, 2), (7, 3)]
    assert (status["decisions"], status["rewards"], status["early"]) == (1, 3, 0)
    assert [one["decisions"] for one in status["actions"]] == [1] * 4


def test_an_early_reward_for_no_slot_is_never_counted(learner):
    learner.reward("page", 1)
    learner.reward("page", 1, action="z")
    learner.rank(ABCD, slots=2, id="page")
    assert (learner.status()["rewards"], learner.status()["early"]) == (0, 2)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda one: one.rank(ABCD, slots=5), "5 slots and only 4 actions"),
        (lambda one: one.rank(ABCD, slots=0), "slots should be a whole number from 1 to 50"),
        (lambda one: one.rank(ABCD, slots=2, default=["a", "a"]), "default 'a' is repeated"),
        (lambda one: one.rank(ABCD, slots=2, default=["z"]), "not among the actions"),
        (lambda one: one.rank(["a", "b"], slots=1, id="page"), "used for another request"),
        (lambda one: one.decide(["a", "b"], id="page"), "used for another request"),
        (lambda one: one.decide([{"id": "a", "cost": np.nan}]), "cost should be a finite number"),
        (lambda one: one.reward("page", 1), "is a ranking; give the action"),
        (lambda one: one.reward("page", 1, action="c"), "'c' was not shown"),
        (lambda one: one.change(explore=None), "only half_life and retention can be null"),
    ],
)
def test_bad_input_is_explained_and_stores_nothing(learner, call, message):
    learner.rank(["a", "b"], slots=2, id="page")
    before = learner._engine._log(learner.name).learner
    with pytest.raises(BelatedError, match=message):
        call(learner)
    assert learner._engine._log(learner.name).learner == before


def test_a_learner_of_journeys_does_not_rank(sqlite):
    with (
        Learner(sqlite, window="1h", horizon=2) as learner,
        pytest.raises(ConflictError, match="horizon"),
    ):
        learner.rank(ABCD, slots=2)


def test_position_is_told_from_the_action(learner, clock):
    """Most pages have the worse article on top, where it gets more clicks than the better below."""
    learner.change(holdout=1)
    rng, rates = np.random.default_rng(0), {"worse": 0.2, "better": 0.35}
    for batch, (count, order) in enumerate(
        [(3000, ["worse", "better"]), (300, ["better", "worse"])]
    ):
        body = {"actions": order, "slots": 2, "default": order}
        asks = [
            DecisionEntry.of_ranking(parse(Rank, body | {"id": f"{batch}-{n}"}))
            for n in range(count)
        ]
        learner.reward_many(
            [
                {"id": one.id, "action": name, "value": 1}
                for one in committed(learner, asks)
                for name, attention in zip(one.actions, (1, 0.3), strict=True)
                if rng.random() < attention * rates[name]
            ]
        )
    clock.now += 2 * HOUR
    found = {one["action"]: one["estimate"] for one in learner.predict([*rates])}
    assert found == pytest.approx(rates, abs=0.06)


def test_each_kind_of_reader_gets_its_own_best_articles(learner, clock):
    rates = np.full((2, 12), 0.03)
    rates[0, :3] = rates[1, -3:] = 0.35, 0.3, 0.25
    earned, best = run_pages(learner, clock, rates, 4000)
    assert earned[-500:].sum() > 0.9 * best[-500:].sum()


@pytest.mark.parametrize(("cost", "given_up"), [(4.0, True), (0.5, False)])
def test_a_coupon_that_converts_best_is_given_up_if_it_costs_more_than_it_brings(
    learner, clock, cost, given_up
):
    rng, body = np.random.default_rng(0), {"actions": [{"id": "coupon", "cost": cost}, "plain"]}
    for _ in range(30):
        made = together(learner, [body] * 100)
        sold = [one for one in made if rng.random() < {"coupon": 0.2, "plain": 0.1}[one.action]]
        learner.reward_many([{"id": one.id, "value": 20} for one in sold])
        clock.now += HOUR / 4
    assert sum(one.action == "coupon" for one in made) == pytest.approx(100 * (not given_up), abs=8)
    estimates = {one["action"]: one["estimate"] for one in learner.status()["actions"]}
    assert (estimates["coupon"] < estimates["plain"]) == given_up


def test_a_cost_is_avoided_where_nothing_ever_pays(learner, clock):
    actions = [{"id": "coupon", "cost": 500}, "plain"]
    together(learner, [{"actions": actions}] * 400)
    clock.now += 2 * HOUR
    assert learner.predict(actions)[0]["probability"] < 0.05


def test_the_lift_is_net_of_costs_and_they_hide_no_dead_feed(learner, clock):
    learner.change(holdout=0.5, explore=1)
    body = {"actions": [{"id": "coupon", "cost": 3}, "plain"], "default": "plain"}
    for turn in range(16):
        made = together(learner, [body] * 100)
        learner.reward_many([{"id": one.id, "value": 10} for one in made if turn < 12])
        clock.now += HOUR / 4
    assert "feed of rewards may be broken" in learner.status()["warnings"][0]
    clock.now += HOUR
    net = exported(learner).group_by("held_out").agg((pl.col("reward") - pl.col("cost")).mean())
    lift = learner.status()["lift"]
    assert [lift["learner"], lift["holdout"]] == pytest.approx(
        net.sort("held_out")["reward"].to_list()
    )


@pytest.mark.parametrize("share", [0, 0.01, 0.4, 1])
def test_explore_is_the_share_that_is_spread_evenly(learner, clock, share):
    teach(learner, "a")
    clock.now += 2 * HOUR
    assert learner.change(explore=share)["explore"] == share
    assert learner.predict(["a", "b"])[1]["probability"] == pytest.approx(share / 2, abs=1e-6)
    decision = learner.decide(["a", "b"])
    assert decision.probability == pytest.approx(
        share / 2 if decision.action == "b" else 1 - share / 2
    )
