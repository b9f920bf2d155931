"""Plays the runs of a study that its result folder lacks."""

import sys
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from belated.core.errors import BelatedError
from belated.display.progress import compiling_notice, progress_bar
from belated.lab.folder.keys import OutputFiles
from belated.lab.folder.storage import library_versions
from belated.lab.folder.writer import FolderWriter, check_folder, locked
from belated.lab.runs import grid
from belated.lab.runs.cell import Cell
from belated.lab.runs.job import POINTS, Failure, Outcome
from belated.lab.runs.trace import Point, Trace
from belated.lab.study.dispatch import Backend, Dispatcher
from belated.lab.study.request import Study
from belated.lab.study.results import Results, warn_of

Callback = Callable[[dict[str, Any]], object]


@dataclass(frozen=True)
class StudyRunner:
    """Plays studies, with the arguments of `run` that do not say what is compared."""

    backend: Backend
    features: object
    out: Path | None
    progress: bool
    points: int = POINTS
    callback: Callback | None = None

    def __post_init__(self) -> None:
        if self.out is not None:
            check_folder(self.out)

    def plan_cells(self, study: Study) -> list[grid.PlannedCell]:
        """Return a study's cells, after building each one as a check."""
        with compiling_notice():
            return grid.plan_cells(
                study.problems, study.agents, study.delays, study.length, self.points, self.features
            )

    def play(self, study: Study) -> Results:
        """Play a study. Warn of runs that fail, and raise if they all do."""
        inputs = [*study.problems, *(one.agent for one in study.agents), *study.delays]
        outputs = OutputFiles(inputs if self.out else [])
        entries, folder = self.plan_cells(study), None
        with ExitStack() as stack:
            if self.out is not None:
                stack.enter_context(locked(self.out))
                folder = FolderWriter(self.out, entries, study.seeds, outputs)
            try:
                return _results(entries, self._outcomes(entries, study.seeds, folder), folder)
            except KeyboardInterrupt:
                if folder:
                    self._say(
                        f"Stopped with {folder.count_saved():,} of "
                        f"{len(entries) * len(study.seeds):,} runs saved in {str(self.out)!r}. "
                        "The same command resumes the study."
                    )
                raise

    def _say(self, line: str) -> None:
        if self.progress:
            print(line, file=sys.stderr, flush=True)

    def _outcomes(
        self, entries: Sequence[grid.PlannedCell], seeds: list[int], folder: FolderWriter | None
    ) -> list[dict[int, Outcome]]:
        """Return each cell's outcomes, by seed."""
        outcomes = dict[tuple[int, int], Outcome](folder.saved_runs() if folder else {})
        runs = ((number, seed) for number in range(len(entries)) for seed in seeds)
        missing = [run for run in runs if run not in outcomes]
        jobs = [replace(entries[number].job, seed=seed) for number, seed in missing]
        steps = [0] * len(jobs)
        if outcomes:
            total = len(outcomes) + len(jobs)
            self._say(f"Reusing {len(outcomes):,} of {total:,} runs from {str(self.out)!r}.")

        def on_outcome(index: int, outcome: Outcome) -> None:
            if folder and isinstance(outcome, Trace):
                folder.save(missing[index][0], outcome)
            outcomes[missing[index]] = outcome

        def on_point(index: int, point: Point) -> None:
            job, cell = jobs[index], entries[missing[index][0]].cell
            advance((point.step - steps[index]) / job.length)
            steps[index] = point.step
            if self.callback:
                names = {"problem": cell.problem, "agent": cell.agent, "delay": cell.delay}
                self.callback(names | {"seed": job.seed, "length": job.length} | point._asdict())

        if jobs:
            title = f"{len(jobs):,} runs"
            inputs = {id(one): one for entry in entries for one in entry.given.values()}.values()
            with ExitStack() as stack:
                workers, caller_plays = self.backend.start(stack, len(jobs), inputs)
                advance = stack.enter_context(progress_bar(title, len(jobs), shown=self.progress))
                Dispatcher(jobs, on_outcome, on_point).play(workers, caller_plays=caller_plays)
        return [{seed: outcomes[number, seed] for seed in seeds} for number in range(len(entries))]


def _results(
    entries: Sequence[grid.PlannedCell],
    outcomes: list[dict[int, Outcome]],
    folder: FolderWriter | None,
) -> Results:
    cells = [_filled(entry.cell, its) for entry, its in zip(entries, outcomes, strict=True)]
    results, any_finished = Results(cells, library_versions()), any(one.traces for one in cells)
    if folder:
        folder.finish(cells, [results.summary(), results.curves()] if any_finished else [])
    if not any_finished and isinstance(first := next(iter(outcomes[0].values())), Failure):
        error = BelatedError(results.failures[0])
        error.add_note(first.traceback)
        raise error
    warn_of(results)
    return results


def _filled(cell: Cell, outcomes: dict[int, Outcome]) -> Cell:
    traces = tuple(one for one in outcomes.values() if isinstance(one, Trace))
    failures = {seed: one.message for seed, one in outcomes.items() if isinstance(one, Failure)}
    return replace(cell, traces=traces, failures=failures)
