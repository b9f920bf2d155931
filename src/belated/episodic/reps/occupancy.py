"""The occupancy measure q(t, s, a, s′) that minimises ⟨q, cost⟩ + Σ q·log q in a confidence set.

There are N = S + 1 states and T = H + 1 steps. The last state is the outside: step 0 leads from
it to the first state, and a terminated episode returns to it. Layer 0 of the transitions is that
of step 0, and the other steps have one layer each, or one for all.
"""

import math

import numpy as np

from belated.core.arrays import Floats
from belated.core.compiled import kernel

_TINY = 1e-200  # a mass that counts as none, and still has a logarithm
_SLACK = 1e-9  # in the sum of a law: far above rounding, so that every round pins some entry


@kernel
def layer_of(step: int, layers: int) -> int:
    """Return the layer of transitions that a step uses."""
    return min(step, layers - 1)


@kernel
def minimise(
    costs: Floats,
    lower: Floats,
    upper: Floats,
    crowding: Floats,
    policy: Floats,
    sweeps: int,
    tolerance: float,
) -> None:
    """Write the policy (T, N, A) of the minimiser, whose transitions lie from `lower` to `upper`.

    By the chain rule, Σ q·log q is the negative entropy of the policy and of the transitions, which
    soft value iteration handles, plus a cost log q(t, s) for being in a state. `crowding` (T, N)
    is a guess at that cost, and each sweep moves it toward the one that it leads to.
    """
    steps, states, actions = costs.shape
    moves = np.zeros((steps, states, actions, states))
    damping = 2 / (steps + 1)  # the best for a Jacobian whose eigenvalues lie in [−H, 0]
    for _ in range(sweeps):
        _soft_values(costs, lower, upper, crowding, policy, moves)
        here, error = np.zeros(states), 0.0
        here[-1] = 1.0
        for step in range(steps - 1):
            following = np.zeros(states)
            for state in range(states):
                for action in range(actions):
                    mass = here[state] * policy[step, state, action]
                    for successor in range(states):
                        following[successor] += mass * moves[step, state, action, successor]
            here = following
            for state in range(states):
                miss = math.log(here[state] + _TINY) - crowding[step + 1, state]
                crowding[step + 1, state] += damping * miss
                error = max(error, abs(miss))
        if error < tolerance:
            break


@kernel
def _soft_values(
    costs: Floats, lower: Floats, upper: Floats, crowding: Floats, policy: Floats, moves: Floats
) -> None:
    """Write the soft-optimal policy and transitions, going backward."""
    steps, states, actions = costs.shape
    value, later, q = np.zeros(states), np.zeros(states), np.empty(actions)
    weights, spare = np.empty(states), np.empty(states)
    for step in range(steps - 1, -1, -1):
        layer, value, later = layer_of(step, len(lower)), later, value
        _soft_minimum(later, weights)
        for state in range(0 if step else states - 1, states):
            for action in range(actions):
                low, high = lower[layer, state, action], upper[layer, state, action]
                ahead = _tilt(later, weights, low, high, moves[step, state, action], spare)
                q[action] = costs[step, state, action] + ahead
            value[state] = crowding[step, state] + _soft_minimum(q, policy[step, state])


@kernel
def _soft_minimum(values: Floats, weights: Floats) -> float:
    """Return −log Σ exp(−values), and write each term's share of the sum."""
    least, total = math.inf, 0.0
    for value in values:
        least = min(least, value)
    for i in range(len(values)):
        weights[i] = math.exp(least - values[i])
        total += weights[i]
    for i in range(len(values)):
        weights[i] /= total
    return least - math.log(total)


@kernel
def _tilt(
    values: Floats, weights: Floats, lower: Floats, upper: Floats, law: Floats, spare: Floats
) -> float:
    """Write the law within the bounds that minimises Σ p·(value + log p), and return that sum.

    It is proportional to `weights`, exp(−values), wherever no bound holds it. Each round pins the
    entries on the side that is further out of bounds, since those must be pinned in the end.
    """
    size, left, total = len(law), 1.0, 0.0
    law.fill(-1.0)  # marks the free entries
    while True:
        free, count, over, under = 0.0, 0, 0.0, 0.0
        for i in range(size):
            if law[i] < 0:
                free, count = free + weights[i], count + 1
        if count == 0:
            return total
        if free < _TINY:  # the weights that are left have underflowed
            for i in range(size):
                spare[i] = values[i] if law[i] < 0 else math.inf
            _soft_minimum(spare, spare)
            weights, free = spare, 1.0
        factor = max(left, 0.0) / free
        for i in range(size):
            if law[i] < 0:
                over += max(factor * weights[i] - upper[i], 0.0)
                under += max(lower[i] - factor * weights[i], 0.0)
        settled = abs(over - under) < _SLACK
        for i in range(size):
            if law[i] < 0:
                chance = factor * weights[i]
                if settled or (chance > upper[i] if over > under else chance < lower[i]):
                    law[i] = chance = min(max(chance, lower[i]), upper[i])
                    left -= chance
                    total += chance * (values[i] + math.log(chance + _TINY))
