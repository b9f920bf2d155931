"""Sparse features: against the naive twins, which are given the same features written out."""

import itertools
import tracemalloc

import numpy as np
import pytest
from scipy import sparse

import belated
from belated import BelatedError
from belated.episodic.agents.batched_ucb import BatchedUCB
from belated.episodic.agents.lpsvi import LPSVI
from belated.episodic.agents.psvi import PSVI
from belated.episodic.agents.random import Random
from belated.episodic.agents.ucbvi import UCBVI
from belated.episodic.loop import play
from belated.episodic.problems.random_linear import random_linear
from belated.episodic.statistics import sparse as sums
from belated.episodic.statistics.protocol import Regression
from belated.features import Table
from tests.episodic import naive

PROBLEM = random_linear(12, 3, 9, 4, active=2)
PAPER = {"steps": 6, "step_size": 0.5, "temperature": 0.3, "ridge": 1.0, "samples": 2}


def written_out(table):
    return Table(table.array.toarray(), actions=table.actions, stationary=table.stationary)


def agree(agent, twin, problem=PROBLEM, episodes=25):
    rng = np.random.default_rng(0)
    for _ in range(episodes):
        policy = agent.plan()
        np.testing.assert_array_equal(policy.table, twin.plan().table)
        episode, _ = problem.play(policy, rng)
        agent.learn(episode)
        twin.learn(episode)


def values(agent, problem, episodes):
    played = play(agent, problem, lambda now, episode: 5, np.random.default_rng(0))
    return list(itertools.islice(played, episodes))


@pytest.mark.parametrize("warm_start", [False, True])
def test_sparse_chains_agree_with_the_printed_algorithm(warm_start):
    twin = naive.NaiveLPSVI(written_out(PROBLEM.features), 4, 1, **PAPER)
    twin.warm_start = warm_start

    def rates(omega):
        """The estimate of λmax is part of the algorithm: 20 power steps from a fixed start."""
        scales = 1 / np.diag(omega)
        scaled = np.sqrt(scales)[:, None] * omega * np.sqrt(scales)
        vector = np.linalg.matrix_power(scaled, 19) @ np.sin(1.0 + np.arange(len(omega)) ** 2)
        return 0.5 * scales * np.linalg.norm(vector) / np.linalg.norm(scaled @ vector)

    twin.rates = rates
    agree(LPSVI(PROBLEM.features, 4, 1, warm_start=warm_start, **PAPER), twin)


@pytest.mark.parametrize("dim", [9, 60])  # the larger goes through LAPACK
@pytest.mark.parametrize("form", [lambda table: table, written_out], ids=["sparse", "dense"])
def test_factorised_plans_agree_with_their_twins_at_any_size(dim, form):
    problem = random_linear(40, 4, dim, 3, active=3)
    table, full = form(problem.features), written_out(problem.features)
    agent = PSVI(table, 3, 1, sigma=0.1, nu=4.0, ridge=1.0, samples=2)
    agree(agent, naive.NaivePSVI(full, 3, 1), problem)
    agree(UCBVI(table, 3, 1, beta=0.5), naive.NaiveUCBVI(full, 3, 1, 0.5, 1.0), problem)


def test_batches_end_together_on_sparse_and_dense_features():
    tables = PROBLEM.features, written_out(PROBLEM.features)
    agents = [BatchedUCB(table, 4, 1, beta=0.5) for table in tables]
    agree(*agents, episodes=60)
    assert 1 < agents[0].plan().id == agents[1].plan().id < 60


@pytest.mark.parametrize("agent", [LPSVI, PSVI, UCBVI])
def test_default_agents_learn_from_sparse_features_in_any_units(agent):
    problem = random_linear(20, 5, 60, 5, active=3)
    units = sparse.diags_array(np.logspace(-6, 6, 60))
    table = Table(problem.features.array @ units, actions=5, stationary=True)
    floor = np.mean(values(Random(table, 5, 0), problem, 200))
    final = np.mean(values(agent(table, 5, 0, replan=10), problem, 1500)[-150:])
    assert final - floor > 0.75 * (problem.optimum - floor)


def test_a_sparse_agent_goes_on_from_its_file_as_it_would_have(tmp_path):
    agent = LPSVI(PROBLEM.features, 4, 0)
    values(agent, PROBLEM, 30)
    agent.save(tmp_path / "agent.npz")
    agree(belated.load(tmp_path / "agent.npz"), agent)


def test_chains_over_many_features_take_little_memory():
    LPSVI(PROBLEM.features, 4)  # compiles
    tracemalloc.start()
    problem = random_linear(2000, 5, 50_000, 2, active=2)
    values(LPSVI(problem.features, 2, 0, steps=2), problem, 2)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 50e6  # S×A×S would take 160 MB


def test_sparse_statistics_stop_growing_once_every_transition_is_met():
    agent = LPSVI(PROBLEM.features, 4, 0, replan=50)
    values(agent, PROBLEM, 2000)
    assert len(agent._model.statistics.visits.links) <= 2 * (len(PROBLEM.tables.chances) + 5)


@pytest.mark.parametrize("agent", [PSVI, UCBVI, BatchedUCB])
def test_agents_that_need_a_matrix_refuse_too_many_features(agent):
    with pytest.raises(BelatedError, match=r"50,000 features.*lpsvi"):
        agent(Table(sparse.eye_array(4, 50_000), actions=2), 3)


def test_sparse_random_linear_is_a_linear_mdp_with_that_many_active_features():
    phi, moves = PROBLEM.features.array.toarray(), naive.dense(PROBLEM.tables).reshape(36, 12)
    assert (np.count_nonzero(phi, axis=1) == 2).all()
    np.testing.assert_allclose(phi.sum(axis=1), 1)
    np.testing.assert_allclose(moves.sum(axis=1), 1)
    targets = np.c_[moves, PROBLEM.tables.means.ravel()]
    anchors = np.linalg.lstsq(phi, targets)[0]
    np.testing.assert_allclose(phi @ anchors, targets, atol=1e-12)
    assert ((anchors[:, :-1] > 1e-13).sum(axis=1) <= 8).all()
    with pytest.raises(BelatedError, match="active should be at most dim"):
        random_linear(dim=3, active=4)


@pytest.mark.parametrize("form", [sparse.csr_matrix, sparse.lil_array, sparse.coo_array])
def test_a_sparse_table_gives_the_vectors_of_the_dense_one(form):
    array = np.arange(24).reshape(2, 3, 4) % 5
    for table in Table(form(array.reshape(6, 4)), actions=3), Table(sparse.coo_array(array)):
        assert [[table(s, a).tolist() for a in range(3)] for s in range(2)] == array.tolist()


@pytest.mark.parametrize(
    ("rows", "actions", "message"),
    [
        ([[1.0], [1.0]], None, "with actions= given"),
        ([[1.0], [1.0]], 3, "and actions=3"),
        ([[0.0], [0.0]], 2, "all 0"),
        ([[1j], [1.0]], 2, "real numbers"),
        ([[1.0, 0.0], [0.0, np.nan]], 2, r"features\[0, 1, 1\] is nan"),
    ],
)
def test_a_bad_sparse_table_is_refused_with_its_cause(rows, actions, message):
    with pytest.raises(BelatedError, match=message):
        Table(sparse.csr_array(rows), actions=actions)


def test_sparse_statistics_give_the_residuals_of_the_history():
    rng, phi = np.random.default_rng(0), np.eye(6, 4) + np.eye(6, 4, -2)
    pairs, successors = rng.integers(6, size=50), rng.integers(4, size=50)
    rewards, later, weights = rng.normal(size=50), rng.normal(size=4), rng.normal(size=4)
    data = sums.empty(sparse.csr_array(phi), 1, standardise=False).with_room(50)
    data.add(np.zeros(50, np.int64), pairs, rewards, successors)
    moment, squares, sigma = np.empty(4), np.empty(6), np.empty(6)
    data.regress(0, later, moment, squares)
    data.fit_sigma(Regression(0, 1.0, moment, moment, squares), weights, False, sigma, sigma)
    residual = np.sum((rewards + later[successors] - phi[pairs] @ weights) ** 2)
    np.testing.assert_allclose(sigma**2, (0.2**2 + residual) / (1 + 50 - 4))
