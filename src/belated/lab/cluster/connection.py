"""The executor's side of its driver process: starting it, hearing from it and ending it."""

import os
import shutil
import signal
import subprocess
import sys
import tempfile
from contextlib import suppress
from pathlib import Path

from belated.core import extras
from belated.lab.cluster import environment
from belated.lab.cluster.address import LOCAL
from belated.lab.cluster.messages import Channel
from belated.lab.cluster.packing import import_path

_LONGEST_TEMP = 20  # characters: Ray adds most of the 103 that a socket's path may have
_LEAVING = 10  # seconds, after which a driver is taken to have hung


class Connection:
    """A running driver, and the channel to it."""

    def __init__(self, address: str, cpus: int) -> None:
        extras.require("ray")
        roomy = len(tempfile.gettempdir()) <= _LONGEST_TEMP or os.name != "posix"
        self._folder = folder = Path(tempfile.mkdtemp("", "belated-", None if roomy else "/tmp"))
        settings = (
            environment.for_private_cluster(folder)
            if address == LOCAL
            else environment.for_joining()
        )
        driver = [sys.executable, "-m", "belated.lab.cluster.driver"]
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

    def last_words(self) -> str:
        """Return the end of what a driver that has died wrote."""
        self._log.seek(0)
        lines = self._log.read().decode(errors="replace").strip().splitlines()
        return lines[-1][-200:] if lines else "it gave no reason"

    def close(self) -> None:
        """End the driver, and with it a private cluster, and remove their files."""
        self.channel.end()
        with suppress(subprocess.TimeoutExpired):
            self._process.wait(_LEAVING)
        if hasattr(os, "killpg"):
            with suppress(OSError):  # the group is empty, unless the driver hung or was killed
                os.killpg(self._process.pid, signal.SIGKILL)
        self._process.kill()
        self._process.wait()
        self._output.close()
        self._log.close()
        shutil.rmtree(self._folder, ignore_errors=True)
