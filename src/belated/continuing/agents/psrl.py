"""PSRL: the baseline that takes no account of delay."""

import math

import numpy as np

from belated.continuing.agents.posterior_sampling import PosteriorSamplingAgent
from belated.continuing.planning.regression import top_and_range
from belated.continuing.types import Epoch
from belated.core import archive
from belated.core.arrays import Floats, Ints
from belated.core.compiled import kernel
from belated.core.options import Count, Seed, checked

# A reward's variance is taken as log(t)/36 squared ranges, which passes 1/4, the most that it can
# be, at 8,000 steps. That slow growth frees some of the runs that late rewards mislead.
_VARIANCE_RATE = 1 / 36
_EPOCH_RATE = 8  # an epoch lasts at most √(8t) steps; shorter ones credit more to the wrong policy


class PSRL(PosteriorSamplingAgent):
    """Posterior sampling that credits whatever arrives to the latest step."""

    name = "psrl"

    @checked
    def __init__(self, states: Count, actions: Count, seed: Seed | None = None) -> None:
        super().__init__(states, actions, seed)
        self._totals = np.zeros((states, actions))
        self._extremes = np.array([math.inf, -math.inf])

    def _plan(self) -> Epoch:
        top, unit = top_and_range(*self._extremes)
        counts = self._transitions.sum(axis=2)
        # The prior is one reward in the middle of the range.
        means = ((self._totals - top * counts) / unit - 0.5) / (counts + 1)
        deviations = np.sqrt(_VARIANCE_RATE * math.log(self._steps + 2) / (counts + 1))
        steps = math.isqrt(_EPOCH_RATE * self._steps) + 1
        return self._plan_for_rewards(self._rng.normal(means, deviations), steps)

    def _learn_rewards(self, states: Ints, actions: Ints, arrived: Floats) -> None:
        _credit_latest(self._totals, self._extremes, states, actions, arrived)

    def _state_dict(self) -> archive.Snapshot:
        return super()._state_dict() | {"totals": self._totals, "extremes": self._extremes}

    def _load_state_dict(self, learned: archive.Snapshot) -> None:
        super()._load_state_dict(learned)
        self._totals, self._extremes = learned["totals"], learned["extremes"]


@kernel
def _credit_latest(
    totals: Floats, extremes: Floats, states: Ints, actions: Ints, arrived: Floats
) -> None:
    for step in range(len(actions)):
        reward = 0.0
        for channel in range(arrived.shape[1]):
            reward += arrived[step, channel]
        totals[states[step], actions[step]] += reward
        extremes[0], extremes[1] = min(extremes[0], reward), max(extremes[1], reward)
