"""Cheap processes: each is forked from one that has already imported and compiled everything."""

import multiprocessing
import os
import signal
import tempfile
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

_LONGEST_RUN = 300  # seconds: a hang fails the test instead of stopping the suite
_children = {}  # in the nursery's own process


class Nursery:
    def __enter__(self):
        self._pool = ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), _warm_up)
        self._running = set()
        return self

    def __exit__(self, *_):
        self.clear()
        self._pool.shutdown()

    def start(self, function, *arguments):
        """Call a function in a new process, and return that process's id."""
        child = self._pool.submit(_start, function, arguments).result()
        self._running.add(child)
        return child

    def wait(self, child):
        """Return a process's exit code."""
        code = self._pool.submit(_wait, child).result()
        if code is not None:
            self._running.remove(child)
        return code

    def kill(self, child):
        os.kill(child, signal.SIGKILL)
        return self.wait(child)

    def clear(self):
        for child in list(self._running):
            self.kill(child)


def _warm_up():
    import xgboost  # noqa: F401  or each child with enough rewards would import it, for a second

    import belated.cli
    import belated.live.service.server
    import belated.live.store.postgresql
    import belated.live.totals.model

    with (
        tempfile.TemporaryDirectory() as folder,
        belated.Learner(Path(folder) / "warm.db", window="1d") as learner,
    ):
        for _ in range(2):
            learner.reward(learner.decide(["a", "b"], {"visits": 1}).id, 1.0)
        learner.decide_many(["a", "b"], [{}])
        learner.status()


def _start(function, arguments):
    child = multiprocessing.get_context("fork").Process(target=function, args=arguments)
    child.start()
    _children[child.pid] = child
    return child.pid


def _wait(pid):
    _children[pid].join(_LONGEST_RUN)
    return _children[pid].exitcode
