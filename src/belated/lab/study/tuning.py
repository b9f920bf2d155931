"""`belated.tune`: a grid search, on seeds apart from those that are reported."""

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
from belated.display.warning import withheld
from belated.lab.folder.claim import TUNING
from belated.lab.runs.cell import Cell
from belated.lab.runs.grid import Contender, check_size
from belated.lab.specs.resolution import plain
from belated.lab.study import sweeps
from belated.lab.study.contenders import Tuned
from belated.lab.study.experiment import Criterion
from belated.lab.study.playing import Player
from belated.lab.study.request import Request, requested
from belated.lab.study.seeds import for_tuning
from belated.lab.study.sweeps import Grid
from belated.lab.workers.hiring import Jobs, Where


@checked
def tune(
    problem: Any,
    agent: Any,
    grid: Any,
    delays: Any = None,
    length: Count | None = None,
    seeds: Any = None,
    jobs: Jobs | None = None,
    *,
    criterion: Criterion | None = None,
    features: Any = None,
    out: StrPath | None = None,
    ray: str | None = None,
    executor: Executor | None = None,
    progress: bool = True,
) -> Tuned:
    """Try an agent with every combination of some options, and return the best.

    Give the result to `run` as an agent. That refuses the seeds that were tuned on, and its report
    gives the grid and the budget. The arguments that are not listed here are those of `run`.

    Args:
        problem: One or several. One setting is chosen for all problems and delays.
        agent: A spec, or a class.
        grid: The values to try for each option, as `{"beta": [0.1, 1]}`.
        seeds: A range or a list of seeds, or a count of them from 1,000. By default, 5.
        criterion: The lowest "regret", or the highest "final". By default regret, if it is known.
    """
    if not (isinstance(agent, str) or callable(agent)):
        raise BelatedError(
            f"tune builds the agent itself; give a spec or a class, not {quote(agent)}"
        )
    folder = None if out is None else Path(out).absolute()
    player = Player(Where(jobs, ray, executor), features, folder, progress)
    with requested(problem, [agent], delays, length, for_tuning(seeds)) as asked:
        label = asked.agents[0].label
        return _search(asked, {label: _checked(grid)}, criterion, player)[label]


def tuned_first(asked: Request, player: Player) -> Request:
    """Return a study with the options that its file's `[tune]` chooses."""
    if (tuning := asked.tuning) is None:
        return asked
    with withheld():  # so that a mistake in the study costs no tuning; it warns when it is played
        player.entries(
            asked._replace(agents=[_any_setting(one, tuning.grids) for one in asked.agents])
        )
    trial = Request(
        tuning.problems or asked.problems,
        asked.agents,
        tuning.delays or asked.delays,
        tuning.length or asked.length,
        tuning.seeds,
    )
    apart = replace(player, out=player.out and player.out / TUNING, callback=None)
    found = _search(trial, tuning.grids, tuning.criterion, apart)
    agents = [
        Contender(one.label, best.agent, best._record) if (best := found.get(one.label)) else one
        for one in asked.agents
    ]
    return asked._replace(agents=agents, tuning=None)


def _checked(grid: object) -> Grid:
    form = 'write {"beta": [0.1, 0.3, 1]}'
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
    asked: Request, grids: Mapping[str, Grid], criterion: Criterion | None, player: Player
) -> dict[str, Tuned]:
    """Play every setting of the agents whose labels have a grid, in one study."""
    settings = sum(math.prod(map(len, grid.values())) for grid in grids.values())
    check_size(settings * len(asked.problems) * len(asked.delays) * len(asked.seeds))
    tried = {
        one.label: _settings(one, grids[one.label]) for one in asked.agents if one.label in grids
    }
    results = player.play(asked._replace(agents=[one for its in tried.values() for one, _ in its]))
    cells = defaultdict(list)
    for cell in results._asked:
        cells[cell.agent].append(cell)
    found = {}
    for label, its in tried.items():
        rows = [cells[one.label] for one, _ in its]
        table, used = _ranked(label, rows, criterion)
        winner, best = its[table["place"][0]]
        traces = [trace for row in rows for cell in row for trace in cell.traces]
        lengths = {int(trace.ends[-1]) for trace in traces}
        record = {
            "grid": plain(dict(grids[label])),
            "chosen": plain(best),
            "criterion": used,
            "problems": list(dict.fromkeys(cell.problem for cell in rows[0])),
            "delays": list(dict.fromkeys(cell.delay for cell in rows[0])),
            "seeds": asked.seeds,
            "length": lengths.pop() if len(lengths) == 1 else None,
            "settings": len(rows),
            "runs": len(rows) * len(rows[0]) * len(asked.seeds),
            "cpu_seconds": sum(trace.cpu_seconds or trace.seconds for trace in traces),
        }
        setting = pl.Series("setting", [sweeps.spelt(its[place][1]) for place in table["place"]])
        found[label] = Tuned(
            winner.agent, best, table.drop("place").insert_column(0, setting), record
        )
    return found


def _any_setting(agent: Contender, grids: Mapping[str, Grid]) -> Contender:
    first = {option: values[:1] for option, values in grids.get(agent.label, {}).items()}
    return _settings(agent, first)[0][0] if first else agent


def _settings(agent: Contender, grid: Grid) -> list[tuple[Contender, dict[str, Any]]]:
    """Return the agent with each combination of the grid's values, and that combination."""
    spec = Spec.parse(agent.agent) if isinstance(agent.agent, str) else None
    for option, values in grid.items():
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
            Contender(
                f"{agent.label} ({sweeps.spelt(options)})",
                sweeps.with_options(spec, options) if spec else partial(agent.agent, **options),
            ),
            options,
        )
        for options in sweeps.combinations(grid)
    ]


def _ranked(
    label: str, settings: Sequence[Sequence[Cell]], criterion: Criterion | None
) -> tuple[pl.DataFrame, Criterion]:
    """Return each setting's `place` and means, best first, and the criterion that ranked them.

    `score` is the mean over problems and delays of the share of the way from the worst setting to
    the best, so that no problem counts more for its units. A setting with a failed run has no row.
    """
    places = [at for at, cells in enumerate(settings) if not any(one.failures for one in cells)]
    if not places:
        raise BelatedError(
            f"every setting of {quote(label)} had a run that failed; see the warning"
        )
    rows = [[cell.row() for cell in settings[place]] for place in places]
    unknown = [row["problem"] for row in rows[0] if row["regret"] is None]
    if unknown and criterion == "regret":
        raise BelatedError(f'regret is unknown on {quote(unknown[0])}; tune by criterion="final"')
    criterion = criterion or ("final" if unknown else "regret")
    means = np.array([[row[criterion] for row in its] for its in rows])
    gains = means - means.min(axis=0) if criterion == "final" else means.max(axis=0) - means
    table = {
        "place": places,
        "score": (gains / np.where(gains.any(axis=0), gains.max(axis=0), 1)).mean(axis=1),
        "final": [fmean(row["final"] for row in its) for its in rows],
        "regret": [None if unknown else fmean(row["regret"] for row in its) for its in rows],
    }
    frame = pl.DataFrame(table, schema_overrides={"regret": pl.Float64})
    return frame.sort("score", descending=True, maintain_order=True), criterion
