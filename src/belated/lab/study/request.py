"""What a study is asked to cover: the arguments, an experiment file, and the defaults."""

import os
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack, chdir, contextmanager
from pathlib import Path
from typing import Any, NamedTuple

from belated.core import registry
from belated.core.errors import BelatedError
from belated.lab.runs.grid import Contender, check_size
from belated.lab.study.contenders import contenders, refuse_overlap
from belated.lab.study.experiment import Tuning, read_experiment
from belated.lab.study.seeds import USUAL_COUNT, chosen


class Request(NamedTuple):
    """A study. With no agents or no length, each problem's setting has its own."""

    problems: list[Any]
    agents: list[Contender]
    delays: list[Any]
    length: int | None
    seeds: list[int]
    tuning: Tuning | None = None  # that an experiment file asks for first


@contextmanager
def requested(
    problem: Any, agents: Any, delays: Any, length: int | None, seeds: object
) -> Iterator[Request]:
    """Yield the study. For a file's, the block runs in the file's folder, where its paths start."""
    problems, agents, delays = map(_listed, (problem, agents, delays))
    with ExitStack() as stack:
        tuning = None
        if path := _experiment_file(problems):
            file = read_experiment(path)
            tuning = None if agents else file["tune"]
            problems, agents = file["problems"], agents or file["agents"]
            delays, length = delays or file["delays"], length or file["length"]
            seeds = file["seeds"] if seeds is None else seeds
            registry.look_in_working_folder()
            stack.enter_context(chdir(path.parent))
        if not problems:
            raise BelatedError("no problem was given; name one, such as 'synthetic'")
        played = chosen(USUAL_COUNT if seeds is None else seeds)
        asked = Request(problems, contenders(agents), delays or ["none"], length, played, tuning)
        check_size(len(problems) * max(len(asked.agents), 1) * len(asked.delays) * len(played))
        for one in asked.agents:
            if one.tuning:
                refuse_overlap(one.label, one.tuning["seeds"], played)
            elif tuning and one.label in tuning.grids:
                refuse_overlap(one.label, tuning.seeds, played)
        yield asked


def _listed(given: Any) -> list[Any]:
    """Return none, one or several things as a list."""
    if given is None:
        return []
    several = isinstance(given, Iterable) and not isinstance(given, str | Mapping)
    return list(given) if several else [given]


def _experiment_file(problems: list[Any]) -> Path | None:
    paths = [Path(one) for one in problems if isinstance(one, str | os.PathLike)]
    files = [path for path in paths if path.suffix.lower() == ".toml" and "=" not in path.name]
    if files and len(problems) > 1:
        raise BelatedError(f"{files[0]} is a whole study; list the other problems in it")
    return files[0] if files else None
