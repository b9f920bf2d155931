"""The posterior of a choice's total reward, from the sufficient statistics of each age bucket.

With one bucket this is Bayesian linear regression, as in line 7 of Algorithm 1 of Kuang et al.:

    Ω = σ⁻²ΦΦᵀ + λI,    ŵ = σ⁻²Ω⁻¹Φy

It is solved in features φ that `scales.standardise` has scaled so that λ = 1.

With several, bucket j has the share s_j of all reward, and the weights θ_j = s_j·θ + κ·√s_j·ε_j,
where θ and each ε_j are standard normal. A small κ says that all arms share one delay, so that
early reward predicts the rest. The posterior is that of Σθ_j. With one bucket κ is 0.
"""

from typing import NamedTuple

import numpy as np

from belated.core.arrays import Floats
from belated.core.compiled import kernel
from belated.posterior.by_age.scales import Buckets, standardise
from belated.posterior.by_age.sums import Sums


class Posterior(NamedTuple):
    """The weights on z are `basis`·θ, with θ ~ N(mean, axes·diag(variances)·axesᵀ)."""

    basis: Floats  # (d + 1, k)
    mean: Floats
    axes: Floats
    variances: Floats

    def factor(self) -> Floats:
        """Return some F (d + 1, k), such that FFᵀ is the covariance of the weights on z."""
        factor = np.zeros(self.basis.shape)
        _add_product(self.basis, self.axes * np.sqrt(self.variances), factor)
        return factor

    def root(self) -> Floats:
        """Return the factor to draw with, which is the same on every machine.

        It goes through the covariance's symmetric root, which is unique. The eigenvectors are not:
        their signs, and their directions where variances are equal, depend on the BLAS kernel.
        """
        return self.factor() @ self.axes.T


def fit(sums: Sums, sigma: float | None, ridge: float | None) -> Posterior:
    """Return the posterior. A `sigma` or `ridge` that is not given is set from the data."""
    basis, _, buckets, noise, kappa, width = standardise(sums, sigma, ridge)
    mean, axes, variances, _ = _solve(buckets, noise, kappa, width)
    return Posterior(basis, mean, axes, np.maximum(variances, 1e-16 * variances.max()))


def by_bucket(sums: Sums, sigma: float, z: Floats) -> tuple[Floats, Floats]:
    """Return the mean of zᵀθ_j, and its variance given θ, for each row of z: both (rows, B).

    Every bucket must hold some reward.
    """
    basis, means, buckets, noise, kappa, width = standardise(sums, sigma, None)
    shares, axes, eigenvalues, moments = buckets
    common = _solve(buckets, noise, kappa, width)[-1]
    own_variance = (width * kappa) ** 2 * shares
    shrinkage = 1 / (1 + own_variance * eigenvalues / noise[:, None])
    weights = shrinkage * (shares * (common @ axes) + own_variance * moments / noise[:, None])
    along = z @ basis @ axes  # (B, rows, k)
    variances = np.einsum("brk,bk->rb", along**2, own_variance * shrinkage)
    return means + np.einsum("brk,bk->rb", along, weights), variances


def _solve(buckets: Buckets, noise: Floats, kappa: float, width: float) -> tuple[Floats, ...]:
    """Return the mean of Σθ_j, the eigenvectors and eigenvalues of its covariance, and θ's mean.

    The prior is `width` times as wide as the standard one.
    """
    shares, axes = buckets.shares, buckets.axes
    eigenvalues = width**2 * buckets.eigenvalues / noise[:, None]
    moments = width * buckets.moments / noise[:, None]
    own_variance = kappa**2 * shares  # the variance of θ_j around s_j·θ
    shrinkage = 1 / (1 + own_variance * eigenvalues)  # the weight of s_j·θ in θ_j's mean

    def matrix(diagonals: Floats) -> Floats:
        return np.asarray(((axes * diagonals[:, None]) @ axes.mT).sum(axis=0))

    def vector(parts: Floats) -> Floats:
        return np.asarray(np.einsum("bij,bj->i", axes, parts))

    # The posterior of θ, with each ε_j integrated out. `precisions` are the eigenvalues of Ω, to
    # which the prior's 1 is added last so that rounding cannot lose it. `shift` is σ⁻²Φy.
    information, directions = (eigenvalues * shrinkage)[0], axes[0]
    if len(axes) > 1:
        information, directions = np.linalg.eigh(matrix(shares**2 * eigenvalues * shrinkage))
    precisions, shift = 1 + np.maximum(information, 0), vector(shares * moments * shrinkage)
    mean = common = directions @ (shift @ directions / precisions)
    if not kappa:  # then Σθ_j is θ, whose eigenvectors are known
        return width * mean, directions, width**2 / precisions, width * common
    carried, covariance = matrix(shares * shrinkage), directions / precisions @ directions.T
    mean = carried @ mean + vector(own_variance * shrinkage * moments)
    covariance = carried @ covariance @ carried + matrix(own_variance * shrinkage)
    variances, directions = np.linalg.eigh(width**2 * covariance)
    return width * mean, directions, variances, width * common


@kernel
def _add_product(basis: Floats, matrix: Floats, total: Floats) -> None:
    """Add basis·matrix to `total`. A basis is one row and a diagonal, so this takes d², not d³."""
    for i in range(len(basis)):
        for k in range(len(matrix)):
            entry = basis[i, k]
            for j in range(matrix.shape[1] if entry else 0):
                total[i, j] += entry * matrix[k, j]
