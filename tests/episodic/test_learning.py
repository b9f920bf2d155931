"""What the agents learn at their defaults."""

import numpy as np
import pytest

import belated
from belated.core.mdp import tables
from belated.episodic.problems.random_linear import random_linear
from belated.episodic.problems.riverswim import riverswim
from belated.episodic.problems.synthetic import synthetic
from belated.episodic.problems.tabular import Tabular
from benchmarks.episodic_regret import CHANGES, changed
from tests.taxi import TAXI


def summary(problem, agents=None, delay="poisson:50", length=2000, seeds=2):
    return belated.run(problem, agents, delay, length, seeds).summary()


@pytest.mark.parametrize(
    ("problem", "length", "final"),
    [
        ("synthetic", 2000, 11.9),
        ("deep-sea", 2000, 0.95),
        ("FrozenLake-v1", 5000, 0.72),
        ("CliffWalking-v1:horizon=100", 2000, -13.5),
        (TAXI, 3000, 7.5),
    ],
)
def test_psvi_nears_the_optimum_without_tuning(problem, length, final):
    assert summary(problem, length=length, seeds=1)["final"][0] >= final


@pytest.mark.parametrize("problem", ["synthetic", "random-linear", "FrozenLake-v1"])
def test_langevin_draws_cost_little_regret(problem):
    psvi, lpsvi, random = summary(problem, ["psvi", "lpsvi", "random"])["regret"]
    assert lpsvi <= 1.5 * psvi
    assert psvi <= 0.5 * random


@pytest.mark.parametrize("agent", ["psvi", "lpsvi", "ucbvi"])
def test_a_small_sure_reward_does_not_trap_an_agent_that_hears_at_once(agent):
    row = summary("riverswim", agent, "none", length=400, seeds=10).row(0, named=True)
    assert row["final"] >= 0.98 * row["optimum"]


def test_features_need_no_constant():
    phi = np.array([[[1.0], [2.0], [3.0]]])
    mdp = tables.from_dense(np.ones((1, 1, 3, 1)), phi.reshape(1, 1, 3))
    problem = Tabular(mdp, 1, belated.features.Table(phi))
    assert (summary(problem, ["psvi", "lpsvi", "ucbvi"], "none", 300)["final"] > 2.99).all()


def test_an_arm_that_seldom_pays_much_beats_a_sure_small_one():
    outcomes = np.array([0, 1, 1]), np.array([1, 0.3, 0.7]), np.zeros(3), np.array([1.0, 10, 0])
    problem = Tabular(tables.from_outcomes((1, 1, 2), *outcomes), 1)
    # A seed ends at 3 or, rarely, at 1. An agent that trusts one failure has a mean of 1.6.
    assert summary(problem, delay="none", length=300, seeds=20)["final"][0] > 2.65


def test_a_huge_penalty_that_is_easy_to_avoid_does_not_spoil_the_rest():
    rng = np.random.default_rng(0)
    transitions, rewards = rng.dirichlet(np.full(20, 0.1), (1, 20, 5)), rng.random((1, 20, 5))
    rewards[0, 3, rewards[0, 3].argmin()] = -1000
    row = summary(Tabular(tables.from_dense(transitions, rewards), 20)).row(0, named=True)
    assert row["final"] > 0.99 * row["optimum"]


def test_langevin_chains_keep_exploring_a_feature_that_was_never_active():
    assert summary("synthetic", "lpsvi", "none", length=400, seeds=10)["final"][0] > 11.9


@pytest.mark.parametrize("change", CHANGES)
@pytest.mark.parametrize("make", [synthetic, random_linear])
def test_units_do_not_change_regret(make, change):
    factor = CHANGES[change][0]
    plain, other = (
        summary(changed(make, *units), ["psvi", "lpsvi"], length=300)["regret"]
        for units in ((1, 0, np.asarray), CHANGES[change])
    )
    assert (other / factor / plain).is_between(1 / 1.5, 1.5).all()


@pytest.mark.parametrize(("factor", "shift"), [(1e3, 0), (1e-3, 0), (1, 1e6), (1, -7), (1e25, 0)])
def test_units_do_not_change_one_hot_regret(factor, shift):
    river = riverswim().tables
    moved = river._replace(
        means=river.means * factor + shift, rewards=river.rewards * factor + shift
    )
    plain, other = (summary(Tabular(mdp, 20), length=500)["regret"][0] for mdp in (river, moved))
    assert 1 / 1.5 < other / factor / plain < 1.5


def test_steps_that_differ_are_not_pooled():
    rewards = np.array([[[1.0, 0.0]], [[0.0, 1.0]]])
    problem = Tabular(tables.from_dense(np.ones((2, 1, 2, 1)), rewards), 2)
    apart, pooled = summary(problem, ["psvi", "psvi:pooled=true"], "none", length=300)["final"]
    assert apart == pytest.approx(2, abs=0.05)
    assert pooled < 1.7


@pytest.mark.parametrize(("terminated", "best"), [(True, 1), (False, 0)])
def test_value_goes_on_after_a_truncation_but_not_after_a_termination(terminated, best):
    agent = belated.PSVI(belated.features.OneHot(2, 2), horizon=5, seed=0)
    for _ in range(200):
        agent.learn(belated.Episode([0, 1], [0], [0.0], terminated=terminated))
        agent.learn(belated.Episode([0, 0], [1], [0.5], terminated=True))
        agent.learn(belated.Episode([1, 1, 1], [0, 1], [1.0, 1.0]))
    assert agent.plan()(0, 0) == best
