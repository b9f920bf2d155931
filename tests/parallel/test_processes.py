import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import pebble
import pytest

from belated.parallel.processes import WorkerError, WorkerProcess
from tests.parallel.cluster.nodes import alive, wait_until


@pytest.fixture(scope="module")
def worker():
    with WorkerProcess("os") as worker:
        yield worker


def test_a_call_has_the_callers_folder_and_path_and_no_ctrl_c(worker, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    assert worker.submit(lambda: (Path.cwd(), sys.path)).result(60) == (tmp_path, sys.path)
    assert signal.SIGINT in worker.submit(signal.pthread_sigmask, signal.SIG_BLOCK, []).result(60)


@pytest.mark.parametrize("status", [3, 0])
def test_a_process_that_dies_fails_its_call_and_is_replaced(worker, status):
    with pytest.raises(WorkerError, match=f"its process died, status {status};"):
        worker.submit(os._exit, status).result(60)
    assert worker.submit(abs, -1).result(60) == 1


def test_a_process_that_is_killed_between_calls_is_replaced(worker):
    os.kill(worker.submit(os.getpid).result(60), signal.SIGKILL)
    wait_until(lambda: not worker._pool.active)
    assert worker.submit(abs, -1).result(60) == 1


def test_a_call_that_the_worker_cannot_unpickle_fails_alone(worker):
    class Unreadable:
        def __reduce__(self):
            return divmod, (1, 0)

    process = worker.submit(os.getpid).result(60)
    with pytest.raises(WorkerError, match=r"could not read .* ZeroDivisionError"):
        worker.submit(print, Unreadable()).result(60)
    assert worker.submit(os.getpid).result(60) == process


def test_shutdown_does_not_wait_for_a_process_that_ignores_sigterm(monkeypatch):
    monkeypatch.setattr(pebble.CONSTS, "term_timeout", 60)
    with WorkerProcess("os") as worker:
        worker.submit(signal.signal, signal.SIGTERM, signal.SIG_IGN).exception(60)
        process, began = worker.submit(os.getpid).result(60), time.monotonic()
        worker.submit(time.sleep, 600)
    assert time.monotonic() - began < 30
    assert not alive(process)


def run_script(folder, body):
    (script := folder / "script.py").write_text(
        f"import os, time\nfrom belated.parallel.processes import *\n{body}"
    )
    return subprocess.run([sys.executable, script], capture_output=True, text=True, timeout=60)


def test_a_worker_ends_with_a_parent_that_is_killed(tmp_path):
    body = """
if __name__ == "__main__":
    worker = WorkerProcess("os")
    worker.submit(lambda: os.kill(os.getppid(), 9) or time.sleep(600)).result()
"""
    assert run_script(tmp_path, body).returncode == -9  # which returns once no worker holds a pipe


def test_a_worker_leaves_a_script_with_no_main_guard_quietly(tmp_path):
    """This rests on `_inheriting`, which is private to multiprocessing."""
    body = """
exit_if_importing_main()
with WorkerProcess("os") as worker:
    print(repr(worker.submit(int).exception()))
"""
    done = run_script(tmp_path, body)
    assert (done.stdout.partition("(")[0], done.stderr) == ("WorkerError", "")
