"""Time and peak memory of `belated rehearse` on long logs: python -m benchmarks.rehearse_size"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import polars as pl

SIZES = 500_000, 5_000_000
BLOCK = 100_000  # rows written at once, so that this process's own memory stays out of the peak
FLAGS = "--action offer --decided sent --outcome-at won --value paid --window 30d --json"
START, YEAR, DAY = 1_700_000_000, 365 * 86_400, 86_400  # seconds


def write_log(path, rows):
    rng = np.random.default_rng(0)
    with path.open("wb") as file:
        for start in range(0, rows, BLOCK):
            offer, sent = rng.integers(5, size=BLOCK), START + rng.integers(YEAR, size=BLOCK)
            won = sent + (5 * DAY * rng.lognormal(size=BLOCK)).astype(int)
            seen = (rng.random(BLOCK) < 0.05 + 0.01 * offer) & (won < START + YEAR)
            table = pl.DataFrame({"offer": offer, "sent": sent, "won": won}).with_columns(
                pl.format("offer {}", "offer").alias("offer"),
                pl.from_epoch(pl.col("sent", "won")).dt.to_string("%Y-%m-%d %H:%M:%S"),
                paid=rng.lognormal(4, size=BLOCK).round(2),
            )
            table = table.with_columns(pl.when(pl.Series(seen)).then(pl.col("won", "paid")))
            table.write_csv(file, include_header=start == 0)


def measure(path, *flags):
    """Return the command's seconds and, on Linux, its peak gigabytes."""
    line = [sys.executable, "-m", "belated", "rehearse", path, *FLAGS.split(), *flags]
    began = time.perf_counter()
    child = subprocess.Popen(line, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(child.pid, 0)
    assert status == 0
    return time.perf_counter() - began, usage.ru_maxrss * 1024 / 1e9


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        path, seconds = Path(folder) / "log.csv", []
        write_log(path, 1)
        measure(path, "--seeds", "2")  # compiles the kernels, if they are not yet
        for rows in SIZES:
            write_log(path, rows)
            elapsed, peak = measure(path)
            seconds.append(elapsed)
            print(f"{rows:,} rows: {elapsed:.1f} s, {peak:.2f} GB")
    print(f"Ten times the rows take {seconds[1] / seconds[0]:.1f} times as long")
