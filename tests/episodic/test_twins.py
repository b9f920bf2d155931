"""Each compiled agent plans as its naive twin does."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import belated
from belated.episodic.problems.environment import from_id
from belated.episodic.problems.random_linear import random_linear
from belated.episodic.problems.riverswim import riverswim
from belated.episodic.statistics import dense, diagonal
from belated.episodic.statistics.protocol import Regression
from belated.posterior import langevin
from tests.episodic.naive import NaiveLPSVI, NaivePSVI, NaiveUCBVI

PROBLEMS = {
    "dense": lambda: random_linear(8, 4, 5, 6),
    "one-hot": lambda: riverswim(4, 7),
    "terminating": lambda: from_id("FrozenLake-v1", horizon=12),
}


def assert_twins(problem, agent, twin):
    rng = np.random.default_rng(0)
    for _ in range(60):
        policy = agent.plan()
        np.testing.assert_array_equal(policy.table, twin.plan().table)
        episode, _ = problem.play(policy, rng)
        agent.learn(episode)
        twin.learn(episode)


@pytest.mark.parametrize("name", PROBLEMS)
@pytest.mark.parametrize("nu", [0.3, 6.0], ids=["unclipped", "clipped"])
def test_psvi_is_algorithm_1(name, nu):
    problem, options = PROBLEMS[name](), {"sigma": 0.4, "nu": nu, "ridge": 2.0, "samples": 3}
    made = (
        make(problem.features, problem.horizon, 1, **options) for make in (belated.PSVI, NaivePSVI)
    )
    assert_twins(problem, *made)


@pytest.mark.parametrize("warm_start", [False, True])
@pytest.mark.parametrize("precondition", [False, True])
def test_lpsvi_is_algorithms_2_and_3(precondition, warm_start):
    problem = PROBLEMS["dense"]()
    options = {"steps": 7, "step_size": 0.5, "temperature": 0.3, "ridge": 2.0, "samples": 2}
    given = (problem.features, problem.horizon, 1)
    twin = NaiveLPSVI(*given, **options)

    def rates(omega):  # λmax is an estimate, which the sampler's own tests hold to the true one
        langevin.tune(omega, 0.5, precondition, out := np.empty(len(omega)))
        return out

    twin.warm_start, twin.rates = warm_start, rates
    agent = belated.LPSVI(*given, precondition=precondition, warm_start=warm_start, **options)
    assert_twins(problem, agent, twin)


@pytest.mark.parametrize("beta", [0.3, 5.0])
def test_ucbvi_adds_the_elliptical_bonus(beta):
    problem = PROBLEMS["dense"]()
    given = (problem.features, problem.horizon, 1)
    twin = NaiveUCBVI(*given, beta=beta, ridge=1.0)
    assert_twins(problem, belated.UCBVI(*given, c_beta=beta / (5 * 6)), twin)


def test_one_hot_ucbvi_is_ucbvi_on_the_identity():
    problem = PROBLEMS["one-hot"]()
    identity = belated.features.Table(np.eye(8).reshape(4, 2, 8))
    agent, twin = (
        belated.UCBVI(features, 7, 0, beta=np.pi / 7) for features in (problem.features, identity)
    )
    assert_twins(problem, agent, twin)


def transitions(seed, count, states=4, actions=3):
    rng = np.random.default_rng(seed)
    pairs, successors = (
        rng.integers(states * actions, size=count),
        rng.integers(states + 1, size=count),
    )
    return pairs, rng.normal(size=count), successors, rng.normal(size=states + 1)


@given(st.integers(0, 1000), st.integers(0, 80))
def test_dense_statistics_give_the_regression_on_the_history(seed, count):
    pairs, rewards, successors, later = transitions(seed, count)
    phi = np.random.default_rng(seed).normal(size=(12, 5))
    data = dense.empty(phi.reshape(4, 3, 5), 1, standardise=False)
    data.add(np.zeros(count, np.int64), pairs, rewards, successors)
    moment, squares, sigma, weights = np.empty(5), np.empty(12), np.empty(12), np.arange(5.0)
    data.regress(0, later, moment, squares)
    data.fit_sigma(Regression(0, 1.0, moment, moment, squares), weights, False, sigma, sigma)

    y = rewards + later[successors]
    residual = np.sum((y - phi[pairs] @ weights) ** 2)
    np.testing.assert_allclose(moment, phi[pairs].T @ y, atol=1e-9)
    np.testing.assert_allclose(sigma**2, (0.2**2 + residual) / (1 + max(count - 5, 0)))


@given(st.integers(0, 1000), st.integers(0, 80))
def test_diagonal_statistics_give_each_pair_its_own_variance(seed, count):
    pairs, rewards, successors, later = transitions(seed, count)
    data = diagonal.empty(12, 1).with_room(count)
    data.add(np.zeros(count, np.int64), pairs, rewards, successors)
    moment, squares, sigma = np.empty((3, 12))
    data.regress(0, later, moment, squares)
    data.fit_sigma(Regression(0, 1.0, moment, moment, squares), moment, False, sigma, sigma)

    targets = [(rewards + later[successors])[pairs == pair] for pair in range(12)]
    typical = np.mean([y.var(ddof=1) for y in targets if len(y) > 1] or [0])
    variances = [(0.2**2 + typical) / len(y) + y.var() if len(y) else 0.2**2 for y in targets]
    np.testing.assert_allclose(moment, [y.sum() for y in targets], atol=1e-9)
    np.testing.assert_allclose(sigma**2, variances)
