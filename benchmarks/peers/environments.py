"""A virtual environment for each peer, and one run inside it."""

import os
import subprocess
import sys
import tempfile
import venv
from pathlib import Path

import numpy as np

HERE = Path(__file__).resolve().parent
FOLDER = HERE / ".envs"
_ONE_THREAD = {f"{library}_NUM_THREADS": "1" for library in ("OMP", "OPENBLAS", "MKL", "NUMBA")}


class PeerError(Exception):
    """A peer could not be installed or run."""


def build(folder, name):
    """Return the interpreter of an environment, which is built anew if its pins have changed."""
    home, pins = folder.resolve() / name, HERE / "requirements" / f"{name}.txt"
    python = home / ("Scripts/python.exe" if sys.platform == "win32" else "bin/python")
    installed = home / "installed.txt"
    if not (installed.exists() and installed.read_text() == pins.read_text()):
        if home.exists() and not (home / "pyvenv.cfg").exists():
            raise PeerError(f"{home} is not a virtual environment; give another --envs")
        venv.create(home, clear=True, symlinks=os.name == "posix", with_pip=True)
        # The pins are complete. rlberry's own list of dependencies would fetch Atari tooling.
        _run(python, "-m", "pip", "install", "--no-deps", "--no-compile", "-r", pins)
        installed.write_text(pins.read_text())
    return python


def play(python, player, task):
    """Return the CPU seconds and the choices of a peer on a task."""
    with tempfile.TemporaryDirectory() as folder:
        given, result = Path(folder, "task.npz"), Path(folder, "result.npz")
        np.savez(given, **task)
        _run(python, "-m", "benchmarks.peers.players", player, given, result)
        with np.load(result) as saved:
            return {"seconds": float(saved["seconds"]), "choices": saved["choices"]}


def _run(*command):
    variables = os.environ | {"PYTHONPATH": str(HERE.parents[1] / "src")}  # for the race's loop
    done = subprocess.run(
        command, cwd=HERE.parents[1], env=variables | _ONE_THREAD, capture_output=True, text=True
    )
    if done.returncode:
        raise PeerError(done.stderr[-2000:])
