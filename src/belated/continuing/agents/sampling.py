"""What PSRL and DPSRL share: a policy that is best for an MDP drawn from the posterior."""

import math

import numpy as np

from belated.continuing.agents.epochal import Epochal
from belated.continuing.planning.value_iteration import iterate
from belated.continuing.types import Epoch
from belated.core.arrays import Floats

_PRECISION = 0.1  # of a plan's gain, as a share of range/√t, which is about what is known of it
# A drawn MDP may have parts that barely connect, where value iteration crawls. It then stops with
# the policy that is best over this many steps for each state, far more than an epoch's travel.
_SWEEPS_A_STATE = 50
# A state never met may pay far more than anything seen, and lie behind an action that seldom works.
# Until all are met, a pair counts as untried for this many visits.
_TRIES = 16
_SMALLEST_RANGE = 1e-100  # its square is still a float


class Sampling(Epochal):
    """Posterior sampling with Dirichlet transitions. A subclass draws the rewards."""

    def _best_for(self, rewards: Floats, steps: int) -> Epoch:
        """Draw transitions, and return the epoch of their best policy. `rewards` are in ranges."""
        weights = self._rng.standard_gamma(self._transitions + 1 / self.states) + 1e-300
        transitions = weights / weights.sum(axis=2, keepdims=True)
        counts = self._transitions.sum(axis=2)
        met = counts.any(axis=1)
        # Every pair leaks a little to any state, so only a state that some step has led to may
        # draw the plan to it. Any other may be out of reach.
        reached = self._transitions.sum(axis=(0, 1))[:, None] > 0
        states, actions = np.nonzero(reached & (counts < (1 if met.all() else _TRIES)))
        if len(states):  # as in R-max: an untried pair is taken to stay put, and to pay the most
            transitions[states, actions] = 0.0
            transitions[states, actions, states] = 1.0
            rewards[states, actions] = np.maximum(rewards[states, actions], 0.0) + 1
        bias, gains, policy = (
            np.zeros(self.states),
            np.zeros(self.states),
            np.zeros(self.states, int),
        )
        tolerance = _PRECISION / math.sqrt(self._steps + 1)
        iterate(transitions, rewards, tolerance, _SWEEPS_A_STATE * self.states, bias, gains, policy)
        return self._until_doubled(policy, steps)


def top_and_range(lowest: float, highest: float) -> tuple[float, float]:
    """Return the zero and the unit in which rewards are drawn, from the extremes seen."""
    if lowest > highest:
        return 0.0, 1.0
    if highest - lowest <= max(_SMALLEST_RANGE, 1e-12 * abs(highest)):
        return highest, 1 + abs(highest)  # while all are equal, any unit gives the same policy
    return highest, highest - lowest
