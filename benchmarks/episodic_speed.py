"""PSVI beside its NumPy twin, and in a longer run: python -m benchmarks.episodic_speed"""

from statistics import median

import belated
from tests.episodic.naive import NaivePSVI

REPEATS = 5  # the two sides of a ratio take turns, and the median ratio is reported


def seconds_an_episode(agent, length):
    results = belated.run("synthetic", agent, "poisson:50", length, seeds=1, progress=False)
    return results.summary()["seconds"][0] / length


def compare(first, second):
    pairs = [(seconds_an_episode(*first), seconds_an_episode(*second)) for _ in range(REPEATS)]
    rates = [1 / median(side) for side in zip(*pairs, strict=True)]
    return *rates, median(slow / fast for fast, slow in pairs)


if __name__ == "__main__":
    ours, twin, ratio = compare(("psvi", 1000), (NaivePSVI, 1000))
    print(f"1,000 episodes: psvi {ours:,.0f}/s, its twin {twin:,.0f}/s: {ratio:.0f} times as fast")
    short, long, ratio = compare(("psvi", 5000), ("psvi", 50_000))
    print(f"5,000 episodes {short:,.0f}/s, 50,000 {long:,.0f}/s: each costs {ratio:.2f} as much")
