"""No choice depends on which eigenvectors LAPACK returns, which varies with the BLAS kernel."""

import numpy as np
import pytest

import belated

EIGH = np.linalg.eigh


def rotated_eigh(matrices):
    """Solve in a rotated basis, which changes signs, the bases of eigenspaces, and rounding."""
    size = matrices.shape[-1]
    rotation = np.linalg.qr(np.random.default_rng(0).normal(size=(size, size)))[0]
    values, axes = EIGH(rotation.T @ matrices @ rotation)
    return values, rotation @ axes


def assert_same_regret(monkeypatch, *run):
    plain = belated.run(*run, seeds=1).curves()["regret"]
    monkeypatch.setattr(np.linalg, "eigh", rotated_eigh)
    np.testing.assert_allclose(belated.run(*run, seeds=1).curves()["regret"], plain, rtol=1e-9)


@pytest.mark.parametrize(
    "agent", ["pslb", "pslb:nu=0", "pslb:sampler=langevin,steps=5", "linucb", "linucb:beta=0"]
)
@pytest.mark.parametrize(
    ("problem", "length"),
    [("conversions:shared-delay", 1500), ("linear-bandit:arms=5,shared=false", 300)],
)
def test_a_bandit_chooses_alike_under_any_eigenvectors(problem, length, agent, monkeypatch):
    assert_same_regret(monkeypatch, problem, agent, "poisson:5", length)


@pytest.mark.parametrize("make", [belated.PSLB, belated.LinUCB])
def test_forced_exploration_takes_the_first_of_the_equally_unknown_arms(make, monkeypatch):
    monkeypatch.setattr(np.linalg, "eigh", rotated_eigh)
    agent = make(8, seed=0, ridge=1, **{"nu" if make is belated.PSLB else "beta": 0})
    for _ in range(200):
        agent.learn(agent.choose(np.eye(8)[:1]).id, 1)
    assert {agent.choose(np.eye(8)).arm for _ in range(100)} == {0, 1}


@pytest.mark.parametrize(
    ("problem", "agent", "length"),
    [("garnet:feedback=total", "dpsrl", 10_000), ("random-linear", "batched-ucb", 200)],
)
def test_the_other_settings_choose_alike_too(problem, agent, length, monkeypatch):
    assert_same_regret(monkeypatch, problem, agent, "constant:5", length)
