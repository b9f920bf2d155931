"""Slow, obvious twins: Mondal and Aggarwal's algorithms and reward model in plain Python."""

import math
import random
from collections import Counter, defaultdict

import numpy as np


class NaiveDUCRL2:
    """Algorithms 1 and 2. `log` keeps each epoch's start, r̂, E, N and radii."""

    def __init__(self, states, actions, spillover, delta=0.05):
        self.states, self.actions, self.d, self.delta = states, actions, spillover, delta
        self.t, self.policy, self.log = 1, None, []
        self.moves, self.n, self.e, self.sums = Counter(), Counter(), Counter(), Counter()
        self.nu, self.x = Counter(), [0.0] * states

    def act(self, state):
        pair = self.policy and (state, self.policy[state])
        if not pair or self.nu[pair] >= max(1, self.n[pair]):
            self.begin_epoch()
        self.last = state, self.policy[state]
        return self.last[1]

    def observe(self, totals, next_state):
        self.x = [so_far + total for so_far, total in zip(self.x, totals, strict=True)]
        self.nu[self.last] += 1
        self.moves[*self.last, next_state] += 1
        self.t += 1

    def begin_epoch(self):
        for pair, visits in self.nu.items():
            self.n[pair] += visits
            self.e[pair] += 1
            self.sums[pair] += self.x[pair[0]]
        self.nu, self.x = Counter(), [0.0] * self.states
        s, a, t = self.states, self.actions, self.t
        model = {}
        for pair in np.ndindex(s, a):
            n = max(1, self.n[pair])
            model[pair] = (
                self.sums[pair] / n,
                math.sqrt(7 * math.log(2 * s * a * t / self.delta) / (2 * n))
                + self.d * self.e[pair] / n,
                [self.moves[*pair, successor] / n for successor in range(s)],
                math.sqrt(14 * s * math.log(2 * a * t / self.delta) / n),
            )
        self.log.append((t, model, self.e.copy(), self.n.copy()))
        self.policy = self.extended_value_iteration(model, 1 / math.sqrt(t))

    def extended_value_iteration(self, model, epsilon):
        u = [0.0] * self.states
        while True:
            q = [
                [optimistic(u, *model[state, action]) for action in range(self.actions)]
                for state in range(self.states)
            ]
            steps = [max(row) - before for row, before in zip(q, u, strict=True)]
            u = [max(row) for row in q]
            if max(steps) - min(steps) < epsilon:
                return [row.index(max(row)) for row in q]


def optimistic(u, reward, reward_radius, law, radius):
    """Figure 2 of Jaksch, Ortner and Auer."""
    order, p = sorted(range(len(u)), key=u.__getitem__), list(law)
    p[order[-1]] = min(1, p[order[-1]] + radius / 2)
    for state in order[:-1]:
        p[state] -= min(p[state], max(sum(p) - 1, 0))
    below_best = sum(chance * (u[order[-1]] - value) for chance, value in zip(p, u, strict=True))
    return min(reward + reward_radius, 1) + (u[order[-1]] - below_best)


def play(agent, problem, shares, length, seed=0):
    """Run an agent on a problem with Bernoulli rewards. Return each (state, action, reward)."""
    rng, state, path = random.Random(seed), 0, []
    laws, means = problem.transitions.tolist(), problem.tables.means[0].tolist()
    due = defaultdict(lambda: [0.0] * problem.states)
    for now in range(length):
        action = agent.act(state)
        reward = float(rng.random() < means[state][action])
        for lag, share in enumerate(shares if reward else []):
            due[now + lag][state] += share * reward
        path.append((state, action, reward))
        [state] = rng.choices(range(problem.states), laws[state][action])
        agent.observe(due[now], state)
        del due[now]
    return path
