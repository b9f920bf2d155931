"""The recipes of docs/how-to/deploy.md, while a learner writes."""

import signal
import sqlite3
import subprocess
from contextlib import closing

import pytest

import belated
from tests.live.trials.kills import work
from tests.live.trials.witness import stored, until


@pytest.fixture
def copy(request, database, tmp_path):
    """A function that backs the database up, restores it elsewhere, and returns that address."""

    def copy_sqlite():
        with closing(sqlite3.connect(database, timeout=60)) as connection:
            connection.execute("VACUUM INTO ?", [str(tmp_path / "backup.db")])
        return tmp_path / "backup.db"

    def copy_postgresql():
        cluster, dump = request.getfixturevalue("cluster"), tmp_path / "shop.dump"
        restored = cluster.create_database()
        for program, *arguments in [
            ["pg_dump", "--format=custom", "--file", dump, database],
            ["pg_restore", "--single-transaction", "--no-owner", "--dbname", restored, dump],
        ]:
            subprocess.run([cluster.programs / program, *arguments], check=True)
        return restored

    return copy_postgresql if database.startswith("postgresql://") else copy_sqlite


def test_a_backup_under_load_restores_to_a_working_learner(nursery, database, copy, tmp_path):
    receipts = tmp_path / "receipts"
    receipts.touch()
    child = nursery.start(work, database, 0, receipts)
    until(lambda: "reward" in receipts.read_text())
    restored = copy()
    assert nursery.kill(child) == -signal.SIGKILL

    decisions, rewards = stored(restored)
    assert rewards
    assert decisions.items() <= stored(database)[0].items()
    with belated.Learner(restored) as learner:
        learner.reward(learner.decide(["a", "b"]).id, 1.0)
        status = learner.status()
    assert (status["decisions"], status["rewards"]) == (len(decisions) + 1, len(rewards) + 1)
    belated.Learner(restored, "another", window="1d").close()  # the counter of ids came along
