"""Sufficient statistics for one-hot features: ΦΦᵀ is diagonal, and the successors are sparse.

Each pair of state and action has a linked list of edges, one for each next state that it has led
to.
"""

import math
from typing import NamedTuple

import numpy as np

from belated.core import memory
from belated.core.archive import Snapshot
from belated.core.arrays import Bools, Floats, Ints
from belated.core.compiled import copy, kernel, method
from belated.core.ranges import ROUNDING
from belated.episodic.scales import PRIOR_NOISE, SMALLEST_PRECISION, TRIES, Scales
from belated.episodic.statistics.protocol import Regression

_STOCHASTIC = 0.25  # where this share of pairs has several outcomes, any pair may have
_RIVAL = 3.0  # deviations within which an action may yet be its state's best
_FEW = 4  # rivals, among which a full posterior draw is not too optimistic


class Diagonal(NamedTuple):
    """Sums over the transitions of each layer."""

    counts: Floats  # (L, S·A)
    squares: Floats  # (L, S·A) Σr²
    heads: Ints  # (L, S·A) each pair's first edge, or 0 for none
    links: Ints  # (E, 2) each edge's next state, and the pair's next edge; [0, 0] counts edges
    edges: Floats  # (E, 2) the count, and Σr

    @classmethod
    def restore(cls, saved: Snapshot) -> "Diagonal":
        """Rebuild statistics from the dictionary that a saved agent holds."""
        return cls(**saved)

    def with_room(self, transitions: int) -> "Diagonal":
        """Return the statistics with room for that many new edges."""
        needed = self.links[0, 0] + 1 + transitions
        if needed <= len(self.links):
            return self
        more = ((0, needed), (0, 0))
        return self._replace(links=np.pad(self.links, more), edges=np.pad(self.edges, more))

    @method
    def add(self, layers: Ints, pairs: Ints, rewards: Floats, successors: Ints) -> None:
        """Add transitions, for which there must be room."""
        counts, reward_squares, heads, links, edges = self
        for n in range(len(pairs)):
            layer, pair, reward = layers[n], pairs[n], rewards[n]
            edge = heads[layer, pair]
            while edge and links[edge, 0] != successors[n]:
                edge = links[edge, 1]
            if not edge:
                edge = links[0, 0] = links[0, 0] + 1
                links[edge, 0], links[edge, 1] = successors[n], heads[layer, pair]
                heads[layer, pair] = edge
            edges[edge, 0] += 1
            edges[edge, 1] += reward
            counts[layer, pair] += 1
            reward_squares[layer, pair] += reward**2

    @method
    def compact(self) -> None:
        """Put each pair's edges side by side, in the same order, so that reading them is quick."""
        _, _, heads, links, edges = self
        old_links, old_edges, placed = links.copy(), edges.copy(), 0
        for layer in range(len(heads)):
            for pair in range(heads.shape[1]):
                edge = heads[layer, pair]
                heads[layer, pair] = placed + 1 if edge else 0
                while edge:
                    placed += 1
                    edges[placed, 0], edges[placed, 1] = old_edges[edge, 0], old_edges[edge, 1]
                    links[placed, 0], edge = old_links[edge, 0], old_links[edge, 1]
                    links[placed, 1] = placed + 1 if edge else 0

    def grams(self) -> Floats:
        """Return the diagonal of each layer's ΦΦᵀ, as (L, S·A)."""
        return self.counts

    @method
    def regress(self, layer: int, later: Floats, moment: Floats, squares: Floats) -> None:
        """Write each pair's Σy and Σy², for the targets y = r + later(s′)."""
        _, reward_squares, heads, links, edges = self
        for pair in range(len(moment)):
            total, square, edge = 0.0, reward_squares[layer, pair], heads[layer, pair]
            while edge:
                value, count, rewards = later[links[edge, 0]], edges[edge, 0], edges[edge, 1]
                total += rewards + count * value
                square += value * (count * value + 2 * rewards)
                edge = links[edge, 1]
            moment[pair], squares[pair] = total, square

    @method
    def value_unit(self, layer: int, scales: Scales) -> float:
        """Return the geometric mean of how far the pairs' mean rewards fall short of the highest.

        Unlike the range, it is hardly moved by one huge penalty on an action that is easy to avoid.
        """
        counts, _, heads, links, edges = self
        logarithms = gaps = 0.0
        for pair in range(counts.shape[1]):
            total, edge = 0.0, heads[layer, pair]
            while edge:
                total, edge = total + edges[edge, 1], links[edge, 1]
            if counts[layer, pair]:
                gap = scales.top - total / counts[layer, pair]
                if gap > math.sqrt(ROUNDING) * scales.reward_range:
                    logarithms, gaps = logarithms + math.log(gap), gaps + 1
        return math.exp(logarithms / gaps) if gaps else scales.reward_range

    @method
    def precision(self, layer: int, scales: Scales, unit: float, omega: Floats) -> None:
        """Write the diagonal of σ²Ω = ΦΦᵀ + σ²λI."""
        counts, prior = self.counts, PRIOR_NOISE * unit
        for pair in range(len(omega)):
            count, variance = counts[layer, pair], scales.sigma**2
            if math.isnan(variance):  # the residuals come later, so this is σ² without them
                variance = prior**2 / max(count, 1.0)
            omega[pair] = count + max(variance * scales.ridge, SMALLEST_PRECISION)

    @method
    def design(self, layer: int) -> None:
        """Return None, since `precision` writes the whole of Ω."""

    @method
    def predict(self, weights: Floats, values: Floats) -> None:
        """Write φᵀw for every pair."""
        copy(weights, values)

    @method
    def widths(self, factor: Floats, widths: Floats) -> None:
        """Write √(φᵀΩ⁻¹φ) for every pair, given Ω's factor."""
        copy(factor, widths)

    @method
    def fit_sigma(
        self, regression: Regression, mean: Floats, sampled: bool, uniforms: Floats, sigma: Floats
    ) -> None:
        """Write each pair's own σ = √((prior² + typical variance + RSS) / n).

        A pair's first few targets often agree by chance, so it borrows the variance of the others.
        """
        layer, unit, _, moment, squares = regression
        counts, prior, variances, repeated = self.counts[layer], PRIOR_NOISE * unit, 0.0, 0.0
        for pair in range(len(sigma)):
            count = counts[pair]
            residual = max(squares[pair] - moment[pair] ** 2 / max(count, 1.0), 0.0)
            sigma[pair] = residual
            variances += residual / max(count - 1, 1.0)
            repeated += count > 1
        typical = variances / max(repeated, 1.0)
        for pair in range(len(sigma)):
            variance = prior**2 + typical * (counts[pair] > 0) + sigma[pair]
            sigma[pair] = math.sqrt(variance / max(counts[pair], 1.0))
        if sampled:
            temper(counts, mean, uniforms, sigma)

    @method
    def mark_underexplored(self, layer: int, budget: float, marks: Bools) -> None:
        """Mark the pairs with too few visits. Fewer are enough where repeats rarely differ."""
        counts, reward_squares, heads, links, edges = self
        tried = repeated = varied = 1
        for pair in range(len(marks)):
            count, edge = counts[layer, pair], heads[layer, pair]
            tried += count > 0
            if count > 1:
                alike = edges[edge, 1] ** 2 >= (1 - 1e-9) * count * reward_squares[layer, pair]
                repeated += 1
                varied += links[edge, 1] > 0 or not alike
        tries = min(TRIES, TRIES * varied / repeated / _STOCHASTIC, budget / (len(counts) * tried))
        for pair in range(len(marks)):
            marks[pair] = counts[layer, pair] < tries


def empty(pairs: int, layers: int) -> Diagonal:
    """Return the statistics of no data."""
    memory.require(
        (3 * layers + 10) * pairs,
        f"the statistics of {pairs:,} state-action pairs over {layers:,} steps",
        "use fewer states, or a table of features",
    )
    heads, links = np.zeros((layers, pairs), np.int64), np.zeros((1, 2), np.int64)
    return Diagonal(np.zeros(heads.shape), np.zeros(heads.shape), heads, links, np.zeros((1, 2)))


@kernel
def temper(counts: Floats, means: Floats, uniforms: Floats, sigma: Floats) -> None:
    """Scale σ by 4/k in a state where k > 4 actions may be the best.

    The largest of many draws is nearly all noise, and any of those actions is nearly as good.
    With chance (4/k)² a state keeps its σ, so an action that began unluckily is still tried again.
    """
    actions = len(means) // len(uniforms)
    for state in range(len(uniforms) if actions > _FEW else 0):
        first, best, rivals = state * actions, -math.inf, 0
        for pair in range(first, first + actions):
            best = max(best, means[pair] if counts[pair] else -math.inf)
        for pair in range(first, first + actions):
            rivals += (best - means[pair]) * math.sqrt(counts[pair]) <= _RIVAL * sigma[pair]
        share = _FEW / max(rivals, _FEW)
        if uniforms[state] >= share**2:
            for pair in range(first, first + actions):
                sigma[pair] *= share if counts[pair] else 1.0
