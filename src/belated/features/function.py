"""The user's own feature function."""

from collections.abc import Callable
from typing import Any, Self

import numpy as np

from belated.core.archive import Snapshot
from belated.core.arrays import Floats, finite
from belated.core.errors import BelatedError, describe, quote
from belated.core.options import Count, checked
from belated.features.feature_map import Domain, FeatureMap
from belated.features.numbering import Numbering


class _ByFeatures:
    """Encodes a state as the features of each of its actions, (A, d)."""

    count = 0

    def __init__(self, features: "Function") -> None:
        self._features = features

    def encode(self, state: Any) -> Floats:
        return np.array([self._features(state, action) for action in range(self._features.actions)])

    def encode_all(self, states: Any) -> Floats:
        if not np.iterable(states):
            raise BelatedError(f"states should be a sequence, not {quote(states)}")
        return np.array([self.encode(state) for state in states])

    def without_warnings(self) -> Self:
        return self


class Function(FeatureMap[_ByFeatures]):
    """Features from `fn(state, action)`, which returns `dim` numbers in any units.

    A state is whatever `fn` takes, and the actions count from 0. Pass `stationary=False` if the
    step matters as well as the state.
    """

    @checked
    def __init__(
        self, fn: Callable[[Any, int], Any], dim: Count, actions: Count, *, stationary: bool = True
    ) -> None:
        super().__init__(
            Domain(_ByFeatures(self), Numbering("action", (actions,))), dim, stationary
        )
        self.fn = fn

    def __call__(self, state: Any, action: Any) -> Floats:
        """Return φ(state, action)."""
        action = self._domain.actions.encode(action)
        try:
            vector = finite("the feature vector", self.fn(state, action))
            if vector.shape != (self.dim,):
                raise BelatedError(f"it returned shape {vector.shape}; return {self.dim} numbers")
        except Exception as error:
            raise BelatedError(
                f"the feature function, on state {quote(state)} and action {action}: "
                f"{describe(error)}"
            ) from error
        return vector

    def __copy__(self) -> Self:
        twin = object.__new__(type(self))
        vars(twin).update(vars(self), _domain=self._domain._replace(states=_ByFeatures(twin)))
        return twin

    def _describe(self) -> Snapshot:
        return {"kind": "function", "dim": self.dim}
