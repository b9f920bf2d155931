"""Sufficient statistics of reward totals on visit counts, by time scale, in O(log T) space.

Steps are merged into blocks of 1, 2, 4, ... as in a binary counter. Each merge of two blocks of
2^level steps leaves one contrast: the difference of their mean totals, against the difference of
their mean visits. The contrasts of all levels and the blocks not yet merged are uncorrelated, and
with no delay they add up to the plain regression of each step's reward on its pair. A delay blurs
the contrasts of the levels below it, and leaves those far above it nearly intact.

Each channel is a regression of its own. With one total its features are all S·A pairs, and with a
total for each state they are that state's A actions.

`diagonalise` turns each level's sums into uncorrelated regressions of one dimension each.
"""

import math
from typing import NamedTuple

import numpy as np

from belated.core import memory
from belated.core.arrays import Floats, Ints
from belated.core.compiled import kernel

MAX_VARIANCE = 0.25  # of a reward, in squared ranges
_NOISE_PRIOR_COUNT = 4  # a level's noise is shrunk towards that below, by this many contrasts
_ROUNDING = 1e-9  # a smaller share of a level's greatest eigenvalue is rounding error


class Blocks(NamedTuple):
    """The sufficient statistics of L levels, C channels and d features."""

    waiting: Floats  # (L, C, d + 2) each level's unmerged block: its visits, total, and Σvisits
    scatter: Floats  # (L, C, d + 1, d + 1) Σ(x, y)(x, y)ᵀ over the level's contrasts
    contrasts: Floats  # (L, C) the number of contrasts
    extremes: Floats  # the least and the greatest total of a step


def empty(channels: int, dim: int) -> Blocks:
    """Return the sums of no steps."""
    shapes = [(dim + 2,), (dim + 1, dim + 1), ()]
    waiting, scatter, contrasts = (np.zeros((0, channels, *shape)) for shape in shapes)
    return Blocks(waiting, scatter, contrasts, np.array([math.inf, -math.inf]))


def with_room(blocks: Blocks, steps: int) -> Blocks:
    """Return the sums with enough levels for that many steps in all."""
    more = steps.bit_length() - len(blocks.waiting)
    if more <= 0:
        return blocks
    _, channels, size, _ = blocks.scatter.shape
    memory.require(
        4 * max(steps.bit_length(), 24) * channels * size**2,  # so that a long run is refused early
        f"the regression of one total on {size - 1:,} pairs",
        "use fewer states, or a total for each state",
    )
    grown = (np.concatenate([sums, np.zeros((more, *sums.shape[1:]))]) for sums in blocks[:3])
    return Blocks._make([*grown, blocks.extremes])


@kernel
def add(
    waiting: Floats,
    scatter: Floats,
    contrasts: Floats,
    extremes: Floats,
    now: int,
    pairs: Ints,
    arrived: Floats,
) -> None:
    """Add steps, from number `now` on, to the fields of `Blocks`. A pair is state·A + action."""
    channels, dim = waiting.shape[1], waiting.shape[2] - 2
    contrast, used = np.empty(dim + 1), np.empty(dim + 1, np.uint64)
    flat = waiting.reshape(len(waiting), -1)
    for step in range(len(pairs)):
        merges = 0
        while (now + step) >> merges & 1:
            merges += 1
        # The step starts a block at the lowest empty level, and that block is merged with the
        # waiting ones below it, from the shortest up.
        own, total = pairs[step] // dim, 0.0
        for channel in range(channels):
            waiting[merges, channel, dim] = arrived[step, channel]
            total += arrived[step, channel]
        waiting[merges, own, pairs[step] - own * dim] = waiting[merges, own, dim + 1] = 1.0
        extremes[0], extremes[1] = min(extremes[0], total), max(extremes[1], total)
        for level in range(merges):
            for channel in range(channels):
                old, new = waiting[level, channel, dim + 1], waiting[merges, channel, dim + 1]
                if old > 0 and new > 0:
                    size, weight = 0, 1 / math.sqrt(old * new * (old + new))
                    for i in range(dim + 1):
                        gap = new * waiting[level, channel, i] - old * waiting[merges, channel, i]
                        contrast[size], used[size] = weight * gap, i
                        size += gap != 0
                    for i in range(size):
                        for j in range(size):
                            scatter[level, channel, used[i], used[j]] += contrast[i] * contrast[j]
                    contrasts[level, channel] += size > 0  # equal blocks say nothing of the noise
            for i in range(flat.shape[1]):
                flat[merges, i] += flat[level, i]
                flat[level, i] = 0.0


class Levels(NamedTuple):
    """The regressions of C channels, L levels and d pairs, in the units of `diagonalise`."""

    directions: Floats  # (C, d, L·(d + 1)) by level: Σxxᵀ's eigenvectors, and the unmerged counts
    eigenvalues: Floats  # (C, L, d + 1) the eigenvalues, and the unmerged block's visits
    moments: Floats  # (C, L, d + 1) Σxy along the eigenvectors, and the unmerged block's total
    noise: Floats  # (C, L) the variance of a contrast


def diagonalise(blocks: Blocks, top: float, unit: float) -> Levels:
    """Return each level's regression in its eigenvectors, for rewards (r − `top`)/`unit`."""
    values, axes = np.linalg.eigh(blocks.scatter[..., :-1, :-1])
    count, channels, dim = values.shape
    eigenvalues, moments = np.zeros((2, channels, count, dim + 1))
    directions = np.empty((channels, dim, count * (dim + 1)))
    levels = Levels(directions, eigenvalues, moments, np.empty((channels, count)))
    _project(*blocks[:3], values, axes, float(top), float(unit), *levels)
    return levels


@kernel
def _project(
    waiting: Floats,
    scatter: Floats,
    contrasts: Floats,
    values: Floats,
    axes: Floats,
    top: float,
    unit: float,
    directions: Floats,
    eigenvalues: Floats,
    moments: Floats,
    noise: Floats,
) -> None:
    """Write the fields of `Levels`, given the eigenvalues and eigenvectors of each Σxxᵀ."""
    count, channels, dim = values.shape
    for channel in range(channels):
        below, visits = MAX_VARIANCE, 0.0
        for level in range(count):
            first, least = level * (dim + 1), _ROUNDING * max(values[level, channel, -1], 1.0)
            residual = scatter[level, channel, dim, dim] / unit**2
            freedom = contrasts[level, channel]
            for j in range(dim):
                eigenvalue, moment = values[level, channel, j], 0.0
                for i in range(dim):
                    directions[channel, i, first + j] = axes[level, channel, i, j]
                    moment += axes[level, channel, i, j] * scatter[level, channel, dim, i] / unit
                if eigenvalue > least:
                    eigenvalues[channel, level, j], moments[channel, level, j] = eigenvalue, moment
                    residual, freedom = residual - moment**2 / eigenvalue, freedom - 1
                directions[channel, j, first + dim] = waiting[level, channel, j]
            below = (_NOISE_PRIOR_COUNT * below + max(residual, 0.0)) / (
                _NOISE_PRIOR_COUNT + max(freedom, 0.0)
            )
            noise[channel, level] = below
            unmerged = eigenvalues[channel, level, dim] = waiting[level, channel, dim + 1]
            moments[channel, level, dim] = (waiting[level, channel, dim] - top * unmerged) / unit
            visits += unmerged
        for level in range(count):
            noise[channel, level] += MAX_VARIANCE / (1 + visits)  # keeps the noise above 0
