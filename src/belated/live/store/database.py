"""Transactions on SQLite or PostgreSQL. A failure says whether to retry, or else what to mend."""

import os
import re
import time
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, closing, contextmanager, suppress
from typing import Any, Self

from belated.core import extras
from belated.core.errors import BelatedError, quote
from belated.core.files import StrPath
from belated.live.errors import RefusalError, StoreError, UnavailableError
from belated.live.store import versions
from belated.live.store.backend import UNSTORABLE, Backend, Purpose, Transaction
from belated.live.store.pool import Pool
from belated.live.store.sqlite import SQLite, is_full

# A pooled connection that fails within this many seconds had died while idle: another may work.
_AT_ONCE = 1.0
CLOSED = "the learner has been closed; open it again, and retry"


class Database:
    """A path, `sqlite:///path` or `postgresql://...`, brought to the current format on opening.

    Any thread may use it, and so may a forked child, which makes its own connections.

    Attributes:
        stopped: Once it is set, every transaction is refused, which ends any long job.
    """

    def __init__(self, address: StrPath, *, create: bool = True) -> None:
        backend = self._backend = _backend(address, create)
        self.name, self.is_file, self.stopped = backend.name, not backend.shared, False
        self._pools: dict[int, Pool] = {}  # by process, since a fork's parent keeps its own
        try:
            self._migrate(create)
        except BaseException:
            self.close()
            raise

    def reading(self) -> AbstractContextManager[Transaction]:
        """Read the database as of one moment. Be brief: on SQLite, a reader holds up commits."""
        return self._transaction("read")

    def writing(self) -> AbstractContextManager[Transaction]:
        """Run one transaction, which is durable when the block has ended without an error."""
        return self._transaction("write")

    def vacuum(self) -> None:
        """Remove what traces of deleted rows can be removed. It holds up every other call."""
        with self._translating(), closing(self._backend.connect()) as connection:
            self._backend.vacuum(connection)

    def lacks_room(self, error: UnavailableError) -> bool:
        """Say whether a failure came from a full disk under a SQLite file."""
        return is_full(error.__cause__)

    def time(self) -> float:
        """Return a second opinion of the time, which setting this machine's clock leaves alone."""
        with self.reading() as transaction:
            return self._backend.time(transaction)

    def unstorable(self, texts: Iterable[str]) -> str | None:
        """Return a character of the texts that the database's encoding lacks, if there is one."""
        if self.is_file:
            return None
        rare = "".join(sorted({one for text in texts if not text.isascii() for one in text}))
        if not rare or self._holds(rare):
            return None
        return next(one for one in rare if not one.isascii() and not self._holds(one))

    def close(self) -> None:
        """Release this process's connections."""
        self.stopped = True
        self._pool().empty()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _holds(self, text: str) -> bool:
        try:
            with self.reading() as transaction:
                transaction.run("SELECT length(?)", text)
        except (StoreError, UnavailableError):
            raise
        except RefusalError:
            return False
        return True

    def _migrate(self, create: bool) -> None:
        backend = self._backend
        with self.reading() as transaction:
            found = versions.examine(transaction, self.name, shared=backend.shared)
        if found is None and not create:
            raise BelatedError(f"{self.name} holds no learners; check the address")
        if found != versions.CURRENT:
            with self._translating():
                versions.migrate(backend)
        if self.is_file:
            self._pool().empty()  # a change of journal needs the file to itself
            with self._translating(), closing(backend.connect()) as connection:
                backend.adopt(connection)

    @contextmanager
    def _transaction(self, purpose: Purpose) -> Iterator[Transaction]:
        if self.stopped:
            raise UnavailableError(CLOSED)
        pool, sound = self._pool(), False
        try:
            connection, transaction = self._begin(pool, purpose)
            try:
                if purpose == "write" and transaction.version != versions.CURRENT:
                    raise StoreError(versions.mismatch(self.name, transaction.version))
                yield transaction
                transaction.commit()
                sound = True
            except RefusalError:  # a caller's mistake is not worth a new connection
                with suppress(self._backend.failure):
                    connection.rollback()
                    sound = True
                raise
            finally:
                pool.give_back(connection, sound=sound and not self.stopped)
        except self._backend.failure as failure:
            raise self._explained(failure) from failure

    def _begin(
        self, pool: Pool, purpose: Purpose, *, retry: bool = True
    ) -> tuple[Any, Transaction]:
        started, connection = time.monotonic(), pool.take()
        try:
            return connection, self._backend.begin(connection, purpose)
        except BaseException:
            dead = getattr(connection, "closed", False)
            pool.give_back(connection, sound=False)
            if not (dead and retry and time.monotonic() - started < _AT_ONCE):
                raise
        pool.empty()  # the other idle ones have died too
        return self._begin(pool, purpose, retry=False)

    def _pool(self) -> Pool:
        if (process := os.getpid()) not in self._pools:
            self._pools[process] = Pool(self._backend)
        return self._pools[process]

    @contextmanager
    def _translating(self) -> Iterator[None]:
        try:
            yield
        except self._backend.failure as failure:
            raise self._explained(failure) from failure

    def _explained(self, error: Exception) -> RefusalError:
        # The driver's first line names the cause. The rest may quote what was being stored.
        cause, remedy = str(error).strip().partition("\n")[0], self._backend.remedy(error)
        if remedy is None:
            return UnavailableError(f"{self.name} is unavailable ({cause}); retry with the same id")
        if remedy == UNSTORABLE:
            return RefusalError(f"{self.name} cannot store this ({cause}); {remedy}")
        return StoreError(f"{self.name} cannot be used ({cause}); {remedy}")


def _backend(address: StrPath, create: bool) -> Backend:
    kinds = "give a file's path, sqlite:///path or postgresql://user@host/database"
    if isinstance(address, os.PathLike):
        return SQLite(os.fspath(address), create)
    if not isinstance(address, str):
        raise BelatedError(f"a {type(address).__name__} is not a database's address; {kinds}")
    if address.startswith("sqlite:///"):
        path = address.removeprefix("sqlite:///")
        if "?" in path and not os.path.exists(path):  # noqa: PTH110  Path's may raise
            raise BelatedError(
                f"a SQLite URL takes no parameters, such as {quote(path.partition('?')[2])}; "
                "leave them out, since Belated sets its own"
            )
        return SQLite(path, create)
    if url := re.fullmatch(r"postgres(?:ql)?(?:\+psycopg)?://(.*)", address, re.DOTALL):
        extras.require("postgres")
        from belated.live.store.postgresql import PostgreSQL

        return PostgreSQL(f"postgresql://{url[1]}")
    # What follows a scheme may be a password, so it is not quoted.
    if start := re.search(r"[\w+]*://|^postgres(?:ql)?:|\bpassword=", address):
        raise BelatedError(f"cannot open an address with {quote(start[0])} in it; {kinds}")
    return SQLite(address, create)
