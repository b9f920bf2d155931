"""Time and peak memory of `belated rehearse` on long logs: python -m benchmarks.rehearse_size

A log is one file, or a file of decisions and one of a tenth as many outcomes, joined by subject.
"""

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


def written(*columns):
    return pl.from_epoch(pl.col(columns)).dt.to_string("%Y-%m-%d %H:%M:%S")


def write_one_file(path, rows):
    """Write a log, and return the further flags that it needs."""
    rng = np.random.default_rng(0)
    with path.open("wb") as file:
        for start in range(0, rows, BLOCK):
            offer, sent = rng.integers(5, size=BLOCK), START + rng.integers(YEAR, size=BLOCK)
            won = sent + (5 * DAY * rng.lognormal(size=BLOCK)).astype(int)
            seen = (rng.random(BLOCK) < 0.05 + 0.01 * offer) & (won < START + YEAR)
            table = pl.DataFrame({"offer": offer, "sent": sent, "won": won}).with_columns(
                pl.format("offer {}", "offer").alias("offer"),
                written("sent", "won"),
                paid=rng.lognormal(4, size=BLOCK).round(2),
            )
            table = table.with_columns(pl.when(pl.Series(seen)).then(pl.col("won", "paid")))
            table.write_csv(file, include_header=start == 0)
    return []


def write_two_files(path, rows):
    """Write decisions about half as many people, and their orders. Return the further flags."""
    rng, orders = np.random.default_rng(0), path.with_name("orders.csv")
    with path.open("wb") as first, orders.open("wb") as second:
        for start in range(0, rows, BLOCK):
            user, offer = rng.integers(rows // 2 + 1, size=BLOCK), rng.integers(5, size=BLOCK)
            sent = START + rng.integers(YEAR, size=BLOCK)
            won = sent + (rng.random(BLOCK) * np.minimum(20 * DAY, START + YEAR - sent)).astype(int)
            table = pl.DataFrame({"user": user, "offer": offer, "sent": sent, "won": won})
            table = table.with_columns(
                pl.format("customer-{}@example.com", "user").alias("user"),
                pl.format("offer {}", "offer").alias("offer"),
                written("sent", "won"),
                paid=rng.lognormal(4, size=BLOCK).round(2),
            )
            table.select("user", "offer", "sent").write_csv(first, include_header=start == 0)
            bought = table.head(BLOCK // 10).select("user", "won", "paid")
            bought.write_csv(second, include_header=start == 0)
    return ["--outcomes", orders, "--subject", "user"]


def cost_of(*words):
    """Return a command's seconds and, on Linux, its peak gigabytes."""
    line = [sys.executable, "-m", "belated", *words]
    began = time.perf_counter()
    child = subprocess.Popen(line, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(child.pid, 0)
    assert status == 0
    return time.perf_counter() - began, usage.ru_maxrss * 1024 / 1e9


def measure(path, *flags):
    return cost_of("rehearse", path, *FLAGS.split(), *flags)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "log.csv"
        write_one_file(path, 1)
        measure(path, "--seeds", "2")  # compiles the kernels, if they are not yet
        for name, write in ("One file", write_one_file), ("Two files", write_two_files):
            seconds = []
            for rows in SIZES:
                elapsed, peak = measure(path, *write(path, rows))
                seconds.append(elapsed)
                print(f"{name}, {rows:,} decisions: {elapsed:.1f} s, {peak:.2f} GB")
            print(f"Ten times the rows take {seconds[1] / seconds[0]:.1f} times as long")
