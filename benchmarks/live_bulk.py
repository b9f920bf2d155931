"""Bulk calls beside a bare `executemany` of the same rows: python -m benchmarks.live_bulk

Each rate is the median of three rounds, by the wall clock. The learner has learned from 5,000
decisions, and the bare rows go into its table, with all of its indexes, in one transaction.
"""

import sqlite3
import statistics
import tempfile
import time
from contextlib import closing
from pathlib import Path

import numpy as np
import polars as pl
import psycopg

import belated
from belated.history.layout import Layout
from belated.live.transfer.load import load
from benchmarks.live_setup import ACTIONS, databases, taught, visitors

ROWS, ROUNDS = 50_000, 3


def bare(address, after):
    """Return the seconds that it takes to insert the events after some number again."""
    sqlite = "://" not in address
    with closing(sqlite3.connect(address) if sqlite else psycopg.connect(address)) as connection:
        rows = connection.execute(f"SELECT * FROM events WHERE number > {after}").fetchall()
        rows = sorted((99, *row[1:]) for row in rows)
        marks = ", ".join(["?" if sqlite else "%s"] * len(rows[0]))
        started = time.perf_counter()
        connection.cursor().executemany(f"INSERT INTO events VALUES ({marks})", rows)
        connection.commit()
        return time.perf_counter() - started


def mailing(address, _):
    contexts, ids = visitors(ROWS, 1), [f"mail-{number}" for number in range(ROWS)]
    with taught(address) as learner:
        before = learner._engine._log(learner.name).learner.last_event
        started = time.perf_counter()
        learner.decide_many(ACTIONS, contexts, ids=ids)
        return time.perf_counter() - started, before


def importing(address, folder):
    rng, path = np.random.default_rng(0), Path(folder, "log.csv")
    sent = pl.from_epoch(pl.Series(int(time.time()) - 86_400 - 10 * np.arange(ROWS)))
    paid = pl.when(pl.Series(rng.random(ROWS) < 0.05)).then(pl.lit(sent).dt.offset_by("2h"))
    log = visitors(ROWS, 1).with_columns(offer=rng.choice(ACTIONS, ROWS), sent=sent, paid=paid)
    log.write_csv(path)
    belated.Learner(address, window="7d").close()
    started = time.perf_counter()
    receipt = load(
        address, "default", path, Layout("offer", "sent", "paid", context=log.columns[:2])
    )
    assert receipt.decisions == ROWS
    return time.perf_counter() - started, 0


def main():
    with databases() as kinds, tempfile.TemporaryDirectory() as folder:
        for kind, new in kinds.items():
            for name, trial in {"decide_many": mailing, "import": importing}.items():
                rounds = []
                for _ in range(ROUNDS):
                    seconds, before = trial(address := new(), folder)
                    rounds.append((seconds, bare(address, before)))
                ours, theirs = map(statistics.median, zip(*rounds, strict=True))
                print(
                    f"{kind:<11} {name:<12}{ROWS / ours:>8,.0f}/s  bare {ROWS / theirs:>8,.0f}/s  "
                    f"ratio 1/{ours / theirs:.1f}",
                    flush=True,
                )


if __name__ == "__main__":
    main()
