"""What a setting offers to the lab, so that one `run` serves them all."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from belated.core.registry import Maker, Registry


@dataclass(frozen=True)
class Setting:
    """A setting's names, and how its parts are put together."""

    name: str
    unit: str  # what a run's length counts
    length: int  # of a run, by default
    problems: Registry
    agents: Registry  # the first is the default
    methods: tuple[str, ...]  # that an agent must have
    owns: Callable[[object], bool]
    """Whether an object is a problem of this setting."""
    arguments: Callable[[Maker, Any, Any], tuple[tuple[Any, ...], dict[str, Any]]]
    """From (an agent's class, the problem, the delay) to all that the agent is told."""
    play: Callable[[Any, Any, Any, int, Sequence[int]], Iterator[float]]
    """From (agent, problem, delay, seed, lengths) to the summed value of each stretch in turn."""
    warm_up: Callable[[], None]
    """Compile every kernel of the setting, or load it from the cache."""
