"""Learning from daily totals: python -m benchmarks.totals [NAME...]

The score is the share that was won of the gap between an even split and the best action.
"""

import argparse
from dataclasses import replace
from functools import partial

import numpy as np
from threadpoolctl import threadpool_limits

from tests.live.totals.worlds import Player, Shop, Storefront, lognormal

LAST = 45  # days
LOOKS = (30, 90, 180)
SHOPS = {
    "lag-0": Shop(lognormal(0)),
    "lag-3": Shop(),
    "lag-7": Shop(lognormal(7)),
    "states": Shop(states=10),
    "gaps": Shop(missing=0.1, restated=True),
    "holidays": Shop(spikes=0.03),
    "weather": Shop(memory=0.6),
    "own-effects": Shop(states=5, own=0.08),
    "overall": Shop(states=3, overall=True),
}
EQUAL = Shop(effects=(0.05,) * 4)
EQUALS = {
    "equal": EQUAL,
    "equal-weather": replace(EQUAL, memory=0.6),
    "equal-states": replace(EQUAL, states=5, shared=0.7),
}


def scores(shop, seed):
    """The score, and whether each action's 95% interval holds its effect at the end."""
    won, effects = shop.play(player := Player(seed), seed)
    true = (effects - effects.mean(axis=1, keepdims=True)).sum(axis=0)
    found = player.model().effects()
    covered = np.mean([one.low <= it <= one.high for one, it in zip(found, true, strict=True)])
    return {"score": won.mean(), f"last {LAST} days": won[-LAST:].mean(), "covered": covered}


def alarms(shop, seed):
    """Whether any effect is called clear on the last day, and on any day."""
    player, clear = Player(seed), []
    shop.play(
        player, seed, lambda: clear.append(any(one.clear for one in player.model().effects()))
    )
    return {"clear at the end": clear[-1], "on any day": any(clear)}


def storefront(seed):
    """The long-run revenue of the ads in force, as a share of the best."""
    world = Storefront()
    shares = world.play(Player(seed), seed)
    return {
        "day 180": shares[-1],
        "last 30 days": shares[-30:].mean(),
        "all days": shares.mean(),
        "greedy rule": world.greedy() / world.best(),
    }


def days_needed(size, lag, seed):
    """For two actions `size` noises apart: whether the better leads, and is clear, on some days."""
    player, found = Player(seed), {}

    def look():
        if player.day in LOOKS:
            found[player.day] = player.model().effects()

    shop = Shop(lognormal(lag), (0, size * Shop.noise), days=max(LOOKS))
    better = shop.play(player, seed, look)[1].argmax()
    leads = {f"leads {day}": each[better].estimate > 0 for day, each in found.items()}
    return leads | {
        f"clear {day}": each[better].clear and each[better].estimate > 0
        for day, each in found.items()
    }


TRIALS = {name: partial(scores, shop) for name, shop in SHOPS.items()}
TRIALS |= {name: partial(alarms, shop) for name, shop in EQUALS.items()}
TRIALS["storefront"] = storefront
TRIALS |= {
    f"needed-{lag}-{size}": partial(days_needed, size, lag)
    for lag in (0, 3, 7)
    for size in (1, 2, 4)
}


def main():
    parser = argparse.ArgumentParser("python -m benchmarks.totals", description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"{', '.join(TRIALS)} (all)")
    parser.add_argument("--seeds", type=int, default=50)
    parser.add_argument("--first-seed", type=int, default=0, help="tune from 100")
    given = parser.parse_args()
    if unknown := [name for name in given.names if name not in TRIALS]:
        parser.error(f"unknown name {unknown[0]!r}; choose from {', '.join(TRIALS)}")
    seeds = range(given.first_seed, given.first_seed + given.seeds)
    for name in given.names or TRIALS:
        found = [TRIALS[name](seed) for seed in seeds]
        columns = {key: np.array([one[key] for one in found], float) for key in found[0]}
        cells = (
            f"{key} {row.mean():.3f} ± {row.std() / np.sqrt(len(row)):.3f}"
            for key, row in columns.items()
        )
        print(f"{name:<15}{'   '.join(cells)}", flush=True)


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
