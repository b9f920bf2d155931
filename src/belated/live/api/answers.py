"""What `decide` and `rank` return. The client shares this module, so it imports nothing heavy."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar


@dataclass(frozen=True)
class Decision:
    """The action that `decide` chose. It is immutable.

    Attributes:
        id: The id to report rewards under. It is the caller's own, or else a new UUID.
        action: The name of the chosen action.
        probability: The propensity: the exact probability with which that action was chosen, the
            holdout included. It is None if the action was `taken` elsewhere, or is a fallback.
        fallback: True only for the default that a `Client` returns while the service is down.
    """

    id: str
    action: str
    probability: float | None
    fallback: ClassVar[bool] = False


@dataclass(frozen=True)
class Ranking:
    """The actions that `rank` chose, one for each slot. It is immutable.

    Attributes:
        id: The id to report rewards under. It is the caller's own, or else a new UUID.
        actions: A list of the chosen actions' names, from the first slot to the last.
        probabilities: A list of each action's exact probability, given the slots above it. It is
            None for a fallback.
        fallback: True only for the default that a `Client` returns while the service is down.
    """

    id: str
    actions: list[str]
    probabilities: list[float] | None
    fallback: ClassVar[bool] = False


class FallbackDecision(Decision):
    """The default action, which a client returned because the service did not answer."""

    fallback = True


class FallbackRanking(Ranking):
    """The default ranking, which a client returned because the service did not answer."""

    fallback = True


def default_ranking(default: Sequence[str], names: Sequence[str], slots: int) -> list[str]:
    """Return a default action for every slot, filling up `default` in the order of `names`.

    >>> default_ranking(["c"], ["a", "b", "c"], 2)
    ['c', 'a']
    """
    return [*dict.fromkeys([*default, *names])][:slots]
