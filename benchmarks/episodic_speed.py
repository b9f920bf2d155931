"""PSVI beside its NumPy twin, and in a longer run: python -m benchmarks.episodic_speed"""

import itertools
import time
from statistics import median

import numpy as np

import belated
from belated.delays import laws, registry
from belated.episodic.agents.psvi import PSVI
from belated.episodic.loop import play
from belated.episodic.problems.synthetic import synthetic
from tests.episodic.naive import NaivePSVI

REPEATS = 5  # the two sides of a ratio take turns, and the median ratio is reported


def seconds_an_episode(agent, length):
    results = belated.run("synthetic", agent, "poisson:50", length, seeds=1, progress=False)
    return results.summary()["seconds"][0] / length


def compare(first, second):
    pairs = [(seconds_an_episode(*first), seconds_an_episode(*second)) for _ in range(REPEATS)]
    rates = [1 / median(side) for side in zip(*pairs, strict=True)]
    return *rates, median(slow / fast for fast, slow in pairs)


def share_outside_kernels(episodes=2000):
    """Time the loop, and then its calls of kernels alone, replayed in the same order."""
    problem, rng, calls = synthetic(), np.random.default_rng(0), []
    agent = PSVI(problem.features, problem.horizon, 0)
    values = play(agent, problem, registry.stream(laws.poisson(50), rng), rng)
    sum(itertools.islice(values, episodes))
    started = time.process_time()
    sum(itertools.islice(values, episodes))
    whole = time.process_time() - started

    def recorded(call):
        return lambda *args: calls.append((call, args)) or call(*args)

    model = agent._model
    for pinned in (model.planner._induction, model._add, problem._evaluate, problem._walk):
        pinned.call = recorded(pinned.call)
    sum(itertools.islice(values, episodes))
    started = time.process_time()
    for call, args in calls:
        call(*args)
    return 1 - (time.process_time() - started) / whole


if __name__ == "__main__":
    ours, twin, ratio = compare(("psvi", 1000), (NaivePSVI, 1000))
    print(f"1,000 episodes: psvi {ours:,.0f}/s, its twin {twin:,.0f}/s: {ratio:.0f} times as fast")
    short, long, ratio = compare(("psvi", 5000), ("psvi", 50_000))
    print(f"5,000 episodes {short:,.0f}/s, 50,000 {long:,.0f}/s: each costs {ratio:.2f} as much")
    outside = median(share_outside_kernels() for _ in range(REPEATS))
    print(f"{outside:.0%} of an episode's CPU time is spent outside its kernel calls")
