"""CPU of the learner, over that of an older commit: python -m benchmarks.live_cost [--data FOLDER]

Each side runs in a process of its own, in turn. Every thread counts, and so do the fits. With
`--data`, the real sets of `benchmarks.real_sets` are played as well.
"""

import argparse
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_limits

import belated
from benchmarks.live_setup import ACTIONS, databases, visitors
from tests.rewards import worlds

ROOT = Path(__file__).parents[1]
FIRST, CALLS, ROUNDS = 1000, 3000, 3


def decide(address):
    """Return the CPU seconds of one decision, by the real clock, once the model has learned."""
    contexts = visitors(FIRST + CALLS).to_dicts()
    with belated.Learner(address, window="2s") as learner:
        for number, context in enumerate(contexts[:FIRST]):
            made = learner.decide(ACTIONS, context)
            if number % 10 == 0:
                learner.reward(made.id, 1)
        learner.change(window="1h")
        learner.status()
        learner.decide(ACTIONS, contexts[0])
        time.sleep(3)
        started = time.process_time()
        for context in contexts[FIRST:]:
            learner.decide(ACTIONS, context)
    return (time.process_time() - started) / CALLS


def play(address, data, name):
    """Return the CPU seconds of a real set, in its sure form, and the wrong choices."""
    table = worlds.read_classes(data, name)
    with tempfile.TemporaryDirectory() as folder:  # loads the kernels
        worlds.through_learner(worlds.labelled(*table, "sure", 1, 400), Path(folder, "a.db"), 1)
    world, started = worlds.labelled(*table, "sure", 0), time.process_time()
    wrong = world.wrong(worlds.through_learner(world, address, 0))
    return time.process_time() - started, wrong


def run(source, *arguments):
    command = [sys.executable, "-m", "benchmarks.live_cost", "--one", *map(str, arguments)]
    environment = os.environ | {"PYTHONPATH": str(source)}
    return [*map(float, subprocess.check_output(command, env=environment, cwd=ROOT).split())]


def main():
    parser = argparse.ArgumentParser("python -m benchmarks.live_cost", description=__doc__)
    parser.add_argument("--data", type=Path, help="holds classes/NAME.csv.gz")
    parser.add_argument("--commit", default="f9b8481")
    parser.add_argument("--on", choices=["SQLite", "PostgreSQL"], help="(both)")
    parser.add_argument("--one", nargs="+", help=argparse.SUPPRESS)
    given = parser.parse_args()
    if given.one:
        print(*np.atleast_1d((play if given.one[1:] else decide)(*given.one)))
        return
    with databases() as kinds, tempfile.TemporaryDirectory() as folder:
        archive = subprocess.check_output(["git", "archive", given.commit, "src"], cwd=ROOT)
        subprocess.run(["tar", "-x", "-C", folder], input=archive, check=True)
        sources = ROOT / "src", Path(folder, "src")
        for kind in [given.on] if given.on else kinds:
            new = kinds[kind]
            rounds = [[run(source, new())[0] for source in sources] for _ in range(ROUNDS)]
            ours, theirs = (1000 * statistics.median(one) for one in zip(*rounds, strict=True))
            print(
                f"{kind:<11} decide    {ours:.2f} ms, {theirs:.2f} ms: {ours / theirs:.2f}",
                flush=True,
            )
            for name in worlds.REAL_SETS if given.data else ():
                ours, theirs = (
                    run(source, new(), given.data.resolve(), name) for source in sources
                )
                print(
                    f"{kind:<11} {name:<10}{ours[0]:.1f} s, {theirs[0]:.1f} s: "
                    f"{ours[0] / theirs[0]:.2f}; wrong choices {ours[1]:,.0f}, {theirs[1]:,.0f}",
                    flush=True,
                )


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
