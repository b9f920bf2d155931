"""Tables become the model's columns, and the keys that drive its choices are found."""

import math

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from belated.rewards.columns import Decisions, Ragged, of_actions, of_contexts, of_table
from belated.rewards.drivers import drivers
from belated.rewards.model import RewardModel
from belated.rewards.sample import thinned

SCHEMA = {"price": pl.Float64, "new": pl.Boolean, "city": pl.String}
CELLS = st.floats(-1e9, 1e9), st.booleans(), st.sampled_from(["Köln", "Lyon", "1"])


@given(st.lists(st.tuples(*(st.none() | one for one in CELLS)), min_size=1, max_size=8))
def test_a_table_gives_the_columns_that_its_rows_do(rows):
    table = pl.DataFrame(rows, SCHEMA, orient="row")
    contexts = [{k: v for k, v in row.items() if v is not None} for row in table.to_dicts()]
    found, expected = of_table(table, len(rows)).entries, of_contexts(contexts).entries
    assert found.starts.tolist() == expected.starts.tolist()
    assert found.data.tolist() == expected.data.tolist()


def test_thinning_keeps_rare_rewards_and_each_actions_rate():
    rng = np.random.default_rng(0)
    actions, rewarded = 1 * (rng.random(100_000) < 0.1), rng.random(100_000) < 0.01
    rows, weights = thinned(actions, rewarded, rng.random(100_000), 10_000)
    assert len(rows) == pytest.approx(10_000, rel=0.05)
    assert rewarded[rows].sum() == rewarded.sum()
    for action in 0, 1:
        rate = np.average(rewarded[rows], weights=weights * (actions[rows] == action))
        assert rate == pytest.approx(rewarded[actions == action].mean(), rel=0.06)


def test_a_key_that_moves_every_action_alike_drives_nothing():
    rng, actions = np.random.default_rng(0), of_actions("ab")
    taste, keen, chosen = rng.integers(2, size=(3, 4000))
    won = rng.random(4000) < 0.1 + 0.2 * (taste == chosen) + 0.4 * keen
    contexts = of_contexts(
        {"taste": ["sweet", "sour"][one], "keen": float(other)}
        for one, other in zip(taste, keen, strict=True)
    )
    rewards = Ragged(np.append(0, won.cumsum()), np.tile([0.0, 1.0], (won.sum(), 1)))
    decisions = Decisions(contexts, actions.take(chosen), np.zeros(4000), rewards, np.ones(4000))
    losses = drivers(RewardModel(decisions, 2.0, 1.0, half_life=math.inf), contexts, actions, rng)
    assert losses == pytest.approx({"taste": 0.1, "keen": 0}, abs=0.025)
