"""Sufficient statistics for sparse features: the visits of each pair, beside its row φ.

ΦΦᵀ = Σ n(s, a)·φφᵀ and Φy = Σ φ·Σy(s, a), so the statistics of one-hot features are all that has to
be kept. They grow with the distinct transitions met, and not with the episodes.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from belated.core.archive import Snapshot
from belated.core.arrays import Bools, Floats, Ints
from belated.core.compiled import kernel, method
from belated.episodic.scales import PRIOR_NOISE, SMALLEST_PRECISION, TRIES, Scales
from belated.episodic.statistics import diagonal
from belated.episodic.statistics.protocol import Regression
from belated.features.standard import rescaled, without_unused
from belated.posterior import gaussian
from belated.posterior.design import Design, Rows, add_diagonal, add_gram, add_row, dot, rows_of

_SMALLEST_RIDGE = 1e-13  # as a share of the largest entry of ΦΦᵀ: any less is lost in rounding


class Sparse(NamedTuple):
    """The features, and sums over the transitions of each layer."""

    features: Rows  # (S·A, d)
    dim: int
    visits: diagonal.Diagonal
    fitted: Floats  # (L,) the σ last fitted, or 0 before any

    @classmethod
    def restore(cls, saved: Snapshot) -> "Sparse":
        """Rebuild statistics from the dictionary that a saved agent holds."""
        features, visits = Rows(**saved["features"]), diagonal.Diagonal(**saved["visits"])
        return cls(features, saved["dim"], visits, saved["fitted"])

    def with_room(self, transitions: int) -> "Sparse":
        """Return the statistics with room for that many new transitions."""
        visits = self.visits.with_room(transitions)
        return self if visits is self.visits else self._replace(visits=visits)

    @method
    def add(self, layers: Ints, pairs: Ints, rewards: Floats, successors: Ints) -> None:
        """Add transitions, for which there must be room."""
        self.visits.add(layers, pairs, rewards, successors)

    @method
    def features_of(self, pair: int, phi: Floats) -> None:
        """Write a pair's φ, zeros included."""
        phi.fill(0.0)
        add_row(self.features, pair, 1.0, phi)

    def grams(self) -> Floats:
        """Return each layer's ΦΦᵀ, as (L, d, d)."""
        grams = np.zeros((len(self.fitted), self.dim, self.dim))
        for layer, gram in enumerate(grams):
            add_gram(self.design(layer), gram)
        return grams

    @method
    def regress(self, layer: int, later: Floats, moment: Floats, squares: Floats) -> None:
        """Write Φy into `moment` and each pair's Σy² into `squares`, for y = r + later(s′)."""
        totals = np.empty(len(squares))
        self.visits.regress(layer, later, totals, squares)
        moment.fill(0.0)
        for pair in range(len(totals)):
            add_row(self.features, pair, totals[pair], moment)

    @method
    def value_unit(self, layer: int, scales: Scales) -> float:
        """Return the range of the returns."""
        return scales.return_range

    @method
    def precision(self, layer: int, scales: Scales, unit: float, omega: Floats) -> None:
        """Write σ²Ω = ΦΦᵀ + σ²λI.

        An `omega` of shape (d,) receives σ²λI alone, and `design` stands for the rest.
        """
        sigma, prior, largest = scales.sigma, PRIOR_NOISE * unit, 0.0
        if math.isnan(sigma):  # the residuals come later, so the last fit stands in
            sigma = self.fitted[layer] if self.fitted[layer] else prior
        for own in _gram_diagonal(self, layer):
            largest = max(largest, own)
        ridge = max(sigma**2 * scales.ridge, _SMALLEST_RIDGE * largest, SMALLEST_PRECISION)
        if omega.ndim == 1:
            omega.fill(ridge)
        else:
            omega.fill(0.0)
            add_gram(self.design(layer), omega)
            for i in range(len(omega)):
                omega[i, i] += ridge

    @method
    def design(self, layer: int) -> Design:
        """Return ΦΦᵀ in the form that multiplies a vector at the cost of the non-zeros."""
        return Design(self.features, self.visits.counts[layer])

    @method
    def predict(self, weights: Floats, values: Floats) -> None:
        """Write φᵀw for every pair."""
        for pair in range(len(values)):
            values[pair] = dot(self.features, pair, weights)

    @method
    def widths(self, factor: Floats, widths: Floats) -> None:
        """Write √(φᵀΩ⁻¹φ) for every pair, given Ω = LLᵀ. L⁻¹φ is a sum of a few columns of L⁻¹."""
        (starts, columns, entries), dim = self.features, len(factor)
        inverse, whitened = np.zeros((dim, dim)), np.empty(dim)
        for i in range(dim):
            inverse[i, i] = 1.0
        gaussian.whiten_rows(factor, inverse)
        for pair in range(len(widths)):
            whitened.fill(0.0)
            for entry in range(starts[pair], starts[pair + 1]):
                column, size = inverse[columns[entry]], entries[entry]
                for i in range(dim):
                    whitened[i] += size * column[i]
            widths[pair] = gaussian.length(whitened)

    @method
    def fit_sigma(
        self, regression: Regression, mean: Floats, sampled: bool, uniforms: Floats, sigma: Floats
    ) -> None:
        """Write σ = √((prior² + RSS) / (1 + n − rank)), the same for every pair.

        The rank of Φ is taken to be d or the number of pairs tried, whichever is less.
        """
        layer, unit, _, moment, squares = regression
        counts, residual, transitions, tried = self.visits.counts[layer], 0.0, 0.0, 0
        for pair in range(len(counts)):
            if counts[pair]:
                residual += squares[pair] + counts[pair] * dot(self.features, pair, mean) ** 2
                transitions, tried = transitions + counts[pair], tried + 1
        for i in range(len(mean)):
            residual -= 2 * mean[i] * moment[i]
        prior, freedom = PRIOR_NOISE * unit, 1 + transitions - min(tried, len(mean))
        self.fitted[layer] = math.sqrt((prior**2 + max(residual, 0.0)) / freedom)
        sigma.fill(self.fitted[layer])

    @method
    def mark_underexplored(self, layer: int, budget: float, marks: Bools) -> None:
        """Mark the pairs whose features have had too few visits, by the rule of `Dense`."""
        (starts, columns, entries), gram = self.features, _gram_diagonal(self, layer)
        tries = min(TRIES, budget / (len(self.fitted) * self.dim))
        for pair in range(len(marks)):
            rarity = 0.0
            for entry in range(starts[pair], starts[pair + 1]):
                rarity += entries[entry] ** 2 / (gram[columns[entry]] + _SMALLEST_RIDGE)
            marks[pair] = tries * rarity > 1


def empty(table: Any, layers: int, *, standardise: bool) -> Sparse:
    """Return the statistics of no data, for a CSR array of shape (S·A, d)."""
    visits, table = diagonal.empty(table.shape[0], layers), without_unused(table)
    if standardise:
        table = rescaled(table)
    return Sparse(rows_of(table), int(table.shape[1]), visits, np.zeros(layers))


@kernel
def _gram_diagonal(sparse: Sparse, layer: int) -> Floats:
    gram = np.zeros(sparse.dim)
    add_diagonal(sparse.design(layer), gram)
    return gram
