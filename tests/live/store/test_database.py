import os
import sqlite3
import subprocess
import sys
import threading
import time
import traceback
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import pytest

from belated import BelatedError
from belated.live.errors import StoreError, UnavailableError
from belated.live.store import postgresql as postgresql_backend
from belated.live.store import sqlite as sqlite_backend
from belated.live.store.database import Database
from tests.live.store.proxy import Proxy


def insert(connection, key, content=b""):
    connection.run("INSERT INTO snapshots VALUES (?, 'test', ?)", key, content)


def put(store, key, content=b""):
    with store.writing() as connection:
        insert(connection, key, content)


def keys(store):
    with store.reading() as connection:
        return sorted(key for (key,) in connection.run("SELECT learner FROM snapshots"))


def test_only_a_block_that_ends_well_is_stored(database):
    def fail(store):
        with store.writing() as connection:
            insert(connection, 2)
            raise KeyError

    with Database(database) as store:
        put(store, 1)
        with pytest.raises(KeyError):
            fail(store)
        put(store, 3)
    with Database(database, create=False) as store:
        assert keys(store) == [1, 3]


def test_a_broken_constraint_is_unavailable_and_quotes_no_data(database):
    with Database(database) as store:
        put(store, 7654321)
        with pytest.raises(UnavailableError, match="retry with the same id") as caught:
            put(store, 7654321, b"private")
        assert "private" not in str(caught.value)
        assert "7654321" not in str(caught.value)
        put(store, 2)
        assert keys(store) == [2, 7654321]


def test_a_read_sees_one_moment(database):
    with Database(database) as store, ThreadPoolExecutor(1) as pool:
        with store.reading() as connection:
            assert connection.run("SELECT * FROM snapshots") == []
            write = pool.submit(put, store, 1)
            time.sleep(0.2)
            assert connection.run("SELECT * FROM snapshots") == []
        write.result()
        assert keys(store) == [1]


@pytest.mark.parametrize("name", ["a b?mode=ro#%41.db", "läden.db", "file:shop.db"])
def test_a_path_is_taken_literally(tmp_path, monkeypatch, name):
    monkeypatch.chdir(tmp_path)
    for key, address in enumerate([name, tmp_path / name, f"sqlite:///{tmp_path / name}"]):
        with Database(address) as store:
            put(store, key)
            assert keys(store) == list(range(key + 1))
    assert [file.name for file in tmp_path.iterdir()] == [name]


@pytest.mark.parametrize("address", ["", ":memory:", "sqlite://", "a\0b", "no/such.db", ".", None])
def test_an_address_that_cannot_be_durable_is_refused(tmp_path, monkeypatch, address):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(BelatedError, match="give") as caught:
        Database(address)
    assert not isinstance(caught.value, UnavailableError)
    assert not list(tmp_path.iterdir())


def test_without_create_no_file_is_made_or_filled(sqlite):
    with pytest.raises(BelatedError, match="does not exist"):
        Database(sqlite, create=False)
    assert not Path(sqlite).exists()
    Path(sqlite).touch()
    with pytest.raises(BelatedError, match="holds no learners"):
        Database(sqlite, create=False)
    assert Path(sqlite).read_bytes() == b""


def test_nothing_is_acknowledged_into_a_deleted_file(sqlite):
    with Database(sqlite) as store:
        Path(sqlite).unlink()
        for _ in range(2):  # on the old connection, then on a new one
            with pytest.raises(StoreError, match="check that the file is still there"):
                put(store, 1)
    assert not Path(sqlite).exists()


@pytest.mark.parametrize("scheme", ["postgres", "postgresql+psycopg"])
def test_each_spelling_of_a_postgresql_url_opens_it(postgresql, scheme):
    with Database(postgresql.replace("postgresql", scheme)) as store:
        put(store, 1)
    with Database(postgresql) as store:
        assert keys(store) == [1]


@pytest.mark.parametrize(
    "address",
    [
        "postgresql://belated:sesame@{server}/postgres",
        "postgresql://belated@{server}/postgres?password=sesame",
        "postgresql://belated:sesame%zz@{server}/postgres",
        "postgresql://belated:open@sesame@{server}/postgres",
        "postgresql://belated:open/sesame@{server}/postgres",
        "postgresql:/belated:sesame@{server}/postgres",
        "mysql://belated:sesame@{server}/postgres",
        "user=belated password=sesame",
    ],
)
def test_no_error_shows_a_password(cluster, address):
    with pytest.raises(BelatedError) as caught:
        Database(address.format(server=f"127.0.0.1:{cluster.port}"))
    assert "sesame" not in "".join(traceback.format_exception(caught.value))


def test_a_missing_driver_names_the_extra(postgresql, monkeypatch):
    monkeypatch.delitem(sys.modules, postgresql_backend.__name__)
    monkeypatch.setitem(sys.modules, "psycopg", None)
    with pytest.raises(BelatedError, match="'postgres' extra"):
        Database(postgresql)


@pytest.fixture(scope="module")
def quick_commits():
    """This file keeps the real syncs, in place of the fixture that turns them off."""


def test_sqlite_syncs_fully_and_leaves_the_write_ahead_log(sqlite):
    Database(sqlite).close()
    with closing(sqlite3.connect(sqlite)) as other:
        other.execute("PRAGMA journal_mode = WAL")
    with Database(sqlite) as store, store.writing() as connection:
        assert connection.run("PRAGMA journal_mode") == [("delete",)]
        assert connection.run("PRAGMA synchronous") == [(3,)]  # EXTRA


def test_sqlite_overwrites_what_is_deleted(sqlite):
    def traces():
        return sum(file.read_bytes().count(b"private") for file in Path(sqlite).parent.iterdir())

    with Database(sqlite) as store:
        put(store, 1, b"private" * 5000)
        assert traces()
        with store.writing() as connection:
            connection.run("DELETE FROM snapshots")
        assert not traces()


def test_a_sqlite_writer_that_never_rests_lets_another_in(sqlite):
    done = threading.Event()

    def hog(store):
        while not done.is_set():
            with store.writing():
                time.sleep(0.05)

    with Database(sqlite) as first, Database(sqlite) as second, ThreadPoolExecutor(1) as pool:
        hogging = pool.submit(hog, first)
        try:
            for key in range(3):
                time.sleep(0.05)
                put(second, key)
        finally:
            done.set()
        hogging.result()
        assert keys(first) == [0, 1, 2]


def test_a_frozen_sqlite_reader_fails_a_commit_whole(sqlite, monkeypatch):
    monkeypatch.setattr(sqlite_backend, "LOCK_TIMEOUT", 0.2)
    with Database(sqlite) as store:
        with store.reading() as reader:
            reader.run("SELECT * FROM snapshots")
            with pytest.raises(UnavailableError, match="locked"):
                put(store, 1)
        put(store, 2)
        assert keys(store) == [2]


def test_a_commit_survives_a_crash_of_a_server_that_would_not_wait_for_it(cluster, postgresql):
    assert cluster.execute("SHOW synchronous_commit") == [("off",)]
    with Database(postgresql) as store:
        put(store, 1)
        cluster.crash()
        cluster.start()
        assert keys(store) == [1]  # and the pool's dead connection costs no error


def test_a_frozen_server_is_given_up_on_and_found_again(postgresql, monkeypatch):
    with Proxy(postgresql) as proxy, Database(proxy.url) as store:
        with monkeypatch.context() as patch:
            patch.setattr(postgresql_backend, "SERVER_TIMEOUT", 1.1)
            proxy.frozen = True
            with pytest.raises(UnavailableError, match="no answer"):
                put(store, 1)
        proxy.frozen = False
        put(store, 2)
        assert keys(store) == [2]


def test_a_client_frozen_inside_a_statement_loses_its_lock(postgresql, monkeypatch):
    def stall(frozen, other):
        with frozen.writing() as connection:
            connection.run("SELECT * FROM snapshots FOR UPDATE")
            with connection._cursor.copy("COPY snapshots FROM STDIN"):  # as a batch of rows is sent
                monkeypatch.setattr(postgresql_backend, "IDLE_TIMEOUT", 0.5)
                monkeypatch.setattr(postgresql_backend, "STATEMENT_TIMEOUT", 1.0)
                time.sleep(0.6)
                with other.writing() as second:
                    second.run("UPDATE snapshots SET learner = 2")

    with Database(postgresql) as frozen, Database(postgresql) as other:
        put(frozen, 1)
        with pytest.raises(Exception, match=r"terminating|closed|lost"):
            stall(frozen, other)
        assert keys(other) == [2]


FORK = """
import os, sys
from belated.live.store.database import Database

def driver():
    with store.reading() as connection:
        assert connection.run("SELECT count(*) FROM events") == [(0,)]
        return getattr(connection, "_connection", None) or connection._cursor.connection

store = Database(sys.argv[1])
parents = driver()
if os.fork() == 0:
    assert driver() is not parents
    store.close()
    sys.exit()
assert os.wait()[1] == 0
assert driver() is parents
"""


@pytest.mark.skipif(not hasattr(os, "fork"), reason="this system does not fork")
def test_a_forked_child_leaves_its_parents_connection_alone(database):
    subprocess.run([sys.executable, "-c", FORK, database], check=True)
