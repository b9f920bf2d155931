"""From a database of format 1 to format 2."""

import signal
import sqlite3
import subprocess
import sys
from contextlib import closing

import psycopg
import pytest

import belated
from belated.live.store import postgresql as postgresql_backend
from belated.live.store import versions
from tests.live.conftest import cluster, postgresql  # noqa: F401
from tests.live.worlds import exported
from tests.promises import samples
from tests.promises.test_formats import database, version  # noqa: F401

NOW, YEAR = samples.START + 41 * samples.HOUR, 365 * 24 * samples.HOUR
KILLED = """
import os, sys, sqlalchemy, belated

def kill(connection, cursor, statement, *_):
    if sys.argv[2] in statement:
        os.kill(os.getpid(), 9)

sqlalchemy.event.listen(sqlalchemy.Engine, "after_cursor_execute", kill)
belated.Learner(sys.argv[1], "offers")
"""


@pytest.fixture
def old(database):  # noqa: F811
    """The address of the sample, and a function that runs SQL in it."""

    def run(sql):
        connect = psycopg.connect if "://" in address else sqlite3.connect
        with closing(connect(address)) as connection:
            cursor = connection.execute(sql)
            rows = cursor.fetchall() if cursor.description else None
            connection.commit()
            return rows

    address = str(database)
    return address, run


def opened(address):
    return belated.Learner(address, "offers", clock=lambda: NOW)


@pytest.mark.parametrize("moment", ["DROP TABLE snapshots", "UPDATE belated_version"])
def test_a_migration_that_is_killed_leaves_format_1_whole(old, moment):
    address, run = old
    before = run("SELECT * FROM events ORDER BY learner, number")
    killed = subprocess.run([sys.executable, "-c", KILLED, address, moment])
    assert (killed.returncode, run("SELECT * FROM belated_version")) == (-signal.SIGKILL, [("1",)])
    assert run("SELECT * FROM events ORDER BY learner, number") == before
    opened(address).close()
    after = run("SELECT * FROM events ORDER BY learner, number")
    assert (after, run("SELECT * FROM belated_version")) == (
        [(*row, *[None] * 6) for row in before],
        [("2",)],
    )


def test_old_decisions_can_be_retried_forgotten_and_retired(old):
    offers = [{"id": "coupon", "features": {"price": 9.5}}, "reminder"]
    with opened(old[0]) as shop:
        [first] = exported(shop).filter(id="open").select("id", "action", "probability").rows()
        again = shop.decide(offers, id="open", subject="kept", default="reminder")
        assert again == belated.Decision(*first)
        with pytest.raises(belated.BelatedError, match="another request"):
            shop.decide(offers[::-1], id="open", subject="kept", default="reminder")
        assert not shop.status()["vacuum_owed"]
        shop.forget("kept")
        shop.change(retention="1d")
        assert [shop.status()[key] for key in ("decisions", "rewards", "retired")] == [40, 20, 17]


def test_times_that_a_wrong_clock_froze_are_restored(old):
    address, run = old
    ahead, later = NOW + 100 * YEAR, "learner = 1 AND number > 20"
    true = run(f"SELECT stamp, at FROM events WHERE {later} ORDER BY number")
    run(f"UPDATE events SET stamp = {ahead}, at = {ahead} WHERE {later}")
    run(f"UPDATE learners SET last_stamp = {ahead} WHERE id = 1")
    with opened(address) as shop:
        assert [shop.status()[key] for key in ("rewards", "late", "pending")] == [20, 1, 24]
    assert run(f"SELECT stamp, at FROM events WHERE {later} ORDER BY number") == true


def test_an_early_reward_that_was_joined_no_longer_waits(old):
    address, run = old
    run("UPDATE events SET early = true WHERE kind = 'reward' AND decision = 'd38'")
    with opened(address) as shop:
        assert [shop.status()[key] for key in ("early", "rewards")] == [1, 20]


@pytest.mark.parametrize("database", ["sqlite"], indirect=True)
def test_a_scrub_that_format_1_left_undone_is_owed(old):
    address, run = old
    run("PRAGMA user_version = 0")
    with opened(address) as shop:
        assert shop.status()["vacuum_owed"]


@pytest.mark.parametrize("database", ["postgresql"], indirect=True)
def test_a_migration_may_outlast_the_limits_on_a_statement(old, monkeypatch):
    def slowly(connection):
        connection.exec_driver_sql("SELECT pg_sleep(2.5)")
        upgrade(connection)

    upgrade = versions.upgrade
    monkeypatch.setattr(versions, "upgrade", slowly)
    monkeypatch.setattr(postgresql_backend, "STATEMENT_TIMEOUT", 1.5)
    monkeypatch.setattr(postgresql_backend, "SERVER_TIMEOUT", 1.5)
    opened(old[0]).close()
    assert old[1]("SELECT * FROM belated_version") == [("2",)]


@pytest.mark.parametrize("database", ["postgresql"], indirect=True)
def test_a_role_that_does_not_own_the_tables_keeps_its_rights(old, cluster):  # noqa: F811
    address, run = old
    cluster.execute(f"""CREATE USER "The app" PASSWORD '{cluster.password}'""")
    run('GRANT SELECT, INSERT, UPDATE, DELETE ON ALL TABLES IN SCHEMA public TO "The app"')
    theirs = address.replace("belated:", "The%20app:")
    with pytest.raises(belated.BelatedError, match="once as the tables' owner"):
        opened(theirs)
    opened(address).close()
    with opened(theirs) as shop:
        shop.decide(["coupon"], subject="kept")
        shop.forget("kept")
        assert shop.status()["decisions"] == 40
