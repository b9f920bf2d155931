"""What the reward model makes of given decisions."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from belated.rewards import additive, encoding, model
from belated.rewards.columns import Decisions, of_actions, of_contexts
from belated.rewards.model import RewardModel

AB, NOTHING = of_actions("ab"), of_contexts([{}])
WINDOW = 10.0


def fitted(actions, rewards, contexts=None, ages=100.0, **options):
    """A decision's rewards are a list of (delay, amount), or one amount that came at once."""
    count = len(actions)
    rewards = [one if isinstance(one, list) else [(0.0, one)] for one in rewards]
    times = -np.broadcast_to(ages, count)
    return RewardModel(
        Decisions.of(contexts or [{}] * count, actions, times, rewards), 0, WINDOW, **options
    )


def sold(rng, rates, count):
    """Return actions in turn, and whether each sold."""
    actions = np.arange(count) % len(rates)
    return np.array(list("abcdef"))[actions].tolist(), rng.random(count) < np.array(rates)[actions]


def means(found, actions=AB):
    return found.averages(NOTHING, actions).means


def test_a_model_of_nothing_chooses_evenly_and_estimates_nothing():
    for found in (fitted([], []), fitted(["a"] * 9, [[]] * 9, ages=1.0)):
        assert found.probabilities(NOTHING, AB).tolist() == [[0.5, 0.5]]
        assert np.isnan(means(found)).all()


def test_a_rates_interval_is_the_binomial_one():
    mean, low, high = fitted(["a"] * 2000, [1.0] * 400 + [0.0] * 1600).averages(
        NOTHING, of_actions("a")
    )
    assert mean == pytest.approx(0.2, abs=0.001)
    assert (high - low) / 2 == pytest.approx(1.96 * np.sqrt(0.2 * 0.8 / 2000), rel=0.03)


def test_intervals_hold_the_true_revenue():
    held = []
    for seed in range(60):
        rng = np.random.default_rng(seed)
        actions, sales = sold(rng, [0.05, 0.1], 3000)
        _, low, high = fitted(actions, sales * rng.lognormal(3, 1, 3000)).averages(NOTHING, AB)
        true = np.array([0.05, 0.1]) * np.exp(3.5)
        held.append((low < true) & (true < high))
    assert np.mean(held) > 0.85


def test_pending_decisions_are_judged_by_their_own_actions_delay():
    rng, ages = np.random.default_rng(0), np.linspace(12, 0, 20_000)
    actions, sales = sold(rng, [0.2, 0.3], 20_000)
    delays = np.where(
        np.array(actions) == "a", rng.exponential(0.1, 20_000), rng.uniform(0, 10, 20_000)
    )
    rewards = [[(delay, 1.0)] * bool(sale) for delay, sale in zip(delays, sales, strict=True)]
    # Counting silence as failure would give 0.2 and 0.175.
    assert means(fitted(actions, rewards, ages=ages)) == pytest.approx([0.2, 0.3], abs=0.025)


def test_a_window_far_longer_than_the_delays_does_not_delay_the_start():
    actions, sales = sold(np.random.default_rng(0), [0.1, 0.5], 200)
    found = fitted(actions, [[(1e-7, 1.0)] * bool(sale) for sale in sales], ages=1e-6)
    assert found.probabilities(NOTHING, AB)[0, 1] > 0.99


@pytest.mark.parametrize("sigma", [0, 0.5])
@pytest.mark.parametrize("count", [600, 6000])
@pytest.mark.parametrize(("place", "huge"), [(0, 20_000), (1, -20_000)])
def test_one_huge_order_or_chargeback_does_not_turn_the_choice(sigma, count, place, huge):
    rng = np.random.default_rng(0)
    actions, sales = sold(rng, [0.1, 0.25], count)
    amounts = sales * 50 * rng.lognormal(0, sigma, count)
    amounts[place] = huge
    chance = fitted(actions, amounts).probabilities(NOTHING, AB)[0, 1]
    assert chance > 0.8
    assert chance < 0.95 or count > 1000  # it is looked into, while it would change the answer


def test_huge_orders_are_believed_once_they_recur():
    actions, sales = sold(np.random.default_rng(0), [0.1, 0.2], 20_000)
    amounts = 50.0 * sales
    amounts[:20_000:1000] = 20_000
    assert means(fitted(actions, amounts))[0] == pytest.approx(amounts[::2].mean(), rel=0.15)


def test_refunds_that_are_still_to_come_count_against_a_young_action():
    """Most of each action's orders are refunded at age 8, which no decision for b has reached."""
    rng = np.random.default_rng(0)
    actions, sales = sold(rng, [0.3, 0.3], 4000)
    rewards = [[(0.1, 50.0), (8.0, -50.0)][: sale * (1 + (rng.random() < 0.6))] for sale in sales]
    found = fitted(actions, rewards, ages=np.tile([100.0, 5.0], 2000))
    assert means(found) == pytest.approx([6, 6], rel=0.15)  # and not 15 for b


@pytest.mark.parametrize("usual", [1000.0, -1.0])
@pytest.mark.parametrize("apart", [True, False])
def test_an_amount_that_every_decision_earns_hides_nothing(usual, apart):
    rng, ages = np.random.default_rng(0), np.linspace(4, 0, 4000)
    actions, sales = sold(rng, [0.1, 0.2], 4000)
    rewards = [
        [(first, usual), (second, 1.0 * sale)] if apart else [(first, usual + 2.0 * sale)]
        for sale, first, second in zip(sales, *rng.uniform(0, 2, (2, 4000)), strict=True)
    ]
    expected = usual + np.array([0.1, 0.2]) * (1 if apart else 2)
    assert means(fitted(actions, rewards, ages=ages)) == pytest.approx(expected, abs=0.05)


def test_rare_sales_among_costs_that_vary_are_learned_by_context():
    rng = np.random.default_rng(0)
    actions, kinds = rng.integers(2, size=(2, 10_000))
    sales = 100 * (actions == kinds) * (rng.random(10_000) < 0.01)
    contexts = [{"kind": "xy"[kind]} for kind in kinds]
    found = fitted(["ab"[one] for one in actions], sales + rng.normal(-0.1, 0.02, 10_000), contexts)
    estimates = found.estimates(of_contexts([{"kind": "x"}, {"kind": "y"}]), AB).means
    np.testing.assert_allclose(estimates, np.eye(2) - 0.1, atol=0.35)


def test_one_slow_reward_does_not_hide_that_a_new_action_never_earns():
    rng = np.random.default_rng(0)
    rewards = [[(9.0, 10.0)], *([(rng.random() / 10, rng.normal(10))] for _ in range(999))]
    ages = np.r_[np.linspace(20, 2, 1000), np.linspace(2, 0, 100)]
    found = fitted("a" * 1000 + "b" * 100, rewards + [[]] * 100, ages=ages)
    assert means(found) == pytest.approx([10, 0], abs=1)


def test_a_few_silent_rows_that_stand_for_many_are_failures():
    rewards = [[(0.0, 10 + n / 1e4)] for n in range(2000)] + [[]] * 4
    decisions = Decisions.of([{}] * 2004, "a" * 2004, [-5.0] * 2004, rewards)
    found = RewardModel(decisions._replace(weights=np.r_[[1.0] * 2000, [16] * 4]), 0, WINDOW)
    assert means(found, of_actions("a")) == pytest.approx(10.1 * 2000 / 2064, rel=0.01)


def test_a_decision_with_1000_rewards_keeps_their_total_in_a_few():
    rewards = Decisions.of([{}], "a", [0.0], [[(n / 100, n) for n in range(1000)]]).rewards.data
    assert (len(rewards), rewards[:, 1].sum()) == (16, 499_500)


def test_a_bad_event_is_avoided():
    actions, events = sold(np.random.default_rng(0), [0.1, 0.3], 600)
    assert fitted(actions, -1.0 * events).probabilities(NOTHING, AB)[0, 0] > 0.99


@pytest.mark.parametrize(("unit", "origin", "amount"), [(1e-9, 0, 1e-150), (1e6, 1.7e15, 1e25)])
def test_units_change_nothing(unit, origin, amount):
    rng = np.random.default_rng(0)
    x, actions = rng.integers(100, size=300), list("ab") * 150
    rewards = (
        rng.random(300) < np.where((x > 50) == np.tile([0, 1], 150), 0.5, 0.2)
    ) * rng.lognormal(size=300)

    def chances(unit, origin, amount):
        contexts = [{"x": origin + unit * one} for one in x.tolist()]
        return fitted(actions, amount * rewards, contexts).probabilities(of_contexts(contexts), AB)

    np.testing.assert_allclose(chances(unit, origin, amount), chances(1, 0, 1), atol=1e-3)


def test_a_half_life_overrides_the_search_for_drift():
    actions, rewards = list("ab") * 1000, [1.0, 0.0] * 800 + [0.0, 1.0] * 200
    ages = np.linspace(200, 100, 2000)
    assert means(fitted(actions, rewards, ages=ages)) == pytest.approx([0.1, 0.9], abs=0.1)
    assert means(fitted(actions, rewards, ages=ages, half_life=1e6)) == pytest.approx(
        [0.8, 0.2], abs=0.01
    )


def test_a_quiet_season_moves_the_level_and_keeps_what_was_learned():
    """Action f is not played in the season, and all the others halve."""
    rates, quiet = np.array([0.05, 0.06, 0.07, 0.08, 0.09, 0.16]), np.arange(24_000) >= 18_000

    def estimates(seed):
        rng = np.random.default_rng(seed)
        chosen = rng.integers(6 - quiet)
        sales = rng.random(24_000) < rates[chosen] / (1 + quiet)
        found = fitted(["abcdef"[one] for one in chosen], sales, ages=np.linspace(200, 100, 24_000))
        return means(found, of_actions("abcdef"))

    assert np.median([*map(estimates, range(7))], axis=0) == pytest.approx(rates / 2, rel=0.3)


def test_each_of_1000_actions_is_learned_by_name_and_a_new_one_by_its_features():
    rng = np.random.default_rng(0)
    offers = [
        {"id": f"n{n}", "features": {"topic": "xyz"[n % 3], "title": f"T{n}", "price": n % 7}}
        for n in range(1003)
    ]
    chosen = rng.integers(1000, size=30_000)
    rates = np.where(chosen == 501, 0.9, np.where(chosen % 3 == 2, 0.1, 0.02))
    found = fitted([offers[n] for n in chosen], 1.0 * (rng.random(30_000) < rates))
    estimates = means(found, of_actions(offers))
    assert (estimates.argmax(), found.left_out) == (501, [])
    assert estimates[1000:] == pytest.approx([0.02, 0.1, 0.02], rel=0.25)


def test_ids_in_the_context_add_nothing():
    contexts = [{"user": f"u{n}", f"key{n}": 1.0, "kind": "xyz"[n % 3]} for n in range(3000)]
    found = fitted(list("ab") * 1500, [1.0, 0.0, 0.0] * 1000, contexts)
    assert (found.contexts.inputs, found.left_out) == (3, [])


@pytest.mark.parametrize(
    ("module", "limit", "room", "keys"),
    [
        (encoding, "MOST_VALUES", 20, ["actions", "user.town"]),
        (encoding, "MOST_KEYS", 10, ["tags"]),
        (encoding, "MOST_COORDINATES", 19, ["vector"]),
        (model, "MOST_COEFFICIENTS", 2000, ["tags", "user.town"]),
        (additive, "MOST_TERMS", 100, ["vector"]),
    ],
)
def test_whatever_is_left_out_for_lack_of_room_is_named(monkeypatch, module, limit, room, keys):
    rng = np.random.default_rng(0)
    contexts = [
        {"user": {"town": f"t{n % 25}"}, "tags": [f"t{n % 20}"], "vector": rng.random(20).tolist()}
        for n in range(300)
    ]
    arguments = [f"a{n % 30}" for n in range(300)], [1.0, 0.0] * 150, contexts
    assert fitted(*arguments).left_out == []
    monkeypatch.setattr(module, limit, room)
    assert fitted(*arguments).left_out == keys


NUMBERS = st.sampled_from([0, 1, -1, 2.5, 1e-300, 1e30, -1e30, 1.7e9, 1.7e9 + 1])
PLAIN = NUMBERS | st.sampled_from(["", "x", "y", True, None])
VALUES = st.one_of(
    PLAIN,
    st.lists(PLAIN, max_size=3),
    st.dictionaries(st.sampled_from("pq"), PLAIN),
    st.lists(NUMBERS | st.none(), min_size=17, max_size=19),
)
FACTS = st.dictionaries(st.sampled_from("klm"), VALUES)
ROW = st.tuples(
    FACTS,
    st.fixed_dictionaries({"id": st.sampled_from("abc"), "features": FACTS}),
    st.sampled_from([0.0, -1.0, -9.0, -50.0]),
    st.lists(st.tuples(st.sampled_from([0.0, 1e-9, 0.5, 10.0]), NUMBERS), max_size=3),
)


@given(
    st.lists(ROW, min_size=1, max_size=6), st.sampled_from([1, 3, 40]), st.sampled_from([None, 0.5])
)
def test_any_decisions_give_probabilities_and_ordered_intervals(rows, repeats, half_life):
    decisions = Decisions.of(*zip(*rows * repeats, strict=True))
    found = RewardModel(decisions, 0, WINDOW, half_life)
    contexts, actions = (
        of_contexts(row[0] for row in rows),
        of_actions([*(row[1] for row in rows), "new"]),
    )
    chances = found.probabilities(contexts, actions)
    np.testing.assert_allclose(chances.sum(axis=1), 1)
    assert chances.min() >= 0.01 / actions.size * (1 - 1e-9)
    mean, low, high = found.estimates(contexts, actions)
    assert not found.informed or ((low <= mean) & (mean <= high) & np.isfinite(high - low)).all()
