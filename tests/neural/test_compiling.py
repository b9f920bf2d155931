"""What a run's times leave out."""

import time

import numpy as np

from belated.core.stopwatch import Stopwatch
from belated.neural.compiled import compiled


def test_compiling_for_each_shape_is_left_out_of_a_runs_times(monkeypatch):
    clock = [0.0]
    for name in ("perf_counter", "process_time", "thread_time"):
        monkeypatch.setattr(time, name, lambda: clock[0])

    @compiled
    def double(values):
        clock[0] += 100  # the body runs only while JAX compiles it
        return 2 * values

    stopwatch = Stopwatch()
    for size in (1, 1, 2):
        with stopwatch.running():
            clock[0] += 1
            assert double(np.ones(size, np.float32)).tolist() == [2] * size
    assert (clock[0], stopwatch.seconds, stopwatch.cpu_seconds) == (203, 3, 3)
