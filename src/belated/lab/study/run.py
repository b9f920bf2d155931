"""`belated.run`: every problem with every agent, delay and seed."""

import multiprocessing
import sys
from collections.abc import Sequence
from concurrent.futures import Executor
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

from pydantic import Field

from belated.core import extras
from belated.core.errors import BelatedError
from belated.core.files import StrPath
from belated.core.options import Count, checked
from belated.display.progress import compiling_notice
from belated.lab.folder import claim, manifest
from belated.lab.folder.outputs import Outputs
from belated.lab.folder.writer import Writer
from belated.lab.runs import grid
from belated.lab.runs.cell import Cell
from belated.lab.runs.job import POINTS
from belated.lab.runs.trace import Trace
from belated.lab.study.playing import play
from belated.lab.study.request import requested
from belated.lab.study.results import Results
from belated.lab.workers.batch import Failure, Outcome
from belated.lab.workers.hiring import MOST_JOBS, Where


@checked
def run(
    problem: Any,
    agents: Any = None,
    delays: Any = None,
    length: Count | None = None,
    seeds: Count | None = None,
    jobs: Annotated[Count, Field(le=MOST_JOBS)] | None = None,
    *,
    features: Any = None,
    out: StrPath | None = None,
    ray: str | None = None,
    executor: Executor | None = None,
    points: Count = POINTS,
    progress: bool = True,
) -> Results:
    """Compare agents under delays. The same seed gives the same numbers, wherever it is run.

    A run that fails is left out, with a warning, and is listed in the results' `failures`.

    Args:
        problem: A spec, an environment or a function that makes one; a list of these; or an
            experiment file, whose values the other arguments replace.
        agents: Specs, classes or agents. By default, the setting's own.
        delays: Specs, or functions of (index, feedback, rng). By default, none.
        length: The episodes, rounds or steps of each run. By default, the setting's own.
        seeds: Runs seeds 0 to `seeds` − 1. By default, 5.
        jobs: How many runs are played at once. By default one, or all that a cluster can.
        features: For episodic agents that take a feature map: one, or a function from the
            environment to one. By default, the problem's own.
        out: A folder that keeps each run as it ends. Runs that it holds are not played again.
        ray: The address of a Ray cluster to play on, or "local".
        executor: Any other place to play on.
        points: About how many points are kept of each curve.
        progress: Whether to show a progress bar, on a terminal.
    """
    if getattr(multiprocessing.current_process(), "_inheriting", False):
        sys.exit(1)  # a worker is importing a script with no guard, which its parent explains
    if ray is not None and executor is not None:
        raise BelatedError("ray and executor each say where to run; give only one")
    if ray is not None:
        extras.require("ray")  # before the wait for the compiler
    if out is not None:
        claim.check(out := Path(out).absolute())
    with requested(problem, agents, delays, length, seeds) as asked, ExitStack() as stack:
        outputs = Outputs([*asked.problems, *asked.agents, *asked.delays] if out else [])
        with compiling_notice():
            entries = grid.entries(
                asked.problems, asked.agents, asked.delays, asked.length, points, features
            )
        folder = None
        if out is not None:
            stack.enter_context(claim.locked(out))
            folder = Writer(out, entries, asked.seeds, outputs)
        outcomes = play(entries, asked.seeds, folder, Where(jobs, ray, executor), progress)
        return _results(entries, outcomes, folder)


def _results(
    entries: Sequence[grid.Entry], outcomes: list[list[Outcome]], folder: Writer | None
) -> Results:
    cells = [_filled(entry.cell, its) for entry, its in zip(entries, outcomes, strict=True)]
    results, any_finished = Results(cells, manifest.libraries()), any(one.traces for one in cells)
    if folder:
        folder.conclude(cells, [results.summary(), results.curves()] if any_finished else [])
    if not any_finished and isinstance(first := outcomes[0][0], Failure):
        error = BelatedError(results.failures[0])
        error.add_note(first.traceback)
        raise error
    results._warn_of_failures()
    return results


def _filled(cell: Cell, outcomes: Sequence[Outcome]) -> Cell:
    traces = tuple(one for one in outcomes if isinstance(one, Trace))
    failures = {seed: one.message for seed, one in enumerate(outcomes) if isinstance(one, Failure)}
    return replace(cell, traces=traces, failures=failures)
