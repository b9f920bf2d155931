"""The rules that set the regression's scales from the data: its units, σ, κ and the prior's width.

`fit.py` describes the model. A σ or λ that is given turns its rule off.
"""

import math
from typing import NamedTuple

import numpy as np

from belated.core.arrays import Bools, Floats
from belated.core.compiled import kernel
from belated.posterior import gaussian
from belated.posterior.by_age.sums import Sums

_KAPPAS = (0.03, 0.1, 0.3, 1.0)  # from arms that share one delay to arms with unrelated delays
# The prior takes a feature's effect to be about the mean size of a reward, times one of these
# widths. Each factor of 2 costs this much of `twice_log_likelihood`, so that early luck
# does not narrow the prior.
_WIDTHS, _WIDTH_PENALTY = (1.0, 1 / 8, 1 / 4, 1 / 2, 4.0), 12.0
_NOISE_PRIOR_COUNT = 4  # the first guess of the noise weighs as much as this many residuals
_SMALLEST = 1e-30  # a smaller σ or λ would overflow
_MIN_WEIGHT = 1e-9  # a bucket whose evidence has faded below this weight counts as empty


class Buckets(NamedTuple):
    """The regression of each of B buckets on k features, in the eigenvectors of its Gram matrix."""

    shares: Floats  # (B, 1)
    axes: Floats  # (B, k, k) eigenvectors of Σφφᵀ
    eigenvalues: Floats  # (B, k) their eigenvalues
    moments: Floats  # (B, k) Σφy along them


class Standardised(NamedTuple):
    """The regressions in standard units, with the noise and the prior that suit them."""

    basis: Floats  # (d + 1, k) maps z to φ
    means: Floats  # (B,) each bucket's mean reward, which has been subtracted
    buckets: Buckets
    noise: Floats  # (B,) variances
    kappa: float
    width: float  # the prior's standard deviation


def standardise(sums: Sums, sigma: float | None, ridge: float | None) -> Standardised:
    """Return the regressions to solve. A `sigma` or `ridge` of None is set from the data."""
    gram, moment, (absolute, squares) = _rewarded_buckets(sums)
    counts = np.maximum(gram[:, 0, 0], _MIN_WEIGHT)
    sizes = np.maximum(absolute / counts, 1e-100) if absolute.any() else np.ones(1)
    scale = sizes.sum()

    means = moment[:, 0] / counts * (ridge is None)  # the prior means
    moment, squares = moment - means[:, None] * gram[:, 0], squares - means**2 * counts
    basis = (
        _standard_basis(sums) * scale
        if ridge is None
        else _raw_basis(sums) / math.sqrt(max(ridge, _SMALLEST))
    )
    eigenvalues, axes = np.linalg.eigh(basis.T @ gram @ basis)
    real = eigenvalues > 1e-13 * eigenvalues[:, -1:]  # the others are rounding error
    along = np.einsum("bij,bi->bj", axes, moment @ basis)
    buckets = Buckets(sizes[:, None] / scale, axes, real * eigenvalues, real * along)

    if sigma is None:
        noise = _estimate_noise(buckets, real, counts, sizes, squares)
    else:
        noise = max(sigma, _SMALLEST) ** 2 * buckets.shares[:, 0]
    kappa, width = 0.0, 1.0
    if len(sums.gram) > 1:
        kappa = max(_KAPPAS, key=lambda kappa: twice_log_likelihood(*buckets, noise, kappa, 1.0))
    if ridge is None:
        width = _likeliest_width(*buckets, noise, kappa)
    return Standardised(basis, means, buckets, noise, kappa, width)


def _estimate_noise(
    buckets: Buckets, real: Bools, counts: Floats, sizes: Floats, squares: Floats
) -> Floats:
    """Return each bucket's σ²: the residual variance, shrunk towards the rewards' whole variance.

    `real` marks the eigenvalues that are above rounding error. `sizes` are the means of |y|, and
    `squares` are the sums of (y − its prior mean)².
    """
    explained = (buckets.moments**2 / np.where(real, buckets.eigenvalues, np.inf)).sum(axis=1)
    freedom = np.maximum(counts - real.sum(axis=1), 0)
    varied = squares > 1e-14 * sizes**2 * counts  # if so, a large offset is no sign of noise
    guess = np.where(varied, np.minimum(sizes**2, 100 * squares / counts), sizes**2)
    whole = (guess + np.maximum(squares, 0)) / (1 + counts)
    residual = np.maximum(squares - explained, 0)
    return np.asarray((_NOISE_PRIOR_COUNT * whole + residual) / (_NOISE_PRIOR_COUNT + freedom))


def _rewarded_buckets(sums: Sums) -> tuple[Floats, Floats, Floats]:
    """Return the gram, moment and sizes (2, B) of the buckets that hold some reward."""
    if len(sums.gram) == 1:
        return sums.gram, sums.moment, sums.sizes.T
    rewarded = (sums.gram[:, 0, 0] > _MIN_WEIGHT) & (sums.sizes[:, 0] > 0)
    if not rewarded.any():  # only silence so far, of which the youngest bucket has seen the most
        rewarded[0] = True
    return sums.gram[rewarded], sums.moment[rewarded], sums.sizes[rewarded].T


def _standard_basis(sums: Sums) -> Floats:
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


def _raw_basis(sums: Sums) -> Floats:
    """Return the map from z back to the user's features."""
    return np.vstack([sums.origin, np.eye(len(sums.origin))])


@kernel
def _likeliest_width(
    shares: Floats, axes: Floats, eigenvalues: Floats, moments: Floats, noise: Floats, kappa: float
) -> float:
    """Return the prior width with the highest penalised marginal likelihood."""
    best, likeliest = -math.inf, 1.0
    for width in _WIDTHS:
        support = twice_log_likelihood(shares, axes, eigenvalues, moments, noise, kappa, width)
        support -= _WIDTH_PENALTY * abs(math.log2(width))
        if support > best:
            best, likeliest = support, width
    return likeliest


@kernel
def twice_log_likelihood(
    shares: Floats,
    axes: Floats,
    eigenvalues: Floats,
    moments: Floats,
    noise: Floats,
    kappa: float,
    width: float,
) -> float:
    """Return twice the log marginal likelihood, up to a constant.

    θ and each ε_j are integrated out. The first four arguments are the fields of `Buckets`.
    """
    buckets, size = eigenvalues.shape
    information, shifted, total = np.empty((buckets, size)), np.empty((buckets, size)), 0.0
    for bucket in range(buckets):
        share = shares[bucket, 0]
        own_variance = kappa**2 * share
        for i in range(size):
            eigenvalue = width**2 * eigenvalues[bucket, i] / noise[bucket]
            moment, shrinkage = (
                width * moments[bucket, i] / noise[bucket],
                1 / (1 + own_variance * eigenvalue),
            )
            information[bucket, i] = share**2 * eigenvalue * shrinkage
            shifted[bucket, i] = share * moment * shrinkage
            total += own_variance * moment**2 * shrinkage + math.log(shrinkage)
    if buckets == 1:  # θ's precision is diagonal along the bucket's axes
        for i in range(size):
            total += shifted[0, i] ** 2 / (1 + information[0, i]) - math.log(1 + information[0, i])
        return total

    # A bucket's information is at most its share over κ², so rounding cannot lose the prior here.
    precision, shift = np.zeros((size, size)), np.zeros(size)
    for bucket in range(buckets):
        for i in range(size):
            for k in range(size):
                shift[i] += axes[bucket, i, k] * shifted[bucket, k]
            for j in range(i + 1):
                entry = 1.0 if bucket == 0 and i == j else 0.0
                for k in range(size):
                    entry += axes[bucket, i, k] * information[bucket, k] * axes[bucket, j, k]
                precision[i, j] += entry
    gaussian.factorise(precision, precision)
    gaussian.whiten(precision, shift)
    for i in range(size):
        total += shift[i] ** 2 + 2 * math.log(precision[i, i])
    return total
