import numpy as np
import pytest
from scipy import linalg, stats

from belated.continuing.planning import blocks, rewards


def summed(channels, dim, steps=300):
    rng = np.random.default_rng(0)
    sums = blocks.with_room(blocks.empty(channels, dim), steps)
    blocks.add(*sums, 0, rng.integers(channels * dim, size=steps), rng.random((steps, channels)))
    return sums


def joint(sums, noise, channel, kappa, blur):
    """One channel as a plain Gaussian model: its log density, and the posterior of the rewards."""
    designs, targets, covariances = [], [], []
    for level, variance in enumerate(noise[channel]):
        scatter = sums.scatter[level, channel]
        *counts, total, visits = sums.waiting[level, channel]
        values, axes = np.linalg.eigh(scatter[:-1, :-1])
        x = (axes * np.sqrt(abs(values))).T[values > 1e-6]  # any x with xᵀx = Σxxᵀ will do
        kept = 2**level / (2**level + kappa)
        designs.append(kept * x)
        targets.append(np.linalg.pinv(x.T) @ scatter[:-1, -1])
        covariances.append(variance * np.eye(len(x)) + (blur * (1 - kept)) ** 2 * x @ x.T)
        if visits:
            spilt = kappa * (visits + 1) / (2**level + 1)
            designs.append([counts])
            targets.append([total - visits])
            covariances.append(variance * visits + (spilt + spilt**2) / 4)
    x, y = np.vstack(designs), np.concatenate(targets)
    spread = x @ x.T + linalg.block_diag(*covariances)
    gain = x.T @ np.linalg.inv(spread)
    density = stats.multivariate_normal(cov=spread).logpdf(y)
    return density, gain @ y, np.eye(x.shape[1]) - gain @ x


@pytest.mark.parametrize(("channels", "dim"), [(3, 2), (1, 6), (1, 40)])
def test_the_evidence_for_a_delay_is_the_density_of_one_joint_gaussian(channels, dim):
    sums, kappas = summed(channels, dim), [0.0, 0.5, 16.0]
    regressions = blocks.diagonalise(sums, top=1.0, unit=1.0)
    evidence, _, _ = rewards.marginal_likelihoods(regressions, kappas, 0.25)
    densities = [
        sum(joint(sums, regressions.noise, channel, kappa, 0.25)[0] for channel in range(channels))
        for kappa in kappas
    ]
    np.testing.assert_allclose(np.diff(evidence), np.diff(densities), atol=1e-7)


@pytest.mark.parametrize("dim", [6, 40])
def test_rewards_are_drawn_from_that_gaussians_posterior(dim):
    sums = summed(1, dim)
    mean, root, kappa = rewards.fit(sums, top=1.0, unit=1.0)
    _, expected, covariance = joint(sums, blocks.diagonalise(sums, 1.0, 1.0).noise, 0, kappa, 1.0)
    np.testing.assert_allclose(root[0] @ root[0].T, covariance, atol=1e-9)
    normals, drawn = np.random.default_rng(1).normal(size=dim), np.empty((dim // 2, 2))
    rewards.draw(mean, root, normals, drawn)
    floored = np.maximum(expected, -1)  # no mean here is so far below the range as to be believed
    np.testing.assert_allclose(drawn.ravel(), floored + root[0] @ normals, atol=1e-9)
