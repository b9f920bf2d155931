"""What an agent is told of a problem: its spaces or a feature map, and never its dynamics."""

import copy
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

from gymnasium import spaces

from belated.core.errors import BelatedError, describe, quote
from belated.episodic.types import AnyFeatures, Problem
from belated.features.feature_map import Domain, FeatureMap, domain
from belated.features.numbering import Numbering


@dataclass(frozen=True)
class Spaces:
    """The part of an environment that an agent may read."""

    observation_space: spaces.Space[Any]
    action_space: spaces.Space[Any]

    @classmethod
    def listed(cls, domain: Domain[Numbering]) -> Self:
        """Return the spaces of a problem that is only tables."""
        return cls(_space(domain.states), _space(domain.actions))

    def seeded(self, seed: int) -> Self:
        """Return a copy of the spaces, whose `sample` is fixed by the seed."""
        own = copy.deepcopy(self)
        own.observation_space.seed(seed)
        own.action_space.seed(seed)
        return own


class View:
    """A problem as agents see it. Nothing is built until an agent needs it.

    `features` stands in for the problem's own: a map, or a function from an environment to one.
    """

    def __init__(self, problem: Problem, features: object = None) -> None:
        self._problem, self._given = problem, features
        self.horizon = problem.horizon

    @property
    def spaces(self) -> Spaces:
        """The problem's observation and action spaces."""
        return Spaces(self._problem.env.observation_space, self._problem.env.action_space)

    @cached_property
    def features(self) -> AnyFeatures:
        """The feature map. One that was given is copied, so that runs share nothing."""
        given = self._given
        if given is None:
            return self._problem.features
        if callable(given) and not isinstance(given, FeatureMap):
            try:
                given = given(self._problem.env)
            except Exception as error:
                raise BelatedError(
                    f"features= was called with the environment, and failed with {describe(error)}"
                    "; wrap a function of (state, action) in belated.features.Function"
                ) from error
        if not isinstance(given, FeatureMap):
            raise BelatedError(
                f"features= gave {quote(given)}; give a map from belated.features, "
                "or a function that returns one for an environment"
            )
        if (own := _space(domain(given).actions)) != (space := self.spaces.action_space):
            raise BelatedError(
                f"the features are for the actions {own}, and the problem has {quote(space)}; "
                "give features for those, which have to be Discrete"
            )
        return copy.deepcopy(given)

    @property
    def features_were_read(self) -> bool:
        """Whether an agent has needed the features."""
        return "features" in vars(self)


def _space(numbers: Numbering) -> spaces.Space[Any]:
    if numbers.scalar:
        return spaces.Discrete(numbers.count, start=numbers.starts[0])
    return spaces.MultiDiscrete(list(numbers.sizes), start=list(numbers.starts))
