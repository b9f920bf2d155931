"""The private cluster that `local` starts."""

import ipaddress
import os
import re
import shutil
import signal
import subprocess
import sys
import threading
import time
from concurrent.futures import wait
from pathlib import Path

import pytest

from belated import BelatedError, train
from belated.parallel.cluster import RayExecutor
from tests.lab.training.simulators import Counting, logging_to
from tests.parallel.cluster.nodes import alive, family, needs_ray, wait_until

pytestmark = [needs_ray, pytest.mark.xdist_group("ray-private")]

PROGRAM = """
import os, signal, sys, time
from belated.parallel.cluster import RayExecutor

signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job starts without it
before = dict(os.environ)
with RayExecutor("local", 1) as executor:
    executor.submit(print, "noise").result()
    task = executor.submit(time.sleep, 120)
    print(os.getpid(), dict(os.environ) == before and "ray" not in sys.modules, flush=True)
    while not task.done():  # a signal that comes just as one long wait starts would not end it
        time.sleep(0.05)
"""


@pytest.fixture(scope="module")
def executor():
    with RayExecutor("local", 1) as executor:
        yield executor


def test_a_local_worker_has_the_callers_folder_and_home(executor, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert executor.submit(lambda: (Path.cwd(), Path.home())).result() == (tmp_path, Path.home())


def test_large_arguments_and_results_cross_in_both_directions(executor):
    blocks = [bytes([number]) * 2**20 for number in range(8)]
    assert list(executor.map(lambda block: block * 2, blocks)) == [one * 2 for one in blocks]


@pytest.mark.parametrize("kind", [BelatedError, KeyError, SystemExit])
def test_a_task_raises_its_own_exception(executor, kind):
    def fail():
        raise kind("as it was")

    error = executor.submit(fail).exception()
    assert (type(error), error.args) == (kind, ("as it was",))


def test_an_exception_that_cannot_be_pickled_keeps_its_name_and_traceback(executor):
    def fail_with_a_lock():
        raise OSError(threading.Lock())

    error = executor.submit(fail_with_a_lock).exception()
    assert str(error).startswith("OSError: <unlocked")
    assert "in fail_with_a_lock" in error.__notes__[0]


def test_a_waiting_task_can_be_cancelled_and_a_running_one_cannot(executor, tmp_path):
    def hold():
        while not (tmp_path / "open").exists():
            time.sleep(0.01)

    running, waiting = executor.submit(hold), executor.submit((tmp_path / "ran").touch)
    wait_until(running.running)
    assert (running.cancel(), waiting.cancel()) == (False, True)
    (tmp_path / "open").touch()
    assert not wait([running, waiting, executor.submit(int)], timeout=60).not_done
    assert not (tmp_path / "ran").exists()


def test_ray_trains_and_closes_its_environment(executor, tmp_path):
    training = train(logging_to(tmp_path), Counting(), 8, executor, timeout=20)
    assert [mark.read_text() for mark in tmp_path.iterdir()] == ["closed"]
    assert training.returns.tolist() == [0] * 5 + [1] * 3


def interrupt(ending, *prefix):
    """Run the program, end it in mid-task, and wait for all that it started to go."""
    command = [*prefix, sys.executable, "-c", PROGRAM]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as program:
        process, untouched = program.stdout.readline().split()
        started = family(int(process))
        folder = Path(f"/proc/{started[1]}/cwd").resolve()
        assert list(folder.glob("session_*")), "ray.init no longer honours its private _temp_dir"
        os.kill(int(process), ending)
        wait_until(lambda: not any(map(alive, started)), 30)
        assert program.stdout.read() == ""
    assert untouched == "True"
    assert len(started) > 4
    assert not folder.exists()


def test_ctrl_c_leaves_no_process_and_no_file():
    interrupt(signal.SIGINT)


@pytest.mark.skipif(not shutil.which("strace"), reason="needs strace")
def test_local_stays_on_loopback_and_leaves_nothing_after_kill_9(tmp_path):
    calls = "trace=bind,connect,sendto,sendmmsg"
    interrupt(signal.SIGKILL, "strace", "-f", "--seccomp-bpf", "-e", calls, "-o", tmp_path / "log")
    log = (tmp_path / "log").read_text()
    found = re.findall(r'(?:inet_addr\(|inet_pton\(AF_INET6, )"(?:::ffff:)?([^"]+)"', log)
    assert len(found) > 10
    assert {one for one in found if not ipaddress.ip_address(one).is_loopback} == set()
    assert "htons(53)" not in log  # no name is looked up, even through a resolver on loopback
    assert "metadata" not in log.lower()
