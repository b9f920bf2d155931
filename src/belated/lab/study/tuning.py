"""`belated.tune`: a grid search, on other seeds than those that are reported."""

import copy
import math
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from concurrent.futures import Executor
from dataclasses import replace
from functools import partial
from pathlib import Path
from statistics import fmean
from typing import Any

import numpy as np
import polars as pl

from belated.core.errors import BelatedError, quote
from belated.core.files import StrPath
from belated.core.options import Count, checked
from belated.core.specs import Spec
from belated.display.warning import collected_warnings, warn
from belated.lab.folder.writer import TUNING
from belated.lab.runs.cell import Cell
from belated.lab.runs.grid import LabelledAgent, check_size
from belated.lab.settings import SETTINGS
from belated.lab.specs.agents import FROM_THE_RUN
from belated.lab.specs.resolved import to_json
from belated.lab.study import sweeps
from belated.lab.study.dispatch import Backend
from belated.lab.study.experiment import Criterion
from belated.lab.study.request import Study, Tuned, requested_study
from belated.lab.study.results import cells_of
from belated.lab.study.runner import StudyRunner
from belated.lab.study.seeds import tuning_seeds
from belated.lab.study.sweeps import Grid
from belated.parallel.scheduler import WorkerCount


@checked
def tune(
    problem: Any,
    agent: Any,
    grid: Any,
    delays: Any = None,
    length: Count | None = None,
    seeds: Any = None,
    jobs: WorkerCount | None = None,
    *,
    criterion: Criterion | None = None,
    features: Any = None,
    out: StrPath | None = None,
    ray: str | None = None,
    executor: Executor | None = None,
    progress: bool = True,
) -> Tuned:
    """Try an agent with every combination of some options, and return the best.

    Give the result to `run` as an agent. `run` then refuses the seeds that were used for tuning,
    and its table and report state the grid and the budget. The arguments that are not listed here
    are those of `run`.

    Args:
        problem: One problem or several. One setting is chosen for all problems and delays.
        agent: A spec or a class.
        grid: The values to try for each option, such as `{"nu": [0.3, 1]}`.
        seeds: A count of seeds from 1,000, or a range or list of seeds. By default, 5.
        criterion: `"regret"` chooses the lowest regret, and `"final"` the highest final value. By
            default, regret if every problem has one.

    Returns:
        An object with three attributes. `best` holds the chosen options, and `agent` is the spec or
            class with those options. `table` is a Polars frame of each `setting`, best first, with
            its `score` and its mean `final` and `regret`.
    """
    if not (isinstance(agent, str) or callable(agent)):
        raise BelatedError(
            f"tune builds the agent itself; give a spec or a class, not {quote(agent)}"
        )
    folder = None if out is None else Path(out).absolute()
    runner = StudyRunner(Backend(jobs, ray, executor), features, folder, progress)
    with requested_study(problem, [agent], delays, length, tuning_seeds(seeds)) as study:
        label = study.agents[0].label
        return _search(study, {label: _checked_grid(grid)}, criterion, runner)[label]


def apply_file_tuning(study: Study, runner: StudyRunner) -> Study:
    """Return a study with the options that its file's `[tune]` chooses."""
    if (tuning := study.tuning) is None:
        return study
    with (
        collected_warnings()
    ):  # so that a mistake in the study costs no tuning; it warns when it is played
        runner.plan_cells(
            study._replace(agents=[_first_setting(one, tuning.grids) for one in study.agents])
        )
    trial = Study(
        tuning.problems or study.problems,
        study.agents,
        tuning.delays or study.delays,
        tuning.length or study.length,
        tuning.seeds,
    )
    apart = replace(runner, out=runner.out and runner.out / TUNING, callback=None)
    found = _search(trial, tuning.grids, tuning.criterion, apart)
    agents = [
        LabelledAgent(one.label, best.agent, best._record)
        if (best := found.get(one.label))
        else one
        for one in study.agents
    ]
    return study._replace(agents=agents, tuning=None)


def _checked_grid(grid: object) -> Grid:
    form = 'write {"nu": [0.3, 1, 3]}'
    if not (isinstance(grid, Mapping) and grid and all(isinstance(key, str) for key in grid)):
        raise BelatedError(f"the grid should give some options' values, not {quote(grid)}; {form}")
    found = {}
    for option, values in grid.items():
        listed = (
            values if isinstance(values, Iterable) and not isinstance(values, str | Mapping) else ()
        )
        found[option] = [one.item() if isinstance(one, np.generic) else one for one in listed]
        if not found[option]:
            raise BelatedError(
                f"the grid's {quote(option)} should list values, not {quote(values)}; {form}"
            )
    return found


def _search(
    study: Study, grids: Mapping[str, Grid], criterion: Criterion | None, runner: StudyRunner
) -> dict[str, Tuned]:
    """Play every setting of the agents whose labels have a grid, in one study."""
    settings = sum(math.prod(map(len, grid.values())) for grid in grids.values())
    check_size(settings * len(study.problems) * len(study.delays) * len(study.seeds))
    agents = [one for one in study.agents if one.label in grids]
    tried = {one.label: _settings(one, grids[one.label]) for one in agents}
    # A user's agent may need its options.
    untuned = [one for one in agents if _is_built_in(one.agent)]
    candidates = [*untuned, *(one for its in tried.values() for one, _ in its)]
    cells = defaultdict(list)
    for cell in cells_of(runner.play(study._replace(agents=candidates))):
        cells[cell.agent].append(cell)
    found = {}
    for label, its in tried.items():
        rows = [cells[one.label] for one, _ in its]
        table, used = _rank_settings(label, rows, criterion)
        place = table["place"][0]
        winner, best = its[place]
        if label in cells and _is_clearly_better(cells[label], rows[place], used):
            warn(
                f"{label} does better untuned than with any setting of its grid, so the result "
                "would weaken it; widen the grid, tune other options, or leave it untuned"
            )
        record = _budget(rows, study.seeds) | {
            "grid": {key: [*map(_as_json, values)] for key, values in grids[label].items()},
            "chosen": {key: _as_json(value) for key, value in best.items()},
            "criterion": used,
        }
        names = pl.Series("setting", [sweeps.spelt(its[place][1]) for place in table["place"]])
        found[label] = Tuned(
            winner.agent, best, table.drop("place").insert_column(0, names), record
        )
    return found


def _is_built_in(agent: Any) -> bool:
    name = Spec.parse(agent).name if isinstance(agent, str) else None
    return any(name in one.agents or agent in one.agents.values() for one in SETTINGS.values())


def _budget(settings: Sequence[Sequence[Cell]], seeds: list[int]) -> dict[str, Any]:
    traces = [trace for cells in settings for cell in cells for trace in cell.traces]
    lengths = {int(trace.ends[-1]) for trace in traces}
    return {
        "problems": list(dict.fromkeys(cell.problem for cell in settings[0])),
        "delays": list(dict.fromkeys(cell.delay for cell in settings[0])),
        "seeds": seeds,
        "length": lengths.pop() if len(lengths) == 1 else None,
        "settings": len(settings),
        "runs": len(settings) * len(settings[0]) * len(seeds),
        "cpu_seconds": sum(trace.cpu_seconds or trace.seconds for trace in traces),
    }


def _as_json(value: Any) -> Any:
    return to_json(value) if isinstance(value, int | float | str | None) else repr(value)


def _first_setting(agent: LabelledAgent, grids: Mapping[str, Grid]) -> LabelledAgent:
    first = {option: values[:1] for option, values in grids.get(agent.label, {}).items()}
    return _settings(agent, first)[0][0] if first else agent


def _settings(agent: LabelledAgent, grid: Grid) -> list[tuple[LabelledAgent, dict[str, Any]]]:
    """Return the agent with each combination of the grid's values, and that combination."""
    spec = Spec.parse(agent.agent) if isinstance(agent.agent, str) else None
    for option, values in grid.items():
        if option in FROM_THE_RUN:
            raise BelatedError(f"{option} is set by the problem or the run; leave it out")
        if spec and option in spec.options:
            raise BelatedError(f"{quote(spec.text)} sets {option}, which is also tuned; keep one")
        if spec and not all(map(sweeps.fits_a_spec, values)):
            raise BelatedError(
                "a spec holds only numbers, booleans and words without commas, not "
                f"{quote(values)}; tune the agent's class instead"
            )
        if len({sweeps.spelt({option: value}) for value in values}) < len(values):
            raise BelatedError(f"the grid's {quote(option)} lists a value twice; keep one")
    return [
        (
            LabelledAgent(
                f"{agent.label} ({sweeps.spelt(options)})",
                sweeps.with_options(spec, options)
                if spec
                else partial(agent.agent, **copy.deepcopy(options)),
            ),
            options,
        )
        for options in sweeps.combinations(grid)
    ]


def _rank_settings(
    label: str, settings: Sequence[Sequence[Cell]], criterion: Criterion | None
) -> tuple[pl.DataFrame, Criterion]:
    """Return each setting's `place` and means, best first, and the criterion that ranked them.

    On each problem and delay, a setting scores its lead over the worst, as a share of the largest
    lead plus the width of a typical interval. So neither a problem's units nor its noise give it a
    larger vote. A setting with a failed run has no row.
    """
    places = [at for at, cells in enumerate(settings) if not any(one.failures for one in cells)]
    if not places:
        raise BelatedError(f"every setting of {quote(label)} had a failed run; see the warning")
    rows = [[cell.row() for cell in settings[place]] for place in places]
    unknown = [row["problem"] for row in rows[0] if row["regret"] is None]
    if unknown and criterion == "regret":
        raise BelatedError(f'regret is unknown on {quote(unknown[0])}; tune by criterion="final"')
    criterion = criterion or ("final" if unknown else "regret")
    means, margins = np.stack(
        [_means_and_margins(settings[place], criterion) for place in places], axis=1
    )
    leads = means - means.min(axis=0)
    if len(places) > 1 and not leads.any():
        warn(f"all settings of {label} did alike, so the first is kept; try longer runs")
    scale = leads.max(axis=0) + 2 * np.median(margins, axis=0)
    table = {
        "place": places,
        "score": (leads / np.where(scale > 0, scale, 1)).mean(axis=1),
        "final": [fmean(row["final"] for row in its) for its in rows],
        "regret": [None if unknown else fmean(row["regret"] for row in its) for its in rows],
    }
    frame = pl.DataFrame(table, schema_overrides={"regret": pl.Float64})
    return frame.sort("score", descending=True, maintain_order=True), criterion


def _is_clearly_better(first: Sequence[Cell], second: Sequence[Cell], criterion: Criterion) -> bool:
    """Return whether the first's intervals are more often wholly above the second's than below."""
    if any(cell.failures for cell in first):
        return False
    (ours, our_margins), (theirs, margins) = (
        _means_and_margins(first, criterion),
        _means_and_margins(second, criterion),
    )
    is_clear = abs(ours - theirs) > our_margins + margins
    return bool(np.sign(ours - theirs) @ is_clear > 0)


def _means_and_margins(cells: Sequence[Cell], criterion: Criterion) -> np.ndarray:
    """Return shape (2, cells): the means, signed so that more is better, and their margins."""
    sign, rows = 1 if criterion == "final" else -1, [cell.row() for cell in cells]
    return np.array([(sign * row[criterion], row[f"{criterion}_ci"] or 0.0) for row in rows]).T
