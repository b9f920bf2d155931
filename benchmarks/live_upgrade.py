"""Downtime of upgrading a million decisions from format 1: python -m benchmarks.live_upgrade"""

import shutil
import sqlite3
import subprocess
import time
from contextlib import closing
from pathlib import Path

import psycopg

from belated.live.engine import Engine
from benchmarks.live_setup import databases
from tests.live.store.cluster import find_programs
from tests.promises.samples import HOUR, START

SAMPLES = Path(__file__).parents[1] / "tests" / "promises" / "format_1"
# Copies of the sample's first decision, ten a second.
GROW = """
INSERT INTO events
(learner, number, kind, stamp, clock, at, decision, key, revision, request, action)
WITH RECURSIVE copies (n) AS (SELECT 100 UNION ALL SELECT n + 1 FROM copies WHERE n < 1000099)
SELECT 1, n, kind, stamp, clock, at + n / 10.0, 'copy-' || n, key, revision, request, action
FROM copies, events WHERE learner = 1 AND number = 1
"""


def old_database(address):
    if "://" in address:
        command = [find_programs() / "psql", "--quiet", "--file", SAMPLES / "learners.sql", address]
        subprocess.run(command, check=True, capture_output=True)
    else:
        shutil.copy(SAMPLES / "learners.db", address)
    with closing((psycopg if "://" in address else sqlite3).connect(address)) as connection:
        connection.execute(GROW)
        connection.execute("UPDATE learners SET last_event = 1000099 WHERE id = 1")
        connection.commit()


def main():
    with databases() as kinds:
        for kind, new in kinds.items():
            old_database(address := new())
            started = time.perf_counter()
            with Engine(address, clock=lambda: START + 41 * HOUR) as engine:
                migrated = time.perf_counter()
                assert engine.status("offers")["decisions"] == 1_000_041
            print(
                f"{kind}: the migration takes {migrated - started:.1f} s, "
                f"and the first status {time.perf_counter() - migrated:.0f} s",
                flush=True,
            )


if __name__ == "__main__":
    main()
