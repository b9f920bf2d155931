"""The grid of a study: every problem with every agent and delay, checked before any run."""

from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, NamedTuple

from belated.core import extras
from belated.core.errors import BelatedError, describe, quote
from belated.core.registry import blaming, label
from belated.core.setting import Setting
from belated.core.specs import Spec
from belated.delays.registry import LAWS, Delay, make_delay
from belated.display.warning import collected_warnings, warn
from belated.lab.runs.cell import Cell
from belated.lab.runs.job import Job
from belated.lab.settings import PROBLEMS, SETTINGS
from belated.lab.specs.agents import view_of
from belated.lab.specs.problems import make_problem, release
from belated.lab.specs.resolved import Resolved, resolve, resolve_agent

MOST_RUNS = 100_000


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
        _Law(name, one, make_delay(one), resolve(one, LAWS, set()))
        for name, one in with_labels(delays)
    ]
    found, warm_ups = [], []
    with collected_warnings() as warnings:
        for name, given in with_labels(problems):
            with _built(given, name) as (setting, built):
                row = _Row(name, given, setting, built, laws, length, points, features)
                found += row.cells(agents) if agents else row.default_cells()
            warm_ups.append(setting.warm_up)
    for message in dict.fromkeys(warnings):
        warn(message)
    for warm_up in warm_ups:  # before workers play, or each would compile for itself
        warm_up()
    return found


class _Law(NamedTuple):
    """A delay of the study."""

    label: str
    given: Any
    delay: Delay
    resolved: Resolved


class _Row(NamedTuple):
    """A problem that has been built, and what all of its cells share."""

    label: str
    given: Any
    setting: Setting
    built: Any
    laws: list[_Law]
    length: int | None
    points: int
    features: object

    def cells(self, agents: list[LabelledAgent]) -> list[PlannedCell]:
        """Return a cell for each agent and delay."""
        return [self._cell(agent, law) for agent in agents for law in self.laws]

    def default_cells(self) -> list[PlannedCell]:
        """Return the cells of the setting's default agent or, if that refuses, of its fallback."""
        default = next(iter(self.setting.agents))
        fallback, extra = self.setting.fallback or ("", "")
        try:
            return self.cells([LabelledAgent(default, default)])
        except BelatedError as error:
            if self.features is not None or fallback not in self.setting.agents:
                raise
            refusal = str(error)
        try:
            extras.require(extra)
        except BelatedError as missing:
            raise BelatedError(
                f"{missing}. Problem {quote(self.label)} needs it for {fallback}, "
                f"since it was refused by {refusal}"
            ) from None
        try:
            return self.cells([LabelledAgent(fallback, fallback)])
        except BelatedError as second:
            raise BelatedError(f"{refusal}. The next default fails too: {second}") from None

    def _cell(self, labelled: LabelledAgent, law: _Law) -> PlannedCell:
        (name, agent, tuning), setting = labelled, self.setting
        view = view_of(setting, self.built, self.features)
        problem_spec = resolve(self.given, PROBLEMS, {"seed"})
        agent_spec = resolve_agent(agent, setting, view, law.delay)
        # Features are part of a run, and so of its key, only if its agent takes them.
        takes_features = self.features is not None and view.features_were_read
        used = {"features": self.features} if takes_features else {}
        options, length = agent_spec["options"], self.length or setting.length
        return PlannedCell(
            Cell(self.label, name, law.label, setting.unit, options=options, tuning=tuning),
            Job(self.given, agent, law.delay, length, 0, self.points, **used),
            {"problem": self.given, "agent": agent, "delay": law.given} | used,
            {"problem": problem_spec, "agent": agent_spec, "delay": law.resolved},
        )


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


def with_labels(things: list[Any]) -> list[tuple[str, Any]]:
    """Return (label, thing) pairs. A spec's label is its text. Namesakes are numbered."""
    names = [label(thing) for thing in things]
    counts = Counter(names)
    return [
        (name if counts[name] == 1 or isinstance(thing, str) else f"{name} {number}", thing)
        for number, (name, thing) in enumerate(zip(names, things, strict=True), 1)
    ]
