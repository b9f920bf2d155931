"""What an executor and its driver say to each other, over a pair of pipes."""

import pickle
import threading
from collections.abc import Iterator
from contextlib import suppress
from typing import IO, Any, NamedTuple


class Ready(NamedTuple):
    """The cluster has passed its checks."""

    cpus: int


class Failure(NamedTuple):
    """The cluster cannot be used, or can be no longer."""

    message: str


class Bundle(NamedTuple):
    """A module or data file of the user's, by the paths that it takes in a worker's folder."""

    number: int
    files: dict[str, bytes]


class Task(NamedTuple):
    """A pickled call, and the numbers of the bundles that it needs."""

    number: int
    call: bytes
    bundles: list[int]


class Outcome(NamedTuple):
    """A task's pickled result or exception."""

    number: int
    failed: bool
    value: bytes


class Evicted(NamedTuple):
    """Ray has killed a task, because its node was out of memory."""

    number: int


class Channel:
    """One end of the pipes. Any thread may send, and one reads."""

    def __init__(self, incoming: IO[bytes], outgoing: IO[bytes]) -> None:
        self._incoming, self._outgoing = incoming, outgoing
        self._sending = threading.Lock()

    def send(self, message: object) -> None:
        """Send a message. That the other side has gone is found by reading."""
        with self._sending, suppress(OSError, ValueError):
            pickle.dump(message, self._outgoing, pickle.HIGHEST_PROTOCOL)
            self._outgoing.flush()

    def end(self) -> None:
        """Send no more. Closing is not enough, since a forked process may hold the pipe open."""
        self.send(None)
        with self._sending, suppress(OSError):
            self._outgoing.close()

    def __iter__(self) -> Iterator[Any]:
        with suppress(EOFError, pickle.UnpicklingError):
            while (message := pickle.load(self._incoming)) is not None:
                yield message
