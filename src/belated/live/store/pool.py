"""A process's idle connections. SQLAlchemy's pool would add a tenth to the cost of a decision."""

import queue
from contextlib import suppress
from typing import Any

from belated.live.errors import UnavailableError
from belated.live.store.backend import Backend

_MOST_IDLE = 5
_PATIENCE = 9.0  # seconds to wait while every connection is in use


class Pool:
    """Lends the connection that was used last, since it has the warmest cache."""

    def __init__(self, backend: Backend) -> None:
        self._backend, self._idle = backend, list[Any]()
        self._permits = queue.SimpleQueue[None]()
        for _ in range(backend.most_connections):
            self._permits.put(None)

    def take(self) -> Any:
        """Return a connection, which must be given back."""
        try:
            self._permits.get(timeout=_PATIENCE)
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

    def give_back(self, connection: Any, *, sound: bool) -> None:
        """Keep a connection that is outside any transaction. Closing any other frees its locks."""
        self._permits.put(None)
        if sound and len(self._idle) < _MOST_IDLE:
            self._idle.append(connection)
        else:
            connection.close()

    def empty(self) -> None:
        """Close the idle connections."""
        with suppress(IndexError):
            while True:
                self._idle.pop().close()
