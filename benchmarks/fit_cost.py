"""The time and memory of one fit as the log grows: python -m benchmarks.fit_cost"""

import time
import tracemalloc

import numpy as np
from threadpoolctl import threadpool_limits

from belated.rewards.columns import Decisions, Ragged, of_actions, of_contexts
from belated.rewards.model import RewardModel
from belated.rewards.sample import Ranks, Sample
from tests.rewards import worlds

SIZES, PAGE, WINDOW = (10_000, 100_000, 1_000_000, 10_000_000), 10_000, 1000.0


def embedded(rng):
    return [{"vector": one} for one in rng.normal(size=(PAGE, 1024)).tolist()]


KINDS = {
    "1 key": lambda rng: worlds.shop("plain", 0, PAGE).contexts,
    "31 keys": lambda rng: worlds.shop("noise", 0, PAGE).contexts,
    "an embedding of 1,024": embedded,
}


def add_page(sample, contexts, first, rng):
    """Add decisions among three actions, which sell 2, 4 and 6% of the time."""
    numbers, chosen = first + np.arange(PAGE), rng.integers(3, size=PAGE)
    sold = rng.random(PAGE) < 0.02 * (1 + chosen)
    ranks = Ranks(numbers, np.full(PAGE, 3.0), 1.0 * sold, 0 * numbers)
    rows = sample.wanted(ranks)
    rewards = Ragged(np.append(0, sold.cumsum()), rng.uniform(0, WINDOW, (sold.sum(), 2)))
    page = Decisions(
        contexts, of_actions("abc").take(chosen), 1.0 * numbers, rewards, np.ones(PAGE)
    )
    sample.put(ranks.take(rows), page.take(rows))


def cost(sample, now):
    times = []
    for _ in range(3):
        started = time.process_time()
        RewardModel(sample.decisions(), now, WINDOW)
        times.append(time.process_time() - started)
    tracemalloc.start()
    RewardModel(sample.decisions(), now, WINDOW)
    peak = tracemalloc.get_traced_memory()[1] / 1e6
    tracemalloc.stop()
    return np.median(times), peak


if __name__ == "__main__":
    threadpool_limits(1)
    for kind, make in KINDS.items():
        rng, sample = np.random.default_rng(0), Sample()
        contexts = of_contexts(make(rng))
        for count in range(PAGE, SIZES[-1 if kind == "1 key" else -2] + 1, PAGE):
            add_page(sample, contexts, count - PAGE + 1, rng)
            if count in SIZES:
                seconds, peak = cost(sample, count)
                kept = f"{kind}, {count:,} decisions, {len(sample.numbers):,} kept"
                print(f"{kept}: {seconds:.2f} CPU s, peak allocation {peak:.0f} MB", flush=True)
