"""Relative value iteration for the average reward."""

import math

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
