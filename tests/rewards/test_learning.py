"""Small versions of the benchmarks: each score is far above what the fault that it guards gave."""

import numpy as np
import pytest

from tests.rewards import worlds
from tests.rewards.worlds import sales, through_model


def mean_score(make, seeds=3, last=0):
    played = [
        (world := make(seed)).score(through_model(world, seed), last) for seed in range(seeds)
    ]
    return np.mean(played)


def brisk(world, seed, times=4):
    """Return a shop with higher rates, which needs fewer decisions."""
    rng = np.random.default_rng(seed)
    return sales(rng, world.contexts, times * world.means)


@pytest.mark.parametrize("name", ["plain", "noise", "hour"])
def test_a_shop_finds_the_key_that_matters_and_its_curve(name):
    assert mean_score(lambda seed: brisk(worlds.shop(name, seed, 6000), seed), last=2000) > 0.7


def test_a_slow_action_that_is_best_is_not_given_up():
    def shop(seed):
        rates = np.tile([0.12, 0.18, 0.08], (4000, 1))
        return sales(np.random.default_rng(seed), [{}] * 4000, rates, lags=[0.05, 2.5, 1], days=15)

    assert mean_score(shop, seeds=6, last=1000) > 0.7


def test_the_action_with_the_fewest_and_largest_orders_wins():
    def shop(seed):
        rates = np.tile([0.12, 0.08, 0.06], (5000, 1))
        return sales(np.random.default_rng(seed), [{}] * 5000, rates, [30, 60, 160], sigma=1)

    assert mean_score(shop, seeds=6, last=1000) > 0.7


@pytest.mark.parametrize("kinds", [1, 3])
def test_a_change_of_the_best_action_is_noticed_with_no_half_life(kinds):
    def shop(seed):
        rng, late = np.random.default_rng(seed), np.arange(8000) >= 5000
        kind = rng.integers(kinds, size=8000)
        rates = np.where(((kind + late) % 3)[:, None] == np.arange(3), 0.3, 0.1)
        return sales(rng, [{"kind": "abc"[one]} for one in kind], rates, lags=0.2)

    assert mean_score(shop, last=1000) > 0.75


def test_trees_learn_an_interaction_that_no_key_shows_alone():
    def shop(seed):
        rng = np.random.default_rng(seed)
        x = rng.uniform(-1, 1, (5000, 3))
        rates = np.where((x[:, :1] * x[:, 1:2] > 0) == [True, False], 0.6, 0.1)
        return sales(
            rng, [dict(zip("abc", row, strict=True)) for row in x.tolist()], rates, lags=0.1
        )

    assert mean_score(shop, seeds=2, last=1000) > 0.7


def test_one_article_in_200_with_titles_is_found():
    assert mean_score(lambda seed: worlds.articles(seed, 5000), seeds=2, last=1000) > 0.9


def test_an_action_whose_rare_huge_orders_make_it_best_is_chosen_in_the_end():
    def shop(seed):
        rng = np.random.default_rng(seed)
        world = sales(rng, [{}] * 20_000, np.full((20_000, 2), 0.3), np.array([50, 40]), sigma=0.5)
        world.rewards[:, 1] *= np.where(rng.random(20_000) < 0.02, 200, 1)
        return world._replace(means=world.means * [1, 0.98 + 0.02 * 200])

    assert mean_score(shop, seeds=5, last=2000) > 0.5


@pytest.mark.parametrize("shape", ["nested", "tags", "embedding", "one number of an embedding"])
def test_context_is_learned_in_the_shapes_that_programs_hold(shape):
    rng, count = np.random.default_rng(0), 2500
    kinds = rng.integers(2, size=count)
    noise = rng.normal(size=(count, 128))
    others = [[f"t{tag}" for tag in row] for row in rng.integers(40, size=(count, 4))]
    context = {
        "nested": lambda n: {"user": {"plan": {"tier": "ab"[kinds[n]]}, "age": noise[n, 0]}},
        "tags": lambda n: {"likes": others[n] + ["golf"] * kinds[n]},
        "embedding": lambda n: {"vector": (noise[n] + 0.5 * kinds[n] * noise[0]).tolist()},
        "one number of an embedding": lambda n: {
            "vector": [*noise[n].tolist(), float(kinds[n] + 0.1 * noise[n, 0])]
        },
    }[shape]
    rates = np.where(kinds[:, None] == [0, 1], 0.4, 0.1)
    world = sales(rng, list(map(context, range(count))), rates, lags=0.1)
    assert world.score(through_model(world, 0), last=500) > 0.85


@pytest.mark.parametrize(("name", "most"), [("shuttle", 450), ("magic", 740)])
def test_real_data_is_learned(name, most):
    if not worlds.DATA.is_dir():
        pytest.skip("needs ../shared/data")
    world = worlds.labelled(*worlds.read_classes(worlds.DATA, name), "sure", 0, rounds=3000)
    assert world.wrong(through_model(world, 0)) < most
