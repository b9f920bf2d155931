"""Builds the problem of one seed from a spec, a function or an object."""

import copy
import inspect
import os
import re
from typing import Any

import gymnasium

from belated.continuing.problems import tabular as continuing
from belated.core import registry
from belated.core.errors import BelatedError, quote, refuse_vector_environment
from belated.core.mdp.file import read_mdp
from belated.core.options import Count, checked
from belated.core.setting import Setting
from belated.core.specs import Spec
from belated.episodic.problems import environment
from belated.episodic.problems import tabular as episodic
from belated.lab.settings import PROBLEMS, SETTINGS

_VERSIONED_ID = re.compile(r".+-v\d+")


def make_problem(given: object, seed: int) -> tuple[Setting, Any]:
    """Return the problem's setting, and the problem. An object that is already built is copied."""
    with registry.blaming("problem", registry.label(given)):
        if isinstance(given, str | os.PathLike):
            problem = _from_spec(Spec.parse(os.fspath(given)), seed)
        elif callable(given):
            problem = _seeded(given, Spec("", ""), seed)
        else:
            refuse_vector_environment(given)  # before the copy, which its processes would fail
            problem = copy.deepcopy(given)
        refuse_vector_environment(problem)
        if isinstance(problem, gymnasium.Env):
            problem = environment.from_env(problem)
        for setting in SETTINGS.values():
            if setting.owns(problem):
                return setting, problem
        raise BelatedError(
            f"{quote(problem)} is not a problem; give a spec, a Gymnasium environment, "
            "or a function that returns one"
        )


def release(problem: object) -> None:
    """Close a problem that holds a simulator."""
    getattr(problem, "close", lambda: None)()


def _from_spec(spec: Spec, seed: int) -> object:
    if spec.name.lower().endswith(".npz"):
        return _from_file(spec)
    if spec.name in gymnasium.registry or "module" in spec.options:
        return environment.from_id(spec.name, *spec.values, **spec.options)
    if spec.values and _VERSIONED_ID.fullmatch(str(spec.values[0])):  # Gymnasium's module:Id-v0
        return environment.from_id(*spec.values, module=spec.name, **spec.options)
    if any(spec.name in setting.agents for setting in SETTINGS.values()):
        raise BelatedError("that is an agent; write --agent before each agent")
    return _seeded(*registry.find("problem", spec, PROBLEMS, also=gymnasium.registry), seed)


def _from_file(spec: Spec) -> object:
    options = dict(spec.options)
    model = {key: options.pop(key) for key in ("feedback", "arrival") if key in options}
    mdp = read_mdp(spec.name, *spec.values, **options)
    if mdp.horizon is None:
        return continuing.from_file(mdp, **model)
    if model:
        raise BelatedError(f"{min(model)} is for an MDP with no horizon; leave one of them out")
    return episodic.from_file(mdp)


def _seeded(maker: registry.Maker, spec: Spec, seed: int) -> object:
    """Build a problem. One that takes a seed gets the run's, unless its spec fixes one."""
    parameters = inspect.signature(maker).parameters
    options = ({"seed": seed} if "seed" in parameters else {}) | spec.options
    if isinstance(maker, type) and issubclass(maker, gymnasium.Env) and "horizon" in options:
        horizon = options["horizon"] if "horizon" in parameters else options.pop("horizon")
        return _limited(registry.call(maker, *spec.values, **options), horizon)
    return registry.call(maker, *spec.values, **options)


@checked
def _limited(env: Any, horizon: Count) -> object:
    return gymnasium.wrappers.TimeLimit(env, horizon)
