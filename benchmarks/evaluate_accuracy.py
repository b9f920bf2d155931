"""How well `evaluate` finds known values: python -m benchmarks.evaluate_accuracy [--data FOLDER]

On simulated logs, how often each interval holds the truth, and how often a gain is claimed where
there is none. With `--data`, the error of the learned policy's value on real sets.
"""

import argparse
from collections import Counter
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_limits

from belated.offline.evaluation.conclusion import recommended
from tests.offline import logs
from tests.rewards import worlds


def coverage(kind, seeds, propensities):
    held, widths, claims = Counter(), [], Counter()
    for seed in seeds:
        log = logs.simulated(kind, seed, propensities=propensities)
        found = log.findings()
        for name, truth in log.true_values(found).items():
            _, low, high = found.policies[name].value
            held[name] += bool(low <= truth <= high)
            widths.append((high - low) / truth / 2)
        claims["real"] += bool(recommended(found))
        null = logs.simulated(kind, seed, equal=True, propensities=propensities).findings()
        claims["false"] += bool(recommended(null))
        claims["interval"] += any(one.gain.low > 0 for one in null.policies.values())
    shares = ", ".join(f"{name} {count / len(seeds):.1%}" for name, count in held.items())
    print(f"{kind}: {shares}; median half-width {np.median(widths):.0%} of the value")
    real, false, interval = (claims[key] / len(seeds) for key in ("real", "false", "interval"))
    print(
        f"  a gain is claimed in {real:.1%}. With equal actions: in {false:.1%}, and some gain's "
        f"interval is above 0 in {interval:.1%}",
        flush=True,
    )


def real_set(folder, name, seeds, propensities):
    """Inverse-propensity weighting is given the true propensities, in two forms."""
    table, errors, truths = worlds.read_classes(folder, name), [], []
    for seed in seeds:
        log = logs.labelled(*table, seed, propensities=propensities)
        found = log.findings()
        feedback, truth = found.feedback, log.true_values(found)["learned"]
        terms = (
            (found.learned == feedback.actions) * feedback.totals / log.table["chance"].to_numpy()
        )
        watched = 1 - feedback.days / 20  # the true chance of being watched for so long
        estimates = found.policies["learned"].value.value, terms.mean(), (terms / watched).mean()
        errors.append(np.abs(np.array(estimates) - truth))
        truths.append(truth)
    ours, plain, weighted = np.mean(errors, axis=0)
    print(
        f"{name}: learned earns {np.mean(truths):.3f}; mean error {ours:.4f}, worst "
        f"{np.max(errors, axis=0)[0]:.4f}; of inverse propensities {plain:.4f}, or {weighted:.4f} "
        "with the true censoring weights",
        flush=True,
    )


def main():
    parser = argparse.ArgumentParser("python -m benchmarks.evaluate_accuracy", description=__doc__)
    parser.add_argument("--data", type=Path, help="holds classes/NAME.csv.gz")
    parser.add_argument("--logs", type=int, default=200, help="simulated, of each kind")
    parser.add_argument("--kinds", nargs="*", choices=logs.KINDS, default=logs.KINDS)
    parser.add_argument("--first", type=int, default=0, help="seed")
    parser.add_argument(
        "--propensities", choices=["logged", "fitted"], help="(logged for real sets)"
    )
    given = parser.parse_args()
    for kind in given.kinds:
        coverage(kind, range(given.first, given.first + given.logs), given.propensities == "logged")
    for name in worlds.REAL_SETS if given.data else ():
        real_set(
            given.data, name, range(given.first, given.first + 5), given.propensities != "fitted"
        )


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
