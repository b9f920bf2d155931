"""What PSRL and DPSRL share: a policy that is best for an MDP drawn from the posterior."""

import math

import numpy as np

from belated.continuing.agents.agent import ContinuingAgent
from belated.continuing.planning.value_iteration import iterate
from belated.continuing.types import Epoch
from belated.core.arrays import Floats, Ints
from belated.core.compiled import kernel

_PRECISION = 0.1  # of a plan's gain, as a share of range/√t, which is about its uncertainty
# A drawn MDP may have parts that barely connect, where value iteration crawls. It then stops with
# the policy that is best over this many steps for each state, far more than an epoch's travel.
_SWEEPS_PER_STATE = 50
# An unvisited state may pay far more than any other, and lie behind an action that seldom works.
# Until every state has been visited, a pair counts as untried for this many visits.
_MIN_TRIES = 16
_TINY = 1e-300  # all the gamma draws of a pair can round to 0


class PosteriorSamplingAgent(ContinuingAgent):
    """Posterior sampling with Dirichlet transitions. A subclass draws the rewards."""

    def _plan_for_rewards(self, rewards: Floats, steps: int, resolution: float = 1.0) -> Epoch:
        """Draw transitions, and return the epoch of their best policy.

        `rewards` (S, A) are in units of their range. `resolution` is the share of that range
        within which most of them lie. The epoch lasts at most `steps`.
        """
        drawn = self._rng.standard_gamma(self._transitions + 1 / self.states)
        policy = np.empty(self.states, np.int64)
        tolerance = _PRECISION * resolution / math.sqrt(self._steps + 1)
        _solve_drawn(self._transitions, drawn, rewards, tolerance, policy)
        return self._epoch_until_doubled(policy, steps)


@kernel
def _solve_drawn(
    counts: Floats, drawn: Floats, rewards: Floats, tolerance: float, policy: Ints
) -> None:
    """Turn the gamma draws into transitions, and write their best policy."""
    states, actions = rewards.shape
    tries, reached, min_tries = np.zeros((states, actions)), np.zeros(states), 1
    for state in range(states):
        visited = False
        for action in range(actions):
            total = tried = 0.0
            for successor in range(states):
                drawn[state, action, successor] += _TINY
                total += drawn[state, action, successor]
                tried += counts[state, action, successor]
                reached[successor] += counts[state, action, successor]
            for successor in range(states):
                drawn[state, action, successor] /= total
            tries[state, action], visited = tried, visited or tried > 0
        min_tries = min_tries if visited else _MIN_TRIES
    for state in range(states):
        for action in range(actions):
            # A drawn pair leads to every state with some small chance. So only a state that has
            # been reached may attract the plan, since any other may be unreachable.
            if reached[state] and tries[state, action] < min_tries:
                # As in R-max, an untried pair is taken to stay put, and to pay the most.
                for successor in range(states):
                    drawn[state, action, successor] = successor == state
                rewards[state, action] = max(rewards[state, action], 0.0) + 1
    bias, gains = np.zeros(states), np.zeros(states)
    iterate(drawn, rewards, tolerance, _SWEEPS_PER_STATE * states, bias, gains, policy)
