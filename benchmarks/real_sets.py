"""Six labelled data sets played as bandits: python -m benchmarks.real_sets --data FOLDER

Each cell is the mean number of wrong choices in 10,000 rounds.
"""

import argparse
import json
from pathlib import Path
from statistics import fmean, geometric_mean

from threadpoolctl import threadpool_limits

from benchmarks.peers import environments
from tests.rewards import worlds

# Vowpal Wabbit gets whichever of these does best on each set.
SETTINGS = [
    "--squarecb",
    "--squarecb --gamma_scale 1000",
    "--squarecb --gamma_scale 100 --learning_rate 0.1",
    "--epsilon 0.02",
]
WAIT = 600  # rounds after which it learns a decision; 86% of rewards have come by then


def ours(world, seed, learner):
    return worlds.player(seed, learner)(world)


def theirs(world, seed, python, options):
    task = {"contexts": json.dumps(world.contexts), "rewards": world.rewards, "seed": seed}
    task |= {"delays": world.delays, "wait": WAIT, "options": options}
    return environments.play(python, "classes:vowpalwabbit", task)["choices"]


def wrong(games, player, *arguments):
    return fmean(world.wrong(player(world, seed, *arguments)) for seed, world in enumerate(games))


def main():
    parser = argparse.ArgumentParser("python -m benchmarks.real_sets", description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="holds classes/NAME.csv.gz")
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--learner", action="store_true", help="play through a Learner, on SQLite")
    parser.add_argument("--alone", action="store_true", help="leave out Vowpal Wabbit")
    parser.add_argument("--envs", type=Path, default=environments.FOLDER)
    given = parser.parse_args()
    python = None if given.alone else environments.build(given.envs, "vowpalwabbit")
    counts, ratios = [], []
    for form in worlds.CHANCES:
        for name in worlds.REAL_SETS:
            data = worlds.read_classes(given.data, name)
            games = [worlds.labelled(*data, form, seed) for seed in range(given.seeds)]
            counts.append(wrong(games, ours, given.learner))
            line = f"{name:<10}{form:<6}{counts[-1]:>6,.0f}"
            if python:
                peer, options = min((wrong(games, theirs, python, one), one) for one in SETTINGS)
                ratios.append(counts[-1] / peer)
                line += f"  Vowpal Wabbit {peer:>6,.0f}  ratio {ratios[-1]:.2f}  {options}"
            print(line, flush=True)
    print(f"Geometric mean: {geometric_mean(counts):,.0f}")
    if ratios:
        print(f"Over Vowpal Wabbit's: {geometric_mean(ratios):.3f}, and at most {max(ratios):.2f}")


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
