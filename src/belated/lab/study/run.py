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
from belated.lab.study.playing import Callback, Player
from belated.lab.study.request import requested
from belated.lab.study.results import Results
from belated.lab.study.tuning import tuned_first
from belated.lab.workers.hiring import Jobs, Where

_FEWEST_POINTS = 20  # on shorter curves, seeds agree by chance


@checked
def run(
    problem: Any,
    agents: Any = None,
    delays: Any = None,
    length: Count | None = None,
    seeds: Any = None,
    jobs: Jobs | None = None,
    *,
    features: Any = None,
    out: StrPath | None = None,
    ray: str | None = None,
    executor: Executor | None = None,
    points: Count = POINTS,
    progress: bool = True,
    callback: Callback | None = None,
) -> Results:
    """Compare agents under delays. The same seed gives the same numbers, wherever it is run.

    A run that fails is left out, with a warning, and is listed in the results' `failures`.

    Args:
        problem: A spec, an environment or a function that makes one; a list of these; or an
            experiment file, whose values the other arguments replace.
        agents: Specs, classes, agents or results of `tune`, in a list or in a dictionary by their
            labels. By default, the setting's own.
        delays: Specs, or functions of (index, feedback, rng). By default, none.
        length: The episodes, rounds or steps of each run. By default, the setting's own.
        seeds: A range or a list of seeds, or a count of them from 0. By default, 5.
        jobs: How many runs are played at once. By default one, or all that a cluster can.
        features: For episodic agents that take a feature map: one, or a function from the
            environment to one. By default, the problem's own.
        out: A folder that keeps each run as it ends. Runs that it holds are not played again.
        ray: The address of a Ray cluster to play on, or "local".
        executor: Any other place to play on.
        points: About how many points are kept of each curve.
        progress: Whether to show a progress bar, on a terminal.
        callback: Called in this process with each point of each run that is played, as a dictionary
            of `problem`, `agent`, `delay`, `seed`, `length`, `step`, `value` and `regret`.
    """
    folder = None if out is None else Path(out).absolute()
    player = Player(Where(jobs, ray, executor), features, folder, progress, points, callback)
    with requested(problem, agents, delays, length, seeds) as asked:
        results = player.play(tuned_first(asked, player))
    _warn_of_identical_runs(results._cells)
    return results


def _warn_of_identical_runs(cells: Sequence[Cell]) -> None:
    if same := [cell for cell in cells if _is_one_run(cell)]:
        first = f"{same[0].agent} on {same[0].problem} with delay {same[0].delay}"
        warn(
            f"every seed gave the same run for {first}"
            + f" (and in {len(same) - 1:,} more rows)" * (len(same) > 1)
            + ", so an interval of 0 there says nothing; if the agent is meant to be random, draw "
            "from its seed, or give an agent that is already built a method reseed(seed)"
        )


def _is_one_run(cell: Cell) -> bool:
    """A flat curve does not count: a fixed policy has one, whatever it draws."""
    first, *others = cell.traces
    return (
        bool(others)
        and len(first.ends) >= _FEWEST_POINTS
        and not np.allclose(first.means, first.means[0])
        and all(np.array_equal(first.values, other.values) for other in others)
    )
