"""Specs with their defaults filled in, so that two spellings of one spec are equal."""

import inspect
import math
import os
from contextlib import suppress
from typing import Any

from belated.core import registry
from belated.core.errors import BelatedError
from belated.core.setting import Setting
from belated.core.specs import Spec
from belated.delays.registry import Delay
from belated.lab.specs.agents import FROM_THE_RUN, make_agent

Resolved = dict[str, Any]
"""A spec's `name`, and all of its `options` as JSON values."""


def resolve(given: object, known: registry.Registry, from_run: set[str]) -> Resolved:
    """Return a spec with its defaults filled in.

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


def resolve_agent(given: Any, setting: Setting, view: Any, delay: Delay) -> Resolved:
    """Return an agent's spec, with the options that one of ours takes from its problem."""
    spec = resolve(given, setting.agents, FROM_THE_RUN | {"window"})
    try:
        agent = make_agent(given, setting, view, delay, 0)
    except BelatedError:
        raise
    except Exception:  # a fault in the user's own class, which its runs will report
        return spec
    if type(agent) in setting.agents.values():
        spec["options"] |= to_json(agent._resolved())
    return spec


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
