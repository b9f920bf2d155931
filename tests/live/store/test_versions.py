import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import psycopg
import pytest
from alembic.script import ScriptDirectory

from belated import BelatedError
from belated.live.errors import RefusalError
from belated.live.store import versions
from belated.live.store.database import Database
from belated.live.store.rows import Event


def test_the_migrations_give_exactly_the_tables_and_columns_that_are_used(database):
    with Database(database) as store, store.writing() as transaction:
        assert transaction.tables() == {*versions.TABLES, versions.TABLE}
        transaction.insert("events", Event._fields, [row := Event(1, 2, "kind", 3.0, 4.0, 5.0)])
        assert transaction.run("SELECT * FROM events") == [row]


def test_the_known_versions_are_those_of_the_scripts():
    scripts = ScriptDirectory(str(versions.MIGRATIONS)).walk_revisions()
    assert tuple(script.revision for script in scripts) == versions.KNOWN[::-1]


def test_a_failed_migration_leaves_nothing_behind(database, monkeypatch):
    upgrade = versions.upgrade

    def interrupted(connection):
        upgrade(connection)
        raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr(versions, "upgrade", interrupted)
        with pytest.raises(KeyboardInterrupt):
            Database(database)
    with pytest.raises(BelatedError, match="holds no learners"):
        Database(database, create=False)
    Database(database).close()


def test_threads_may_migrate_different_databases_at_once(tmp_path):
    paths = [tmp_path / f"{number % 4}.db" for number in range(8)]
    with ThreadPoolExecutor(8) as pool:
        for store in pool.map(Database, paths):
            with store, store.reading() as connection:
                assert connection.tables() > versions.TABLES


def test_a_newer_format_is_refused_on_opening_and_by_every_write(database):
    with Database(database) as store:
        with store.writing() as connection:
            connection.run("UPDATE belated_version SET version_num = '99'")
        with pytest.raises(RefusalError, match=r"'99'.*upgrade Belated"), store.writing():
            pass
    with pytest.raises(BelatedError, match=r"'99'.*upgrade Belated"):
        Database(database)


@pytest.mark.parametrize("table", ["orders", "events", "alembic_version"])
@pytest.mark.parametrize("journal", ["delete", "wal"])
def test_another_applications_file_is_refused_untouched(sqlite, table, journal):
    with closing(sqlite3.connect(sqlite)) as other:
        other.executescript(f"PRAGMA journal_mode = {journal}; CREATE TABLE {table} (version_num)")
    before = Path(sqlite).read_bytes()
    with pytest.raises(BelatedError, match=f"not a Belated database.*'{table}'"):
        Database(sqlite)
    assert [file.read_bytes() for file in Path(sqlite).parent.iterdir()] == [before]


@pytest.mark.parametrize("junk", [b"x", b"\n", b"id,reward\n" * 500, b"SQLite format 3\0" * 99])
def test_junk_is_refused_untouched(sqlite, junk):
    Path(sqlite).write_bytes(junk)
    with pytest.raises(BelatedError, match="not a Belated database"):
        Database(sqlite)
    assert Path(sqlite).read_bytes() == junk


def test_postgresql_may_be_shared_unless_a_table_name_is_taken(postgresql):
    with psycopg.connect(postgresql, autocommit=True) as other:
        other.execute("CREATE TABLE alembic_version AS SELECT 'theirs' AS version_num")
        other.execute("CREATE TABLE events (id int)")
        with pytest.raises(BelatedError, match=r"not a Belated database.*'events'"):
            Database(postgresql)
        other.execute("CREATE SCHEMA apart")
        Database(postgresql + "?options=-csearch_path%3Dapart").close()
        other.execute("DROP TABLE events")
        Database(postgresql).close()
        assert other.execute("SELECT * FROM alembic_version").fetchall() == [("theirs",)]
