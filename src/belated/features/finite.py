"""Feature maps φ(s, a) over finite states and actions."""

from dataclasses import asdict
from typing import Any

import numpy as np
from scipy import sparse

from belated.core import memory
from belated.core.archive import Snapshot
from belated.core.arrays import Floats, finite
from belated.core.errors import BelatedError
from belated.core.options import LARGEST_VALUE, Count, checked
from belated.features.feature_map import Domain, FeatureMap
from belated.features.numbering import Numbering


class FiniteFeatures(FeatureMap[Numbering]):
    """A feature map over states that can be listed.

    Attributes:
        states: How many states there are.
    """

    def __init__(self, states: int, actions: int, dim: int, stationary: bool) -> None:
        numbered = Domain(Numbering("state", (states,)), Numbering("action", (actions,)))
        super().__init__(numbered, dim, stationary)
        self.states = states

    def __call__(self, state: Any, action: Any) -> Floats:
        """Return φ(state, action), for an agent of your own."""
        return self._vector(self._domain.states.encode(state), self._domain.actions.encode(action))

    def _vector(self, state: int, action: int) -> Floats:
        raise NotImplementedError


class OneHot(FiniteFeatures):
    """One feature for each state and action: the tabular case.

    As in Gymnasium, the state is taken to say all that matters. Pass `stationary=False` if the
    step matters too.
    """

    @checked
    def __init__(self, states: Count, actions: Count, *, stationary: bool = True) -> None:
        super().__init__(states, actions, states * actions, stationary)

    def _vector(self, state: int, action: int) -> Floats:
        return np.eye(1, self.dim, state * self.actions + action).ravel()

    def _describe(self) -> Snapshot:
        return {"kind": "one-hot", "states": asdict(self._domain.states)}


class Table(FiniteFeatures):
    """Features listed in an array of shape (states, actions, dim), in any units.

    A SciPy sparse array stays sparse. With `actions` given, the shape may be (states·actions, dim),
    where action a of state s is row s·actions + a. `array` keeps a sparse one in that shape.

    As in a linear MDP, each step has its own weights. Pass `stationary=True` if all share them.
    """

    @checked
    def __init__(
        self, array: Any, *, actions: Count | None = None, stationary: bool = False
    ) -> None:
        self._sparse = bool(sparse.issparse(array))
        if not self._sparse:
            array = finite("features", array)
        states, actions, dim = shape = _table_shape(array.shape, actions)
        self.array = _compressed(array, shape) if self._sparse else array.reshape(shape)
        entries = self.array.data if self._sparse else self.array
        if not entries.any():
            raise BelatedError("features are all 0, so nothing can be learned; give others")
        entries.flags.writeable = False
        super().__init__(states, actions, dim, stationary)

    def _vector(self, state: int, action: int) -> Floats:
        if self._sparse:
            return np.array(self.array[[state * self.actions + action]].toarray()[0])
        return np.array(self.array[state, action])

    def _describe(self) -> Snapshot:
        table = self.array
        if not self._sparse:
            return {"kind": "table", "array": table}
        rows = {"entries": table.data, "columns": table.indices, "starts": table.indptr}
        return {"kind": "sparse-table", "dim": self.dim} | rows


def _table_shape(shape: tuple[int, ...], actions: int | None) -> tuple[int, int, int]:
    if all(shape):
        if len(shape) == 3 and actions in (None, shape[1]):
            return int(shape[0]), int(shape[1]), int(shape[2])
        if len(shape) == 2 and actions and shape[0] % actions == 0:
            return int(shape[0]) // actions, actions, int(shape[1])
    raise BelatedError(
        f"features has shape {shape}{f' and actions={actions}' if actions else ''}; it should be "
        "(states, actions, dim), or (states·actions, dim) with actions= given"
    )


def _compressed(array: Any, shape: tuple[int, int, int]) -> Any:
    """Return a checked CSR copy with a row for each pair, and no repeated or zero entries."""
    states, actions, dim = shape
    memory.require(2 * states * actions, f"{states * actions:,} rows of features", "use fewer")
    listed = array.tocoo()
    if listed.dtype.kind not in "biuf":
        raise BelatedError(f"features should hold real numbers, not {listed.dtype}")
    rows = np.ravel_multi_index(listed.coords[:-1], listed.shape[:-1])
    entries = listed.data.astype(np.float64), (rows, listed.coords[-1])
    table = sparse.csr_array(entries, shape=(states * actions, dim))
    table.eliminate_zeros()
    if (wrong := ~(np.abs(table.data) <= LARGEST_VALUE)).any():
        entry = int(wrong.argmax())
        state, action = divmod(int(table.tocoo().row[entry]), actions)
        raise BelatedError(
            f"features[{state}, {action}, {table.indices[entry]}] is {table.data[entry]}; "
            f"it should be a finite number, at most {LARGEST_VALUE:g} in size"
        )
    return table
