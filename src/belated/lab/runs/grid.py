"""Every problem with every agent and delay, checked before any of them is run."""

import itertools
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, NamedTuple

from belated.core import extras
from belated.core.errors import BelatedError, describe
from belated.core.registry import blaming, label
from belated.core.setting import Setting
from belated.delays.registry import LAWS, Delay, make_delay
from belated.display.warning import warn, withheld
from belated.lab.runs.cell import Cell
from belated.lab.runs.job import Job
from belated.lab.settings import PROBLEMS
from belated.lab.specs.agents import FROM_THE_RUN, make_agent, view_of
from belated.lab.specs.problems import make_problem, release
from belated.lab.specs.resolution import Resolved, plain, resolve

MOST_RUNS = 100_000


class Contender(NamedTuple):
    """An agent in a study, and the record of how its options were tuned."""

    label: str
    agent: Any
    tuning: dict[str, Any] | None = None


@dataclass(frozen=True)
class Entry:
    """A cell that has yet to be run."""

    cell: Cell
    job: Job  # of seed 0
    given: dict[str, Any]  # the problem, agent, delay and any features, as the user gave them
    resolved: dict[str, Resolved]  # the first three


def entries(
    problems: list[Any],
    agents: list[Contender],
    delays: list[Any],
    length: int | None,
    points: int,
    features: object = None,
) -> list[Entry]:
    """Build everything once, so that a mistake in the last spec costs none of the first runs."""
    laws = [(name, one, make_delay(one), resolve(one, LAWS, set())) for name, one in named(delays)]

    def of_problem(title: str, given: Any, setting: Setting, problem: Any) -> list[Entry]:
        spec = resolve(given, PROBLEMS, {"seed"})

        def of_agents(agents: list[Contender]) -> list[Entry]:
            found = []
            for (name, agent, tuning), (delay_name, delay, law, law_spec) in itertools.product(
                agents, laws
            ):
                view = view_of(setting, problem, features)
                agent_spec = _agent(agent, setting, view, law)
                # Features are part of a run, and so of its key, only if its agent takes them.
                used = (
                    {"features": features}
                    if features is not None and view.features_were_read
                    else {}
                )
                options = agent_spec["options"]
                entry = Entry(
                    Cell(title, name, delay_name, setting.unit, options=options, tuning=tuning),
                    Job(given, agent, law, length or setting.length, 0, points, **used),
                    {"problem": given, "agent": agent, "delay": delay} | used,
                    {"problem": spec, "agent": agent_spec, "delay": law_spec},
                )
                found.append(entry)
            return found

        try:
            default = next(iter(setting.agents))
            return of_agents(agents or [Contender(default, default)])
        except BelatedError as refusal:
            fallback, extra = setting.fallback or ("", "")
            if agents or features is not None or fallback not in setting.agents:
                raise
            try:
                with blaming("agent", fallback):
                    extras.require(extra)
                return of_agents([Contender(fallback, fallback)])
            except BelatedError as second:
                raise BelatedError(f"{refusal}. The next default fails too: {second}") from None

    found, warm_ups = [], []
    with withheld() as warnings:
        for name, given in named(problems):
            with _built(given, name) as (setting, problem):
                found += of_problem(name, given, setting, problem)
            warm_ups.append(setting.warm_up)
    for message in dict.fromkeys(warnings):
        warn(message)
    for warm_up in warm_ups:  # before workers play, or each would compile for itself
        warm_up()
    return found


def check_size(runs: int) -> None:
    """Refuse a study that is too large."""
    if runs > MOST_RUNS:
        count = f"{runs:,}" if runs < 10**18 else "an astronomical number of"
        raise BelatedError(f"that is {count} runs, over the limit of {MOST_RUNS:,}; ask for fewer")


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


def _agent(given: Any, setting: Setting, view: Any, delay: Delay) -> Resolved:
    spec = resolve(given, setting.agents, FROM_THE_RUN | {"window"})
    try:
        agent = make_agent(given, setting, view, delay, 0)
    except BelatedError:
        raise
    except Exception:  # a fault in the user's own class, which its runs will report
        return spec
    if type(agent) in setting.agents.values():
        spec["options"] |= plain(agent._resolved())
    return spec


def named(things: list[Any]) -> list[tuple[str, Any]]:
    """Specs keep their text. Objects that would share a name are numbered."""
    names = [label(thing) for thing in things]
    counts = Counter(names)
    return [
        (name if counts[name] == 1 or isinstance(thing, str) else f"{name} {number}", thing)
        for number, (name, thing) in enumerate(zip(names, things, strict=True), 1)
    ]
