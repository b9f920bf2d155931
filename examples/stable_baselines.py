"""Stable-Baselines3's SAC and DQN as episodic agents, which learn from episodes as they arrive.

They need `pip install stable-baselines3`. Options are those of Stable-Baselines3's classes.
"""

import copy

import gymnasium
import numpy as np
import stable_baselines3
from stable_baselines3.common.logger import Logger


class Spaces(gymnasium.Env):
    """Stable-Baselines3 wants an environment, but only reads its spaces here."""

    def __init__(self, env):
        self.observation_space, self.action_space = env.observation_space, env.action_space


class SAC:
    """Each step of an episode enters the replay buffer, and is followed by the usual updates."""

    algorithm = stable_baselines3.SAC

    def __init__(self, env, seed, horizon=None, **options):
        self.model = self.algorithm("MlpPolicy", Spaces(env), seed=seed, device="cpu", **options)
        self.model.set_logger(Logger(None, []))

    def plan(self, greedy=False):
        model, network = self.model, copy.deepcopy(self.model.policy)
        at_random = 0 if greedy else self.exploration()

        def policy(step, state, rng):
            if rng.random() < at_random:
                return model.action_space.sample()
            return network.predict(state, deterministic=greedy)[0][()]

        return policy

    def exploration(self):
        """Return the share of actions that are random."""
        return float(self.model.num_timesteps <= self.model.learning_starts)

    def learn(self, episode):
        model, states, last = self.model, episode.states, len(episode.actions) - 1
        for step, (action, reward) in enumerate(zip(episode.actions, episode.rewards, strict=True)):
            stored = model.policy.scale_action(action) if model.action_space.shape else action
            ends = episode.terminated and step == last
            row = states[step], states[step + 1], stored, reward, ends
            model.replay_buffer.add(*(np.array([part]) for part in row), [{}])
            model.num_timesteps += 1
            self.after_step()

    def after_step(self):
        model, every = self.model, self.model.train_freq.frequency
        if model.num_timesteps % every == 0 and model.num_timesteps > model.learning_starts:
            updates = every if model.gradient_steps < 0 else model.gradient_steps
            model.train(updates, model.batch_size)


class DQN(SAC):
    """`steps` stands for the `total_timesteps` of `learn`, over a part of which ε falls."""

    algorithm = stable_baselines3.DQN

    def __init__(self, env, seed, horizon=None, steps=100_000, **options):
        super().__init__(env, seed, **options)
        self.steps = steps

    def exploration(self):
        left = max(1 - self.model.num_timesteps / self.steps, 0)
        return max(super().exploration(), self.model.exploration_schedule(left))

    def after_step(self):
        if self.model.num_timesteps % self.model.target_update_interval == 0:
            self.model.q_net_target.load_state_dict(self.model.q_net.state_dict())
        super().after_step()
