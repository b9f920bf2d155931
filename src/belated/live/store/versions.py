"""Finds which format a database is in, and migrates it to the current one."""

import threading
from pathlib import Path
from typing import Any

from belated.core.errors import BelatedError, quote
from belated.live.store.backend import Backend, Transaction

KNOWN = ("1", "2")  # the revisions in migrations/, listed so that opening need not import Alembic
CURRENT = KNOWN[-1]
TABLE = "belated_version"  # not Alembic's default, which another application may be using
QUERY = f"SELECT version_num FROM {TABLE}"
MIGRATIONS = Path(__file__).with_name("migrations")
TABLES = {"learners", "events", "action_sets", "retired", "unvacuumed", "snapshots"}
TABLES |= {"states", "exposures", "moves", "totals"}

_ALEMBIC = threading.Lock()  # it keeps the running migration in global variables


def stored(transaction: Transaction) -> str | None:
    """Return the format's version, from a database that has Belated's tables."""
    return next((found for (found,) in transaction.run(QUERY)), None)


def examine(transaction: Transaction, name: str, *, shared: bool) -> str | None:
    """Return a database's version, or None if it is new. Refuse a foreign or a newer one."""
    tables = transaction.tables()
    if TABLE in tables:
        if (found := stored(transaction)) not in KNOWN:
            raise BelatedError(mismatch(name, found))
        return found
    if foreign := tables & TABLES if shared else tables:
        raise BelatedError(
            f"{name} is not a Belated database: it has another application's table "
            f"{quote(min(foreign))}; give Belated a database of its own"
        )
    return None


def mismatch(name: str, found: str | None) -> str:
    """Return the message for a database whose version is missing or too new."""
    if found is None:
        return f"{name} has lost its format version; restore it from a backup"
    return (
        f"{name} is in format {quote(found)}, from a newer Belated, and this one writes "
        f"format {CURRENT!r}; upgrade Belated"
    )


def migrate(backend: Backend) -> None:
    """Bring a database to the current format, in one transaction that keeps writers out."""
    import alembic.command  # noqa: F401  slow to import, so not under the lock
    import sqlalchemy as sa

    url = f"{backend.dialect}://"
    try:
        with sa.create_engine(
            url, creator=backend.connect, poolclass=sa.NullPool
        ).connect() as lent:
            transaction = backend.begin(lent.connection.dbapi_connection, "migrate")
            # Another process may have done it while this one waited for the lock.
            if examine(transaction, backend.name, shared=backend.shared) != CURRENT:
                lent.begin()  # or Alembic would commit each step
                upgrade(lent)
            transaction.commit()
    except sa.exc.DBAPIError as error:
        raise error.orig or error from None


def upgrade(connection: Any) -> None:
    """Run the missing migrations, inside the caller's transaction and under the caller's lock."""
    from alembic import command
    from alembic.config import Config

    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", str(MIGRATIONS).replace("%", "%%"))
    with _ALEMBIC:
        command.upgrade(config, CURRENT)
