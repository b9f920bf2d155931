"""Stable-Baselines3 at RL Zoo's settings. A step enters the buffer when its episode arrives."""

import numpy as np
import torch
from stable_baselines3 import DQN, SAC
from stable_baselines3.common.logger import Logger

from benchmarks.peers.players.race import race

torch.set_num_threads(1)


def _parts(model, before_update=lambda steps: None):
    """Each arrived step is followed by one gradient step, as both of RL Zoo's settings have it."""
    model.set_logger(Logger(None, []))
    is_box = model.action_space.shape != ()

    def play(env, test):
        steps, (state, _), over = [], env.reset(), False
        while not over:
            action = model.predict(state, deterministic=test)[0]
            if model.num_timesteps <= model.learning_starts:
                action = model.action_space.sample()
            successor, reward, ended, cut, _ = env.step(action if is_box else int(action))
            stored = model.policy.scale_action(action) if is_box else action
            steps.append((state, successor, stored, reward, ended))
            state, over = successor, ended or cut
        return steps, sum(step[3] for step in steps)

    def learn(steps):
        for step in steps:
            model.replay_buffer.add(*(np.array([part]) for part in step), [{}])
            model.num_timesteps += 1
            before_update(model.num_timesteps)
            due = model.num_timesteps % model.train_freq.frequency == 0
            if due and model.num_timesteps > model.learning_starts:
                model.train(model.train_freq.frequency, model.batch_size)

    return play, learn


def sac(task):
    def make(env, seed):
        return _parts(SAC("MlpPolicy", env, learning_rate=1e-3, seed=seed, device="cpu"))

    return race(task, make)


def dqn(task):
    def make(env, seed):
        model = DQN(
            "MlpPolicy",
            env,
            learning_rate=6.3e-4,
            buffer_size=50_000,
            learning_starts=0,
            batch_size=128,
            train_freq=4,
            policy_kwargs={"net_arch": [256, 256]},
            seed=seed,
            device="cpu",
        )

        def before_update(steps):
            model.exploration_rate = max(1 - 0.9 * steps / 12_000, 0.1)
            if steps % 250 == 0:
                model.q_net_target.load_state_dict(model.q_net.state_dict())

        return _parts(model, before_update)

    return race(task, make)
