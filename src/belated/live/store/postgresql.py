"""PostgreSQL: a server that may restart, freeze or vanish in the middle of any call."""

import math
import re
import time
from collections.abc import Collection, Sequence
from functools import cache
from typing import Any

import psycopg
from psycopg.abc import RV, PQGen
from psycopg.conninfo import conninfo_to_dict

from belated.core.errors import BelatedError
from belated.live.store import versions
from belated.live.store.backend import RESTORE, UNSTORABLE, Purpose, Rows, Transaction

STATEMENT_TIMEOUT = 9.0  # seconds that the server gives a statement, its wait for locks included
# Seconds without an answer, after which the server is taken to be frozen. It is longer than
# `STATEMENT_TIMEOUT`, so that a live server's own error comes first.
SERVER_TIMEOUT = 10.0
IDLE_TIMEOUT = 15.0  # seconds of silence that cost a client its locks; a busy one is never so quiet
_LONGEST_MIGRATION = 3600.0  # seconds that replace `SERVER_TIMEOUT` during a migration
_DEFAULTS = {"connect_timeout": "5", "application_name": "belated"}
_SCHEMA_LOCK = int.from_bytes(b"belated")  # advisory locks are named by numbers

# Belated's own sessions whose client went silent in the middle of a statement.
_STALLED = (
    "SELECT pid FROM pg_stat_activity WHERE application_name = 'belated' "
    "AND datname = current_database() AND usename = current_user AND state = 'active' "
    "AND wait_event_type = 'Client' AND query_start < now() - make_interval(secs => ?)"
)
_GRANT = "grant this user the rights to the database, its schema and Belated's tables"
_REMEDIES = {  # by SQLSTATE
    "22P05": UNSTORABLE,
    "25006": "connect to the primary server, not to a standby",
    "3F000": "create the schema that search_path names, and grant this user the rights to it",
    "42501": _GRANT,
    **dict.fromkeys(("42P01", "42703", "58P01", "XX001", "XX002"), RESTORE),
}
_REFUSALS = {  # of a connection, which carry no SQLSTATE
    r"database .* does not exist|no such database": "create it with createdb, or correct the URL",
    r"role .* does not exist|authentication failed|no password": "check the user and password",
    r"no pg_hba.conf entry": "let this user and machine in, in the server's pg_hba.conf",
    r"permission denied for|not permitted to log in": _GRANT,
}


class PostgreSQL:
    """The backend. It keeps no state in a session, so a pooler may share sessions out."""

    dialect, shared = "postgresql+psycopg", True
    most_connections = 15  # so that six processes fit in the server's default of 100
    failure: type[Exception] = psycopg.Error

    def __init__(self, url: str) -> None:
        given = _parse(url)
        place = ":".join(given[part] for part in ("host", "port") if part in given)
        self.name = f"the database 'postgresql://{place}/{given.get('dbname', '')}'"
        self._options: dict[str, Any] = _DEFAULTS | given | {"client_encoding": "utf8"}
        self._stalled_checked = -math.inf

    def connect(self) -> "_Connection":
        return _Connection.connect(autocommit=True, prepare_threshold=None, **self._options)

    def begin(self, connection: "_Connection", purpose: Purpose) -> "_Transaction":
        transaction = _Transaction(connection)
        if purpose == "migrate":
            connection.silence = _LONGEST_MIGRATION
        found = transaction.run(
            _begin_sql(purpose, connection.info.server_version, STATEMENT_TIMEOUT, IDLE_TIMEOUT)
        )
        transaction.version = found[0][0] if found else None
        if purpose != "read" and time.monotonic() - self._stalled_checked > STATEMENT_TIMEOUT / 2:
            self._stalled_checked = time.monotonic()
            # The server does not count them as idle, so they would keep their locks for ever.
            for (session,) in transaction.run(_STALLED, IDLE_TIMEOUT):
                transaction.run("SELECT pg_terminate_backend(?)", session)
        if purpose == "migrate":
            transaction.run("SELECT pg_advisory_xact_lock(?)", _SCHEMA_LOCK)
            if versions.TABLE in transaction.tables():
                # Every write reads this table first, so this waits for them and holds new ones.
                transaction.run(f"LOCK TABLE {versions.TABLE}")
        return transaction

    def remedy(self, error: Exception) -> str | None:
        if str(error).startswith("must be owner"):
            return "its format must be upgraded, so run belated status once as the tables' owner"
        if state := getattr(error, "sqlstate", None):
            return _REMEDIES.get(state)
        return next((fix for said, fix in _REFUSALS.items() if re.search(said, str(error))), None)

    def adopt(self, connection: object) -> None:
        """There are no lasting settings."""

    def vacuum(self, connection: object) -> None:
        """The server's own vacuuming reclaims deleted rows."""

    def time(self, transaction: Transaction) -> float:
        return float(transaction.run("SELECT extract(epoch FROM clock_timestamp())")[0][0])


@cache
def _begin_sql(purpose: Purpose, server_version: int, statement_timeout: float, idle: float) -> str:
    """Return the SQL that starts a transaction in one round trip, relying on no default."""
    # A writer must see what was committed while it waited for its learner's row.
    level = "REPEATABLE READ READ ONLY" if purpose == "read" else "READ COMMITTED READ WRITE"
    settings = {
        "synchronous_commit": "on",
        "extra_float_digits": 3,  # or numbers come back rounded
        "lock_timeout": 0,
        "statement_timeout": 0 if purpose == "migrate" else round(statement_timeout * 1000),
        "idle_in_transaction_session_timeout": round(idle * 1000),
    }
    if server_version >= 170_000:
        settings["transaction_timeout"] = 0
    if purpose != "migrate":  # stale statistics must not talk the planner out of an index
        settings |= dict.fromkeys(("enable_sort", "enable_seqscan", "jit"), "off")
    local = "".join(f"; SET LOCAL {name} = {value}" for name, value in settings.items())
    return f"BEGIN ISOLATION LEVEL {level}{local}" + f"; {versions.QUERY}" * (purpose == "write")


class _Transaction:
    # Writers get an advisory lock in order of arrival. For a row's lock alone, they race again
    # after each update, and on a busy machine one may lose until its time is up.
    lock = (
        " AND (SELECT pg_advisory_xact_lock(hashtextextended(name, tableoid::bigint))) IS NOT NULL"
        " FOR UPDATE"
    )
    size = "octet_length"
    version: str | None = None

    def __init__(self, connection: psycopg.Connection[Any]) -> None:
        self._cursor = connection.cursor()

    def run(self, sql: str, *parameters: Any) -> Rows:
        cursor = self._cursor.execute(sql.replace("?", "%s"), parameters or None)
        while cursor.nextset():
            pass
        return cursor.fetchall() if cursor.rownumber is not None else []

    def insert(self, table: str, columns: Sequence[str], rows: Sequence[Sequence[Any]]) -> None:
        target = f"{table} ({', '.join(columns)})"
        if len(rows) == 1:  # COPY takes a second trip to the server
            self.run(f"INSERT INTO {target} VALUES ({', '.join('?' * len(columns))})", *rows[0])
            return
        with self._cursor.copy(f"COPY {target} FROM STDIN") as copy:
            for row in rows:
                copy.write_row(row)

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
        if not values:
            return []
        return self.run(
            _select_among(columns, table, key, values, also), [*values], learner, *parameters
        )

    def delete_events(self, learner: int, numbers: Collection[int]) -> None:
        if numbers:
            places = _select_among("ctid AS place", "events", "number", numbers)
            self.run(f"DELETE FROM events WHERE ctid = ANY(ARRAY({places}))", [*numbers], learner)

    def tables(self) -> set[str]:
        visible = "SELECT tablename FROM pg_tables WHERE schemaname = ANY(current_schemas(false))"
        return {name for (name,) in self.run(visible)}

    def commit(self) -> None:
        self._cursor.connection.commit()


def _select_among(
    columns: str, table: str, key: str, values: Collection[Any], also: str = ""
) -> str:
    """Return a SELECT of a learner's rows whose `key` is in an array of values.

    Until it has statistics on a learner, PostgreSQL would answer IN by reading all of the learner's
    rows. With sorting discouraged, only the index on `key` can give an ordered range.
    """
    kind = "text" if isinstance(next(iter(values)), str) else "bigint"
    return (
        f"SELECT found.* FROM unnest(?::{kind}[]) wanted, LATERAL (SELECT {columns} FROM {table} "
        f"WHERE learner = ? AND {key} BETWEEN wanted AND wanted {also} ORDER BY {key}) found"
    )


class _Connection(psycopg.Connection[Any]):
    """Hangs up on a silent server. TCP's timeouts would not: a frozen server's kernel answers.

    Psycopg has no public timeout for an exchange, so this overrides its undocumented `wait`.
    `tests/live/test_dependencies.py` fails if that method changes.
    """

    silence: float | None = None  # seconds, in place of `SERVER_TIMEOUT`

    def wait(self, gen: PQGen[RV], *args: Any, **kwargs: Any) -> RV:
        silence = self.silence or SERVER_TIMEOUT
        try:
            return super().wait(_with_timeout(gen, silence), *args, **kwargs)
        except TimeoutError:
            self.pgconn.finish()
            raise psycopg.OperationalError(f"no answer for {silence:g} seconds") from None


def _with_timeout(exchange: PQGen[RV], silence: float) -> PQGen[RV]:
    """Relay an exchange's polls of its socket, and raise once it has been silent too long.

    Psycopg resumes the generator several times a second, with nothing ready, while it waits.
    """
    heard = time.monotonic()
    try:
        wanted = next(exchange)
        while True:
            if ready := (yield wanted):
                heard = time.monotonic()
            elif time.monotonic() - heard > silence:
                raise TimeoutError
            wanted = exchange.send(ready)
    except StopIteration as end:
        result: RV = end.value
        return result


def _parse(url: str) -> dict[str, str]:
    """Read a URL as libpq does. No error quotes it: a password may be anywhere in a bad one."""
    try:
        given = {key: str(value) for key, value in conninfo_to_dict(url).items()}
    except (psycopg.Error, UnicodeError):
        given = None
    if (
        given is None
        or "\0" in url
        or any("@" in given.get(part, "") for part in ("host", "dbname"))
        or given.get("port", "").strip("0123456789,")
    ):
        raise BelatedError(
            "the PostgreSQL URL is malformed; write postgresql://user:password@host:port/database, "
            "with any @, / or % in the password as %40, %2F or %25"
        )
    return given
