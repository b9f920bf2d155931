"""Shops that are hard to learn in: python -m benchmarks.shops [NAME...]

The score is the share that was won of the gap between an even split and the best choice.
"""

import argparse

import numpy as np
from threadpoolctl import threadpool_limits

from tests.rewards import worlds

LAST = 1000  # decisions, over which a share is counted


def two_offers(seed, count, rates, orders):
    rng = np.random.default_rng(seed)
    return rng, worlds.sales(rng, [{}] * count, np.tile(rates, (count, 1)), np.array(orders), 0.5)


def score(name):
    return lambda play, seed: (world := worlds.shop(name, seed)).score(play(world))


def huge_order(play, seed):
    """The better offer's share of each stretch after the worse one has an order of 20,000."""
    _, world = two_offers(seed, 20_000, [0.05, 0.025], [50, 50])
    turn = np.flatnonzero(play(world)[:10_000] == 1)[-1]  # the play is the same until that order
    world.rewards[turn, 1] = 20_000
    return (play(world)[10_000:] == 0).reshape(-1, LAST).mean(axis=1)


def rare_orders(play, seed):
    """The final share of an offer that sells for less, but once in 50 orders for 200 times that."""
    rng, world = two_offers(seed, 100_000, [0.1, 0.1], [50, 40])
    world.rewards[:, 1] *= np.where(rng.random(100_000) < 0.02, 200, 1)
    return (play(world)[-LAST:] == 1).mean()


def articles(play, seed):
    """The final share of the one good article in 200."""
    world = worlds.articles(seed)
    return (play(world)[-LAST:] == world.means[0].argmax()).mean()


TRIALS = {name: score(name) for name in worlds.SHOPS}
TRIALS["huge-order"] = lambda play, seed: huge_order(play, seed).mean()
TRIALS["huge-order-dip"] = lambda play, seed: huge_order(play, seed).min()
TRIALS |= {"rare-orders": rare_orders, "articles": articles}


def main():
    parser = argparse.ArgumentParser("python -m benchmarks.shops", description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"{', '.join(TRIALS)} (all)")
    parser.add_argument("--seeds", type=int, default=10)
    parser.add_argument("--learner", action="store_true", help="play through a Learner, on SQLite")
    given = parser.parse_args()
    if unknown := [name for name in given.names if name not in TRIALS]:
        parser.error(f"unknown shop {unknown[0]!r}; choose from {', '.join(TRIALS)}")
    for name in given.names or TRIALS:
        found = [
            TRIALS[name](worlds.player(seed, given.learner), seed) for seed in range(given.seeds)
        ]
        error = f" ± {np.std(found, ddof=1) / np.sqrt(len(found)):.3f}" if len(found) > 1 else ""
        each = " ".join(f"{one:.2f}" for one in found[:10])
        print(f"{name:<16}{np.mean(found):.3f}{error}   {each}", flush=True)


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
