"""One-hot agents where actions are many, and each has many outcomes."""

import numpy as np
import pytest

import belated
from belated.episodic.statistics import diagonal
from belated.features import OneHot


@pytest.mark.parametrize(
    ("rivals", "uniform", "share"), [(10, 0.5, 0.4), (10, 0.15, 1), (8, 0.5, 0.5), (4, 0.99, 1)]
)
def test_noise_falls_with_the_number_of_actions_that_may_be_best(rivals, uniform, share):
    data, sigma = diagonal.empty(10, 1), np.ones(10)
    data.counts[:] = 100  # so a mean's deviation is 0.1
    means = np.where(np.arange(10) < rivals, -0.29, -0.31)
    means[0] = 0
    diagonal.temper(data.counts[0], means, np.array([uniform]), sigma)
    np.testing.assert_allclose(sigma, share)


def play_at_random(agent, rng, episodes):
    """Return the policies held while every action leads anywhere."""
    policies = []
    for _ in range(episodes):
        policies.append(agent.plan())
        states, actions = rng.integers(20, size=51), rng.integers(2, size=50)
        agent.learn(belated.Episode(states, actions, rng.random(50)))
    return policies


def test_gathering_edges_changes_no_plan_and_a_given_replan_is_kept(monkeypatch):
    tables = []
    for cached in (10**9, 0):
        monkeypatch.setattr("belated.episodic.models.finite._CACHED_EDGES", cached)
        agent = belated.PSVI(OneHot(20, 2), 50, seed=0, replan=1)
        tables.append(
            [policy.table for policy in play_at_random(agent, np.random.default_rng(0), 40)]
        )
    np.testing.assert_array_equal(*tables)


def test_the_default_hold_grows_with_the_outcomes_seen_and_survives_saving(monkeypatch, tmp_path):
    monkeypatch.setattr("belated.episodic.models.finite._CACHED_EDGES", 0)
    agent = belated.PSVI(OneHot(20, 2), 50, seed=0)
    play_at_random(agent, np.random.default_rng(0), 100)
    agent.save(tmp_path / "agent.npz")
    loaded = belated.load(tmp_path / "agent.npz")
    ours, theirs = ([one.plan().id for _ in range(30)] for one in (agent, loaded))
    assert ours == theirs
    assert ours[-1] - ours[2] == 9  # 760 further outcomes × 50 steps / 10,000: held for 3
