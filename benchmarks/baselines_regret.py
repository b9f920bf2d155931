"""What the baselines learn at their defaults: python -m benchmarks.baselines_regret"""

import itertools

import numpy as np

import belated
from belated.core.cores import cores
from belated.episodic.agents.batched_ucb import BatchedUCB
from belated.episodic.loop import play
from belated.episodic.problems.riverswim import riverswim

JOBS = cores()
DELAY = "poisson:50"
OPTIMISTS = ["tabular-ucb", "tabular-ucb:update=lazy", "batched-ucb"]
STUDIES = [
    ("riverswim", 2000, OPTIMISTS, "none"),
    ("riverswim", 5000, OPTIMISTS, DELAY),
    ("FrozenLake-v1", 5000, OPTIMISTS, DELAY),
    ("CliffWalking-v1:horizon=100", 5000, OPTIMISTS, DELAY),
    ("FrozenLake-v1", 3000, ["reps", "random"], "none"),
    ("shifting", 5000, ["reps", "psvi"], ["none", DELAY]),
    ("shifting", 20_000, ["reps", "psvi"], ["none", DELAY]),
    ("shifting:switch=2000", 20_000, ["reps"], ["none", DELAY]),
]
MARKS = (1000, 10_000, 100_000)


def switches():
    """Return how often batched-ucb has changed policy by each mark."""
    problem, rng = riverswim(), np.random.default_rng(0)
    agent = BatchedUCB(problem.features, problem.horizon, seed=0)
    origins = []

    def delay(now, episode):
        origins.append(episode.policy_id)
        return rng.poisson(50)

    list(itertools.islice(play(agent, problem, delay, rng), MARKS[-1]))
    return {mark: origins[mark - 1] for mark in MARKS}


if __name__ == "__main__":
    for problem, length, agents, delays in STUDIES:
        print(belated.run(problem, agents, delays, length, jobs=JOBS), end="\n\n", flush=True)
    print("batched-ucb's changes of policy on riverswim, by episode:", switches())
