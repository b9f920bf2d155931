"""Draws against closed forms."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from belated.episodic.scales import Extremes, FixedScales, choose_scales
from belated.episodic.statistics import dense
from belated.posterior import gaussian, langevin

DRAWS = 40_000
DENSE = np.array([[4.0, 1.5, -1.0], [1.5, 2.0, 0.5], [-1.0, 0.5, 9.0]])
MOMENT = np.array([1.0, -2.0, 3.0])
both_shapes = pytest.mark.parametrize(
    "omega", [DENSE, DENSE.diagonal().copy()], ids=["dense", "diag"]
)


def square(omega):
    return omega if omega.ndim == 2 else np.diag(omega)


def assert_moments(draws, mean, covariance):
    """Whitened by the expected law, the draws are standard normal to within five errors."""
    white = np.linalg.solve(np.linalg.cholesky(covariance), (draws - mean).T)
    np.testing.assert_allclose(white.mean(axis=1), 0, atol=5 / DRAWS**0.5)
    np.testing.assert_allclose(np.cov(white), np.eye(len(mean)), atol=7 / DRAWS**0.5)


@both_shapes
def test_exact_draws_have_the_posteriors_mean_and_covariance(omega):
    factor, mean = np.zeros_like(omega), MOMENT.copy()
    gaussian.factorise(omega, factor)
    gaussian.solve(factor, mean)
    draws = np.random.default_rng(0).standard_normal((DRAWS, 3))
    for draw in draws:
        gaussian.colour(factor, draw)
    covariance = np.linalg.inv(square(omega))
    assert_moments(mean + draws, covariance @ MOMENT, covariance)


@both_shapes
@pytest.mark.parametrize("steps", [1, 4, 150])
@pytest.mark.parametrize("precondition", [False, True])
def test_langevin_draws_have_the_moments_of_the_discretised_chain(omega, steps, precondition):
    rates, mean, rng = np.empty(3), np.ones(3), np.random.default_rng(0)
    langevin.tune(omega, 0.8, precondition, rates)
    langevin.sample_chain(mean, omega, MOMENT, rates, steps, None)
    chains = np.full((DRAWS, 3), 0.5)
    for chain in chains:
        langevin.sample_chain(chain, omega, None, rates, steps, rng.standard_normal(3 * steps))

    step = np.eye(3) - rates[:, None] * square(omega)
    expected, covariance = np.full(3, 1.5), np.zeros((3, 3))
    for _ in range(steps):
        expected = step @ expected + rates * MOMENT
        covariance = step @ covariance @ step.T + np.diag(2 * rates)
    assert_moments(mean + chains, expected, covariance)


@given(st.integers(0, 1000), st.integers(1, 30), st.booleans(), st.booleans())
def test_the_step_is_the_given_fraction_of_one_over_the_largest_eigenvalue(
    seed, dim, precondition, diagonal
):
    rng, rates = np.random.default_rng(seed), np.empty(dim)
    design = rng.normal(size=(dim + 3, dim)) * 10 ** rng.uniform(-2, 2, dim)
    omega = (design**2).sum(axis=0) if diagonal else design.T @ design
    langevin.tune(omega, 0.5, precondition, rates)
    assert 0.499 < np.linalg.eigvals(rates[:, None] * square(omega)).real.max() < 0.7
    shape = rates * square(omega).diagonal() if precondition else rates
    np.testing.assert_allclose(shape, shape[0])


@pytest.mark.parametrize("ridge", [1.0, 1e-20])
def test_a_million_collinear_updates_leave_the_sampler_finite_and_correct(ridge):
    rng, count = np.random.default_rng(0), 1_000_000
    free = rng.normal(size=(50, 3))
    phi = np.c_[free, free[:, 0], free[:, 1] - 3 * free[:, 2], np.zeros(50)]
    truth, pairs = free @ [1.0, -2.0, 0.5], rng.integers(50, size=count)
    data, zeros = dense.empty(phi[None], 1, standardise=False), np.zeros(count, np.int64)
    data.add(zeros, pairs, truth[pairs] + rng.normal(size=count), zeros)

    scale = choose_scales(FixedScales(1.0, ridge, True), Extremes.empty(1, 1))
    omega, factor, mean = np.empty((6, 6)), np.zeros((6, 6)), np.empty(6)
    data.precision(0, scale, 1.0, omega)
    data.regress(0, np.zeros(2), mean, np.empty(50))
    gaussian.factorise(omega, factor)
    gaussian.solve(factor, mean)
    draws = rng.standard_normal((5000, 6))
    for draw in draws:
        gaussian.colour(factor, draw)

    covariance = np.linalg.inv(free[pairs].T @ free[pairs])  # of the same model, without repeats
    deviation = np.sqrt(np.einsum("ni,ij,nj->n", free, covariance, free))
    assert (abs(phi @ mean - truth) < 4 * deviation).all()
    np.testing.assert_allclose((draws @ phi.T).std(axis=0), deviation, rtol=0.05)
