"""The installed command, as a user meets it."""

import json
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

COMMAND = str(Path(sys.executable).parent / "belated")


def belated(line, **options):
    return subprocess.run([COMMAND, *line.split()], capture_output=True, text=True, **options)


def test_help_imports_no_heavy_library():
    done = belated("run --help", env=os.environ | {"PYTHONPROFILEIMPORTTIME": "1"})
    imported = {line.split("|")[-1].strip() for line in done.stderr.splitlines()}
    assert "--delay" in done.stdout
    assert "typer" in imported
    assert not imported & {"numpy", "numba", "scipy", "polars", "matplotlib", "gymnasium"}


def test_only_the_first_run_of_a_kind_compiles_and_it_says_so(tmp_path):
    env = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path), "NUMBA_DEBUG_CACHE": "1"}
    first = belated("run synthetic --length 5", env=env)
    later = belated(
        "run synthetic random-linear --length 5 --seeds 1 --jobs 2 "
        "--agent random --agent psvi:nu=1,ridge=2",
        env=env,
    )
    assert first.stderr.count("Compiling") == 1
    assert "data saved" in first.stdout
    assert (later.returncode, later.stderr) == (0, "")
    assert "data saved" not in later.stdout


def test_json_is_alone_on_standard_output(tmp_path):
    done = belated("run synthetic --delay poisson:5 --length 30 --json --plot a.svg", cwd=tmp_path)
    [row] = json.loads(done.stdout)
    assert (row["agent"], row["delay"], len(row["regrets"])) == ("psvi", "poisson:5", 5)
    assert row["optimum"] == pytest.approx(11.96)
    assert "<svg" in (tmp_path / "a.svg").read_text()


def test_list_shows_names_with_their_defaults():
    listing = belated("list").stdout
    for entry in ("riverswim:states=6,horizon=20", "lpsvi", "pareto:shape=1,scale=500"):
        assert entry in listing


@pytest.mark.parametrize(
    "line", ["run synthetic --agent pvsi", "run no.npz", "run synthetic --plot no/folder.png"]
)
def test_a_mistake_gets_one_line_and_status_2(line):
    done = belated(line)
    assert (done.returncode, done.stdout) == (2, "")
    [said] = [line for line in done.stderr.splitlines() if not line.startswith("Compiling")]
    assert said.startswith("Error: ")


SLEEPER = """
import os, pathlib, time

class Sleeper:
    def __init__(self, features, horizon, seed): ...
    def learn(self, episode): ...
    def plan(self):
        pathlib.Path(f"{os.getpid()}.pid").touch()
        time.sleep(600)
"""


@pytest.mark.parametrize(
    ("jobs", "send", "stop", "status"),
    [
        (1, os.killpg, signal.SIGINT, 130),
        (2, os.killpg, signal.SIGINT, 130),
        (2, os.kill, signal.SIGTERM, 143),
    ],
)
def test_a_signal_stops_every_worker_with_one_line(jobs, send, stop, status, tmp_path):
    (tmp_path / "mine.py").write_text(SLEEPER)
    line = [COMMAND, "run", "riverswim", "--agent", "mine:Sleeper", f"--jobs={jobs}", "--out=kept"]
    with subprocess.Popen(
        line, cwd=tmp_path, stderr=subprocess.PIPE, text=True, start_new_session=True
    ) as process:
        try:
            while len(list(tmp_path.glob("*.pid"))) < jobs and process.poll() is None:
                time.sleep(0.05)
            send(process.pid, stop)
            _, errors = process.communicate(timeout=60)  # ends only when no worker holds the pipe
        finally:
            process.kill()
    assert process.returncode == status
    [said] = [line for line in errors.splitlines() if not line.startswith("Compiling")]
    assert said.startswith("Stopped with 0 of 5 runs saved")
