"""The study that was asked for, from the arguments, an experiment file and the defaults."""

import os
import unicodedata
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, chdir, contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

import polars as pl

from belated.core import registry
from belated.core.errors import BelatedError, quote
from belated.lab.runs.grid import LabelledAgent, check_size, with_labels
from belated.lab.study.experiment import Tuning, read_experiment
from belated.lab.study.seeds import DEFAULT_COUNT, parse_seeds

LONGEST_LABEL = 200  # characters


class Study(NamedTuple):
    """What to play. With no agents or no length, each problem uses its setting's default."""

    problems: list[Any]
    agents: list[LabelledAgent]
    delays: list[Any]
    length: int | None
    seeds: list[int]
    tuning: Tuning | None = None  # that an experiment file asks for first


@contextmanager
def requested_study(
    problem: Any, agents: Any, delays: Any, length: int | None, seeds: object
) -> Iterator[Study]:
    """Yield the study. For a file's, the block runs in the file's folder, where its paths start."""
    problems, agents, delays = map(_as_list, (problem, agents, delays))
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
        played = parse_seeds(DEFAULT_COUNT if seeds is None else seeds)
        study = Study(problems, _label_agents(agents), delays or ["none"], length, played, tuning)
        check_size(len(problems) * max(len(study.agents), 1) * len(study.delays) * len(played))
        for one in study.agents:
            if one.tuning:
                _refuse_overlap(one.label, one.tuning["seeds"], played)
            elif tuning and one.label in tuning.grids:
                _refuse_overlap(one.label, tuning.seeds, played)
        yield study


def _as_list(given: Any) -> list[Any]:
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


@dataclass(frozen=True, eq=False)
class Tuned:
    """What `tune` returns. Give it to `run` as an agent, and the report says how it was chosen.

    Attributes:
        agent: The spec or class with the chosen options.
        best: The chosen options.
        table: A Polars frame of each `setting`, best first, with its `score` and its mean `final`
            and `regret`.
    """

    agent: Any
    best: dict[str, Any]
    table: pl.DataFrame = field(repr=False)
    _record: dict[str, Any] = field(repr=False)


def _label_agents(agents: Sequence[Any]) -> list[LabelledAgent]:
    """Return the agents with their labels. An item may be a mapping from labels to agents."""
    pairs: list[tuple[str | None, Any]] = []
    for given in agents:
        if isinstance(given, Mapping):
            pairs += [(_checked_label(label), agent) for label, agent in given.items()]
        else:
            pairs.append((None, given))
    names = with_labels([one.agent if isinstance(one, Tuned) else one for _, one in pairs])
    found = [
        LabelledAgent(label or name, agent, one._record if isinstance(one, Tuned) else None)
        for (label, one), (name, agent) in zip(pairs, names, strict=True)
    ]
    first: dict[str, LabelledAgent] = {}
    for one in found:
        other = first.setdefault(one.label, one)
        if other is not one and not (isinstance(one.agent, str) and one == other):
            raise BelatedError(f"two agents have the label {quote(one.label)}; give each its own")
    return found


def _refuse_overlap(label: str, tuning: Iterable[int], reported: Iterable[int]) -> None:
    """Refuse to report an agent on seeds that chose its options, which would flatter it."""
    if both := set(tuning).intersection(reported):
        more = f" and {len(both) - 1:,} more" * (len(both) > 1)
        raise BelatedError(
            f"the tuning seeds of {quote(label)} overlap the reported ones, at seed {min(both)}"
            f"{more}; tune on other seeds than the study's"
        )


def _checked_label(given: object) -> str:
    if (
        not isinstance(given, str)
        or not 0 < len(given.strip()) <= LONGEST_LABEL
        or any(unicodedata.category(letter) in ("Cc", "Cs") for letter in given)
    ):
        raise BelatedError(
            f"a label is one line of 1 to {LONGEST_LABEL} characters, not {quote(given)}; "
            'write {"Ours": agent}'
        )
    return given.strip()
