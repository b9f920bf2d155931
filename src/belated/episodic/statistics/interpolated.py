"""Regression on a grid, where a state is a convex mix of nodes.

Averaging each node's targets blurs the values by a whole cell at every step, and credits a node
with what happened wherever its data lay. As good episodes pile up in one corner of a cell, that
makes the policy collapse. Exact least squares has neither fault, but can diverge. So each step
takes one diagonally preconditioned step towards least squares, from the Q̃ of the step after:

    Q(i, a) = mean of [r + V(s′) + β·(Q̃(i, a) − Q̃(s, a))],

and the part after r is held between the values of the nodes that follow, so it cannot diverge.
"""

import math
from typing import NamedTuple

from belated.core.arrays import Bools, Floats
from belated.core.compiled import copy, kernel, method
from belated.episodic.scales import Scales
from belated.episodic.statistics.protocol import Regression
from belated.posterior.design import Rows


class Interpolated(NamedTuple):
    """Means over the transitions near each pair of node and action. Each row of a mix sums to 1."""

    visits: Floats  # (N·A,)
    rewards: Floats  # (N·A,)
    corrections: Floats  # (N·A,) β
    optimism: Floats  # (N·A,) the share of the gap to the best node that is added to a pair
    neighbours: Rows  # (N·A, N·A) the mix of pairs that the transitions start from
    successors: Rows  # (N·A, N + 1) and of nodes that they lead to, the last being termination
    next_q: Floats  # (N·A,) Q̃ of the step after, which the value iteration writes

    @method
    def regress(self, layer: int, later: Floats, moment: Floats, squares: Floats) -> None:
        """Write Ω times each pair's estimate. An untried pair has the mean of its node's others."""
        visits, rewards, corrections, optimism, neighbours, (starts, nodes, shares), q = self
        actions, highest = len(visits) // (len(later) - 1), later[:-1].max()
        for first in range(0, len(visits), actions):
            total = count = 0.0
            for pair in range(first, first + actions):
                if visits[pair]:
                    mean, low, high, here = 0.0, math.inf, -math.inf, 0.0
                    for entry in range(starts[pair], starts[pair + 1]):
                        value = later[nodes[entry]]
                        mean += shares[entry] * value
                        low, high = min(low, value), max(high, value)
                    for entry in range(neighbours.starts[pair], neighbours.starts[pair + 1]):
                        here += neighbours.entries[entry] * q[neighbours.columns[entry]]
                    mean += corrections[pair] * (q[pair] - here)
                    moment[pair] = min(max(mean, low), high)
                    total += visits[pair] * (moment[pair] + rewards[pair])
                    count += visits[pair]
            for pair in range(first, first + actions):
                estimate = total / count
                if visits[pair]:
                    bonus = optimism[pair] * max(highest - moment[pair], 0.0)
                    estimate = moment[pair] + rewards[pair] + bonus
                moment[pair] = (estimate - later[-1]) * _precision(visits[pair])

    @method
    def value_unit(self, layer: int, scales: Scales) -> float:
        """Return the range of the returns."""
        return scales.return_range

    @method
    def precision(self, layer: int, scales: Scales, unit: float, omega: Floats) -> None:
        """Write the diagonal of σ²Ω."""
        for pair in range(len(omega)):
            omega[pair] = _precision(self.visits[pair])

    @method
    def design(self, layer: int) -> None:
        """Return None, since `precision` writes the whole of Ω."""

    @method
    def predict(self, weights: Floats, values: Floats) -> None:
        """Write φᵀw for every pair, each of which has a weight of its own."""
        copy(weights, values)

    @method
    def widths(self, factor: Floats, widths: Floats) -> None:
        """Write √(φᵀΩ⁻¹φ) for every pair, given Ω's factor."""
        copy(factor, widths)

    @method
    def fit_sigma(
        self, regression: Regression, mean: Floats, sampled: bool, uniforms: Floats, sigma: Floats
    ) -> None:
        """Refuse: the residuals measure the grid's coarseness, which no visit removes."""
        raise NotImplementedError("a grid's σ is always given")

    @method
    def mark_underexplored(self, layer: int, budget: float, marks: Bools) -> None:
        """Mark no pair. Most nodes on the fringe could never be visited often enough."""
        marks.fill(False)


@kernel
def _precision(visits: float) -> float:
    """Return a pair's precision. As for one-hot features whose targets agree, σ² falls as 1/n."""
    return (visits + 1) ** 2
