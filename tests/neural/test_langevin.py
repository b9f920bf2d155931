"""The Langevin step on a linear model, whose posterior is known."""

import jax
import numpy as np
import pytest

from belated.neural import langevin, networks

CHAINS, COUNT, SIGMA = 2000, 40, 0.5


@pytest.mark.parametrize("temperature", [1.0, 0.25])
def test_chains_have_the_posteriors_mean_and_its_covariance_times_the_temperature(temperature):
    rng = np.random.default_rng(0)
    inputs = rng.normal(size=(COUNT, 2)) @ [[1, 0.6], [0, 2]] + [0.5, 0]
    targets = inputs @ [1, -1] + 0.5 + rng.normal(0, SIGMA, COUNT)
    design = np.c_[inputs, np.ones(COUNT)]
    covariance = np.linalg.inv(design.T @ design / SIGMA**2 + np.eye(3))
    mean = covariance @ design.T @ targets / SIGMA**2

    def loss(weights, _):
        errors = networks.forward(weights, jax.numpy.asarray(inputs))[..., 0] - targets
        prior = sum((part**2).sum() for part in weights[0].values())
        return ((errors**2).sum() / SIGMA**2 + prior) / 2, 0.0

    steps = np.arange(langevin.STEPS)
    run = jax.jit(lambda chain, words: langevin.run(chain, loss, steps, 1e-2, temperature, words))
    start = {"matrix": mean[:2, None] + 0.1, "bias": mean[2:, None] - 0.1}
    chain = langevin.start([{key: np.float32([part] * CHAINS) for key, part in start.items()}])
    for _ in range(100):
        chain, _ = run(chain, langevin.noise(rng, chain.position))

    draws = np.c_[chain.position[0]["matrix"][..., 0], chain.position[0]["bias"][..., 0]]
    white = (draws - mean) @ np.linalg.cholesky(np.linalg.inv(temperature * covariance))
    assert white.mean(axis=0) == pytest.approx(np.zeros(3), abs=0.1)
    assert np.cov(white.T) == pytest.approx(np.eye(3), abs=0.12)


def test_a_network_gives_the_same_in_numpy_and_in_jax():
    rng = np.random.default_rng(0)
    weights, inputs = networks.initial(rng, [3, 8, 8, 2], 2), np.float32(rng.normal(size=(5, 3)))
    compiled = np.asarray(jax.jit(networks.forward)(weights, inputs))
    assert networks.forward(weights, inputs) == pytest.approx(compiled, abs=1e-5)
