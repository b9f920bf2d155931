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
from belated.rewards import term
from belated.rewards.term import Prior

Places = NDArray[np.uint32]  # unsigned, which spares each access Numba's test for a negative index

_LONGEST_STEP = 1.5  # of a coefficient in log-odds, beyond which the approximation is not trusted
_STALE = 0.5  # the change in the scores after which the approximation is made again
_NEGLIGIBLE = 2e-3  # a step that is not worth a pass over the rows
_FLAT = 100.0  # the prior variance of the common offset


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
    """A binary target is 1 with the chance `shown`·logistic(η). Any other is N(η, 1/weight)."""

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
    balanced: NDArray[np.bool_]
    scales: Floats  # (T, S), as are the next two
    priors: Floats
    posteriors: Floats


class _Owners(NamedTuple):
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

    `w` is (x's features, u's features, 5), with the parts of `term.posterior`. Rows that are in
    order of action are summed fastest.
    """
    owners = everyone = _owners(x, 0, len(scores))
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
        prior = Prior(terms.scales[t], terms.priors[t], spread, terms.balanced[t])
        sums = _sums(rows, table, block, slopes)
        steps = term.posterior(sums, prior, cells, offsets, terms.posteriors[t])
        longest = _step(steps, cells, offsets, outcomes.binary)
        if longest:
            _move(rows, table, block, steps, scores, slopes)
            moved += longest
        if not c:
            owners, spread = _owners(u, a, len(scores)), 1e-12
            for scale in range(len(prior.scales)):
                spread += terms.posteriors[t, scale] * prior.scales[scale] ** 2


@kernel
def _owners(table: Table, block: int, count: int) -> _Owners:
    features, values = np.zeros(count, np.uint32), np.zeros(count)
    first, last = table.firsts[block], table.firsts[block + 1]
    for j in range(first, last):
        for place in range(table.starts[j], table.starts[j + 1]):
            features[table.rows[place]], values[table.rows[place]] = j - first, table.values[place]
    rows = table.rows[table.starts[first] : table.starts[last]]
    return _Owners(last - first, rows, features, values)


@kernel
def _sums(owners: _Owners, table: Table, block: int, slopes: Floats) -> Floats:
    """Return the sums that `term.posterior` takes."""
    starts, width = (
        table.starts[table.firsts[block] :],
        table.firsts[block + 1] - table.firsts[block],
    )
    sums = np.zeros((owners.size, width + 1, 3))
    for j in range(width + 1):
        rows, values = owners.rows, table.values  # whose first column is the constant
        if j < width:
            rows, values = table.rows[starts[j] : starts[j + 1]], values[starts[j] :]
        # Each run of rows that share a coefficient is summed in registers.
        f, slope, curvature, tie = np.uint32(0), 0.0, 0.0, 0.0
        for place in range(len(rows) + 1):
            if place == len(rows) or owners.features[rows[place]] != f:
                sums[f, j, 0] += slope
                sums[f, j, 1] += curvature
                sums[f, j, 2] += tie
                if place == len(rows):
                    break
                f, slope, curvature, tie = owners.features[rows[place]], 0.0, 0.0, 0.0
            i = rows[place]
            z = owners.values[i] * values[place]
            slope += z * slopes[i, 0]
            curvature += z * z * slopes[i, 1]
            tie += z * owners.values[i] * slopes[i, 1]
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
    owners: _Owners, table: Table, block: int, steps: Floats, scores: Floats, slopes: Floats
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
