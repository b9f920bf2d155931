"""The arm with the highest score under any of M posterior draws.

An arm x scores zᵀw, where z = (1, x − origin) and w = mean + scale·root·ε for k standard normals
ε. The n scores are jointly Gaussian, so where n is small they are drawn directly, from n normals.
The law is the same, and M then multiplies n² in the cost instead of k².
"""

import math

import numpy as np

from belated.core.arrays import Floats
from belated.core.compiled import kernel

_ROUNDING = 1e-12  # a smaller share of a score, or of its variance, is not believed


@kernel
def normals_needed(arms: int, size: int, samples: int) -> int:
    """Return how many standard normals `best_arm` takes, for a root of `size` columns."""
    return samples * (arms if _few(arms, size, samples) else size) + 1


@kernel
def best_arm(
    arms: Floats,
    origin: Floats,
    mean: Floats,
    root: Floats,
    samples: int,
    scale: float,
    noise: Floats,
) -> int:
    """Return the best of the arms (n, d), given mean (d + 1,) and root (d + 1, k)."""
    if _few(len(arms), root.shape[1], samples):
        scores = _best_drawn_scores(arms, origin, mean, root, samples, scale, noise)
    else:
        scores = best_scores(arms, origin, _drawn_weights(mean, root, samples, scale, noise))
    return highest(scores, noise[-1])


@kernel
def best_scores(arms: Floats, origin: Floats, weights: Floats) -> Floats:
    """Return each arm's highest score under any row of weights."""
    scores = np.empty(len(arms))
    for arm in range(len(arms)):
        best = -math.inf
        for m in range(len(weights)):
            score = weights[m, 0]
            for i in range(arms.shape[1]):
                score += weights[m, i + 1] * (arms[arm, i] - origin[i])
            best = max(best, score)
        scores[arm] = best
    return scores


@kernel
def highest(scores: Floats, normal: float) -> int:
    """Return the place of the highest score. The standard normal picks evenly among ties."""
    best, ties = _largest(scores), 0
    least = best - _ROUNDING * abs(best)
    for score in scores:
        ties += score >= least
    skipped = min(int(ties * math.erfc(normal / math.sqrt(2)) / 2), ties - 1) if ties > 1 else 0
    for arm in range(len(scores)):
        skipped -= scores[arm] >= least
        if skipped < 0:
            return arm
    return 0


@kernel
def _largest(values: Floats) -> float:
    largest = -math.inf
    for value in values:
        largest = max(largest, value)
    return largest


@kernel
def _few(arms: int, size: int, samples: int) -> bool:
    """Whether scores are cheaper to draw than weights. An arm costs about as much as a draw."""
    return arms < min(size, samples)


@kernel
def _drawn_weights(mean: Floats, root: Floats, samples: int, scale: float, noise: Floats) -> Floats:
    size, weights = root.shape[1], np.empty((samples, len(mean)))
    for m in range(samples):
        for i in range(len(mean)):
            deviation = 0.0
            for k in range(size):
                deviation += root[i, k] * noise[np.uint64(m * size + k)]
            weights[m, i] = mean[i] + scale * deviation
    return weights


@kernel
def _best_drawn_scores(
    arms: Floats,
    origin: Floats,
    mean: Floats,
    root: Floats,
    samples: int,
    scale: float,
    noise: Floats,
) -> Floats:
    count, size = len(arms), root.shape[1]
    scores, deviations = np.empty(count), np.empty((count, size))
    for arm in range(count):
        scores[arm] = mean[0]
        for k in range(size):
            deviations[arm, k] = root[0, k]
        for i in range(len(origin)):
            z = arms[arm, i] - origin[i]
            if z:
                scores[arm] += z * mean[i + 1]
                for k in range(size):
                    deviations[arm, k] += z * root[i + 1, k]
    factor, drawn = _cholesky(deviations), np.empty(samples)
    for arm in range(count):
        drawn[:] = 0.0
        for j in range(arm + 1):
            for m in range(samples):
                drawn[m] += factor[arm, j] * noise[np.uint64(j * samples + m)]
        scores[arm] += scale * _largest(drawn)
    return scores


@kernel
def _cholesky(rows: Floats) -> Floats:
    """Return the lower triangular L with LLᵀ = rows·rowsᵀ.

    A row that earlier ones determine gets no column of its own, so that equal arms tie.
    """
    factor = np.zeros((len(rows), len(rows)))
    for i in range(len(rows)):
        for j in range(i + 1):
            whole = explained = 0.0
            for k in range(rows.shape[1]):
                whole += rows[i, k] * rows[j, k]
            for k in range(j):
                explained += factor[i, k] * factor[j, k]
            if j < i and factor[j, j]:
                factor[i, j] = (whole - explained) / factor[j, j]
            elif j == i and whole - explained > _ROUNDING * whole:
                factor[i, i] = math.sqrt(whole - explained)
    return factor
