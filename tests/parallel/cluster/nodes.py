"""Real Ray nodes on loopback, each in a folder of its own."""

import importlib.util
import json
import os
import signal
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import pytest

import belated
from belated.parallel.cluster import network

needs_ray = pytest.mark.skipif(
    sys.platform != "linux" or not importlib.util.find_spec("ray"), reason="needs Ray on Linux"
)


def wait_until(condition, seconds=90):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "it did not happen in time"
        time.sleep(0.05)
    return result


class Cluster:
    """Nodes with one CPU each, of which the first is the head."""

    def __init__(self, folder: Path):
        self.folder, self.raylets = folder, {}
        self.environment = network.private_environment(folder) | {
            "PYTHONPATH": str(Path(belated.__file__).parent.parent),
            "RAY_TMPDIR": str(folder),
        }
        self.host = subprocess.Popen(
            [sys.executable, "-P", Path(__file__).with_name("host.py")],
            env=self.environment,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
        )

    def start(self, name, **settings):
        (self.folder / name).mkdir()
        settings |= {"NODE": name, "TMPDIR": str(self.folder / name)}
        print(json.dumps(settings), file=self.host.stdin, flush=True)
        self.address, raylet = self.host.stdout.readline().split()
        self.raylets[name] = int(raylet)

    def kill(self, name):
        kill_family(self.raylets.pop(name))

    def stop(self):
        kill_family(self.host.pid)
        self.host.communicate()


def kill_family(process: int) -> None:
    for member in family(process):
        with suppress(ProcessLookupError):
            os.kill(member, signal.SIGKILL)


def family(process: int) -> list[int]:
    """Return a process and its descendants."""
    parents = {}
    for status in Path("/proc").glob("[0-9]*/stat"):
        with suppress(OSError):
            parents[int(status.parent.name)] = int(status.read_text().rpartition(")")[2].split()[1])
    found = [process]
    for member in found:
        found += [child for child, parent in parents.items() if parent == member]
    return found


def alive(process: int) -> bool:
    try:
        return "State:\tZ" not in Path(f"/proc/{process}/status").read_text()
    except OSError:
        return False
