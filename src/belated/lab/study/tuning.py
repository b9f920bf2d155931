"""`belated.tune`: a grid search, on seeds apart from those that are reported."""

import copy
import math
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from concurrent.futures import Executor
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from belated.core.errors import BelatedError, quote
from belated.core.files import StrPath
from belated.core.options import Count, checked
from belated.core.specs import Spec
from belated.display.warning import warn, withheld
from belated.lab.folder.claim import TUNING
from belated.lab.runs.cell import Cell
from belated.lab.runs.grid import Contender, check_size
from belated.lab.settings import SETTINGS
from belated.lab.specs.agents import FROM_THE_RUN
from belated.lab.specs.resolution import plain
from belated.lab.study import sweeps
from belated.lab.study.contenders import Tuned
from belated.lab.study.playing import Player
from belated.lab.study.ranking import Criterion, is_clearly_better, ranked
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
    asked: Request, grids: Mapping[str, Grid], criterion: Criterion | None, player: Player
) -> dict[str, Tuned]:
    """Play every setting of the agents whose labels have a grid, in one study."""
    settings = sum(math.prod(map(len, grid.values())) for grid in grids.values())
    check_size(settings * len(asked.problems) * len(asked.delays) * len(asked.seeds))
    agents = [one for one in asked.agents if one.label in grids]
    tried = {one.label: _settings(one, grids[one.label]) for one in agents}
    untuned = [one for one in agents if _is_ours(one.agent)]  # which need no option
    everyone = [*untuned, *(one for its in tried.values() for one, _ in its)]
    cells = defaultdict(list)
    for cell in player.play(asked._replace(agents=everyone))._asked:
        cells[cell.agent].append(cell)
    found = {}
    for label, its in tried.items():
        rows = [cells[one.label] for one, _ in its]
        table, used = ranked(label, rows, criterion)
        place = table["place"][0]
        winner, best = its[place]
        if label in cells and is_clearly_better(cells[label], rows[place], used):
            warn(
                f"{label} does better untuned than with any setting of its grid, so the result "
                "would weaken it; widen the grid, tune other options, or leave it untuned"
            )
        record = _budget(rows, asked.seeds) | {
            "grid": {key: [*map(_as_json, values)] for key, values in grids[label].items()},
            "chosen": {key: _as_json(value) for key, value in best.items()},
            "criterion": used,
        }
        names = pl.Series("setting", [sweeps.spelt(its[place][1]) for place in table["place"]])
        found[label] = Tuned(
            winner.agent, best, table.drop("place").insert_column(0, names), record
        )
    return found


def _is_ours(agent: Any) -> bool:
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
    return plain(value) if isinstance(value, int | float | str | None) else repr(value)


def _any_setting(agent: Contender, grids: Mapping[str, Grid]) -> Contender:
    first = {option: values[:1] for option, values in grids.get(agent.label, {}).items()}
    return _settings(agent, first)[0][0] if first else agent


def _settings(agent: Contender, grid: Grid) -> list[tuple[Contender, dict[str, Any]]]:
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
            Contender(
                f"{agent.label} ({sweeps.spelt(options)})",
                sweeps.with_options(spec, options)
                if spec
                else partial(agent.agent, **copy.deepcopy(options)),
            ),
            options,
        )
        for options in sweeps.combinations(grid)
    ]
