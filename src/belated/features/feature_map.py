"""What every feature map is, and all that an agent reads of one besides its public attributes.

Any attribute without an underscore would be a public name, and so a promise. Agents therefore get
a map's `Domain` from the function `domain`, and not from an attribute.
"""

from dataclasses import asdict
from typing import Any, Generic, NamedTuple, Protocol, Self, TypeVar

from belated.core.archive import Snapshot
from belated.core.arrays import Floats
from belated.features.numbering import Numbering


class StateEncoder(Protocol):
    """Checks states, and turns them into the numbers that an agent knows them by."""

    @property
    def count(self) -> int:
        """How many states there are, or 0 if they cannot be listed."""

    def encode(self, state: Any) -> Any:
        """Return one state's number or, if states cannot be listed, its array."""

    def encode_all(self, states: Any) -> Any:
        """Return the codes of a sequence of states, as one array."""

    def without_warnings(self) -> Self:
        """Return an encoder that gives the same codes, and never warns."""


_States = TypeVar("_States", bound=StateEncoder)


class Domain(NamedTuple, Generic[_States]):
    """The states and the actions that a feature map takes."""

    states: _States
    actions: Numbering


class FeatureMap(Generic[_States]):
    """A function φ from a state and an action to a vector.

    Attributes:
        actions: How many actions there are.
        dim: The length d of a vector.
        stationary: Whether the dynamics and rewards are the same at every step of an episode, so
            that what is learned at one step holds at all of them.
    """

    def __init__(self, domain: Domain[_States], dim: int, stationary: bool) -> None:
        self._domain = domain
        self.actions, self.dim, self.stationary = domain.actions.count, dim, stationary

    def __call__(self, state: Any, action: Any) -> Floats:
        """Return φ(state, action), for an agent of your own."""
        raise NotImplementedError

    def _describe(self) -> Snapshot:
        """Return the map's `kind`, and what `saving.restore` needs to rebuild that kind."""
        raise NotImplementedError


_Map = TypeVar("_Map", bound=FeatureMap[Any])


def domain(features: FeatureMap[_States]) -> Domain[_States]:
    """Return the states and the actions that a map takes."""
    return features._domain


def with_domain(features: _Map, states: StateEncoder, actions: Numbering) -> _Map:
    """Give a new map spaces of the same sizes, which need not count from 0, and return it."""
    features._domain = Domain(states, actions)
    return features


def describe(features: FeatureMap[Any]) -> Snapshot:
    """Return a map as a saved agent holds it."""
    shared = {"actions": asdict(features._domain.actions), "stationary": features.stationary}
    return shared | features._describe()
