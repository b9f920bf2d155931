"""Every name that a spec can use, read from the registries."""

import inspect

from belated.core.registry import Maker, Registry
from belated.delays.registry import LAWS
from belated.lab.settings import SETTINGS
from belated.lab.specs.agents import FROM_THE_RUN

_OTHER_PROBLEMS = """\
Other problems
  FrozenLake-v1
      Any Gymnasium id. Options: horizon, module, and its own.
  mine.npz
      Your own tables. Options: noise, horizon; with no horizon, feedback and arrival."""


def catalogue() -> str:
    """Return the problems, agents and delays, each with its options and one line about it."""
    sections, from_run = [], FROM_THE_RUN | {"env", "window"}
    for setting in SETTINGS.values():
        name = setting.name.capitalize()
        sections.append(_section(f"{name} problems", setting.problems, {"seed"}))
        sections.append(_section(f"{name} agents, the default first", setting.agents, from_run))
    delays = _section("Delays, each with lost=0, the share that never arrives", LAWS, {"lost"})
    return "\n\n".join([*sections, _OTHER_PROBLEMS, delays])


def _section(title: str, registry: Registry, hidden: set[str]) -> str:
    return "\n".join([title, *(_entry(name, maker, hidden) for name, maker in registry.items())])


def _entry(name: str, maker: Maker, hidden: set[str]) -> str:
    shown, unset = [], []
    for option in inspect.signature(maker).parameters.values():
        if option.name in hidden:
            continue
        if option.default is None or option.name == "spillover":  # the lab gives the true one
            unset.append(option.name)
        elif option.default is option.empty:
            shown.append(option.name.upper())
        else:
            shown.append(f"{option.name}={str(option.default).lower().removesuffix('.0')}")
    spec = f"{name}:{','.join(shown)}".removesuffix(":")
    lines = [spec, f"    {(inspect.getdoc(maker) or '').splitlines()[0]}"]
    if unset:
        lines.append(f"    Optional: {', '.join(unset)}.")
    return "\n".join(f"  {line}" for line in lines)
