"""Stable-Baselines3 at RL Zoo's settings, through the adapter that the docs offer."""

from functools import partial

import torch

from benchmarks.peers.players.race import race
from examples.stable_baselines import DQN, SAC

torch.set_num_threads(1)
LANDER = {
    "steps": 100_000,
    "learning_rate": 6.3e-4,
    "buffer_size": 50_000,
    "learning_starts": 0,
    "batch_size": 128,
    "train_freq": 4,
    "gradient_steps": -1,
    "target_update_interval": 250,
    "exploration_fraction": 0.12,
    "exploration_final_eps": 0.1,
    "policy_kwargs": {"net_arch": [256, 256]},
}


def _greedy(agent):
    return agent.plan(greedy=True)


def sac(task):
    return race(task, partial(SAC, learning_rate=1e-3), _greedy)


def dqn(task):
    return race(task, partial(DQN, **LANDER), _greedy)
