"""A confidence set of transitions, and the most often that a policy can be somewhere within it.

States, steps and layers are those of `occupancy`.
"""

import math

import numpy as np

from belated.core.arrays import Floats, Ints
from belated.core.compiled import kernel
from belated.episodic.reps.occupancy import layer_of


@kernel
def intervals(counts: Floats, width: float, lower: Floats, upper: Floats) -> None:
    """Write p̂ ± width·(√(p̂(1 − p̂)/n) + 1/n) for counts (L, N, A, N), or [0, 1] where n = 0."""
    layers, states, actions, _ = counts.shape
    for layer in range(layers):
        for state in range(states):
            for action in range(actions):
                row, visits = counts[layer, state, action], 0.0
                for count in row:
                    visits += count
                share = 1 / max(visits, 1.0)
                for successor in range(states):
                    chance = row[successor] * share
                    spread = math.sqrt(chance * max(1 - chance, 0.0) * share) + share
                    radius = width * spread if visits else 1.0
                    lower[layer, state, action, successor] = max(chance - radius, 0.0)
                    upper[layer, state, action, successor] = min(chance + radius, 1.0)


@kernel
def upper_occupancy(policy: Floats, lower: Floats, upper: Floats, reach: int) -> Floats:
    """Return u (T, N, A): no transitions within the bounds make a pair more likely at a step.

    A state's bound comes from maximising the chance of meeting it, backward over `reach` steps,
    and then over the laws that the earlier bounds allow. If that reaches step 0, it is exact.
    """
    steps, states, actions = policy.shape
    bounds, nothing = np.zeros((steps, states)), np.zeros(states)
    chance, later, order = np.empty(states), np.empty(states), np.arange(states)
    result = np.zeros(policy.shape)
    bounds[0, -1] = 1.0
    for end in range(1, steps):
        first, last_layer = max(end - reach, 0), layer_of(end - 1, len(lower))
        for target in range(states):
            # An interval is as wide below as above, so the rest can always make room for its top.
            for state in range(states):
                chance[state] = 0.0
                for action in range(actions):
                    top = upper[last_layer, state, action, target]
                    chance[state] += policy[end - 1, state, action] * top
            for step in range(end - 2, first - 1, -1):
                layer, chance, later = layer_of(step, len(lower)), later, chance
                _rank(later, order)
                for state in range(0 if step else states - 1, states):
                    chance[state] = 0.0
                    for action in range(actions):
                        low, high = lower[layer, state, action], upper[layer, state, action]
                        best = _largest_mean(later, order, low, high)
                        chance[state] += policy[step, state, action] * best
            _rank(chance, order)
            bounds[end, target] = _largest_mean(chance, order, nothing, bounds[first])
            for action in range(actions):
                result[end, target, action] = bounds[end, target] * policy[end, target, action]
    return result


@kernel
def _largest_mean(values: Floats, order: Ints, lower: Floats, upper: Floats) -> float:
    """Return the largest mean of the values under a law within the bounds: fill the best first."""
    mean, left = 0.0, 1.0
    for i in range(len(values)):
        mean, left = mean + lower[i] * values[i], left - lower[i]
    for i in order:
        if left <= 0:
            break
        more = min(upper[i] - lower[i], left)
        mean, left = mean + more * values[i], left - more
    return mean


@kernel
def _rank(values: Floats, order: Ints) -> None:
    """Sort `order` by falling value, by insertion, which compiles far sooner than `argsort`."""
    for i in range(1, len(order)):
        moved, place = order[i], i
        while place and values[order[place - 1]] < values[moved]:
            order[place], place = order[place - 1], place - 1
        order[place] = moved
