"""Time and peak memory of `belated evaluate` on long logs: python -m benchmarks.evaluate_size"""

import tempfile
from pathlib import Path

import numpy as np
import polars as pl

from benchmarks.rehearse_size import cost_of
from tests.offline.logs import simulated

SIZES, KEYS = (100_000, 1_000_000), 20
BLOCK = 50_000  # rows written at once, so that this process's own memory stays out of the peak
FLAGS = "--action action --decided sent --outcome-at won --value paid --window 10d --policy rule"


def write_log(path, rows):
    """Write a confounded log with no propensities, and return its keys. Half of them are text."""
    rng = np.random.default_rng(0)
    with path.open("wb") as file:
        for start in range(0, rows, BLOCK):
            table, flags, *_ = simulated("confounded", start, size := min(rows, BLOCK))
            more = {
                f"key{key}": rng.choice([f"value {one}" for one in range(10)], size)
                if key % 2
                else rng.random(size).round(4)
                for key in range(KEYS - len(flags["context"]))
            }
            table.hstack(pl.DataFrame(more)).write_csv(file, include_header=start == 0)
    return [*flags["context"], *more]


def measure(path, rows):
    """Return the command's seconds and, on Linux, its peak gigabytes."""
    context = [f"--context={key}" for key in write_log(path, rows)]
    return cost_of("evaluate", path, *FLAGS.split(), *context)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        path, seconds = Path(folder) / "log.csv", []
        measure(path, 5000)  # compiles the kernels, if they are not yet
        for rows in SIZES:
            elapsed, peak = measure(path, rows)
            seconds.append(elapsed)
            print(f"{rows:,} rows: {elapsed:.1f} s, {peak:.2f} GB")
    print(f"Ten times the rows take {seconds[1] / seconds[0]:.1f} times as long")
