"""Playing the runs of a study that its folder lacks."""

from collections.abc import Sequence
from dataclasses import replace

from belated.display.progress import progress_bar
from belated.lab.folder.writer import Writer
from belated.lab.runs.grid import Entry
from belated.lab.runs.trace import Trace
from belated.lab.workers.batch import Outcome
from belated.lab.workers.crew import Crew
from belated.lab.workers.hiring import Where, hired


def play(
    entries: Sequence[Entry], seeds: int, folder: Writer | None, where: Where, progress: bool
) -> list[list[Outcome]]:
    """Return what came of each seed of each entry."""
    outcomes = dict[tuple[int, int], Outcome](folder.finished() if folder else {})
    grid = [[(number, seed) for seed in range(seeds)] for number in range(len(entries))]
    lacking = [run for row in grid for run in row if run not in outcomes]

    def done(place: int, outcome: Outcome) -> None:
        if folder and isinstance(outcome, Trace):
            folder.keep(lacking[place][0], outcome)
        outcomes[lacking[place]] = outcome

    if jobs := [replace(entries[number].job, seed=seed) for number, seed in lacking]:
        title = f"{len(jobs):,} runs" + (f", {len(outcomes):,} reused" if outcomes else "")
        things = {id(one): one for entry in entries for one in entry.given.values()}.values()
        with (
            hired(where, len(jobs), things) as (workers, here),
            progress_bar(title, len(jobs), shown=progress) as advance,
        ):
            Crew(jobs, done, advance).play(workers, here=here)
    return [[outcomes[run] for run in row] for row in grid]
