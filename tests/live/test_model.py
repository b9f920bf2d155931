"""The model is a function of the log and the time, and it learns."""

import json
import sqlite3
from contextlib import closing, suppress

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from belated import Learner
from belated.live.counts import counter
from belated.live.counts.tallies import Tallies
from belated.live.errors import ConflictError
from belated.live.model import journeys, sampler
from belated.live.store.log import EventLog
from belated.rewards import encoding
from tests.live.worlds import HOUR, OFFERS, Clock, chance_of, run_shop, stray_prices, together

AB = ["a", "b"]


def open_with_clock(path, **options):
    clock = Clock()
    return Learner(path, window="1h", clock=clock, seed=0, **options), clock


def pay(learner, values):
    learner.reward_many([{"id": id, "value": value} for id, value in values.items()])
    return learner.status()


STEP = st.tuples(
    st.sampled_from(["decide", "decide", "reward", "reward", "replace", "look", "forget"]),
    st.integers(0, 7),
    st.sampled_from([0, 0, 3, 100, 1500, 4000]),
)


@settings(max_examples=15)
@given(st.lists(STEP, min_size=20, max_size=50), st.sampled_from([1, 4, 5000]))
def test_the_sample_and_tallies_are_those_of_the_log_whatever_the_batching(
    tmp_path_factory, steps, snapshot_every
):
    learner, clock = open_with_clock(tmp_path_factory.mktemp("fold") / "a.db", holdout=0.5)
    with learner, pytest.MonkeyPatch.context() as patch:
        patch.setattr(counter, "SNAPSHOT_EVERY", snapshot_every)
        patch.setattr(sampler, "_SNAPSHOT_EVERY", snapshot_every)
        for what, n, wait in steps:
            clock.now += wait
            if what == "decide":
                context = {"n": n + 1e6 * (n == 7)}
                learner.decide(["a", f"b{n % 3}"], context, id=f"d{n}", subject=f"s{n % 5}")
            elif what == "look":
                learner.status()
            elif what == "forget":
                learner.forget(f"s{n}")
            else:
                with suppress(ConflictError):
                    learner.reward(f"d{n}", wait - n, key=f"k{wait % 7}", replace=what == "replace")
        learner.status()
        engine = learner._engine
        log, tallies = engine._counter("default").count(clock.now)
        list((rebuilt := Tallies(HOUR)).follow(log, clock.now))
        records = [record for page in log.pages() for record in page]
        samplers = engine._models._fits["default"].fitter._sampler, sampler.Sampler(log)
        samples = [one.decisions(log) for one in samplers]
    for contexts, _, times, rewards, _ in samples:
        assert times.tolist() == [record.row.at for record in records]
        assert contexts.entries.data[:, 1].tolist() == [r.request["context"]["n"] for r in records]
        assert rewards.lengths.tolist() == [len(record.counted) for record in records]
        assert rewards.data.tolist() == [[*pair] for record in records for pair in record.counted]
    assert (tallies.decisions, tallies.arms) == (len(records), rebuilt.arms)
    assert tallies.traffic.actions.keys() == rebuilt.traffic.actions.keys()
    assert tallies.closed == sum(record.row.at < clock.now - HOUR for record in records)
    for part in ("late", "delays", "outlived", "recent"):
        np.testing.assert_allclose(getattr(tallies, part), getattr(rebuilt, part), atol=1e-6)


@pytest.fixture(scope="module")
def shop(tmp_path_factory):
    path = tmp_path_factory.mktemp("shop") / "shop.db"
    learner, clock = open_with_clock(path, holdout=0.1)
    with learner:
        true, chosen = run_shop(learner, clock, 10_000, at_once=50, default="coupon")
        learner.export(path.with_suffix(".parquet"))
        return (
            path,
            clock,
            learner.status(),
            true,
            chosen,
            pl.read_parquet(path.with_suffix(".parquet")),
        )


def test_the_shop_learns_from_a_country_and_a_price_in_cents(shop):
    *_, status, true, chosen, export = shop
    best = (chosen == true.argmax(axis=1))[~export["held_out"].to_numpy()]
    assert best[-2000:].mean() > 0.85
    assert status["features"] == 3 + 4 + 3 * 4  # and none for the user's id


def test_the_shop_learns_despite_stray_prices_and_a_large_reward_that_all_offers_earn(sqlite):
    learner, clock = open_with_clock(sqlite)
    with learner:
        true, chosen = run_shop(learner, clock, 6000, at_once=100, prices=stray_prices, base=1000)
    assert (chosen == true.argmax(axis=1))[-1000:].mean() > 0.8  # chance gives a third


def test_closed_decisions_give_the_standard_error_of_their_totals(sqlite):
    learner, clock = open_with_clock(sqlite)
    rng = np.random.default_rng(0)
    values = rng.normal(10, 1, 400)
    with learner:
        made, start = together(learner, [{"actions": ["a"]}] * 400), clock.now
        clock.now += 2 * HOUR
        times = start + rng.uniform(0, HOUR, 400)
        learner.reward_many(
            pl.DataFrame({"id": [one.id for one in made], "value": values, "at": times})
        )
        [row] = learner.status()["actions"]
    assert row["estimate"] == pytest.approx(values.mean(), abs=0.01)
    assert row["high"] - row["estimate"] == pytest.approx(1.96 * values.std() / 20, rel=0.05)


def test_inverse_probabilities_give_the_true_rates(shop):
    *_, true, _, export = shop
    for place, offer in enumerate(OFFERS):
        weights = ((export["action"] == offer) / export["probability"]).to_numpy()
        rates, rewards = true[:, place], export["reward"].to_numpy()
        assert weights.mean() == pytest.approx(1, abs=3 * weights.std() / 100)
        expected = weights * rates
        assert expected.mean() == pytest.approx(rates.mean(), abs=3 * expected.std() / 100)
        # A rare choice earns about twice in a run, so the sample's own spread would be too small.
        error = np.sqrt(np.mean(weights**2 * rates)) / 100
        assert np.mean(weights * rewards) == pytest.approx(rates.mean(), abs=3 * error)
        chosen = weights > 0
        assert rewards[chosen].mean() == pytest.approx(rates[chosen].mean(), abs=0.04)


def test_the_status_has_the_true_lift_and_rates_in_its_intervals(shop):
    *_, status, true, chosen, export = shop
    earned, held_out = true[np.arange(len(true)), chosen], export["held_out"].to_numpy()
    lift = status["lift"]
    assert 0 < lift["low"] < earned[~held_out].mean() - true[:, 0].mean() < lift["high"] < 0.2
    for row in status["actions"]:
        rate, width = true[-200:, OFFERS.index(row["action"])].mean(), row["high"] - row["low"]
        assert abs(row["estimate"] - rate) < 0.8 * width < 0.1  # three standard errors
        assert row["decisions"] == sum(status["traffic"]["counts"][row["action"]])
    assert (lift["provisional"], status["warnings"], json.loads(json.dumps(status))) == (
        False,
        [],
        status,
    )


@pytest.mark.parametrize(
    "damage", ["", "UPDATE snapshots SET content = x'504b'", "DELETE FROM snapshots"]
)
def test_a_snapshot_is_only_a_cache(shop, damage):
    path, clock, status, *_ = shop
    with closing(sqlite3.connect(path)) as connection, connection:
        assert connection.execute("SELECT count(*) FROM snapshots").fetchone() == (2,)
        connection.execute(damage)
    with Learner(path, clock=clock) as again:
        assert again.status() == status


def test_the_lift_is_provisional_before_a_window_closes_and_a_dead_feed_is_noticed(sqlite):
    learner, clock = open_with_clock(sqlite, holdout=0.5)
    with learner:
        for minute in range(20):
            made = together(learner, [{"actions": AB, "default": "a"}] * 40)
            clock.now += 30
            status = pay(learner, {one.id: 1 for one in made if one.action == "b" and minute < 15})
            clock.now += 30
            if minute == 14:
                assert (status["lift"]["provisional"], status["warnings"]) == (True, [])
                assert (status["lift"]["low"] > 0.3, status["lift"]["verdict"]) == (True, "unclear")
        assert "may be broken" in learner.status()["warnings"][0]
        clock.now += 2 * HOUR
        made = together(learner, [{"actions": AB}] * 60)
        clock.now += 2 * HOUR
        assert "came late" in pay(learner, {one.id: 1 for one in made})["warnings"][0]


def test_silence_inside_the_window_is_not_failure(sqlite):
    """A new action has had no time to be rewarded, so it keeps its chance."""
    learner, clock = open_with_clock(sqlite)
    with learner:
        old = together(learner, [{"actions": ["a"]}] * 300)
        clock.now += 3000
        pay(learner, {one.id: 1 for one in old[::3]})
        clock.now += HOUR
        together(learner, [{"actions": AB, "taken": "b"}] * 300)
        clock.now += 1000
        young = chance_of(learner, "b", AB)
        clock.now += HOUR
        assert (young > 0.3, chance_of(learner, "b", AB)) == (True, pytest.approx(0.005))


def test_an_action_never_seen_is_judged_by_its_features(sqlite):
    learner, clock = open_with_clock(sqlite)
    rng = np.random.default_rng(0)

    def article(when):
        return {"id": f"n{rng.integers(10**9)}", "features": {"published": 1.7e9 + when}}

    with learner:
        offers = [article(when) for when in rng.uniform(0, 1000, 400)]
        made = together(learner, [{"actions": [offer]} for offer in offers])
        values = [(one["features"]["published"] - 1.7e9) * 1e6 for one in offers]
        pay(learner, {one.id: value for one, value in zip(made, values, strict=True)})
        clock.now += 2 * HOUR
        fresh = article(900)
        assert chance_of(learner, fresh["id"], [article(100), fresh]) > 0.99


def test_correcting_a_huge_reward_leaves_no_trace(sqlite):
    learner, clock = open_with_clock(sqlite)
    with learner:
        made = together(learner, [{"actions": AB}] * 50)
        pay(learner, {one.id: 1 + (one.action == "b") for one in made})
        clock.now += 2 * HOUR
        before, value = learner.status()["actions"], 1 + (made[9].action == "b")
        statuses = []
        for amount in (1e30, value):
            learner.reward(made[9].id, amount, replace=True)
            statuses.append(learner.status())
    assert f"amounts of '{made[9].action}' are far beyond" in statuses[0]["warnings"][0]
    assert (statuses[1]["actions"], statuses[1]["warnings"]) == (before, [])


@pytest.mark.parametrize(("amount", "silence"), [(1e-158, 2), (1.0, 600)])
def test_rewards_that_are_tiny_or_long_faded_leave_a_chance(sqlite, amount, silence):
    clock = Clock()
    with Learner(sqlite, window="1h", half_life="1h", clock=clock, seed=0) as learner:
        for wait in range(1, 30):
            made = learner.decide(["a", "b"])
            learner.reward(made.id, amount, at=clock.now + 4 * wait**2)
        for hours in (silence, 2):
            clock.now += hours * HOUR
            assert 0 < learner.decide(["a", "b"]).probability < 1


def test_a_key_with_a_far_value_gives_the_estimates_of_a_rebuild(sqlite):
    learner, clock = open_with_clock(sqlite)
    with learner:
        for x in (1, 2, 3, 4, 1e9, 2):
            learner.reward(learner.decide(AB, {"x": x}).id, x % 7)
            clock.now += 2 * HOUR
            stepwise = learner.status()["actions"]
    with Learner(sqlite, clock=clock) as again:  # too short a log to leave a snapshot
        assert again.status()["actions"] == [pytest.approx(row) for row in stepwise]


def test_the_lift_is_of_whole_journeys(sqlite):
    learner, clock = open_with_clock(sqlite, horizon=2, holdout=0.5)
    with learner:
        steps = [{"actions": AB, "journey": f"j{n}"} for n in range(20)]
        pay(learner, {one.id: 1 for one in together(learner, steps * 2)})
        clock.now += 2 * HOUR
        lift = learner.status()["lift"]
    assert (lift["learner"], lift["holdout"]) == (2, 2)


@pytest.mark.parametrize("horizon", [None, 1])
def test_a_change_is_followed_as_the_half_life_says_or_else_when_it_shows(sqlite, horizon):
    learner, clock = open_with_clock(sqlite, horizon=horizon, half_life="1y")
    with learner:
        for good, count in (("a", 600), ("b", 240)):
            made = together(learner, [{"actions": AB, "taken": AB[n % 2]} for n in range(count)])
            pay(learner, {one.id: 1 for one in made if one.action == good})
            clock.now += 20 * HOUR
        assert chance_of(learner, "a", AB) > 0.9
        learner.change(half_life="4h")
        assert chance_of(learner, "b", AB) > 0.6
        learner.change(half_life=None)
        assert chance_of(learner, "b", AB) > 0.9


@pytest.mark.parametrize(("horizon", "learned"), [(3, True), (None, False)])
def test_a_first_step_that_pays_only_at_the_third_needs_a_horizon(horizon, learned, database):
    learner, clock = open_with_clock(database, horizon=horizon)
    rng = np.random.default_rng(0)
    with learner:
        for day in range(12):
            names = [f"j{day}-{n}" for n in range(30)]
            steps = [
                together(learner, [{"actions": offer, "journey": one} for one in names])
                for offer in (["sell", "teach"], AB, AB)
            ]
            taught = [one.action == "teach" for one in steps[0]]
            rewards = zip(taught, steps[0], steps[2], rng.random(30), strict=True)
            pay(
                learner,
                {
                    (last if t else first).id: float(u < (0.7 if t else 0.3))
                    for t, first, last, u in rewards
                },
            )
            clock.now += 2 * HOUR
    assert np.mean(taught) > 0.9 if learned else np.mean(taught) < 0.1


def test_a_finished_journey_earns_no_more_and_a_truncated_one_might(sqlite):
    learner, clock = open_with_clock(sqlite, horizon=2)
    with learner:
        for n in range(120):
            first = ["finished", "truncated", "continued"][n % 3]
            learner.decide(["finished", "truncated", "continued"], journey=f"j{n}", taken=first)
            if first == "finished":
                learner.finish(f"j{n}")
            if first == "continued":
                learner.reward(learner.decide(["a"], journey=f"j{n}").id, 1)
        clock.now += 2 * HOUR
        assert chance_of(learner, "truncated", ["finished", "truncated"], journey="new") > 0.9


def test_a_window_of_a_year_learns_in_its_first_minutes(sqlite):
    clock = Clock()
    with Learner(sqlite, window="1y", clock=clock, seed=0) as learner:
        made = together(learner, [{"actions": AB}] * 60)
        clock.now += 30
        pay(learner, {one.id: 1 for one in made if one.action == "b"})
        clock.now += 30
        assert chance_of(learner, "b", AB) > 0.99


def test_nested_context_is_stored_as_given_and_learned_from(sqlite):
    def context(golf):
        user = {"likes": ["tea", "golf"][: 1 + golf], "age": np.nan, "seen": (np.int64(3), np.nan)}
        return {"user": user, "vector": np.arange(1024, dtype=np.float32), "height": np.nan}

    learner, clock = open_with_clock(sqlite)
    with learner:
        made = together(learner, [{"actions": AB, "context": context(n % 2)} for n in range(80)])
        pay(learner, {one.id: 1 for n, one in enumerate(made) if one.action == AB[n % 2]})
        clock.now += 2 * HOUR
        assert [chance_of(learner, AB[n], AB, context(n)) > 0.9 for n in (0, 1)] == [True, True]
        assert learner.decide(AB, context(0), id=made[0].id) == made[0]
        learner.export(path := f"{sqlite}.parquet")
    stored = json.loads(pl.read_parquet(path)["context"][1])
    assert stored == {
        "user": {"likes": ["tea", "golf"], "seen": [3, None]},
        "vector": [*range(1024)],
    }


def test_a_list_as_the_whole_context_is_positional(sqlite):
    with Learner(sqlite, window="1h") as learner:
        first = learner.decide(AB, ["x", None, 2], id="d")
        assert learner.decide(AB, {"0": "x", "2": 2}, id="d") == first


def test_stored_probabilities_are_the_shares_of_the_choices(sqlite):
    learner, clock = open_with_clock(sqlite)
    with learner:
        old = together(learner, [{"actions": AB, "taken": AB[n % 2]} for n in range(200)])
        pay(learner, {one.id: 1 for one in old[:41]})
        clock.now += 2 * HOUR
        made = together(learner, [{"actions": AB}] * 1000)
    chances = {one.action: one.probability for one in made}
    assert sum(chances.values()) == pytest.approx(1)
    assert 0.03 < min(chances.values()) < 0.4
    for action, chance in chances.items():
        assert np.mean([one.action == action for one in made]) == pytest.approx(chance, abs=0.06)


def test_a_model_with_no_room_for_a_value_says_so(sqlite, monkeypatch):
    monkeypatch.setattr(encoding, "MOST_VALUES", 10)
    with Learner(sqlite, window="1h") as learner:
        for towns, warnings in ((10, 0), (11, 1)):
            contexts = [{"user": {"town": f"t{n}"}} for n in range(towns)] * 3
            together(learner, [{"actions": AB, "context": one} for one in contexts])
            assert len(found := learner.status()["warnings"]) == warnings
    assert "short of room, and leaves out all or part of 'user.town'" in found[0]


def test_steps_that_no_journey_has_reached_have_only_the_prior(sqlite):
    learner, clock = open_with_clock(sqlite, horizon=100)
    with learner:
        for _ in range(2):
            learner.decide(AB, journey="j")
        log = EventLog.find(learner._engine.database, "default")
        models, _ = journeys.plan(log, clock.now + 2 * HOUR)
    assert [model.informed for model in models] == [True] * 2 + [False] * 98


def test_a_feature_named_like_a_snapshots_own_marker_survives_a_restart(sqlite):
    learner, clock = open_with_clock(sqlite)
    with learner:
        together(learner, [{"actions": [{"id": "a", "features": {"$array": "array0"}}]}] * 100)
        before = learner.status()
    with Learner(sqlite, clock=clock) as again:
        assert again.status() == before
