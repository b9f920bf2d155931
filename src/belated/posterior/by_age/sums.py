"""The regression's sufficient statistics, by the age at which reward arrives.

A choice enters an age bucket once it has outlived that bucket, with the reward that came at that
age. Features are kept as z = (1, x − origin), so that a timestamp loses no digits when squared.
"""

import math
from typing import NamedTuple

import numpy as np

from belated.core import memory
from belated.core.arrays import Floats
from belated.core.compiled import kernel
from belated.core.options import LARGEST_VALUE

_HALF_LIVES_PER_FADE = 1 / 16  # evidence is faded, and refitted, in steps of about 4%


class Sums(NamedTuple):
    """The sufficient statistics of B buckets and d features."""

    gram: Floats  # (B, d + 1, d + 1) Σzzᵀ
    moment: Floats  # (B, d + 1) Σzr
    sizes: Floats  # (B, 2) Σ|r| and Σr²
    origin: Floats  # (d,)
    offered: Floats  # (4, d) over all arms offered: their count, Σ[x ≠ 0], Σz and Σz²
    fading: Floats  # the half-life, and the time at which a choice has weight 1


def empty(buckets: int, dim: int, half_life: float | None) -> Sums:
    """Return the sums of no choices."""
    memory.require(8 * buckets * (dim + 1) ** 2, f"the sums of {dim:,} features", "use fewer")
    shapes = [(buckets, dim + 1, dim + 1), (buckets, dim + 1), (buckets, 2), (dim,), (4, dim)]
    return Sums._make([*map(np.zeros, shapes), np.array([half_life or math.inf, -math.inf])])


def grown(sums: Sums, dim: int) -> Sums:
    """Return the sums with more features, which were 0 in all that came before."""
    larger = empty(len(sums.gram), dim, None)
    for old, new in zip(sums, larger, strict=True):
        new[tuple(slice(size) for size in old.shape)] = old
    larger.offered[0] = sums.offered[0, 0]
    return larger


@kernel
def offer(sums: Sums, arms: Floats) -> bool:
    """Add the arms to `offered`. If a feature is not finite, change nothing and return False."""
    origin, offered = sums.origin, sums.offered
    count, dim = arms.shape
    finite = True
    for value in arms.ravel():
        finite &= bool(abs(value) <= LARGEST_VALUE)
    if not finite:
        return False
    if offered[0, 0] == 0:
        for i in range(dim):
            origin[i] = arms[0, i]
            for arm in range(count):
                origin[i] *= arms[arm, i] != 0  # a sparse feature stays sparse
    for arm in range(count):
        for i in range(dim):
            z = arms[arm, i] - origin[i]
            offered[0, i] += 1
            offered[1, i] += arms[arm, i] != 0
            offered[2, i] += z
            offered[3, i] += z * z
    return True


@kernel
def fade(sums: Sums, now: float) -> bool:
    """Discount the sums if enough time has passed to matter, and return whether it had."""
    gram, moment, sizes, _, _, fading = sums
    half_lives = (now - fading[1]) / fading[0]
    if not half_lives > _HALF_LIVES_PER_FADE:
        return False
    fading[1], kept = now, 0.5**half_lives
    _scale(gram.ravel(), kept)
    _scale(moment.ravel(), kept)
    _scale(sizes.ravel(), kept)
    return True


@kernel
def add(
    sums: Sums, bucket: int, x: Floats, time: float, new: bool, before: float, after: float
) -> None:
    """Change the reward of a choice with features x from `before` to `after`.

    A `new` choice also enters the Gram matrix. Its weight is 1 at `time`, and fades from then.
    """
    gram, moment, sizes, origin, _, fading = sums
    weight = 1.0 if fading[0] == math.inf else 0.5 ** ((fading[1] - time) / fading[0])
    sizes[bucket, 0] += weight * (abs(after) - abs(before))
    sizes[bucket, 1] += weight * (after**2 - before**2)
    for i in range(len(x) + 1):
        weighted = weight * (x[i - 1] - origin[i - 1] if i else 1.0)
        moment[bucket, i] += weighted * (after - before)
        if new and weighted != 0:
            gram[bucket, i, 0] += weighted
            for j in range(len(x)):
                gram[bucket, i, j + 1] += weighted * (x[j] - origin[j])


@kernel
def _scale(values: Floats, factor: float) -> None:
    for i in range(len(values)):
        values[i] *= factor
