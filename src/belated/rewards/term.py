"""The posterior of one term of an additive model, in closed form.

A term has a coefficient w[f, j] for each feature f of the action and j of the context, and a row
touches one of them. They are N(0, τ²), where τ is one of a few scales, and τ = 0 leaves the term
out. Each f also has an offset b[f], which is integrated out along with the term. Otherwise, once
each segment has its own action, the actions' offsets would stand in for the key.
"""

import math
from typing import NamedTuple

import numpy as np

from belated.core.arrays import Floats
from belated.core.compiled import kernel
from belated.posterior import gaussian

# What is kept for each coefficient. Where it meets the value x, the term adds MEAN·x to the score,
# and BASE + LINEAR·x + SQUARE·x² to its variance. BASE is kept with j = 0, for all j. OWN is the
# part of SQUARE that is independent of the other coefficients.
MEAN, BASE, LINEAR, SQUARE, OWN = range(5)


class Prior(NamedTuple):
    """The prior of a term."""

    scales: Floats  # the values of τ
    chances: Floats  # of each
    spread: float  # the variance of an offset
    # Whether Σ_f w[f, j] = 0, over f from 1. What all actions share is then another term's, and
    # what is learned of one action tells of the others.
    balanced: bool


@kernel
def posterior(
    sums: Floats, prior: Prior, cells: Floats, offsets: Floats, chances: Floats
) -> Floats:
    """Write each scale's posterior chance, and the variances in `cells`, which is (F, J, 5).

    Return the steps from the present means to the posterior's, as (F, J + 1): the last column is
    the offsets'. `sums` is (F, J + 1, 3): the log likelihood's slope in each, its curvature, and
    the curvature between it and its offset.
    """
    size, width, count = len(cells), cells.shape[1], len(chances)
    for f in range(size):  # the slopes as they would be with the term and its offsets at 0
        sums[f, width, 0] += sums[f, width, 1] * offsets[f]
        for j in range(width):
            sums[f, j, 0] += sums[f, j, 1] * cells[f, j, MEAN] + sums[f, j, 2] * offsets[f]
            sums[f, width, 0] += sums[f, j, 2] * cells[f, j, MEAN]
            for part in range(BASE, OWN + 1):
                cells[f, j, part] = 0.0

    means, precisions = np.empty((count, size)), np.empty((count, size))  # of the offsets
    pulls, best, total = np.zeros((count, width)), -math.inf, 0.0
    for s in range(count):
        square = prior.scales[s] ** 2
        evidence = _evidence(sums, square, prior.spread, means[s], precisions[s])
        if prior.balanced and square:
            evidence += _balance(sums, square, means[s], precisions[s], pulls[s])
        chances[s] = evidence / 2 + math.log(prior.chances[s])
        best = max(best, chances[s])
    for s in range(count):
        chances[s] = math.exp(chances[s] - best)
        total += chances[s]

    # Second moments are summed over the scales, so the variances include the doubt about τ.
    steps = np.zeros((size, width + 1))
    for s in range(count):
        chances[s] /= total
        chance, square = chances[s], prior.scales[s] ** 2
        for f in range(size if chance > 1e-9 else 0):
            offset, doubt = means[s, f], 1 / precisions[s, f]
            steps[f, width] += chance * offset
            cells[f, 0, BASE] += chance * (doubt + offset**2)
            for j in range(width if square else 0):
                own = square / (1 + square * sums[f, j, 1])
                tie = own * sums[f, j, 2]
                mean = own * (sums[f, j, 0] - pulls[s, j] * (f > 0)) - tie * offset
                steps[f, j] += chance * mean
                cells[f, j, LINEAR] += chance * 2 * (mean * offset - tie * doubt)
                cells[f, j, SQUARE] += chance * (own + mean**2 + tie**2 * doubt)
                cells[f, j, OWN] += chance * own
    for f in range(size):
        offset = steps[f, width]
        cells[f, 0, BASE] -= offset**2 + 1 / (sums[f, width, 1] + 1 / prior.spread)
        for j in range(width):
            cells[f, j, LINEAR] -= 2 * steps[f, j] * offset
            cells[f, j, SQUARE] -= steps[f, j] ** 2
            steps[f, j] -= cells[f, j, MEAN]
        steps[f, width] -= offsets[f]
    return steps


@kernel
def _evidence(
    sums: Floats, square: float, spread: float, means: Floats, precisions: Floats
) -> float:
    """Write the offsets' posterior given τ², and return twice the log marginal likelihood."""
    width, evidence, determinant = sums.shape[1] - 1, 0.0, 1.0
    for f in range(len(sums)):
        slope, precision = sums[f, width, 0], sums[f, width, 1]
        for j in range(width if square else 0):
            if sums[f, j, 1]:
                ratio = 1 + square * sums[f, j, 1]
                evidence += square / ratio * sums[f, j, 0] ** 2
                slope -= square / ratio * sums[f, j, 2] * sums[f, j, 0]
                precision -= square / ratio * sums[f, j, 2] ** 2
                determinant *= ratio
                if determinant > 1e100:  # one logarithm serves many coefficients
                    evidence, determinant = evidence - math.log(determinant), 1.0
        precision = max(precision, 0.0) + 1 / spread
        means[f], precisions[f] = slope / precision, precision
        evidence += slope**2 / precision - math.log(precision)
    return evidence - math.log(determinant)


@kernel
def _balance(
    sums: Floats, square: float, means: Floats, precisions: Floats, pulls: Floats
) -> float:
    """Condition on Σ_f w[f, j] = 0: move the offsets' means, and write the Lagrange multipliers.

    Return what that adds to twice the log marginal likelihood.
    """
    size, width = len(sums), len(pulls)
    covariance, ties = np.zeros((width, width)), np.empty((size, width))
    for f in range(1, size):
        for j in range(width):
            own = square / (1 + square * sums[f, j, 1])
            ties[f, j] = own * sums[f, j, 2]
            pulls[j] += own * sums[f, j, 0] - ties[f, j] * means[f]
            covariance[j, j] += own
            for other in range(j + 1):
                covariance[j, other] += ties[f, j] * ties[f, other] / precisions[f]
    gaussian.factorise(covariance, covariance)
    gaussian.whiten(covariance, pulls)
    evidence = 0.0
    for j in range(width):
        evidence += math.log((size - 1) * square * covariance[j, j] ** 2) - pulls[j] ** 2
    gaussian.colour(covariance, pulls)
    for f in range(1, size):
        for j in range(width):
            means[f] += ties[f, j] * pulls[j] / precisions[f]
    return evidence
