"""Builds the agent of one run from a spec, a class or an agent."""

import copy
import inspect
from typing import Any

from belated.core import registry
from belated.core.errors import BelatedError
from belated.core.setting import Setting
from belated.core.specs import Spec
from belated.delays.registry import Delay
from belated.episodic.problems.view import View
from belated.episodic.registry import EPISODIC
from belated.lab.settings import SETTINGS

FROM_THE_RUN = {"features", "horizon", "states", "actions", "dim", "seed"}


def view_of(setting: Setting, problem: Any, features: object = None) -> Any:
    """Return what a problem's agents are built from, with the user's features if there are any."""
    if setting is EPISODIC:
        return View(problem, features)
    if features is not None:
        raise BelatedError(
            f"features= is for episodic problems, and this study has a {setting.name} one; "
            "leave it out, or run that problem apart"
        )
    return problem


def make_agent(given: Any, setting: Setting, view: Any, delay: Delay, seed: int) -> Any:
    """Return a new agent for a problem's view. An agent that is already built is copied."""
    with registry.blaming("agent", registry.label(given)):
        if isinstance(given, str) or callable(given):
            maker, spec = _find(given, setting)
            values, options = setting.arguments(maker, view, delay)
            if taken := (FROM_THE_RUN | ({"env"} & options.keys())).intersection(spec.options):
                raise BelatedError(f"{min(taken)} is set by the problem or the run; leave it out")
            options |= {"seed": seed}
            if "env" in options:
                options = _taken_by(maker, options | {"env": options["env"].seeded(seed)})
            agent = registry.call(maker, *values, **(options | spec.named_options()))
        else:
            agent = copy.deepcopy(given)
            if hasattr(agent, "reseed"):  # otherwise every seed would draw alike
                agent.reseed(seed)
        if not all(callable(getattr(agent, method, None)) for method in setting.methods):
            raise BelatedError(
                f"this problem is {setting.name}, so its agent needs the methods "
                f"{' and '.join(setting.methods)}"
            )
        return agent


def _taken_by(maker: registry.Maker, options: dict[str, Any]) -> dict[str, Any]:
    parameters = inspect.signature(maker).parameters
    takes_all = any(one.kind is one.VAR_KEYWORD for one in parameters.values())
    return {name: value for name, value in options.items() if takes_all or name in parameters}


def _find(given: str | registry.Maker, setting: Setting) -> tuple[registry.Maker, Spec]:
    spec = Spec.parse(given) if isinstance(given, str) else Spec("", "")
    for other in SETTINGS.values():
        known = spec.name in other.agents or given in other.agents.values()
        if known and other is not setting and spec.name not in setting.agents:
            raise BelatedError(
                f"it is for {other.name} problems, and this one is {setting.name}; "
                f"use {', '.join(setting.agents)}"
            )
    return registry.find("agent", spec, setting.agents) if isinstance(given, str) else (given, spec)
