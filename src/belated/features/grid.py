"""A state as a convex mix of the grid nodes around it."""

import functools
import math
import operator
import warnings
from collections.abc import Sequence
from typing import Annotated, Any, Self

import numpy as np
from pydantic import BeforeValidator

from belated.core.arrays import Bools, Floats, finite
from belated.core.errors import BelatedError, quote
from belated.core.options import LARGEST_VALUE, Count, checked
from belated.features import lattice
from belated.features.continuous import ContinuousFeatures
from belated.features.numbering import Numbering

MOST_AXES = 12  # even 3 nodes on each make half a million
MOST_NODES = 1_000_000
USUAL_NODES = 1500  # more learn no better in a few thousand episodes, and plan more slowly
# An axis needs 3 nodes to show a peak, and the usual number has room for that on this many: 6.
SERVED_AXES = int(math.log(USUAL_NODES, 3))
_SLACK = 1e-6  # of a bound's size: Gymnasium rounds bounds and states to single precision

_Counts = Annotated[
    Count | Sequence[Count], BeforeValidator(lambda nodes: np.asarray(nodes, object).tolist())
]


class Grid(ContinuousFeatures):
    """Features for states that are a few numbers between `low` and `high`, which may be infinite.

    With `nodes`, one count or one for each axis, the grid is fixed and even. Without it, Belated's
    agents place the nodes where the states have been, and add more as data arrives.
    """

    @checked
    def __init__(self, low: Any, high: Any, actions: Count, nodes: _Counts | None = None) -> None:
        self.low, self.high = _bounds(low, high)
        axes, bounded = len(self.low), np.isfinite(self.high - self.low)
        self.nodes = None if nodes is None else _counts(nodes, axes, bool(bounded.all()))
        self._whole = np.zeros(axes, np.bool_)  # axes whose every value has a node of its own
        self._paths: list[list[Any]] = []  # to each part of a Tuple or Dict state
        self._warned = False
        counts = self.nodes or [max(round(USUAL_NODES ** (1 / axes)), 2)] * axes
        self._lattice = lattice.of(list(map(_marks, self.low, self.high, counts)))
        super().__init__(actions, math.prod(self._lattice.sizes.tolist()) * actions, True)

    def __call__(self, state: Any, action: Any) -> Floats:
        """Return φ(state, action), on a fixed grid. An infinite axis has its nodes near 0."""
        codes, weights = np.empty(len(self.low) + 1, np.int64), np.empty(len(self.low) + 1)
        lattice.corners(self._lattice, self._read(state), codes, weights)
        pairs = codes * self.actions + self._action_numbers.number(action)
        return np.bincount(pairs, weights, self.dim).astype(np.float64)

    def _read(self, state: Any) -> Floats:
        if type(state) is np.ndarray and state.dtype.kind == "f" and state.shape == self.low.shape:
            point = state.astype(np.float64)
            if lattice.is_inside(point, self.low, self.high):
                return point
        return self._read_all([state]).ravel()

    def _read_all(self, states: Any) -> Floats:
        points = finite("states", [self._flat(one) for one in states] if self._paths else states)
        if points.ndim == 0 or points.size != len(points) * len(self.low):
            raise BelatedError(
                f"a state has shape {points.shape[1:]}; give the {len(self.low)} numbers "
                "that the grid has axes for"
            )
        points = points.reshape(-1, len(self.low))
        clamped = np.clip(points, self.low, self.high)
        outside = (np.abs(points - clamped) > _SLACK * np.abs(clamped)).any(axis=1)
        if outside.any() and not self._warned:
            self._warned = True
            warnings.warn(
                f"the state {points[outside][0].tolist()} is outside the grid, from "
                f"{self.low.tolist()} to {self.high.tolist()}; such states are clamped, "
                "so widen the bounds if they matter",
                stacklevel=4,
            )
        return clamped

    def _interpolated_axes(self) -> int:
        """Count the axes that share the nodes. One of a few whole numbers has a node for each."""
        return int(np.sum(~self._whole & (self._lattice.sizes > 1)))

    def _flat(self, state: Any) -> Any:
        try:
            parts = [functools.reduce(operator.getitem, path, state) for path in self._paths]
            return np.concatenate([np.ravel(part) for part in parts])
        except (LookupError, TypeError, ValueError):
            raise BelatedError(
                f"the state {quote(state)} lacks a part; give one of the observation space"
            ) from None

    def _over(self, actions: Numbering, whole: Bools, paths: list[list[Any]]) -> Self:
        """Fit the grid to an environment's spaces."""
        self._action_numbers, self._whole, self._paths = actions, whole, paths
        return self


def _bounds(low: Any, high: Any) -> tuple[Floats, Floats]:
    try:
        lows, highs = np.array(np.broadcast_arrays(low, high), np.float64).reshape(2, -1)
        fine = len(lows) and (lows <= highs).all() and max(*lows, *-highs) <= LARGEST_VALUE
    except (TypeError, ValueError):
        fine = False
    if not fine:
        raise BelatedError(
            f"low and high should be as many numbers each, with no low above its high, "
            f"not {quote(low)} and {quote(high)}"
        )
    if len(lows) > MOST_AXES:
        raise BelatedError(
            f"a state of {len(lows):,} numbers would need too many nodes, and a grid has at most "
            f"{MOST_AXES} axes; keep the few that matter, use features.Function, "
            "or use the agent deep-lpsvi"
        )
    # Gymnasium writes "unbounded" as the largest float, too.
    lows[lows < -LARGEST_VALUE], highs[highs > LARGEST_VALUE] = -np.inf, np.inf
    return lows, highs


def _counts(nodes: int | Sequence[int], axes: int, bounded: bool) -> list[int]:
    counts = [nodes] * axes if isinstance(nodes, int) else list(nodes)
    if len(counts) != axes:
        raise BelatedError(
            f"nodes has {len(counts)} counts; give one, or one for each of {axes} axes"
        )
    if math.prod(counts) > MOST_NODES:
        raise BelatedError(
            f"the grid would have {math.prod(counts):,} nodes, over the limit of {MOST_NODES:,}; "
            "use fewer, or leave nodes out"
        )
    if not bounded:
        raise BelatedError("an even grid needs finite bounds; give them, or leave nodes out")
    return counts


def _marks(low: float, high: float, count: int) -> Floats:
    if math.isfinite(high - low):
        return np.unique(np.linspace(low, high, count))
    shares = np.linspace(math.atan(low), math.atan(high), count + 2)[1:-1]
    return np.unique(np.tan(shares))
