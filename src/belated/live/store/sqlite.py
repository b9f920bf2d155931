"""SQLite: a file that many processes take turns to write."""

import random
import sqlite3
import time
from collections.abc import Collection, Iterator, Sequence
from pathlib import Path
from typing import Any

from belated.core.errors import BelatedError, quote
from belated.live.errors import StoreError
from belated.live.store import versions
from belated.live.store.backend import RESTORE, Purpose, Rows

LOCK_TIMEOUT = 8.0  # seconds to wait for a lock while nobody commits: its holder is frozen
LONGEST_WAIT = 60.0  # seconds to wait for a lock while others do commit
_SLOWEST_POLL, _FASTEST_POLL = 0.02, 0.001  # seconds; the slowest keeps 32 waiters off the CPU
_BRIEF = 0.1  # seconds, within which most locks are freed
_TURN = 0.25  # seconds between the gaps that a writer leaves for others
_MOST_VALUES = 500  # of one IN. Before version 3.32, a statement takes 999 parameters

_PRAGMAS = (
    "synchronous = EXTRA",  # FULL, and the folder too: deleting the journal is the commit
    "fullfsync = ON",  # macOS's plain fsync stops at the drive's cache
    "secure_delete = ON",  # what is forgotten is overwritten
)
_RIGHTS = "check that the file is still there, and that this user may write to it and its folder"
_REMEDIES = {
    sqlite3.SQLITE_CORRUPT: RESTORE,
    sqlite3.SQLITE_NOTADB: RESTORE,
    sqlite3.SQLITE_ERROR: RESTORE,  # a table or a column is gone
    sqlite3.SQLITE_READONLY: _RIGHTS,
    sqlite3.SQLITE_CANTOPEN: _RIGHTS,
    sqlite3.SQLITE_PERM: _RIGHTS,
}


class SQLite:
    """The backend. It uses the rollback journal on every version of SQLite.

    Versions 3.7.0 to 3.51.2 are reported to corrupt a write-ahead log under concurrent connections,
    and on any version such a log keeps copies of forgotten rows.
    """

    dialect, shared, most_connections = "sqlite", False, 200
    failure: type[Exception] = sqlite3.Error

    def __init__(self, path: str, create: bool) -> None:
        if path in ("", ":memory:") or "\0" in path:
            raise BelatedError(f"a database must be a file, not {quote(path)}; give its path")
        self.name = f"the database {path!r}"
        self._path = Path(path).absolute()
        self._turn_began = time.monotonic()
        self._clock_offset = time.time() - time.monotonic()
        self._touch(create)

    def connect(self) -> sqlite3.Connection:
        uri = f"{self._path.as_uri()}?mode=rw"
        connection = sqlite3.connect(
            uri, timeout=0, uri=True, isolation_level=None, check_same_thread=False
        )
        try:
            for pragma in _PRAGMAS:
                _Transaction(connection, self._path).run(f"PRAGMA {pragma}")
        except sqlite3.Error as error:
            connection.close()
            if _code(error) == sqlite3.SQLITE_NOTADB:
                raise self._not_a_database() from error
            raise
        return connection

    def begin(self, connection: sqlite3.Connection, purpose: Purpose) -> "_Transaction":
        transaction = _Transaction(connection, self._path)
        # A busy writer frees the lock for mere microseconds, so it leaves a gap now and then.
        if purpose != "read" and time.monotonic() - self._turn_began > _TURN:
            time.sleep(2 * _FASTEST_POLL)
            self._turn_began = time.monotonic()
        transaction.run("BEGIN" if purpose == "read" else "BEGIN IMMEDIATE")
        if purpose == "write":
            transaction.version = versions.stored(transaction)
        return transaction

    def remedy(self, error: Exception) -> str | None:
        return _REMEDIES.get(_code(error))

    def adopt(self, connection: sqlite3.Connection) -> None:
        """Undo a switch to the write-ahead log."""
        _Transaction(connection, self._path).run("PRAGMA journal_mode = DELETE")

    def vacuum(self, connection: sqlite3.Connection) -> None:
        """Rewrite the file: secure_delete misses the copies left when rows moved between pages."""
        _Transaction(connection, self._path).run("VACUUM")

    def time(self, transaction: object) -> float:
        """Return what the wall clock would show, had nobody set it since the file was opened."""
        return self._clock_offset + time.monotonic()

    def _touch(self, create: bool) -> None:
        """Create the file if that is allowed. Later connections never do."""
        try:
            if not create and not self._path.exists():
                raise BelatedError(f"{self.name} does not exist; check the path")
            if self._path.is_file() and self._path.stat().st_size == 1:
                raise self._not_a_database()  # SQLite would take it for empty, and overwrite it
            sqlite3.connect(f"{self._path.as_uri()}?mode=rwc", uri=True).close()
        except (OSError, sqlite3.Error) as error:
            raise BelatedError(
                f"cannot open {self.name}; give a file in a folder that exists and may be written"
            ) from error

    def _not_a_database(self) -> StoreError:
        return StoreError(f"{self.name} is not a Belated database; check the path, or {RESTORE}")


class _Transaction:
    lock, size = "", "length"  # a writer already has the whole file to itself
    version: str | None = None

    def __init__(self, connection: sqlite3.Connection, path: Path) -> None:
        self._connection, self._path = connection, path

    def run(self, sql: str, *parameters: Any) -> Rows:
        waits = None
        while True:
            try:
                return self._connection.execute(sql, parameters).fetchall()
            except sqlite3.OperationalError as error:
                waits = waits or _lock_pauses(self._path)
                if _code(error) != sqlite3.SQLITE_BUSY or (pause := next(waits, None)) is None:
                    raise
            time.sleep(pause)

    def insert(self, table: str, columns: Sequence[str], rows: Sequence[Sequence[Any]]) -> None:
        sql = f"INSERT INTO {table} ({', '.join(columns)}) VALUES ({_placeholders(columns)})"
        self._connection.executemany(sql, rows)

    def select(
        self,
        columns: str,
        table: str,
        learner: int,
        key: str,
        values: Collection[Any],
        also: str = "",
        *parameters: Any,
    ) -> Rows:
        return self._run_among(
            f"SELECT {columns} FROM {table}", key, [*values], learner, also, *parameters
        )

    def delete_events(self, learner: int, numbers: Collection[int]) -> None:
        self._run_among("DELETE FROM events", "number", [*numbers], learner)

    def tables(self) -> set[str]:
        ours = "SELECT name FROM sqlite_master WHERE type = 'table' AND name NOT GLOB 'sqlite_*'"
        return {name for (name,) in self.run(ours)}

    def commit(self) -> None:
        self.run("COMMIT")

    def _run_among(
        self, sql: str, key: str, values: list[Any], learner: int, also: str = "", *parameters: Any
    ) -> Rows:
        rows = []
        for first in range(0, len(values), _MOST_VALUES):
            some = values[first : first + _MOST_VALUES]
            where = f"WHERE learner = ? AND {key} IN ({_placeholders(some)})"
            rows += self.run(f"{sql} {where} {also}", learner, *some, *parameters)
        return rows


def is_full(error: BaseException | None) -> bool:
    """Say whether a write found no room. A quota or a limit on a file's size is an I/O error."""
    codes = sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR
    return isinstance(error, sqlite3.Error) and _code(error) in codes


def _lock_pauses(path: Path) -> Iterator[float]:
    """Yield the pauses between tries for a lock, until it is time to give up.

    SQLite's own busy handler polls ever more slowly, so that newcomers starve those who have waited
    longest. This polls ever faster, and goes on while the file keeps changing.
    """
    jitter = random.SystemRandom()  # leaves the caller's seeded generator alone
    started = progressed = time.monotonic()
    seen = None
    while (now := time.monotonic()) - progressed < LOCK_TIMEOUT and now - started < LONGEST_WAIT:
        if (modified := _modified(path)) != seen:
            seen, progressed = modified, now
        crowded = _SLOWEST_POLL / (1 + 4 * (now - started)) * (now - started > _BRIEF)
        yield jitter.uniform(0, max(_FASTEST_POLL, crowded))


def _modified(path: Path) -> int | None:
    try:
        return path.stat().st_mtime_ns
    except OSError:
        return None


def _placeholders(values: Sequence[Any]) -> str:
    return ("?," * len(values))[:-1]


def _code(error: Exception) -> int:
    """Return the primary result code. The driver gives none for text that it cannot decode."""
    return getattr(error, "sqlite_errorcode", sqlite3.SQLITE_CORRUPT) & 0xFF
