"""Optimistic value iteration on counts, with an empirical Bernstein bonus."""

import math

import numpy as np

from belated.core.arrays import Bools, Floats
from belated.core.compiled import kernel
from belated.episodic.planning import diagonal, scales
from belated.episodic.planning.value_iteration import choose_greedily, unmasked
from belated.episodic.types import Actions


@kernel
def iterate(
    data: diagonal.Diagonal,
    seen: scales.Seen,
    confidence: float,
    ties: Floats,
    policy: Actions,
    masked: Bools,
) -> None:
    """Write the greedy policy (H, S) of Q = ȳ + √(2·Var(y)·ι/n) + r·ι/n, where y = reward + V(s′).

    ι is `confidence`, and r the typical gap between rewards. `ties` (H, S) is uniform.
    `masked` (S·A,) marks the pairs that cannot be chosen, or is empty.
    """
    scale = scales.choose(scales.Given(math.nan, math.nan, False), seen)
    (horizon, states), (layers, pairs) = policy.shape, data.counts.shape
    value, later = np.zeros(states), np.empty(states + 1)
    q, squares, doubted = np.empty(pairs), np.empty(pairs), np.empty(pairs, np.bool_)
    gap = 0.0
    for step in range(horizon - 1, -1, -1):
        layer, centre = step % layers, scale.centre[step]
        if layers > 1 or step == horizon - 1:
            gap = diagonal.typical_gap(data, layer, scale)
            diagonal.doubt(data, layer, scale.budget, doubted)
        later[-1] = scale.origin - centre  # targets are measured from what an untried pair is worth
        for state in range(states):
            later[state] = value[state] + later[-1]
        diagonal.regress(data, layer, later, q, squares)
        for pair in range(pairs):
            share = 1 / max(data.counts[layer, pair], 1.0)
            mean = q[pair] * share
            variance = max(squares[pair] * share - mean**2, 0.0)
            bonus = math.sqrt(2 * variance * confidence * share) + gap * confidence * share
            q[pair] = centre + (max(mean, 0.0) if doubted[pair] else mean) + bonus
        choose_greedily(unmasked(q, masked), ties[step], policy[step], value)
        for state in range(states):
            value[state] = min(value[state], scale.ceiling[step])


@kernel
def doubled(counts: Floats, before: Floats) -> bool:
    """Return whether some count (L, S·A) has doubled, or left 0."""
    found = False
    for layer in range(len(counts)):
        for pair in range(counts.shape[1]):
            found |= counts[layer, pair] >= max(2 * before[layer, pair], 1.0)
    return found
