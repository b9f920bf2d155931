"""Three slots from 50 articles, for two kinds of reader: python -m benchmarks.live_rankings

The score is the share of the best ranking's expected clicks in the last 5,000 of 30,000 pages.
"""

import argparse
import tempfile
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_limits

import belated
from tests.live.worlds import Clock, run_pages

SHAPE = 2, 50
CATALOGUES = {  # each reader's chance of a click on each article, in the first slot
    "even, 1 to 20%": lambda rng: rng.uniform(0.01, 0.2, SHAPE),
    "skewed, mean 9%": lambda rng: rng.beta(2, 20, SHAPE),
    "skewed, mean 2%": lambda rng: rng.beta(2, 100, SHAPE),
}


def score(catalogue, seed):
    rates, clock = catalogue(np.random.default_rng([seed, 1])), Clock()
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "pages.db")
        with belated.Learner(path, window="1h", clock=clock, seed=seed) as learner:
            earned, best = run_pages(learner, clock, rates, 30_000, seed)
    return earned[-5000:].sum() / best[-5000:].sum()


if __name__ == "__main__":
    parser = argparse.ArgumentParser("python -m benchmarks.live_rankings", description=__doc__)
    parser.add_argument("--seeds", type=int, default=5)
    parser.add_argument("--first", type=int, default=0, help="seed")
    given = parser.parse_args()
    with threadpool_limits(1):
        for name, catalogue in CATALOGUES.items():
            found = [score(catalogue, given.first + seed) for seed in range(given.seeds)]
            each = " ".join(f"{one:.1%}" for one in found)
            print(f"{name}: {np.mean(found):.1%}   {each}", flush=True)
