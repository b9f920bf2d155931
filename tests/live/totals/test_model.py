"""The model of totals, on histories whose truth is known."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from belated.live.totals import lags, noise
from belated.live.totals.history import ALL, Exposure, History, Total
from belated.live.totals.model import TotalsModel
from tests.live.totals.worlds import Player, Shop, Storefront

ADDS = {"none": 0.0, "posters": 3.0, "radio": 12.0}
FREE = dict.fromkeys(ADDS, 0.0)


def past(adds=ADDS, law=(0, 0, 0.3, 0.4, 0.3), days=150, edit=lambda totals: totals, window=14):
    """Ads of five days each, on a base of 100 with a weekend of 30 more and noise of 2."""
    rng = np.random.default_rng(0)
    ads = rng.choice([*adds], days // 5).repeat(5).tolist()
    base = 100 + 30 * (np.arange(days) % 7 > 4) + rng.normal(0, 2, days)
    values = edit(base + np.convolve([adds[ad] for ad in ads], law)[:days])
    exposures = [Exposure(day, ALL, ad, 1) for day, ad in enumerate(ads)]
    totals = [Total(day, ALL, it, it, 0) for day, it in enumerate(values) if not np.isnan(it)]
    return History(exposures, totals, [], {ALL: dict.fromkeys(adds, 0.0)}, days, window)


def estimates(history):
    return np.array([one.estimate for one in TotalsModel(history).effects()])


def chosen(model, costs):
    hold = model.choose(ALL, costs, 0.0, np.random.default_rng(0))
    assert hold.probability > 0.95
    return hold.action


def test_it_finds_the_effects_the_lag_and_the_weekend():
    model = TotalsModel(past())
    for effect, true in zip(model.effects(), [-5, -2, 7], strict=True):
        assert true - 1.5 < effect.low < effect.estimate < effect.high < true + 1.5
        assert effect.clear
    assert (model.lag.median, model.warnings, model.plans) == (3, [], False)
    fit = model.fitted()
    assert 0.9 < np.mean((fit.lows < fit.totals) & (fit.totals < fit.highs)) < 1
    assert np.median(fit.highs - fit.lows) < 10


def test_a_cost_counts_against_an_action_and_a_new_action_is_tried():
    model = TotalsModel(past())
    assert chosen(model, FREE) == "radio"
    assert chosen(model, FREE | {"radio": 15}) == "posters"
    assert chosen(model, FREE | {"podcast": 0}) == "podcast"


@pytest.mark.parametrize(("scale", "base"), [(1e-6, 0), (1e9, 0), (1, 1e7), (1, -500)])
def test_neither_the_unit_nor_the_base_matters(scale, base):
    found = estimates(past(edit=lambda totals: scale * totals + base))
    assert found / scale == pytest.approx(estimates(past()), abs=0.1)


def test_missing_days_and_a_mistyped_one_barely_move_the_effects():
    def spoil(totals):
        totals[::9], totals[70] = np.nan, 1e6
        return totals

    assert estimates(past(edit=spoil)) == pytest.approx(estimates(past()), abs=0.5)
    [warning] = TotalsModel(past(edit=spoil)).warnings
    assert warning.startswith("1 total is far from the fit")


@pytest.mark.parametrize("sunday", [0, 5])
def test_a_closed_or_a_very_busy_weekday_is_no_outlier(sunday):
    def edit(totals):
        totals[6::7] = sunday and totals[6::7] + 100 * sunday
        return totals

    model = TotalsModel(history := past(edit=edit))
    assert estimates(history) == pytest.approx([-5, -2, 7], abs=1)
    assert model.fitted().means == pytest.approx(model.fitted().totals, abs=10)
    assert model.warnings == []


@pytest.mark.parametrize("law", [[1], [0, 1], [0, 0, 0, 0, 1], [0.2, 0.5, 0.3]])
def test_a_rare_strong_action_is_no_outlier(law):
    history = past({"none": 0, "posters": 0, "print": 0, "radio": 0, "sale": 100}, law, days=90)
    assert estimates(history)[-1] == pytest.approx(80, rel=0.15)


def test_large_orders_that_recur_under_one_action_count_for_it():
    history = past(law=[1])
    lumps = [one.period for one in history.exposures if one.action == "none"][::4]
    lumpy = past(law=[1], edit=lambda totals: totals + 200 * np.isin(np.arange(150), lumps))
    assert estimates(lumpy).argmax() == 0


@pytest.mark.parametrize(("visitors", "gain"), [(60, 280), (40, -80)])
def test_visitors_whom_an_action_brings_count_for_it(visitors, gain):
    """They spend 18 in a sale, and otherwise 40 of them spend 20."""
    rng, sale = np.random.default_rng(0), np.arange(80) // 4 % 2
    counts = rng.poisson(np.where(sale, visitors, 40))
    values = counts * (20 - 2 * sale) + rng.normal(0, 10, 80)
    exposures = [Exposure(day, ALL, "ab"[sale[day]], counts[day]) for day in range(80)]
    totals = [Total(day, ALL, it, it, 0) for day, it in enumerate(values)]
    found = estimates(History(exposures, totals, [], {}, 80, 3))
    assert found[1] - found[0] == pytest.approx(gain, rel=0.25)


def test_a_few_trial_calls_do_not_multiply_a_cost():
    history = past()
    trials = Exposure(150, ALL, "radio", 6)
    model = TotalsModel(history._replace(exposures=[*history.exposures, trials]))
    assert chosen(model, FREE | {"radio": 4}) == "radio"


def test_equal_actions_are_not_called_clear():
    assert [one.clear for one in TotalsModel(past(FREE)).effects()] == [False] * 3


@pytest.mark.parametrize(
    ("history", "words"),
    [
        (past(law=[0] * 6 + [0.5, 0.5], window=7), "longer window"),
        (past({"radio": 5})._replace(offered={ALL: FREE}), "No state has changed"),
        (
            past()._replace(offered={f"{s}": {f"{s}-{a}": 0 for a in range(40)} for s in range(4)}),
            "chosen blindly",
        ),
    ],
)
def test_it_says_when_it_is_out_of_its_depth(history, words):
    assert any(words in one for one in TotalsModel(history).warnings)


def test_actions_of_long_ago_make_way_for_those_on_offer():
    history = past()
    old = [Exposure(-day, ALL, f"old {day}", 1) for day in range(1, 400)]
    model = TotalsModel(history._replace(exposures=[*history.exposures, *old]))
    assert [one.action for one in model.effects() if one.clear][-2:] == ["posters", "radio"]
    assert chosen(model, FREE) == "radio"


@settings(max_examples=25, deadline=None, derandomize=True)
@given(
    st.dictionaries(
        st.tuples(st.integers(0, 11), st.sampled_from("xy")),
        st.tuples(
            st.sampled_from([*ADDS]),
            st.none() | st.integers(1, 10**6),
            st.sampled_from([0.0, 1.0]) | st.floats(-1e30, 1e30),
            st.floats(-1e30, 1e30),
        ),
        min_size=10,
    ),
    st.integers(1, 9),
)
def test_any_history_gives_finite_effects_and_a_choice(cells, window):
    exposures = [Exposure(*cell, *row[:2]) for cell, row in cells.items()]
    totals = [Total(*cell, *row[2:], cell[0] % 3) for cell, row in cells.items()]
    model = TotalsModel(History(exposures, totals, [], {"x": FREE}, 12, window))
    assert np.isfinite([one[1:] for one in model.effects()]).all()
    for state in ("x", "new", ALL):
        hold = model.choose(state, FREE, 0.01, np.random.default_rng(0))
        assert 0 < hold.probability <= 1 <= hold.periods <= window + 1


def test_the_filter_gives_the_likelihood_of_a_random_walk_with_noise():
    rng = np.random.default_rng(0)
    values, variances, days = rng.normal(size=20), rng.uniform(1, 3, 20), np.arange(20)
    variances[[4, 5]] = np.inf
    seen = np.isfinite(variances)
    covariance = (1e9 + 0.3 * np.minimum.outer(days, days) + np.diag(variances))[seen][:, seen]
    white, log_determinant = noise.whiten(values[None], variances, 0.3, np.ones(20))
    assert (white**2).sum() == pytest.approx(
        values[seen] @ np.linalg.solve(covariance, values[seen]), rel=1e-5
    )
    assert log_determinant == pytest.approx(np.linalg.slogdet(covariance)[1], rel=1e-5)


def test_lagged_columns_are_convolutions():
    laws, columns = lags.candidates(6)[0], np.random.default_rng(0).random((2, 30))
    expected = [[np.convolve(column, law, "valid") for column in columns] for law in laws]
    assert lags.lagged(columns, laws) == pytest.approx(np.array(expected))


def test_it_learns_by_playing_with_gaps_and_restatements():
    won, _ = Shop(states=3, days=90, missing=0.1, restated=True).play(Player(0), 0)
    assert won[-20:].mean() > 0.8


def test_it_gives_up_a_sale_now_for_a_better_category():
    world, player = Storefront(days=50), Player(0)
    assert world.play(player, 0)[-10:].mean() > 0.8 > 0.6 > world.greedy() / world.best()
    assert player.model().plans
