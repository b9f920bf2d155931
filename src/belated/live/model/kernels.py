"""Loads the model's compiled code, in one process of a machine at a time.

Otherwise processes that start together would all compile it. They would starve each other, and so
the one among them that holds the database's lock.
"""

import threading
import time
from collections.abc import Callable
from contextlib import ExitStack, suppress
from pathlib import Path

import filelock

from belated.core import caches
from belated.live.errors import UnavailableError
from belated.live.store.database import CLOSED
from belated.rewards.simulation import warm_up

_PATIENCE, _POLL = 60.0, 0.05  # seconds for another process, which may be frozen

_loaded = threading.Event()


def load(is_stopped: Callable[[], bool] = lambda: False) -> None:
    """Return once the kernels are ready, which takes half a minute the first time on a machine."""
    if _loaded.is_set():
        return
    folder, until = caches.folder("locks"), time.monotonic() + _PATIENCE
    with ExitStack() as held:
        while folder and time.monotonic() < until and not _loaded.is_set():
            if is_stopped():
                raise UnavailableError(CLOSED)
            with suppress(filelock.Timeout):
                held.enter_context(filelock.FileLock(Path(folder, "kernels")).acquire(_POLL))
                break
        if not _loaded.is_set():
            warm_up()
            _loaded.set()
