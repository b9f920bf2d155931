"""Extended value iteration: Algorithm 2 of Mondal and Aggarwal, after Jaksch, Ortner and Auer."""

import math

import numpy as np

from belated.core.arrays import Floats, Ints
from belated.core.compiled import kernel


@kernel
def iterate(
    transitions: Floats, radii: Floats, rewards: Floats, epsilon: float, policy: Ints
) -> None:
    """Write a policy whose optimistic gain is within ε of the best.

    `rewards` (S, A) are already optimistic. Each row of `transitions` may move by its L1 radius.
    """
    states, actions = rewards.shape
    value, following, order = np.zeros(states), np.zeros(states), np.arange(states)
    error = math.inf
    while error >= epsilon:  # the paper prints this test reversed
        _sort(order, value)
        low, high = math.inf, -math.inf
        for state in range(states):
            best = -math.inf
            for action in range(actions):
                law, radius = transitions[state, action], radii[state, action]
                q = rewards[state, action] + best_expectation(law, radius, value, order)
                if q > best:
                    best, policy[state] = q, action
            following[state] = best
            low, high = min(low, best - value[state]), max(high, best - value[state])
        value, following, error = following, value, high - low


@kernel
def best_expectation(law: Floats, radius: float, value: Floats, order: Ints) -> float:
    """Return the greatest p·value over the distributions p with ‖p − law‖₁ ≤ radius.

    Half of the radius moves to the best state, from the worst ones. `order` sorts `value` upward.
    A pair that was never tried has a law of zeros, and all of its mass goes to the best state.
    """
    top, movable = value[order[-1]], radius / 2
    expectation = top
    for state in order:
        moved = min(law[state], movable)
        movable -= moved
        expectation -= (law[state] - moved) * (top - value[state])
    return float(expectation)


@kernel
def _sort(order: Ints, value: Floats) -> None:
    """Insertion sort, since the order hardly changes from one sweep to the next."""
    for end in range(1, len(order)):
        place = end
        while place and value[order[place - 1]] > value[order[place]]:
            order[place - 1], order[place] = order[place], order[place - 1]
            place -= 1
