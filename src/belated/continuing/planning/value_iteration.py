"""Relative value iteration for the average reward."""

import math

import numpy as np

from belated.core.arrays import Floats, Ints
from belated.core.compiled import kernel

# Plain value iteration never settles on a periodic chain. Staying put with this chance keeps the
# gain and the optimal policies, and divides the bias by the chance of moving.
_STAY = 0.1


@kernel
def iterate(
    transitions: Floats,
    rewards: Floats,
    tolerance: float,
    sweeps: int,
    bias: Floats,
    gains: Floats,
    policy: Ints,
) -> bool:
    """Improve `bias` (S,) until the states' `gains` agree, and return whether they do.

    `policy` is then within `tolerance` of the best gain, which lies between the least and the
    greatest of `gains`. If the best gain depends on the start, `gains` tends to each start's.
    """
    states, actions = rewards.shape
    for _ in range(sweeps):
        low, high = math.inf, -math.inf
        for state in range(states):
            best = -math.inf
            for action in range(actions):
                q = rewards[state, action]
                for successor in range(states):
                    q += transitions[state, action, successor] * bias[successor]
                if q > best:
                    best, policy[state] = q, action
            gains[state] = best - bias[state]
            low, high = min(low, gains[state]), max(high, gains[state])
        if high - low <= tolerance:
            return True
        for state in range(states):
            bias[state] += (1 - _STAY) * (gains[state] - gains[0])
    return False


@kernel
def travel_times(transitions: Floats, target: int) -> Floats:
    """Return the least expected steps from each state to a target that all can reach."""
    states, actions, _ = transitions.shape
    times, change = np.zeros(states), math.inf
    while change > 1e-11:
        change = 0.0
        for state in range(states):
            best = 0.0 if state == target else math.inf
            for action in range(actions):
                steps, moves = 1.0, 0.0
                for successor in range(states):
                    if successor != state:
                        steps += transitions[state, action, successor] * times[successor]
                        moves += transitions[state, action, successor]
                best = min(best, steps / moves)
            change = max(change, (best - times[state]) / max(best, 1.0))
            times[state] = best
    return times
