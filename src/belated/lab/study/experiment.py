"""Experiment files: a study in TOML, with sweeps and tuning."""

import codecs
import math
import re
import tomllib
from pathlib import Path
from typing import Any, Literal, NamedTuple

from belated.core.errors import BelatedError, quote, suggest
from belated.core.options import Count, checked
from belated.core.specs import Spec
from belated.lab.runs.grid import check_size
from belated.lab.study.seeds import parse_seeds, tuning_seeds
from belated.lab.study.sweeps import combinations, fits_a_spec, spelt, with_options

LARGEST_FILE = 1_000_000  # bytes: some ten thousand specs
_LISTS = ("problems", "agents", "delays")
_KEYS = (*_LISTS, "length", "seeds", "sweep", "tune")
_TUNE_KEYS = ("problems", "delays", "length", "seeds", "criterion")

Criterion = Literal["regret", "final"]
Grids = dict[str, dict[str, list[Any]]]


class Tuning(NamedTuple):
    """A file's `[tune]`. `grids` is keyed by the agents' labels. Unset fields are the study's."""

    grids: Grids
    problems: list[str]
    delays: list[str]
    length: int | None
    seeds: list[int]
    criterion: Criterion | None


class ListedSpec(NamedTuple):
    """A spec in a file, with the `names` by which a sweep or a grid may refer to it."""

    spec: Spec
    label: str | None
    names: list[str]

    @property
    def given(self) -> str | dict[str, str]:
        """The spec as `run` takes it."""
        return self.spec.text if self.label is None else {self.label: self.spec.text}


def read_experiment(path: Path) -> dict[str, Any]:
    """Return the file's problems, agents and delays with sweeps expanded, and its other keys."""
    text = _read_text(path)
    try:
        return _study(tomllib.loads(text), text)
    except tomllib.TOMLDecodeError as error:
        cause = str(error).replace("end of document", f"line {len(text.splitlines())}, the end")
        raise BelatedError(
            f'{path} is not valid TOML: {cause}; write keys like agents = ["psvi"] and seeds = 5'
        ) from None
    except RecursionError:
        raise BelatedError(f"{path} is nested too deeply; write plain lists of specs") from None
    except ValueError as error:
        raise BelatedError(f"{path}: {error}") from None


def _read_text(path: Path) -> str:
    try:
        with path.open("rb") as file:
            content = file.read(LARGEST_FILE + 1)
    except OSError as error:
        raise BelatedError(f"cannot read {path} ({error.strerror}); check the path") from None
    if len(content) > LARGEST_FILE:
        raise BelatedError(f"{path} is over {LARGEST_FILE:,} bytes; list less, and sweep more")
    wide = content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    try:
        return re.sub("\r\n?", "\n", content.decode("utf-16" if wide else "utf-8-sig"))
    except UnicodeDecodeError:
        raise BelatedError(f"{path} is not UTF-8 text; save it as that") from None


def _study(content: dict[str, Any], text: str) -> dict[str, Any]:
    for key in content:
        if key not in _KEYS:
            raise BelatedError(
                f"unknown key {quote(key)}{_on_line(key, text)};{suggest(key, _KEYS)} "
                f"the keys are {', '.join(_KEYS)}"
            )
    lists = {key: _listed(key, content.get(key, [])) for key in _LISTS}
    if not lists["problems"]:
        raise BelatedError('it names no problem; add problems = ["synthetic"]')
    everything = [one for key in _LISTS for one in lists[key]]
    sweep = _grids("sweep", content.get("sweep", {}), everything, text)
    sizes = (
        sum(math.prod(map(len, _grid_of(one, sweep).values())) for one in listed) or 1
        for listed in lists.values()
    )
    seeds = parse_seeds(content["seeds"]) if "seeds" in content else None
    check_size(math.prod(sizes) * len(seeds or [0]))
    swept = {key: [new for one in lists[key] for new in _swept(one, sweep)] for key in _LISTS}
    tuning = _tuning(content["tune"], swept["agents"], text) if "tune" in content else None
    study: dict[str, Any] = {key: [one.given for one in specs] for key, specs in swept.items()}
    return study | {"length": _length(content.get("length")), "seeds": seeds, "tune": tuning}


@checked
def _length(length: Count | None) -> int | None:
    return length


def _listed(key: str, given: Any) -> list[ListedSpec]:
    """Return the specs under one key. Agents may also be in tables, keyed by their labels."""
    found = []
    for one in given if isinstance(given, list) else [given]:
        for label, text in (
            one.items() if key == "agents" and isinstance(one, dict) else [(None, one)]
        ):
            if label in _KEYS:
                raise BelatedError(f"{label} should be above the table of agents")
            if not isinstance(text, str):
                raise BelatedError(
                    f"{key} should be a list of specs, each in quotes, not {quote(given)}"
                )
            spec = Spec.parse(text)
            names = [spec.name, *(f"{spec.name}:{value}" for value in spec.values[:1]), spec.text]
            found.append(ListedSpec(spec, label, [*dict.fromkeys([*names, label or spec.name])]))
    return found


def _grids(table: str, given: Any, listed: list[ListedSpec], text: str) -> Grids:
    """Read `[sweep]`, or the part of `[tune]` that has the same form."""
    form = f"write [{table}.psvi] and, under it, sigma = [0.1, 0.2]"
    what = "sweep" if table == "sweep" else "grid"
    if not isinstance(given, dict):
        raise BelatedError(f"{table} should be a table; {form}")
    names = {name for one in listed for name in one.names}
    for name, options in given.items():
        if not isinstance(options, dict):
            fix = f"move it above the {what}s" if name in _KEYS else form
            raise BelatedError(f"{quote(name)}{_on_line(name, text)} is not a spec's {what}; {fix}")
        if name not in names:
            kinds = "a problem, agent or delay" if table == "sweep" else "an agent"
            raise BelatedError(
                f"the {what} of {quote(name)}{_on_line(name, text)} matches no spec;"
                f"{suggest(name, names)} name {kinds} that the file lists"
            )
        for option, values in options.items():
            if option in _KEYS:
                raise BelatedError(f"{option}{_on_line(option, text)} should be above the {what}s")
            if not (isinstance(values, list) and values and all(map(fits_a_spec, values))):
                raise BelatedError(
                    f"the {what} of {quote(option)}{_on_line(option, text)} should be a list of "
                    f"numbers, booleans or words without commas, not {quote(values)}"
                )
    return given


def _grid_of(one: ListedSpec, grids: Grids) -> dict[str, list[Any]]:
    return {key: values for name in one.names for key, values in grids.get(name, {}).items()}


def _swept(one: ListedSpec, sweep: Grids) -> list[ListedSpec]:
    grid = _grid_of(one, sweep)
    if both := grid.keys() & one.spec.options.keys():
        raise BelatedError(
            f"{quote(one.spec.text)} sets {min(both)}, which is also swept; keep one"
        )
    return [
        one._replace(
            spec=Spec.parse(with_options(one.spec, options)),
            label=f"{one.label} ({spelt(options)})" if one.label and options else one.label,
        )
        for options in combinations(grid)
    ]


def _tuning(given: Any, agents: list[ListedSpec], text: str) -> Tuning:
    own = {key: given.pop(key) for key in _TUNE_KEYS if isinstance(given, dict) and key in given}
    grids = _grids("tune", given, agents, text)
    by_label = {(one.label or "").strip() or one.spec.text: _grid_of(one, grids) for one in agents}
    if not any(by_label.values()):
        raise BelatedError("[tune] has no grid; write [tune.ucbvi] and, under it, nu = [0.3, 1]")
    if own.get("criterion", "regret") not in ("regret", "final"):
        raise BelatedError(
            f'criterion should be "regret" or "final", not {quote(own["criterion"])}'
        )
    problems, delays = (
        [one.spec.text for one in _listed(key, own.get(key, []))] for key in ("problems", "delays")
    )
    return Tuning(
        {label: grid for label, grid in by_label.items() if grid},
        problems,
        delays,
        _length(own.get("length")),
        tuning_seeds(own.get("seeds")),
        own.get("criterion"),
    )


def _on_line(key: str, text: str) -> str:
    """Return " on line N" for the first line that has a key, or nothing."""
    found = re.search(
        rf"""^[^#=\n]*?(?<![\w-]){re.escape(key)}["' \t]*[=\].]""", text, re.MULTILINE
    )
    return f" on line {text.count(chr(10), 0, found.start()) + 1}" if found else ""
