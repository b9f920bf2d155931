"""Playing the runs of a study that its folder lacks."""

import multiprocessing
import sys
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from belated.core import extras
from belated.core.errors import BelatedError
from belated.display.progress import compiling_notice, progress_bar
from belated.lab.folder import claim, manifest
from belated.lab.folder.outputs import Outputs
from belated.lab.folder.writer import Writer
from belated.lab.runs import grid
from belated.lab.runs.cell import Cell
from belated.lab.runs.job import POINTS
from belated.lab.runs.trace import Point, Trace
from belated.lab.study.request import Request
from belated.lab.study.results import Results
from belated.lab.workers.batch import Failure, Outcome
from belated.lab.workers.crew import Crew
from belated.lab.workers.hiring import Where, hired

Callback = Callable[[dict[str, Any]], object]


@dataclass(frozen=True)
class Player:
    """How studies are played and kept."""

    where: Where
    features: object
    out: Path | None
    progress: bool
    points: int = POINTS
    callback: Callback | None = None

    def __post_init__(self) -> None:
        if getattr(multiprocessing.current_process(), "_inheriting", False):
            sys.exit(1)  # a worker is importing a script with no guard, which its parent explains
        if self.where.ray is not None and self.where.executor is not None:
            raise BelatedError("ray and executor each say where to run; give only one")
        if self.where.ray is not None:
            extras.require("ray")  # before the wait for the compiler
        if self.out is not None:
            claim.check(self.out)

    def entries(self, asked: Request) -> list[grid.Entry]:
        """Return a study's cells, once each has been built and found sound."""
        with compiling_notice():
            return grid.entries(
                asked.problems, asked.agents, asked.delays, asked.length, self.points, self.features
            )

    def play(self, asked: Request) -> Results:
        """Play a study. It warns of runs that fail, and raises if they all do."""
        things = [*asked.problems, *(one.agent for one in asked.agents), *asked.delays]
        outputs = Outputs(things if self.out else [])
        entries, folder = self.entries(asked), None
        with ExitStack() as stack:
            if self.out is not None:
                stack.enter_context(claim.locked(self.out))
                folder = Writer(self.out, entries, asked.seeds, outputs)
            return _results(entries, self._outcomes(entries, asked.seeds, folder), folder)

    def _outcomes(
        self, entries: Sequence[grid.Entry], seeds: list[int], folder: Writer | None
    ) -> list[dict[int, Outcome]]:
        """Return what came of each seed of each entry."""
        outcomes = dict[tuple[int, int], Outcome](folder.finished() if folder else {})
        runs = ((number, seed) for number in range(len(entries)) for seed in seeds)
        lacking = [run for run in runs if run not in outcomes]
        jobs = [replace(entries[number].job, seed=seed) for number, seed in lacking]
        steps = [0] * len(jobs)

        def done(place: int, outcome: Outcome) -> None:
            if folder and isinstance(outcome, Trace):
                folder.keep(lacking[place][0], outcome)
            outcomes[lacking[place]] = outcome

        def reached(place: int, point: Point) -> None:
            job, cell = jobs[place], entries[lacking[place][0]].cell
            advance((point.step - steps[place]) / job.length)
            steps[place] = point.step
            if self.callback:
                names = {"problem": cell.problem, "agent": cell.agent, "delay": cell.delay}
                self.callback(names | {"seed": job.seed, "length": job.length} | point._asdict())

        if jobs:
            title = f"{len(jobs):,} runs" + (f", {len(outcomes):,} reused" if outcomes else "")
            things = {id(one): one for entry in entries for one in entry.given.values()}.values()
            with (
                hired(self.where, len(jobs), things) as (workers, here),
                progress_bar(title, len(jobs), shown=self.progress) as advance,
            ):
                Crew(jobs, done, reached).play(workers, here=here)
        return [{seed: outcomes[number, seed] for seed in seeds} for number in range(len(entries))]


def _results(
    entries: Sequence[grid.Entry], outcomes: list[dict[int, Outcome]], folder: Writer | None
) -> Results:
    cells = [_filled(entry.cell, its) for entry, its in zip(entries, outcomes, strict=True)]
    results, any_finished = Results(cells, manifest.libraries()), any(one.traces for one in cells)
    if folder:
        folder.conclude(cells, [results.summary(), results.curves()] if any_finished else [])
    if not any_finished and isinstance(first := next(iter(outcomes[0].values())), Failure):
        error = BelatedError(results.failures[0])
        error.add_note(first.traceback)
        raise error
    results._warn()
    return results


def _filled(cell: Cell, outcomes: dict[int, Outcome]) -> Cell:
    traces = tuple(one for one in outcomes.values() if isinstance(one, Trace))
    failures = {seed: one.message for seed, one in outcomes.items() if isinstance(one, Failure)}
    return replace(cell, traces=traces, failures=failures)
