"""Small environments for the tests and the benchmark of `deep-lpsvi`."""

import gymnasium
import numpy as np
from gymnasium.spaces import Box, Discrete

from belated.core.mdp import tables
from belated.episodic.problems.tabular import Tabular


class DeepSea(gymnasium.Env):
    """Osband et al.'s Deep Sea, seen as size² numbers. One path of 2^size returns 0.99."""

    def __init__(self, size, seed):
        self.observation_space, self.action_space = Box(0, 1, (size**2,)), Discrete(2)
        self.size, self.rights = size, np.random.default_rng(seed).integers(2, size=(size, size))

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.row = self.column = 0
        return self._state(), {}

    def step(self, action):
        right = action == self.rights[self.row, self.column]
        reward = right * ((self.column == self.size - 1) - 0.01 / self.size)
        self.row, self.column = self.row + 1, max(self.column + 2 * right - 1, 0)
        return self._state(), float(reward), self.row == self.size, False, {}

    def _state(self):
        return np.float32(np.arange(self.size**2) == self.row * self.size + self.column)


def deep_sea(size=12, seed=0):
    return gymnasium.wrappers.TimeLimit(DeepSea(size, seed), size)


def breakout():
    """MinAtar's Breakout, with its three useful actions."""
    from minatar.gym import BaseEnv

    return gymnasium.wrappers.TimeLimit(BaseEnv("breakout", use_minimal_action_set=True), 2500)


def trial():
    """One state, and two actions that pay 1 with chances 0.5 and 0.6."""
    chances = np.array([[[0.5, 0.6]]])
    return Tabular(tables.from_dense(np.ones((1, 1, 2, 1)), chances, bernoulli=True), 1)


def slow_successes(index, episode, rng):
    """In `trial`, the better action's successes alone are 300 episodes late."""
    return 300 * (episode.actions[0] == 1 and episode.rewards[0] > 0)
