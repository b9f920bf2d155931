"""Transactions on SQLite or PostgreSQL. A failure says whether to retry, or else what to mend."""

import os
import queue
import re
import time
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, closing, contextmanager, suppress
from typing import Any, Self

from belated.core import extras
from belated.core.errors import BelatedError, quote
from belated.core.files import StrPath
from belated.live.errors import CLOSED, RefusalError, StoreError, UnavailableError
from belated.live.store import versions
from belated.live.store.backend import UNSTORABLE, Backend, Purpose, Transaction
from belated.live.store.sqlite import SQLite, is_full

_MOST_IDLE = 5  # connections that a process keeps: its writer's, a fit's, and a few readers'
_POOL_TIMEOUT = 9.0  # seconds to wait while every connection is in use
# A pooled connection that fails within this many seconds had died while idle, so another may work.
_DEAD_WITHIN = 1.0


class _Pool:
    """A process's connections. SQLAlchemy's pool would add a tenth to the cost of a decision.

    It lends the connection that was used last, since that has the warmest cache.
    """

    def __init__(self, backend: Backend) -> None:
        self._backend, self._idle = backend, list[Any]()
        self._permits = queue.SimpleQueue[None]()
        for _ in range(backend.most_connections):
            self._permits.put(None)

    def take(self) -> Any:
        """Return a connection, which must be given back."""
        try:
            self._permits.get(timeout=_POOL_TIMEOUT)
        except queue.Empty:
            raise UnavailableError(
                f"every connection to {self._backend.name} is busy; retry with the same id"
            ) from None
        try:
            with suppress(IndexError):
                return self._idle.pop()
            return self._backend.connect()
        except BaseException:
            self._permits.put(None)
            raise

    def give_back(self, connection: Any, *, reusable: bool) -> None:
        """Keep a connection that is outside any transaction. Close any other, to free its locks."""
        self._permits.put(None)
        if reusable and len(self._idle) < _MOST_IDLE:
            self._idle.append(connection)
        else:
            connection.close()

    def empty(self) -> None:
        """Close the idle connections."""
        with suppress(IndexError):
            while True:
                self._idle.pop().close()


class Database:
    """A path, `sqlite:///path` or `postgresql://...`, migrated to the current format on opening.

    Any thread may use it, and so may a forked child, which makes its own connections.

    Attributes:
        stopped: Once this is set, every transaction is refused, which ends any long job.
    """

    def __init__(self, address: StrPath, *, create: bool = True) -> None:
        backend = self._backend = _backend(address, create)
        self.name, self.is_file, self.stopped = backend.name, not backend.shared, False
        self._pools: dict[int, _Pool] = {}  # by process, since a fork's parent keeps its own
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
        """Return the time by a clock that setting this machine's clock does not move."""
        with self.reading() as transaction:
            return self._backend.time(transaction)

    def unstorable(self, texts: Iterable[str]) -> str | None:
        """Return a character of the texts that the database's encoding lacks, if there is one."""
        if self.is_file:
            return None
        rare = "".join(sorted({one for text in texts if not text.isascii() for one in text}))
        if not rare or self._can_store(rare):
            return None
        return next(one for one in rare if not one.isascii() and not self._can_store(one))

    def close(self) -> None:
        """Release this process's connections."""
        self.stopped = True
        self._pool().empty()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _can_store(self, text: str) -> bool:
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
        pool, reusable = self._pool(), False
        try:
            connection, transaction = self._begin(pool, purpose)
            try:
                if purpose == "write" and transaction.version != versions.CURRENT:
                    raise StoreError(versions.mismatch(self.name, transaction.version))
                yield transaction
                transaction.commit()
                reusable = True
            except RefusalError:  # a caller's mistake is not worth a new connection
                with suppress(self._backend.failure):
                    connection.rollback()
                    reusable = True
                raise
            finally:
                pool.give_back(connection, reusable=reusable and not self.stopped)
        except self._backend.failure as failure:
            raise self._translated(failure) from failure

    def _begin(
        self, pool: _Pool, purpose: Purpose, *, retry: bool = True
    ) -> tuple[Any, Transaction]:
        started, connection = time.monotonic(), pool.take()
        try:
            return connection, self._backend.begin(connection, purpose)
        except BaseException:
            dead = getattr(connection, "closed", False)
            pool.give_back(connection, reusable=False)
            if not (dead and retry and time.monotonic() - started < _DEAD_WITHIN):
                raise
        pool.empty()  # the other idle ones have died too
        return self._begin(pool, purpose, retry=False)

    def _pool(self) -> _Pool:
        if (process := os.getpid()) not in self._pools:
            self._pools[process] = _Pool(self._backend)
        return self._pools[process]

    @contextmanager
    def _translating(self) -> Iterator[None]:
        try:
            yield
        except self._backend.failure as failure:
            raise self._translated(failure) from failure

    def _translated(self, error: Exception) -> RefusalError:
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
