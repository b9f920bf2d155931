"""The posterior of the mean rewards r, from contrasts that an unknown delay has blurred.

With a delay of about κ steps, the contrasts between blocks of L steps measure

    g·r + (1 − g)·ε,    g = L / (L + κ),    ε ~ N(0, blur²·I), drawn anew for each level.

So a level far above κ counts in full, and one far below it counts for nothing, however many
contrasts it has. The marginal likelihood says which κ are plausible. Rewards are in units of
their range, with the greatest as 0.
"""

import math
from typing import NamedTuple

import numpy as np

from belated.continuing.planning.blocks import MAX_VARIANCE, Blocks, Levels, diagonalise
from belated.core.arrays import Floats
from belated.core.compiled import kernel
from belated.posterior import gaussian

_BLUR = 0.25  # about the deviation of mean rewards that fill their range
# The true blur has one sign at all levels, so it does not average out as the model's does. Too
# small a κ can mislead for good, while too large a one only slows learning. So take the largest κ
# within this much of the best log likelihood, and draw with a wider blur than was fitted.
_LIKELIHOOD_MARGIN, _SAMPLING_BLUR = 4.0, 1.0
# Levels far below the delay show nothing at all, which under that blur can pass for equal rewards
# and no delay. A second fit with hardly any blur is not fooled, but overstates κ by this factor.
_FLAT_BLUR, _FLAT_EXCESS = 0.03, 4
_NOISE_ALLOWANCE = 6  # standard deviations, which noise alone all but never reaches

_FEW_PAIRS = 24  # up to this many, loops form a precision matrix faster than BLAS does


class Posterior(NamedTuple):
    """A Gaussian over the mean rewards of the d pairs in each of C channels."""

    mean: Floats  # (C, d)
    root: Floats  # (C, d, d) R, such that RRᵀ is the covariance
    spillover: float  # κ


def prior(pairs: int) -> Posterior:
    """Return the posterior of no data: each mean is the top of the range, give or take a range."""
    return Posterior(np.zeros((pairs, 1)), np.ones((pairs, 1, 1)), 0.0)


def fit(blocks: Blocks, top: float, unit: float) -> Posterior:
    """Return the posterior, under the longest delay that the data leave plausible."""
    levels = diagonalise(blocks, top, unit)
    blurred, flat = (_largest_plausible_delay(levels, blur) for blur in (_BLUR, _FLAT_BLUR))
    spillover = max(blurred, flat / _FLAT_EXCESS)
    _, means, factors = marginal_likelihoods(levels, [spillover], _SAMPLING_BLUR)
    posterior = Posterior(means[0], np.zeros(factors.shape[1:]), spillover)
    _mean_and_root(factors[0], blocks.waiting, *posterior)
    return posterior


def _largest_plausible_delay(levels: Levels, blur: float) -> float:
    """Return the largest plausible κ, of 0 and the powers of 2."""
    candidates = [0.0] + [2.0**power for power in range(-2, levels.noise.shape[1])]
    evidence = marginal_likelihoods(levels, candidates, blur)[0].tolist()
    least = max(evidence) - _LIKELIHOOD_MARGIN
    return max(kappa for kappa, own in zip(candidates, evidence, strict=True) if own >= least)


@kernel
def draw(mean: Floats, root: Floats, normals: Floats, drawn: Floats) -> None:
    """Write into `drawn` (S, A) the rewards that S·A standard normal draws stand for."""
    (channels, dim), by_pair = mean.shape, drawn.ravel()
    for channel in range(channels):
        for i in range(dim):
            reward = mean[channel, i]
            for j in range(dim):
                reward += root[channel, i, j] * normals[np.uint64(channel * dim + j)]
            by_pair[channel * dim + i] = reward


@kernel
def _mean_and_root(
    factors: Floats, waiting: Floats, mean: Floats, root: Floats, spillover: float
) -> None:
    """Turn Lᵀr̂ into the mean, and write L⁻ᵀ into the zeros of `root`."""
    channels, dim = mean.shape
    for channel in range(channels):
        gaussian.colour(factors[channel], mean[channel])
        for i in range(dim):
            root[channel, i, i] = 1.0
            gaussian.whiten(factors[channel], root[channel, i])
            variance = visits = 0.0
            for j in range(dim):
                variance += root[channel, i, j] ** 2
            for level in range(len(waiting)):
                visits += waiting[level, channel, i]
            # Nothing arrives in the first κ steps, which the fit may attribute to a pair with few
            # visits. So a mean below the range is raised by as much as that, or noise, can explain.
            allowance = max(2 * spillover / (1 + visits), _NOISE_ALLOWANCE * math.sqrt(variance))
            mean[channel, i] = max(mean[channel, i], min(mean[channel, i] + allowance, -1.0))


def marginal_likelihoods(
    levels: Levels, spillovers: list[float], blur: float
) -> tuple[Floats, Floats, Floats]:
    """Return three arrays, each with a row for each κ in `spillovers`.

    They hold the log marginal likelihood up to a constant, Lᵀr̂, and L, where r̂ is the posterior
    mean and Ω = LLᵀ is its precision.
    """
    directions, count = levels.directions, len(spillovers)
    channels, dim, size = directions.shape
    evidence, weights = np.empty(count), np.empty((count, channels, 2, size))
    _direction_weights(*levels[1:], np.array(spillovers), blur, weights, evidence)
    precisions, shifts = np.empty((count, channels, dim, dim)), np.empty((count, channels, dim))
    if dim <= _FEW_PAIRS:
        _form_precisions(directions, weights, precisions)
    else:
        for channel in range(channels):
            used = weights[0, channel, 0] > 0  # whatever κ is
            seen = directions[channel].compress(used, axis=1)
            for model, roots in enumerate(np.sqrt(weights[:, channel, 0, used])):
                scaled = seen * roots
                precisions[model, channel] = scaled @ scaled.T
    _factorise(directions, weights, precisions, shifts, evidence)
    return evidence, shifts, precisions


@kernel
def _direction_weights(
    eigenvalues: Floats,
    moments: Floats,
    noises: Floats,
    spillovers: Floats,
    blur: float,
    weights: Floats,
    evidence: Floats,
) -> None:
    """Write each direction's weight in the precision and in the shift, and their evidence."""
    channels, count, size = eigenvalues.shape
    for model in range(len(spillovers)):
        spillover, twice_log = spillovers[model], 0.0
        for level in range(count):
            span = float(1 << level)
            kept = span / (span + spillover)
            blurred = (blur * (1 - kept)) ** 2
            for channel in range(channels):
                noise = noises[channel, level]
                for j in range(size):
                    eigenvalue, moment = eigenvalues[channel, level, j], moments[channel, level, j]
                    if eigenvalue == 0:
                        weight = shift = 0.0
                    elif j < size - 1:  # contrasts, with the level's ε integrated out
                        variance = noise + blurred * eigenvalue
                        weight, shift = kept**2 * eigenvalue / variance, kept * moment / variance
                        twice_log += blurred * moment**2 / (noise * variance) - math.log(variance)
                    else:
                        # The unmerged blocks fix the rewards' level. Each gains and loses κ steps'
                        # worth at its ends.
                        spilt = spillover * (eigenvalue + 1) / (span + 1)
                        variance = noise * eigenvalue + MAX_VARIANCE * (spilt + spilt**2)
                        weight, shift = 1 / variance, moment / variance
                        twice_log -= moment * shift + math.log(variance)
                    weights[model, channel, 0, level * size + j] = weight
                    weights[model, channel, 1, level * size + j] = shift
        evidence[model] = twice_log / 2


@kernel
def _form_precisions(directions: Floats, weights: Floats, precisions: Floats) -> None:
    """Write the lower triangles of Σ weight·uuᵀ over the directions u."""
    channels, dim, size = directions.shape
    for model in range(len(weights)):
        for channel in range(channels):
            for i in range(dim):
                for j in range(i + 1):
                    total = 0.0
                    for k in range(size):
                        product = directions[channel, i, k] * directions[channel, j, k]
                        total += weights[model, channel, 0, k] * product
                    precisions[model, channel, i, j] = total


@kernel
def _factorise(
    directions: Floats, weights: Floats, precisions: Floats, shifts: Floats, evidence: Floats
) -> None:
    """Add the prior, factorise each precision in place, and integrate the rewards out."""
    channels, dim, size = directions.shape
    for model in range(len(weights)):
        for channel in range(channels):
            precision, shift, floor = precisions[model, channel], shifts[model, channel], 1.0
            for i in range(dim):
                # The prior is raised where rounding would lose it beside a pair of many visits.
                floor, total = max(floor, 1e-13 * precision[i, i]), 0.0
                for k in range(size):
                    total += weights[model, channel, 1, k] * directions[channel, i, k]
                shift[i] = total
            for i in range(dim):
                precision[i, i] += floor
            gaussian.factorise(precision, precision)
            gaussian.whiten(precision, shift)
            for i in range(dim):
                evidence[model] += shift[i] ** 2 / 2 + math.log(precision[i, i])
