"""Sufficient statistics for any features, as dense matrices.

A target is y = r + u(s′), where u is known only when a plan is made. So Φy = Σφr + (Σφ·e(s′)ᵀ)·u,
and Σy² follows likewise. No history is kept.
"""

import math
from typing import NamedTuple

import numpy as np

from belated.core import memory
from belated.core.archive import Snapshot
from belated.core.arrays import Bools, Floats, Ints
from belated.core.compiled import kernel, method
from belated.core.errors import BelatedError
from belated.episodic.scales import PRIOR_NOISE, SMALLEST_PRECISION, TRIES, Scales
from belated.episodic.statistics.protocol import Regression
from belated.features.standard import standardised
from belated.posterior import gaussian

MOST_IN_A_MATRIX = 10_000  # features: Ω then takes 0.8 GB, and seconds to factorise
_SMALLEST_RIDGE = 1e-13  # as a share of the trace: any less is lost in rounding
_PAIRS_AT_ONCE = 512  # enough for BLAS to reach its speed


class Dense(NamedTuple):
    """The features, and sums over the transitions of each layer."""

    features: Floats  # (d, S·A)
    gram: Floats  # (L, d, d) Σφφᵀ
    rewards: Floats  # (L, d + 1) Σφr, and last Σr²
    successors: Floats  # (L, S + 1, d + 2) by next state: Σφ, then their count, and last Σr

    @classmethod
    def restore(cls, saved: Snapshot) -> "Dense":
        """Rebuild statistics from the dictionary that a saved agent holds."""
        return cls(**saved)

    def with_room(self, transitions: int) -> "Dense":
        """Return the statistics themselves, whose size is fixed."""
        return self

    @method
    def add(self, layers: Ints, pairs: Ints, rewards: Floats, successors: Ints) -> None:
        """Add transitions."""
        features, gram, by_reward, by_successor = self
        dim = len(features)
        phi = np.empty(dim)
        for n in range(len(pairs)):
            layer, reward, successor = layers[n], rewards[n], successors[n]
            self.features_of(pairs[n], phi)
            for i in range(dim):
                for j in range(dim):
                    gram[layer, i, j] += phi[i] * phi[j]
                by_reward[layer, i] += phi[i] * reward
                by_successor[layer, successor, i] += phi[i]
            by_reward[layer, dim] += reward**2
            by_successor[layer, successor, dim] += 1
            by_successor[layer, successor, dim + 1] += reward

    @method
    def features_of(self, pair: int, phi: Floats) -> None:
        """Write a pair's φ."""
        for i in range(len(phi)):
            phi[i] = self.features[i, pair]

    def grams(self) -> Floats:
        """Return each layer's ΦΦᵀ, as (L, d, d)."""
        return self.gram

    @method
    def regress(self, layer: int, later: Floats, moment: Floats, squares: Floats) -> None:
        """Write Φy into `moment` and Σy² into `squares[0]`, for the targets y = r + later(s′)."""
        _, _, by_reward, by_successor = self
        dim = len(moment)
        for i in range(dim):
            moment[i] = by_reward[layer, i]
        squares[0] = by_reward[layer, dim]
        for state in range(len(later)):
            value, count = later[state], by_successor[layer, state, dim]
            if count:
                for i in range(dim):
                    moment[i] += by_successor[layer, state, i] * value
                squares[0] += value * (count * value + 2 * by_successor[layer, state, dim + 1])

    @method
    def value_unit(self, layer: int, scales: Scales) -> float:
        """Return the range of the returns."""
        return scales.return_range

    @method
    def precision(self, layer: int, scales: Scales, unit: float, omega: Floats) -> None:
        """Write σ²Ω = ΦΦᵀ + σ²λI."""
        gram, dim, trace = self.gram, len(omega), 0.0
        for i in range(dim):
            trace += gram[layer, i, i]
            for j in range(dim):
                omega[i, j] = gram[layer, i, j]
        variance, prior = scales.sigma**2, PRIOR_NOISE * unit
        if math.isnan(variance):  # the residuals come later, so this is σ² without them
            variance = prior**2 / _freedom(self, layer)
        for i in range(dim):
            omega[i, i] += max(variance * scales.ridge, _SMALLEST_RIDGE * trace, SMALLEST_PRECISION)

    @method
    def design(self, layer: int) -> None:
        """Return None, since `precision` writes the whole of Ω."""

    @method
    def predict(self, weights: Floats, values: Floats) -> None:
        """Write φᵀw for every pair."""
        features = self.features
        values.fill(0.0)
        for i in range(len(weights)):
            weight = weights[i]
            for pair in range(len(values)):
                values[pair] += features[i, pair] * weight

    @method
    def widths(self, factor: Floats, widths: Floats) -> None:
        """Write √(φᵀΩ⁻¹φ) for every pair, given Ω's factor."""
        features = self.features
        for first in range(0, len(widths), _PAIRS_AT_ONCE):
            block = np.empty((min(_PAIRS_AT_ONCE, len(widths) - first), len(factor)))
            for n in range(len(block)):
                for i in range(len(factor)):
                    block[n, i] = features[i, first + n]
            gaussian.whiten_rows(factor, block)
            for n in range(len(block)):
                widths[first + n] = gaussian.length(block[n])

    @method
    def fit_sigma(
        self, regression: Regression, mean: Floats, sampled: bool, uniforms: Floats, sigma: Floats
    ) -> None:
        """Write σ = √((prior² + RSS) / (1 + max(n − d, 0))), the same for every pair."""
        layer, unit, _, moment, squares = regression
        gram, residual, prior = self.gram, squares[0], PRIOR_NOISE * unit
        for i in range(len(mean)):
            fitted = 0.0
            for j in range(len(mean)):
                fitted += gram[layer, i, j] * mean[j]
            residual += mean[i] * (fitted - 2 * moment[i])
        sigma.fill(math.sqrt((prior**2 + max(residual, 0.0)) / _freedom(self, layer)))

    @method
    def mark_underexplored(self, layer: int, budget: float, marks: Bools) -> None:
        """Mark the pairs whose features have had too few visits.

        1/Σ(φ_i²/G_ii) stands for the count of visits, and is that count for one-hot features.
        """
        features, gram = self.features, self.gram
        rarity, tries = np.zeros(len(marks)), min(TRIES, budget / (len(gram) * len(features)))
        for i in range(len(features) if tries else 0):
            weight = 1 / (gram[layer, i, i] + _SMALLEST_RIDGE)
            for pair in range(len(marks)):
                rarity[pair] += features[i, pair] ** 2 * weight
        for pair in range(len(marks)):
            marks[pair] = tries * rarity[pair] > 1


def check_matrix_size(dim: int) -> None:
    """Refuse more features than a dense Ω can hold."""
    if dim > MOST_IN_A_MATRIX:
        raise BelatedError(
            f"{dim:,} features are over the limit of {MOST_IN_A_MATRIX:,} for a d×d matrix; "
            "use fewer features, or lpsvi on a sparse table, which forms none, or deep-lpsvi"
        )


def empty(table: Floats, layers: int, *, standardise: bool) -> Dense:
    """Return the statistics of no data, for features of shape (S, A, d)."""
    states, _, dim = table.shape
    memory.require(
        3 * table.size + (layers + 2) * dim * (dim + states + 4),
        f"the statistics of {dim:,} features over {states:,} states and {layers:,} steps",
        "use fewer features, or lpsvi on a sparse table",
    )
    features = table.reshape(-1, dim)
    features = np.array((standardised(features) if standardise else features).T, order="C")
    dim = len(features)
    shapes = [(dim, dim), (dim + 1,), (states + 1, dim + 2)]
    return Dense(features, *(np.zeros((layers, *shape)) for shape in shapes))


@kernel
def _freedom(dense: Dense, layer: int) -> float:
    """Return the residuals' degrees of freedom, plus 1 for the prior."""
    by_successor, dim, count = dense.successors, len(dense.features), 0.0
    for state in range(by_successor.shape[1]):
        count += by_successor[layer, state, dim]
    return 1 + max(count - dim, 0.0)
