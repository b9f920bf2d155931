"""The posterior of a choice's whole reward, from the sums of each age.

Bucket j has the share s_j of all reward, and the weights θ_j = s_j·θ + κ·√s_j·ε_j, where θ and
each ε_j are standard normal in the features φ. A small κ says that all arms share one delay, so
that early reward foretells the rest. The marginal likelihood picks it. What is sampled is Σθ_j.
With one bucket κ is 0, and this is Bayesian linear regression.
"""

import math
from typing import NamedTuple

import numpy as np

from belated.core.arrays import Floats
from belated.core.compiled import kernel
from belated.posterior.by_age.likelihood import twice_log_likelihood
from belated.posterior.by_age.sums import Sums

_KAPPAS = (0.03, 0.1, 0.3, 1.0)
# A feature's effect is taken to be about the mean size of a reward. The likelihood may narrow or
# widen that prior. Each factor of 2 must gain this much, so that early luck does not narrow it.
_WIDTHS, _RELUCTANCE = (1.0, 1 / 8, 1 / 4, 1 / 2, 4.0), 12.0
_DOUBT = 4  # residuals that it takes to outweigh the first guess of the noise
_SMALLEST = 1e-30  # σ or λ: any less would overflow
_FADED = 1e-9  # a bucket with less weight holds nothing


class Posterior(NamedTuple):
    """The weights on z are `basis`·θ, with θ ~ N(mean, axes·diag(variances)·axesᵀ)."""

    basis: Floats  # (d + 1, k)
    mean: Floats
    axes: Floats
    variances: Floats


class _Buckets(NamedTuple):
    """Each bucket's regression along its own axes."""

    shares: Floats  # (B, 1)
    axes: Floats  # (B, k, k) eigenvectors of Σφφᵀ
    strengths: Floats  # (B, k) their eigenvalues
    moments: Floats  # (B, k) Σφy along them


class _Problem(NamedTuple):
    """The regressions in standard units, with the noise and prior that suit them."""

    basis: Floats
    means: Floats  # (B,) of each bucket's reward, which were taken out
    buckets: _Buckets
    noise: Floats  # (B,) variances
    kappa: float
    width: float


def fit(sums: Sums, sigma: float | None, ridge: float | None) -> Posterior:
    """Return the posterior. A `sigma` or `ridge` that is not given is set from the data."""
    basis, _, buckets, noise, kappa, width = _posed(sums, sigma, ridge)
    mean, covariance, _ = _solve(buckets, noise, kappa, width)
    variances, axes = np.linalg.eigh(covariance)
    return Posterior(basis, mean, axes, np.maximum(variances, 1e-16 * variances[-1]))


def by_bucket(sums: Sums, sigma: float, z: Floats) -> tuple[Floats, Floats]:
    """Return the mean of zᵀθ_j, and its variance given θ, for each row of z: both (rows, B).

    Every bucket must hold some reward.
    """
    basis, means, buckets, noise, kappa, width = _posed(sums, sigma, None)
    shares, axes, strengths, moments = buckets
    common = _solve(buckets, noise, kappa, width)[2]
    own = (width * kappa) ** 2 * shares
    kept = 1 / (1 + own * strengths / noise[:, None])
    weights = kept * (shares * (common @ axes) + own * moments / noise[:, None])
    along = z @ basis @ axes  # (B, rows, k)
    variances = np.einsum("brk,bk->rb", along**2, own * kept)
    return means + np.einsum("brk,bk->rb", along, weights), variances


def _posed(sums: Sums, sigma: float | None, ridge: float | None) -> _Problem:
    gram, moment, (absolute, squares) = _earning(sums)
    counts = np.maximum(gram[:, 0, 0], _FADED)
    sizes = np.maximum(absolute / counts, 1e-100) if absolute.any() else np.ones(1)
    scale = sizes.sum()

    means = moment[:, 0] / counts * (ridge is None)  # the prior means
    moment, squares = moment - means[:, None] * gram[:, 0], squares - means**2 * counts
    basis = (
        _standard(sums) * scale if ridge is None else _raw(sums) / math.sqrt(max(ridge, _SMALLEST))
    )
    strengths, axes = np.linalg.eigh(basis.T @ gram @ basis)
    real = strengths > 1e-13 * strengths[:, -1:]  # the rest is rounding
    along = np.einsum("bij,bi->bj", axes, moment @ basis)
    buckets = _Buckets(sizes[:, None] / scale, axes, real * strengths, real * along)

    if sigma is None:
        explained = (buckets.moments**2 / np.where(real, strengths, np.inf)).sum(axis=1)
        freedom = np.maximum(counts - real.sum(axis=1), 0)
        # Before the residuals can tell, the noise is taken to be all of the rewards' variance.
        varied = squares > 1e-14 * sizes**2 * counts  # if so, a large offset is no sign of noise
        guess = np.where(varied, np.minimum(sizes**2, 100 * squares / counts), sizes**2)
        whole = (guess + np.maximum(squares, 0)) / (1 + counts)
        noise = (_DOUBT * whole + np.maximum(squares - explained, 0)) / (_DOUBT + freedom)
    else:
        noise = max(sigma, _SMALLEST) ** 2 * buckets.shares[:, 0]
    kappa, width = 0.0, 1.0
    if len(sums.gram) > 1:
        kappa = max(_KAPPAS, key=lambda kappa: twice_log_likelihood(*buckets, noise, kappa, 1.0))
    if ridge is None:
        width = _likeliest_width(*buckets, noise, kappa)
    return _Problem(basis, means, buckets, noise, kappa, width)


def _earning(sums: Sums) -> tuple[Floats, Floats, Floats]:
    """Return the gram, moment and sizes (2, B) of the buckets that hold some reward."""
    if len(sums.gram) == 1:
        return sums.gram, sums.moment, sums.sizes.T
    earning = (sums.gram[:, 0, 0] > _FADED) & (sums.sizes[:, 0] > 0)
    if not earning.any():  # only silence so far, of which the youngest bucket has seen the most
        earning[0] = True
    return sums.gram[earning], sums.moment[earning], sums.sizes[earning].T


def _standard(sums: Sums) -> Floats:
    """Return the map from z to a constant, and the features centred and at unit size.

    A feature's size is its deviation where it is not 0: 1 for an indicator, however rare.
    """
    count, nonzero, total, squares = sums.offered
    centre = total / np.maximum(count, 1)
    variance = np.maximum(squares - count * centre**2, 0) / np.maximum(nonzero, 1)
    size = np.where(variance > 1e-200, np.sqrt(variance), np.abs(sums.origin) + 1)
    basis = np.diag(np.concatenate([[1.0], 1 / size]))
    basis[0, 1:] = -centre / size
    return basis


def _raw(sums: Sums) -> Floats:
    """Return the map from z back to the user's features."""
    return np.vstack([sums.origin, np.eye(len(sums.origin))])


@kernel
def _likeliest_width(
    shares: Floats, axes: Floats, strengths: Floats, moments: Floats, noise: Floats, kappa: float
) -> float:
    best, likeliest = -math.inf, 1.0
    for width in _WIDTHS:
        support = twice_log_likelihood(shares, axes, strengths, moments, noise, kappa, width)
        support -= _RELUCTANCE * abs(math.log2(width))
        if support > best:
            best, likeliest = support, width
    return likeliest


def _solve(buckets: _Buckets, noise: Floats, kappa: float, width: float) -> tuple[Floats, ...]:
    """Return the mean and covariance of Σθ_j, and θ's mean, under a prior `width` times as wide."""
    shares, axes = buckets.shares, buckets.axes
    strengths = width**2 * buckets.strengths / noise[:, None]
    moments = width * buckets.moments / noise[:, None]
    own = kappa**2 * shares  # the variance of θ_j around s_j·θ
    kept = 1 / (1 + own * strengths)  # the part of s_j·θ that the bucket's own data leave in θ_j

    def matrix(diagonals: Floats) -> Floats:
        return np.asarray(((axes * diagonals[:, None]) @ axes.mT).sum(axis=0))

    def vector(parts: Floats) -> Floats:
        return np.asarray(np.einsum("bij,bj->i", axes, parts))

    # θ, with each ε_j integrated out. Its prior is added where rounding cannot lose it.
    gained, directions = (strengths * kept)[0], axes[0]
    if len(axes) > 1:
        gained, directions = np.linalg.eigh(matrix(shares**2 * strengths * kept))
    precisions, shift = 1 + np.maximum(gained, 0), vector(shares * moments * kept)
    covariance = directions / precisions @ directions.T
    mean = common = directions @ (shift @ directions / precisions)
    if kappa:
        carried = matrix(shares * kept)
        mean = carried @ mean + vector(own * kept * moments)
        covariance = carried @ covariance @ carried + matrix(own * kept)
    return width * mean, width**2 * covariance, width * common
