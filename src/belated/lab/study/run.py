"""`belated.run`: every problem with every agent, delay and seed."""

from collections.abc import Sequence
from concurrent.futures import Executor
from pathlib import Path
from typing import Any

import numpy as np

from belated.core.files import StrPath
from belated.core.options import Count, checked
from belated.display.warning import warn
from belated.lab.runs.cell import Cell
from belated.lab.runs.job import POINTS
from belated.lab.study.dispatch import Backend
from belated.lab.study.request import requested_study
from belated.lab.study.results import Results, cells_of
from belated.lab.study.runner import Callback, StudyRunner
from belated.lab.study.tuning import apply_file_tuning
from belated.parallel.scheduler import WorkerCount

_FEWEST_POINTS = 20  # on shorter curves, seeds agree by chance


@checked
def run(
    problem: Any,
    agents: Any = None,
    delays: Any = None,
    length: Count | None = None,
    seeds: Any = None,
    jobs: WorkerCount | None = None,
    *,
    features: Any = None,
    out: StrPath | None = None,
    ray: str | None = None,
    executor: Executor | None = None,
    points: Count = POINTS,
    progress: bool = True,
    callback: Callback | None = None,
) -> Results:
    """Compare agents under delays, as the command `belated run` does.

    Every problem is played with every agent, delay and seed. A seed gives the same numbers wherever
    it is played. A run that fails is left out with a warning, and is listed in `Results.failures`.

    Args:
        problem: A spec, a Gymnasium environment, or a function that makes one; a list of these; or
            an experiment file, whose values the other arguments replace.
        agents: One or a list of specs, classes, agents or results of `tune`, or a dictionary of
            them by their labels. An agent is copied for each run, and its `reseed(seed)` is called
            if it has one, as all of Belated's do. By default, the setting's default agent.
        delays: One or a list of specs, or of functions of `(index, feedback, rng)`. By default,
            feedback is not delayed.
        length: The episodes, rounds or steps of each run. By default, the setting's own length.
        seeds: A count of seeds from 0, or a range or list of seeds. By default, 5.
        jobs: How many runs are played at once. By default one, or as many as the cluster or
            executor has workers. Above 1, a script must call `run` under
            `if __name__ == "__main__":`, because each worker process imports the script.
        features: For the episodic agents that take a feature map: a map, or a function from the
            environment to one. With it, the default agent is always `psvi`.
        out: A result folder. Each run is saved there as it ends, and runs that the folder already
            holds are not played again.
        ray: The Ray cluster to play on: `"local"`, `"auto"` or `"HOST:PORT"`.
        executor: Any `concurrent.futures.Executor` to play on, in place of `ray`.
        points: About how many points are kept of each curve.
        progress: Whether to draw a progress bar on a terminal, and to say on standard error how
            many runs `out` holds when a study is stopped or resumed.
        callback: A function that is called, on this thread, with each point of each run that is
            played. A point is a dictionary of `problem`, `agent`, `delay`, `seed`, `length`,
            `step`, `value` and `regret`. An error in the callback stops the study.

    Returns:
        The results, which print as the command's table.

    Raises:
        BelatedError: An argument is wrong, or every run failed.
    """
    folder = None if out is None else Path(out).absolute()
    runner = StudyRunner(Backend(jobs, ray, executor), features, folder, progress, points, callback)
    with requested_study(problem, agents, delays, length, seeds) as study:
        results = runner.play(apply_file_tuning(study, runner))
    _warn_of_identical_runs([cell for cell in cells_of(results) if cell.traces])
    return results


def _warn_of_identical_runs(cells: Sequence[Cell]) -> None:
    if same := [cell for cell in cells if _has_identical_runs(cell)]:
        first = f"{same[0].agent} on {same[0].problem} with delay {same[0].delay}"
        warn(
            f"every seed gave the same run for {first}"
            + f" (and in {len(same) - 1:,} more rows)" * (len(same) > 1)
            + ", so an interval of 0 there says nothing; if the agent is meant to be random, draw "
            "from its seed, or give an agent that is already built a method reseed(seed)"
        )


def _has_identical_runs(cell: Cell) -> bool:
    """Return whether all seeds gave one curve. A flat curve is normal for a fixed policy."""
    first, *others = cell.traces
    return (
        bool(others)
        and len(first.ends) >= _FEWEST_POINTS
        and not np.allclose(first.means, first.means[0])
        and all(np.array_equal(first.values, other.values) for other in others)
    )
