"""A small environment whose resets can be scripted, and agents to train on it."""

import os

import gymnasium
from gymnasium.spaces import Discrete

import belated


class Lever(gymnasium.Env):
    """One step, in which action 1 pays 1. `on_reset(seed)` may return another reward."""

    observation_space, action_space = Discrete(2), Discrete(2)

    def __init__(self, on_reset=lambda seed: None, on_close=lambda: None):
        self.on_reset, self.close = on_reset, on_close

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.reward = self.on_reset(seed)
        return 0, {}

    def step(self, action):
        return 1, float(action) if self.reward is None else self.reward, True, False, {}


class Counting:
    """A user's agent, whose one policy object pulls the lever once it has seen 5 episodes."""

    def __init__(self):
        self.seen = 0

    def __call__(self, step, state, rng):
        return int(self.seen >= 5)

    def plan(self):
        return self

    def learn(self, episode):
        self.seen += 1


def psvi(**options):
    return belated.PSVI(belated.features.for_env(Lever()), horizon=1, seed=0, **options)


def logging_to(folder):
    def make_env():
        (mark := folder / str(os.getpid())).open("x").close()  # a second build here would fail
        return Lever(on_close=lambda: mark.write_text("closed"))

    return make_env
