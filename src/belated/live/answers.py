"""What a learner chose. The client returns these too, so nothing heavy is imported here."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar


@dataclass(frozen=True)
class Decision:
    """A choice. `probability` is None if it was made elsewhere."""

    id: str
    action: str
    probability: float | None
    fallback: ClassVar[bool] = False


@dataclass(frozen=True)
class Ranking:
    """An action for each slot, with its probability given the slots above."""

    id: str
    actions: list[str]
    probabilities: list[float] | None
    fallback: ClassVar[bool] = False


class FallbackDecision(Decision):
    """The default, which a client gave because the service did not answer."""

    fallback = True


class FallbackRanking(Ranking):
    """Likewise. It has no probabilities."""

    fallback = True


def default_ranking(default: Sequence[str], names: Sequence[str], slots: int) -> list[str]:
    """Return a default for every slot. Those that it lacks follow the order of the actions.

    >>> default_ranking(["c"], ["a", "b", "c"], 2)
    ['c', 'a']
    """
    return [*dict.fromkeys([*default, *names])][:slots]
