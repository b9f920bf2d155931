"""What the episodic agents learn at their defaults: python -m benchmarks.episodic_regret"""

import numpy as np

import belated
from belated.core.cores import cores
from belated.episodic.problems.random_linear import random_linear
from belated.episodic.problems.synthetic import synthetic
from belated.episodic.problems.tabular import Tabular
from belated.features import Table
from tests.episodic.worlds import slow_successes, trial

JOBS = cores()
DELAY = "poisson:50"
SLOW_LAKE = "FrozenLake-v1:action_delay=2,augment=true"
LEARNING = [
    ("synthetic", 2000, ["psvi", "lpsvi", "ucbvi"]),
    ("random-linear", 2000, ["psvi", "lpsvi", "ucbvi"]),
    ("riverswim", 2000, ["psvi", "lpsvi", "ucbvi"]),
    ("deep-sea:size=8", 2000, ["psvi"]),
    ("FrozenLake-v1", 5000, ["psvi", "lpsvi", "ucbvi"]),
    ("FrozenLake8x8-v1", 10_000, ["psvi"]),
    ("CliffWalking-v1:horizon=100", 2000, ["psvi"]),
    ("Taxi-v4", 3000, ["psvi"]),
]
# Each change is (reward factor, reward shift, function of the features).
CHANGES = {
    "rewards × 1000": (1000, 0, np.asarray),
    "rewards × 0.001": (0.001, 0, np.asarray),
    "rewards + 1000": (1, 1000, np.asarray),
    "rewards − 5": (1, -5, np.asarray),
    "a feature × 10⁶": (1, 0, lambda phi: np.dstack([1e6 * phi[..., 0], phi[..., 1:]])),
    "a feature repeated": (1, 0, lambda phi: np.dstack([phi, phi[..., -1]])),
}


def changed(make, factor, shift, change):
    """Return a problem in other units, with each reward at its mean."""

    def problem(seed):
        plain = make(seed=seed)
        tables = plain.tables._replace(
            means=factor * plain.tables.means + shift,
            rewards=factor * plain.tables.rewards + shift,
            bernoulli=False,
        )
        return Tabular(tables, plain.horizon, Table(change(plain.features.array)))

    return problem


def regrets(problem):
    results = belated.run(problem, ["psvi", "lpsvi"], DELAY, length=2000, jobs=JOBS)
    return results.summary()["regret"].to_numpy()


if __name__ == "__main__":
    for problem, length, agents in LEARNING:
        print(belated.run(problem, agents, DELAY, length, jobs=JOBS), end="\n\n", flush=True)
    print(belated.run(trial, "psvi", [slow_successes, "constant:300"], 5000, 50, JOBS), end="\n\n")
    print(belated.run(SLOW_LAKE, "psvi", "none", 300_000, 3, JOBS), end="\n\n")
    for make in (synthetic, random_linear):
        plain = regrets(changed(make, 1, 0, np.asarray))
        for name, (factor, *rest) in CHANGES.items():
            psvi, lpsvi = regrets(changed(make, factor, *rest)) / factor / plain
            print(f"{make.__name__}, {name}: regret × {psvi:.2f} (psvi), × {lpsvi:.2f} (lpsvi)")
