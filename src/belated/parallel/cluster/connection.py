"""The executor's side of its driver process, and the messages that the two exchange."""

import os
import pickle
import shutil
import signal
import subprocess
import sys
import tempfile
import threading
from collections.abc import Iterator
from concurrent.futures import Future
from contextlib import suppress
from pathlib import Path
from typing import IO, Any, NamedTuple

from belated.core import extras
from belated.core.errors import BelatedError
from belated.parallel.cluster.network import LOCAL, joining_environment, private_environment
from belated.parallel.cluster.packing import import_path

_LONGEST_TEMP = 20  # characters: Ray adds most of the 103 that a socket's path may have
_EXIT_SECONDS = 10  # after which a driver is taken to have hung


class Ready(NamedTuple):
    """The cluster has passed its checks."""

    cpus: int


class Failure(NamedTuple):
    """The cluster cannot be used, or has stopped working."""

    message: str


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
        """Send a message. A closed pipe is ignored here, and is noticed by the reader."""
        with self._sending, suppress(OSError, ValueError):
            pickle.dump(message, self._outgoing, pickle.HIGHEST_PROTOCOL)
            self._outgoing.flush()

    def end(self) -> None:
        """Tell the other side to stop reading. A forked process may hold a closed pipe open."""
        self.send(None)
        with self._sending, suppress(OSError):
            self._outgoing.close()

    def __iter__(self) -> Iterator[Any]:
        with suppress(EOFError, pickle.UnpicklingError):
            while (message := pickle.load(self._incoming)) is not None:
                yield message


class DriverProcess:
    """A running driver, and the channel to it."""

    def __init__(self, address: str, cpus: int) -> None:
        extras.require("ray")
        is_short = len(tempfile.gettempdir()) <= _LONGEST_TEMP or os.name != "posix"
        self._folder = folder = Path(tempfile.mkdtemp("", "belated-", None if is_short else "/tmp"))
        settings = private_environment(folder) if address == LOCAL else joining_environment()
        driver = [sys.executable, "-m", "belated.parallel.cluster.driver"]
        self._log = tempfile.TemporaryFile()  # noqa: SIM115  # it lives as long as the driver
        self._process = subprocess.Popen(
            [*driver, address, str(cpus), folder],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=self._log,
            cwd=folder,  # Ray puts its driver's folder first on each worker's import path
            env=settings | {"PYTHONPATH": os.pathsep.join(import_path())},
            start_new_session=True,  # Ctrl-C is for the caller to act on
        )
        assert self._process.stdin
        assert self._process.stdout
        self._output = self._process.stdout
        self.channel = Channel(self._output, self._process.stdin)

    def last_output(self) -> str:
        """Return the last line that the driver wrote, which may say why it died."""
        self._log.seek(0)
        lines = self._log.read().decode(errors="replace").strip().splitlines()
        return lines[-1][-200:] if lines else "it gave no reason"

    def close(self) -> None:
        """End the driver, and with it a private cluster, and remove their files."""
        self.channel.end()
        with suppress(subprocess.TimeoutExpired):
            self._process.wait(_EXIT_SECONDS)
        if hasattr(os, "killpg"):
            with suppress(OSError):  # the group is empty, unless the driver hung or was killed
                os.killpg(self._process.pid, signal.SIGKILL)
        self._process.kill()
        self._process.wait()
        self._output.close()
        self._log.close()
        shutil.rmtree(self._folder, ignore_errors=True)


class Connection:
    """Sends tasks to a driver from any thread, and hands each thread the reply to its task."""

    def __init__(self, address: str, cpus: int) -> None:
        self._driver = DriverProcess(address, cpus)
        self.send = self._driver.channel.send
        self.cpus = 0  # of the cluster; it stays 0 if the cluster cannot be used
        self.started, self.closed = threading.Event(), threading.Event()
        self.failure: str | None = None
        self._lock = threading.Lock()
        self._replies: dict[int, Future[Outcome | Evicted]] = {}
        threading.Thread(target=self._listen, daemon=True).start()

    def run(self, task: Task) -> Outcome | Evicted:
        """Send a task, and wait for the reply. Raise `BelatedError` if the connection ends."""
        with self._lock:
            if self.failure:
                raise BelatedError(self.failure)
            reply = self._replies[task.number] = Future()
        self.send(task)
        return reply.result()

    def end(self, reason: str) -> None:
        """Fail the tasks that have no reply, and tell the driver to exit."""
        with self._lock:
            self.failure = self.failure or reason
            while self._replies:
                self._replies.popitem()[1].set_exception(BelatedError(self.failure))
        self._driver.channel.end()

    def _listen(self) -> None:
        try:
            for message in self._driver.channel:
                match message:
                    case Ready(cpus):
                        self.cpus = cpus
                        self.started.set()
                    case Outcome(number) | Evicted(number):
                        with self._lock:
                            if reply := self._replies.pop(number, None):
                                reply.set_result(message)
                    case Failure(reason):
                        self.end(reason)
                        break
        finally:
            self.end(
                f"the connection to Ray ended ({self._driver.last_output()}); "
                "check that the cluster is up, and run again"
            )
            self._driver.close()
            self.closed.set()
            self.started.set()
