"""What a setting offers to the lab, so that one `run` serves them all."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from belated.core.registry import Maker, Registry


class Stretch(NamedTuple):
    """Sums over a stretch of a run."""

    value: float  # free of noise, where the problem's tables allow
    reward: float | None = None  # as it fell, in a setting whose paper counts regret by that
    best: float | None = None  # the most that `value` could be, where that varies in a run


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
    """From (an agent's class, the problem or its view, the delay) to all that the agent is told."""
    play: Callable[[Any, Any, Any, int, Sequence[int]], Iterator[Stretch]]
    """From (agent, problem, delay, seed, lengths) to each stretch in turn."""
    warm_up: Callable[[], None]
    """Compile every kernel of the setting, or load it from the cache."""
    fallback: tuple[str, str] | None = None
    """The default agent for a problem that the first one refuses, and the extra that it needs."""
