"""One pass of coordinate ascent over the terms of an additive model.

The score of an action's features u in a context's features x is η = uᵀWx. A term is the part of W
that joins one block of u to one block of x. Each is updated in turn, given the others and a
quadratic approximation of the likelihood. It costs a pass over the rows that touch it.
"""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from belated.core.arrays import Floats, Ints
from belated.core.compiled import kernel
from belated.posterior import gaussian

Places = NDArray[np.uint32]  # unsigned, so that Numba does not test each index for being negative

_LONGEST_STEP = 1.5  # in log-odds; the quadratic approximation is not trusted beyond it
_STALE = 0.5  # the change in the scores after which the quadratic approximation is made again
_NEGLIGIBLE = 2e-3  # a step that is not worth a pass over the rows
_FLAT = 100.0  # the prior variance of the common offset

# What is kept for each coefficient. Where it meets the value x, the term adds MEAN·x to the score,
# and BASE + LINEAR·x + SQUARE·x² to its variance. BASE is kept with j = 0, for all j. OWN is the
# part of SQUARE that is independent of the other coefficients.
MEAN, BASE, LINEAR, SQUARE, OWN = range(5)


class Table(NamedTuple):
    """Features in compressed columns. Block b has those from `firsts[b]` up to `firsts[b + 1]`."""

    firsts: Ints
    starts: Ints
    rows: Places
    values: Floats

    @classmethod
    def of(cls, features: Any, firsts: Ints) -> "Table":
        """Return the columns of a SciPy array."""
        columns = features.tocsc()
        starts, rows = columns.indptr.astype(np.int64), columns.indices.astype(np.uint32)
        return cls(firsts, starts, rows, columns.data)


class Outcomes(NamedTuple):
    """The targets of a regression.

    A binary target is 1 with the probability `shown`·logistic(η). Any other is N(η, 1/weight).
    """

    targets: Floats
    shown: Floats
    weights: Floats
    binary: bool

    def take(self, rows: Any) -> "Outcomes":
        """Return some rows."""
        return Outcomes(self.targets[rows], self.shown[rows], self.weights[rows], self.binary)


class Terms(NamedTuple):
    """T terms, in order of their blocks of u. Each such block starts with x's constant."""

    blocks: Ints  # (T, 2) of u and of x
    balanced: NDArray[np.bool_]  # whether each term sums to zero over the actions
    scales: Floats  # (T, S), as are the next two
    priors: Floats
    posteriors: Floats


class _RowFeatures(NamedTuple):
    """The rows that have a feature of some block, and for every row, which one and its value."""

    size: int  # of the block
    rows: Places
    features: Places
    values: Floats


@kernel
def derivatives(outcomes: Outcomes, scores: Floats) -> Floats:
    """Return the log likelihood's slope, and the Fisher information, in each score: (n, 2)."""
    targets, shown, weights, binary = outcomes
    found = np.empty((len(scores), 2))
    for i in range(len(scores)):
        if binary:
            chance = 1 / (1 + math.exp(-min(max(scores[i], -30.0), 30.0)))
            seen = shown[i] * chance
            gain = weights[i] * (1 - chance) / (1 - seen)
            found[i, 0], found[i, 1] = gain * (targets[i] - seen), gain * seen * (1 - chance)
        else:
            found[i, 0], found[i, 1] = weights[i] * (targets[i] - scores[i]), weights[i]
    return found


@kernel
def sweep(
    u: Table, x: Table, outcomes: Outcomes, terms: Terms, due: Ints, w: Floats, scores: Floats
) -> None:
    """Update the `due` terms in `w`, in `terms.posteriors` and in the rows' `scores`.

    `w` is (x's features, u's features, 5), with the parts that `term_posterior` writes. Rows that
    are in order of action are summed fastest.
    """
    owners = everyone = _row_features(x, 0, len(scores))
    slopes, moved, spread = derivatives(outcomes, scores), 0.0, _FLAT
    for t in due:
        a, c = terms.blocks[t, 0], terms.blocks[t, 1]
        if moved > _STALE:
            slopes, moved = derivatives(outcomes, scores), 0.0
        own = w[:, u.firsts[a] : u.firsts[a + 1]]
        if c:
            rows, table, block = owners, x, c
            cells, offsets = own[x.firsts[c] : x.firsts[c + 1]].transpose(1, 0, 2), own[0, :, 0]
        elif a:  # these coefficients are the offsets of u's features, under the common one
            rows, table, block, spread = everyone, u, a, _FLAT
            cells, offsets = own[:1], w[0, :1, 0]
        else:
            owners, spread = everyone, _FLAT
            continue
        prior = _Prior(terms.scales[t], terms.priors[t], spread, terms.balanced[t])
        sums = _sums(rows, table, block, slopes)
        steps = term_posterior(sums, prior, cells, offsets, terms.posteriors[t])
        longest = _step(steps, cells, offsets, outcomes.binary)
        if longest:
            _move(rows, table, block, steps, scores, slopes)
            moved += longest
        if not c:
            owners, spread = _row_features(u, a, len(scores)), 1e-12
            for scale in range(len(prior.scales)):
                spread += terms.posteriors[t, scale] * prior.scales[scale] ** 2


@kernel
def _row_features(table: Table, block: int, count: int) -> _RowFeatures:
    features, values = np.zeros(count, np.uint32), np.zeros(count)
    first, last = table.firsts[block], table.firsts[block + 1]
    for j in range(first, last):
        for place in range(table.starts[j], table.starts[j + 1]):
            features[table.rows[place]], values[table.rows[place]] = j - first, table.values[place]
    rows = table.rows[table.starts[first] : table.starts[last]]
    return _RowFeatures(last - first, rows, features, values)


@kernel
def _sums(owners: _RowFeatures, table: Table, block: int, slopes: Floats) -> Floats:
    """Return the sums that `term_posterior` takes."""
    starts = table.starts[table.firsts[block] :]
    width = table.firsts[block + 1] - table.firsts[block]
    sums = np.zeros((owners.size, width + 1, 3))
    for j in range(width + 1):
        rows, values = owners.rows, table.values  # whose first column is the constant
        if j < width:
            rows, values = table.rows[starts[j] : starts[j + 1]], values[starts[j] :]
        # Each run of rows that share a coefficient is summed in registers.
        f, slope, curvature, coupling = np.uint32(0), 0.0, 0.0, 0.0
        for place in range(len(rows) + 1):
            if place == len(rows) or owners.features[rows[place]] != f:
                sums[f, j, 0] += slope
                sums[f, j, 1] += curvature
                sums[f, j, 2] += coupling
                if place == len(rows):
                    break
                f, slope, curvature, coupling = owners.features[rows[place]], 0.0, 0.0, 0.0
            i = rows[place]
            z = owners.values[i] * values[place]
            slope += z * slopes[i, 0]
            curvature += z * z * slopes[i, 1]
            coupling += z * owners.values[i] * slopes[i, 1]
    return sums


@kernel
def _step(steps: Floats, cells: Floats, offsets: Floats, binary: bool) -> float:
    """Take the steps in the coefficients, and return the longest, or 0 if none was worth taking."""
    longest = 0.0
    for f in range(len(steps)):
        for j in range(steps.shape[1]):
            if binary:
                steps[f, j] = min(max(steps[f, j], -_LONGEST_STEP), _LONGEST_STEP)
            longest = max(longest, abs(steps[f, j]))
    if longest < _NEGLIGIBLE:
        return 0.0
    for f in range(len(steps)):
        offsets[f] += steps[f, -1]
        for j in range(cells.shape[1]):
            cells[f, j, 0] += steps[f, j]
    return longest


@kernel
def _move(
    owners: _RowFeatures, table: Table, block: int, steps: Floats, scores: Floats, slopes: Floats
) -> None:
    """Take the steps in the rows' scores, and in their slopes."""
    starts, width = table.starts[table.firsts[block] :], steps.shape[1] - 1
    for j in range(width + 1):
        rows, values = owners.rows, table.values
        if j < width:
            rows, values = table.rows[starts[j] : starts[j + 1]], values[starts[j] :]
        for place in range(len(rows)):
            i = rows[place]
            step = owners.values[i] * values[place] * steps[owners.features[i], j]
            scores[i] += step
            slopes[i, 0] -= step * slopes[i, 1]


class _Prior(NamedTuple):
    """The prior of a term."""

    scales: Floats  # the values of τ
    chances: Floats  # of each
    spread: float  # the variance of an offset
    # Whether Σ_f w[f, j] = 0, over f from 1. What all actions share is then another term's, and
    # what is learned of one action tells of the others.
    balanced: bool


@kernel
def term_posterior(
    sums: Floats, prior: _Prior, cells: Floats, offsets: Floats, chances: Floats
) -> Floats:
    """Compute the posterior of one term in closed form.

    A term has a coefficient w[f, j] for each feature f of the action and j of the context, and a
    row touches one of them. They are N(0, τ²), where τ is one of a few scales, and τ = 0 leaves the
    term out. Each f also has an offset b[f], which is integrated out along with the term.
    Otherwise, once each segment has its own action, the actions' offsets would stand in for the
    key.

    `sums` is (F, J + 1, 3): the log likelihood's slope in each coefficient, its curvature, and the
    curvature between the coefficient and its offset. The last column is the offsets'. Each scale's
    posterior probability is written to `chances`, and the variances to `cells`, which is (F, J, 5).
    The result is the steps from the present means to the posterior's, as (F, J + 1).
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
    multipliers, best, total = np.zeros((count, width)), -math.inf, 0.0
    for s in range(count):
        square = prior.scales[s] ** 2
        log_marginal = _log_marginal(sums, square, prior.spread, means[s], precisions[s])
        if prior.balanced and square:
            log_marginal += _balance(sums, square, means[s], precisions[s], multipliers[s])
        chances[s] = log_marginal / 2 + math.log(prior.chances[s])
        best = max(best, chances[s])
    for s in range(count):
        chances[s] = math.exp(chances[s] - best)
        total += chances[s]

    # Second moments are summed over the scales, so the variances include the uncertainty in τ.
    steps = np.zeros((size, width + 1))
    for s in range(count):
        chances[s] /= total
        chance, square = chances[s], prior.scales[s] ** 2
        for f in range(size if chance > 1e-9 else 0):
            offset, variance = means[s, f], 1 / precisions[s, f]
            steps[f, width] += chance * offset
            cells[f, 0, BASE] += chance * (variance + offset**2)
            for j in range(width if square else 0):
                own = square / (1 + square * sums[f, j, 1])
                coupling = own * sums[f, j, 2]
                mean = own * (sums[f, j, 0] - multipliers[s, j] * (f > 0)) - coupling * offset
                steps[f, j] += chance * mean
                cells[f, j, LINEAR] += chance * 2 * (mean * offset - coupling * variance)
                cells[f, j, SQUARE] += chance * (own + mean**2 + coupling**2 * variance)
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
def _log_marginal(
    sums: Floats, square: float, spread: float, means: Floats, precisions: Floats
) -> float:
    """Write the offsets' posterior given τ², and return twice the log marginal likelihood."""
    width, total, determinant = sums.shape[1] - 1, 0.0, 1.0
    for f in range(len(sums)):
        slope, precision = sums[f, width, 0], sums[f, width, 1]
        for j in range(width if square else 0):
            if sums[f, j, 1]:
                ratio = 1 + square * sums[f, j, 1]
                total += square / ratio * sums[f, j, 0] ** 2
                slope -= square / ratio * sums[f, j, 2] * sums[f, j, 0]
                precision -= square / ratio * sums[f, j, 2] ** 2
                determinant *= ratio
                if determinant > 1e100:  # one logarithm serves many coefficients
                    total, determinant = total - math.log(determinant), 1.0
        precision = max(precision, 0.0) + 1 / spread
        means[f], precisions[f] = slope / precision, precision
        total += slope**2 / precision - math.log(precision)
    return total - math.log(determinant)


@kernel
def _balance(
    sums: Floats, square: float, means: Floats, precisions: Floats, multipliers: Floats
) -> float:
    """Condition on Σ_f w[f, j] = 0: move the offsets' means, and write the Lagrange multipliers.

    Return what that adds to twice the log marginal likelihood.
    """
    size, width = len(sums), len(multipliers)
    covariance, couplings = np.zeros((width, width)), np.empty((size, width))
    for f in range(1, size):
        for j in range(width):
            own = square / (1 + square * sums[f, j, 1])
            couplings[f, j] = own * sums[f, j, 2]
            multipliers[j] += own * sums[f, j, 0] - couplings[f, j] * means[f]
            covariance[j, j] += own
            for other in range(j + 1):
                covariance[j, other] += couplings[f, j] * couplings[f, other] / precisions[f]
    gaussian.factorise(covariance, covariance)
    gaussian.whiten(covariance, multipliers)
    total = 0.0
    for j in range(width):
        total += math.log((size - 1) * square * covariance[j, j] ** 2) - multipliers[j] ** 2
    gaussian.colour(covariance, multipliers)
    for f in range(1, size):
        for j in range(width):
            means[f] += couplings[f, j] * multipliers[j] / precisions[f]
    return total
