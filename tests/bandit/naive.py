"""Slow, obvious twins of the bandit agents."""

import numpy as np

from belated import Choice


class NaiveThompson:
    """Linear Thompson sampling that refactorises each round."""

    def __init__(self, dim, seed=0):
        self.omega, self.moment, self.chosen = np.eye(dim), np.zeros(dim), []
        self.rng = np.random.default_rng(seed)

    def choose(self, arms):
        factor = np.linalg.cholesky(self.omega)
        noise = self.rng.standard_normal(len(factor))
        weights = np.linalg.solve(self.omega, self.moment + factor @ noise)
        arm = int((arms @ weights).argmax())
        self.chosen.append(arms[arm])
        return Choice(len(self.chosen) - 1, arm)

    def learn(self, id, reward):
        self.omega += np.outer(self.chosen[id], self.chosen[id])
        self.moment += reward * self.chosen[id]


def regression(choices, reports, now, window, pending, low, high):
    """Return the rows (x, reward, time) that count by `now`, for ages in (low, high].

    `choices` are (time, x), and `reports` are (id, reward, time).
    """
    rows = []
    for id, (time, x) in enumerate(choices):
        own = [reward for whose, reward, at in reports if whose == id and low < at - time <= high]
        counts = bool(own) if window is None else pending == "zero" or now - time > high
        if counts:
            rows.append((x, sum(own), time))
    return rows
