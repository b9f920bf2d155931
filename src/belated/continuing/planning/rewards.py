"""The posterior of the mean rewards r, from contrasts that an unknown delay has blurred.

With a delay of about κ steps, the contrasts between blocks of L steps measure

    g·r + (1 − g)·ε,    g = L / (L + κ),    ε ~ N(0, blur²·I), drawn anew for each level.

So a level far above κ counts in full, and one far below it counts for nothing, however many
contrasts it has. The marginal likelihood says which κ are plausible. Rewards are measured from
the top of their range, in ranges.
"""

from typing import NamedTuple

import numpy as np

from belated.continuing.planning.blocks import Blocks
from belated.core.arrays import Floats

_BLUR = 0.25  # about the deviation of mean rewards that fill their range
# The true blur has one sign at all levels, so it does not average out as the model's does. Too
# small a κ can mislead for good, while too large a one only slows learning. So take the largest κ
# within this much of the best log likelihood, and draw with a wider blur than was fitted.
_PLAUSIBLE, _CAUTIOUS_BLUR = 4.0, 1.0
# Levels far below the delay show nothing at all, which under that blur can pass for equal rewards
# and no delay. A second fit with hardly any blur is not fooled, but overstates κ by this factor.
_FLAT_BLUR, _FLAT_EXCESS = 0.03, 4
_OVERWHELMING = 6  # deviations
_MOST_VARIANCE = 0.25  # of a reward, in squared ranges
_BORROWED = 4  # a level's noise starts as this many contrasts with the noise of the level below


class Posterior(NamedTuple):
    """A Gaussian for each of C channels, over its d pairs."""

    mean: Floats  # (C, d)
    root: Floats  # (C, d, d) times standard normal draws gives deviations
    spillover: float  # κ


class _Levels(NamedTuple):
    """Each level's regression along its own axes, and the blocks that are not yet merged."""

    axes: Floats  # (L, C, d, d) eigenvectors of Σxxᵀ
    strengths: Floats  # (L, C, d) their eigenvalues
    moments: Floats  # (L, C, d) Σxy along them
    noise: Floats  # (L, C) the variance of a contrast
    counts: Floats  # (L, C, d) of the unmerged blocks
    totals: Floats  # (L, C)


def prior(pairs: int) -> Posterior:
    """Return the posterior of no data: each mean is the top of the range, give or take a range."""
    return Posterior(np.zeros((pairs, 1)), np.ones((pairs, 1, 1)), 0.0)


def fit(blocks: Blocks, top: float, unit: float) -> Posterior:
    """Return the posterior, under the longest delay that the data leave plausible."""
    levels = _levels(blocks, top, unit)
    spillover = max(_longest(levels, _BLUR), _longest(levels, _FLAT_BLUR) / _FLAT_EXCESS)
    _, mean, factor = _solve(levels, spillover, _CAUTIOUS_BLUR)
    root = np.ascontiguousarray(np.linalg.inv(factor).mT, np.float64)
    # Nothing arrives for about κ steps, and the fit may blame that on a pair that it has hardly
    # seen. A mean may lie below the range only as far as neither that nor noise explains.
    silence = 2 * spillover / (1 + levels.counts.sum(axis=0))
    lowest = np.minimum(
        mean + np.maximum(silence, _OVERWHELMING * np.linalg.norm(root, axis=-1)), -1
    )
    return Posterior(np.maximum(mean, lowest), root, spillover)


def _longest(levels: _Levels, blur: float) -> float:
    """Return the largest plausible κ, of 0 and the powers of 2."""
    candidates = np.r_[0.0, 2.0 ** np.arange(-2, len(levels.noise))]
    evidence = np.array([_solve(levels, spillover, blur)[0] for spillover in candidates])
    return float(candidates[evidence >= evidence.max() - _PLAUSIBLE][-1])


def _levels(blocks: Blocks, top: float, unit: float) -> _Levels:
    strengths, axes = np.linalg.eigh(blocks.scatter[..., :-1, :-1])
    real = strengths > 1e-9 * np.maximum(strengths[..., -1:], 1.0)  # the rest is rounding
    moments = real * np.einsum("lcij,lci->lcj", axes, blocks.scatter[..., :-1, -1]) / unit
    explained = (moments**2 / np.where(real, strengths, 1.0)).sum(axis=-1)
    residuals = np.maximum(blocks.scatter[..., -1, -1] / unit**2 - explained, 0.0)
    freedom = np.maximum(blocks.contrasts - real.sum(axis=-1), 0.0)
    noise, below = np.empty_like(residuals), np.full(residuals.shape[1], _MOST_VARIANCE)
    for level in range(len(noise)):
        below = noise[level] = (_BORROWED * below + residuals[level]) / (_BORROWED + freedom[level])
    visits = blocks.waiting[..., -1]
    noise += _MOST_VARIANCE / (1 + visits.sum(axis=0))  # sure rewards still leave some doubt
    totals = (blocks.waiting[..., -2] - top * visits) / unit
    return _Levels(axes, real * strengths, moments, noise, blocks.waiting[..., :-2], totals)


def _solve(levels: _Levels, spillover: float, blur: float) -> tuple[float, Floats, Floats]:
    """Return the log marginal likelihood less a constant, the mean, and the precision's factor."""
    axes, strengths, moments, noise, counts, totals = levels
    spans = 2.0 ** np.arange(len(noise))[:, None]

    # The contrasts, with each level's ε integrated out.
    kept = (spans / (spans + spillover))[..., None]
    blurred = (blur * (1 - kept)) ** 2
    variances = noise[..., None] + blurred * strengths
    precision = ((axes * (kept**2 * strengths / variances)[..., None, :]) @ axes.mT).sum(axis=0)
    shift = np.einsum("lcij,lcj->ci", axes, kept * moments / variances)
    twice_log = (blurred * moments**2 / (noise[..., None] * variances) - np.log(variances)).sum()

    # The unmerged blocks fix the rewards' level. Each gains and loses κ steps' worth at its ends.
    visits = counts.sum(axis=-1)
    spilt = spillover * (visits + 1) / (spans + 1)
    variances = noise * np.maximum(visits, 1) + _MOST_VARIANCE * (spilt + spilt**2)
    precision += np.einsum("lci,lcj->cij", counts / variances[..., None], counts)
    shift += np.einsum("lci,lc->ci", counts, totals / variances)
    twice_log -= (totals**2 / variances + np.log(variances))[visits > 0].sum()

    # The prior, which is raised where rounding would lose it beside a pair of very many visits.
    floor = np.maximum(1.0, 1e-13 * precision.max(axis=(1, 2), keepdims=True))
    precision += floor * np.eye(shift.shape[1])
    factor, mean = (
        np.linalg.cholesky(precision),
        np.linalg.solve(precision, shift[..., None])[..., 0],
    )
    twice_log += (mean * shift).sum() - 2 * np.log(np.linalg.diagonal(factor)).sum()
    return twice_log / 2, mean, factor
