"""The grid of a study: every problem with every agent and delay, checked before any run."""

import inspect
import itertools
import math
import os
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import Any, NamedTuple

from belated.core import extras, registry
from belated.core.errors import BelatedError, describe, quote
from belated.core.registry import blaming, label
from belated.core.setting import Setting
from belated.core.specs import Spec
from belated.delays.registry import LAWS, Delay, make_delay
from belated.display.warning import collected_warnings, warn
from belated.lab.runs.cell import Cell
from belated.lab.runs.job import Job
from belated.lab.settings import PROBLEMS, SETTINGS
from belated.lab.specs.agents import FROM_THE_RUN, make_agent, view_of
from belated.lab.specs.problems import make_problem, release

MOST_RUNS = 100_000

Resolved = dict[str, Any]
"""A spec's `name`, and all of its `options` as JSON values."""


class LabelledAgent(NamedTuple):
    """An agent in a study, and the record of how its options were tuned."""

    label: str
    agent: Any
    tuning: dict[str, Any] | None = None


@dataclass(frozen=True)
class PlannedCell:
    """A cell that has yet to be run."""

    cell: Cell
    job: Job  # of seed 0
    given: dict[str, Any]  # the problem, agent, delay and any features, as the user gave them
    resolved: dict[str, Resolved]  # the problem, agent and delay, with defaults filled in


def plan_cells(
    problems: list[Any],
    agents: list[LabelledAgent],
    delays: list[Any],
    length: int | None,
    points: int,
    features: object = None,
) -> list[PlannedCell]:
    """Return a study's cells. Each is built once, so that a mistake is found before any run."""
    _require_extras(agents)
    laws = [
        (name, one, make_delay(one), _resolve(one, LAWS, set()))
        for name, one in with_labels(delays)
    ]

    def of_problem(title: str, given: Any, setting: Setting, problem: Any) -> list[PlannedCell]:
        spec = _resolve(given, PROBLEMS, {"seed"})

        def of_agents(agents: list[LabelledAgent]) -> list[PlannedCell]:
            found = []
            for (name, agent, tuning), (delay_name, delay, law, law_spec) in itertools.product(
                agents, laws
            ):
                view = view_of(setting, problem, features)
                agent_spec = _resolve_agent(agent, setting, view, law)
                # Features are part of a run, and so of its key, only if its agent takes them.
                used = (
                    {"features": features}
                    if features is not None and view.features_were_read
                    else {}
                )
                options = agent_spec["options"]
                entry = PlannedCell(
                    Cell(title, name, delay_name, setting.unit, options=options, tuning=tuning),
                    Job(given, agent, law, length or setting.length, 0, points, **used),
                    {"problem": given, "agent": agent, "delay": delay} | used,
                    {"problem": spec, "agent": agent_spec, "delay": law_spec},
                )
                found.append(entry)
            return found

        try:
            default = next(iter(setting.agents))
            return of_agents(agents or [LabelledAgent(default, default)])
        except BelatedError as refusal:
            fallback, extra = setting.fallback or ("", "")
            if agents or features is not None or fallback not in setting.agents:
                raise
            try:
                extras.require(extra)
            except BelatedError as missing:
                raise BelatedError(
                    f"{missing}. Problem {quote(title)} needs it for {fallback}, "
                    f"since it was refused by {refusal}"
                ) from None
            try:
                return of_agents([LabelledAgent(fallback, fallback)])
            except BelatedError as second:
                raise BelatedError(f"{refusal}. The next default fails too: {second}") from None

    found, warm_ups = [], []
    with collected_warnings() as warnings:
        for name, given in with_labels(problems):
            with _built(given, name) as (setting, problem):
                found += of_problem(name, given, setting, problem)
            warm_ups.append(setting.warm_up)
    for message in dict.fromkeys(warnings):
        warn(message)
    for warm_up in warm_ups:  # before workers play, or each would compile for itself
        warm_up()
    return found


def check_size(runs: int) -> None:
    """Raise if a study has more than `MOST_RUNS` runs."""
    if runs > MOST_RUNS:
        count = f"{runs:,}" if runs < 10**18 else "an astronomical number of"
        raise BelatedError(f"that is {count} runs, over the limit of {MOST_RUNS:,}; ask for fewer")


def _require_extras(agents: list[LabelledAgent]) -> None:
    """Refuse an agent whose extra is missing, before building a problem compiles any kernel."""
    needs = dict(setting.fallback for setting in SETTINGS.values() if setting.fallback)
    for spec in (one.agent for one in agents if isinstance(one.agent, str)):
        with blaming("agent", spec):
            if extra := needs.get(Spec.parse(spec).name):
                extras.require(extra)


@contextmanager
def _built(given: Any, name: str) -> Iterator[tuple[Setting, Any]]:
    try:
        setting, problem = make_problem(given, 0)
    except (BelatedError, MemoryError):
        raise
    except Exception as error:
        raise BelatedError(f"problem {name!r} could not be built: {describe(error)}") from error
    try:
        yield setting, problem
    finally:
        release(problem)


def _resolve_agent(given: Any, setting: Setting, view: Any, delay: Delay) -> Resolved:
    spec = _resolve(given, setting.agents, FROM_THE_RUN | {"window"})
    try:
        agent = make_agent(given, setting, view, delay, 0)
    except BelatedError:
        raise
    except Exception:  # a fault in the user's own class, which its runs will report
        return spec
    if type(agent) in setting.agents.values():
        spec["options"] |= to_json(agent._resolved())
    return spec


def with_labels(things: list[Any]) -> list[tuple[str, Any]]:
    """Return (label, thing) pairs. A spec's label is its text. Namesakes are numbered."""
    names = [label(thing) for thing in things]
    counts = Counter(names)
    return [
        (name if counts[name] == 1 or isinstance(thing, str) else f"{name} {number}", thing)
        for number, (name, thing) in enumerate(zip(names, things, strict=True), 1)
    ]


def _resolve(given: object, known: registry.Registry, from_run: set[str]) -> Resolved:
    """Return a spec with its defaults filled in, so that two spellings of it are equal.

    `from_run` names the options that each run sets for itself, which are left out.
    """
    if not isinstance(given, str | os.PathLike):
        return {
            "name": registry.label(given),
            "options": _options_with_defaults(given, Spec("", ""), from_run),
        }
    spec = Spec.parse(os.fspath(given))
    with suppress(BelatedError):  # a file or a Gymnasium id has no defaults here
        maker, rest = registry.find("", spec, known)
        name = spec.name if spec.name in known else f"{spec.name}:{spec.values[0]}"
        return {"name": name, "options": _options_with_defaults(maker, rest, from_run)}
    name = ":".join(map(str, [spec.name, *spec.values]))
    return {"name": name, "options": to_json(spec.options)}


def to_json(value: Any) -> Any:
    """Return a value as JSON can hold it. Any other object is replaced by its type's name."""
    if isinstance(value, dict):
        return {str(key): to_json(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [to_json(item) for item in value]
    if isinstance(value, float):
        return (int(value) if value.is_integer() else value) if math.isfinite(value) else str(value)
    return value if isinstance(value, str | int | None) else f"<{type(value).__name__}>"


def _options_with_defaults(maker: Any, spec: Spec, from_run: set[str]) -> dict[str, Any]:
    try:
        bound = inspect.signature(maker).bind_partial(*spec.values, **spec.options)
    except (TypeError, ValueError):
        return dict(to_json(spec.options | ({"values": spec.values} if spec.values else {})))
    typed = set(bound.arguments)
    bound.apply_defaults()
    options = {name: to_json(value) for name, value in bound.arguments.items()}
    empty = {name for name, value in options.items() if value in ([], {})}  # *args and **kwargs
    omitted = (from_run | empty) - typed
    return {name: value for name, value in options.items() if name not in omitted}
