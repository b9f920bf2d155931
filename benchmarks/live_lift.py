"""How often the lift's verdict is wrong, when it is watched: python -m benchmarks.live_lift

Each run has 20,000 decisions, 50 an hour, with a 7-day window and a holdout of 0.1. It is looked at
after every 100.
"""

import argparse

import numpy as np

from tests.live.lifts import NULLS, watched


def main():
    parser = argparse.ArgumentParser("python -m benchmarks.live_lift", description=__doc__)
    parser.add_argument("--runs", type=int, default=400)
    parser.add_argument("--first", type=int, default=0, help="seed")
    given = parser.parse_args()
    seeds = range(given.first, given.first + given.runs)
    for name, world in NULLS.items():
        wrong = [
            any(one["verdict"] != "unclear" for one in watched(seed, **world)) for seed in seeds
        ]
        print(f"{name}: a verdict in {np.mean(wrong):.1%}", flush=True)
    runs = [watched(seed, rates=(0.06, 0.03)) for seed in seeds]
    ever = np.mean([any(one["verdict"] == "better" for one in run) for run in runs])
    last = np.mean([run[-1]["verdict"] == "better" for run in runs])
    print(f"6% against 3%: better by the end in {ever:.1%}, and at the last look in {last:.1%}")
    widths = np.array([[one["high"] - one["low"] for one in run[80:90]] for run in runs])
    change = np.abs(widths[:, 1:] / widths[:, :-1] - 1).max()
    print(f"Across the first window's close, the width changes by at most {change:.1%} a look")


if __name__ == "__main__":
    main()
