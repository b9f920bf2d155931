"""DPSRL: posterior sampling under delayed, composite and fully anonymous reward."""

import math

from belated.continuing.agents.posterior_sampling import PosteriorSamplingAgent
from belated.continuing.planning.regression import MultiscaleRegression
from belated.continuing.types import Epoch
from belated.core import archive
from belated.core.arrays import Floats, Ints
from belated.core.options import Count, Seed, checked


class DPSRL(PosteriorSamplingAgent):
    """Posterior sampling that needs neither the delay's length nor a total for each state.

    It regresses reward totals on visit counts at every time scale, estimates the delay, and relies
    on the scales that are longer than it. Rewards may be in any unit. It has no regret bound.

    The first reward fixes the kind of feedback. After a single total it sums any vector that it is
    given, and after a vector it refuses a single total.

    Args:
        states: S, the number of states.
        actions: A, the number of actions.
        seed: Fixes the agent's random draws.
    """

    name = "dpsrl"

    @checked
    def __init__(self, states: Count, actions: Count, seed: Seed | None = None) -> None:
        super().__init__(states, actions, seed)
        self._rewards = MultiscaleRegression(states * actions)

    def _plan(self) -> Epoch:
        drawn, resolution, spillover = self._rewards.draw(self._rng, self._steps)
        # A policy says little about itself until it has outlasted the delay several times over.
        steps = int(math.sqrt(self._steps * (2 + spillover / 2))) + 1
        return self._plan_for_rewards(drawn.reshape(self.states, self.actions), steps, resolution)

    def _learn_rewards(self, states: Ints, actions: Ints, arrived: Floats) -> None:
        self._rewards.add(states[:-1] * self.actions + actions, arrived)

    def _state_dict(self) -> archive.Snapshot:
        return super()._state_dict() | self._rewards.state_dict()

    def _load_state_dict(self, learned: archive.Snapshot) -> None:
        super()._load_state_dict(learned)
        self._rewards.load_state_dict(learned)
