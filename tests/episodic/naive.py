"""Slow, obvious twins of the episodic agents: the slides' pseudocode over the stored history.

They draw their random numbers in the order that the real agents do, so the two must agree.
"""

from collections import defaultdict

import numpy as np

from belated.episodic.policies import TablePolicy
from belated.features.feature_map import domain


class NaivePSVI:
    """Algorithm 1. `values` holds the last plan's Ṽ."""

    def __init__(self, features, horizon, seed, sigma=0.1, nu=4.0, ridge=1.0, samples=2):
        self.features, self.horizon = features, horizon
        self.sigma, self.nu, self.ridge, self.samples = sigma, nu, ridge, samples
        shape = (features.states, features.actions, features.dim)
        self.phi = features.array if hasattr(features, "array") else np.eye(shape[2]).reshape(shape)
        self.draws = features.dim
        self.rng = np.random.Generator(np.random.SFC64(seed))
        self.history = defaultdict(list)

    def learn(self, episode):
        for h, (action, reward) in enumerate(zip(episode.actions, episode.rewards, strict=True)):
            ends = episode.terminated and h == len(episode.actions) - 1
            successor = -1 if ends else episode.states[h + 1]
            self.history[h].append((episode.states[h], action, reward, successor))

    def plan(self):
        states, _, dim = self.phi.shape
        noise = self.rng.standard_normal((self.horizon, self.samples, self.draws))
        ties = self.rng.random((self.horizon, states))
        table = np.zeros((self.horizon, states), np.int32)
        self.values = np.zeros((self.horizon + 1, states + 1))  # the last state is termination
        for h in reversed(range(self.horizon)):
            s, a, r, successor = np.array(self.history[h]).reshape(-1, 4).T
            y = r + self.values[h + 1, successor.astype(int)]
            design = self.phi[s.astype(int), a.astype(int)].T
            omega = design @ design.T / self.sigma**2 + self.ridge * np.eye(dim)
            mean = np.linalg.solve(omega, design @ y) / self.sigma**2
            q = self.optimistic(h, omega, mean, noise[h])
            self.values[h, :-1] = np.minimum(q.max(axis=1), self.horizon - h)
            for state in range(states):
                best = np.flatnonzero(q[state] == q[state].max())
                table[h, state] = best[int(ties[h, state] * len(best))]
        return tabulated(table, self.features)

    def optimistic(self, h, omega, mean, noise):
        draws = mean + self.nu * np.linalg.solve(np.linalg.cholesky(omega).T, noise.T).T
        return (self.phi @ draws.T).max(axis=-1)


class NaiveLPSVI(NaivePSVI):
    """Algorithms 2 and 3, on dense features, with preconditioned chains or the printed ones."""

    def __init__(self, features, horizon, seed, steps, step_size, temperature, ridge, samples):
        super().__init__(features, horizon, seed, 1.0, None, ridge, samples)
        self.steps, self.step_size, self.temperature = steps, step_size, temperature
        self.draws = steps * features.dim
        self.chains = np.zeros((horizon, samples, features.dim))
        self.warm_start = False
        self.rates = None  # a function from Ω to η

    def optimistic(self, h, omega, mean, noise):
        eta = self.rates(omega)
        for m in range(self.samples):
            w = self.chains[h, m] if self.warm_start else np.zeros(len(mean))
            for epsilon in noise[m].reshape(self.steps, -1):
                w = w - eta * (omega @ (w - mean)) + np.sqrt(2 * eta * self.temperature) * epsilon
            self.chains[h, m] = w
        return (self.phi @ self.chains[h].T).max(axis=-1)


class NaiveUCBVI(NaivePSVI):
    """The same iteration, with the bonus β·√(φᵀΩ⁻¹φ)."""

    def __init__(self, features, horizon, seed, beta, ridge):
        super().__init__(features, horizon, seed, 1.0, None, ridge, 0)
        self.beta = beta

    def optimistic(self, h, omega, mean, noise):
        widths = np.einsum("sai,ij,saj->sa", self.phi, np.linalg.inv(omega), self.phi)
        return self.phi @ mean + self.beta * np.sqrt(widths)


def dense(tables):
    """Return sparse tables as transitions (L, S, A, S), without the outcomes that terminate."""
    layers, states, actions = tables.means.shape
    transitions = np.zeros((layers * states * actions, states))
    rows = np.repeat(np.arange(len(transitions)), np.diff(tables.rows))
    np.add.at(transitions, (rows, tables.successors), tables.chances * ~tables.ends)
    return transitions.reshape(layers, states, actions, states)


def value(tables, horizon, policy=None):
    """Return V^π by backward induction, or V* with no policy."""
    transitions, v = dense(tables), np.zeros(len(tables.start))
    for h in reversed(range(horizon)):
        q = tables.means[h % len(transitions)] + transitions[h % len(transitions)] @ v
        v = q.max(axis=1) if policy is None else q[np.arange(len(v)), policy[h]]
    return tables.start @ v


def tabulated(table, features):
    return TablePolicy(0, len(table), table, domain(features))
