"""A state as a convex mix of the grid nodes around it."""

import functools
import math
import operator
import warnings
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Annotated, Any, Self

import numpy as np
from pydantic import BeforeValidator

from belated.core.archive import Snapshot
from belated.core.arrays import Bools, Floats, finite
from belated.core.errors import BelatedError, quote
from belated.core.options import LARGEST_VALUE, Count, checked
from belated.features import lattice
from belated.features.feature_map import Domain, FeatureMap, domain, with_domain
from belated.features.lattice import Lattice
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


@dataclass
class Axes:
    """Encodes a state as a point within the bounds of a grid.

    Attributes:
        lattice: The nodes of a fixed grid.
        whole: Marks the axes whose every value has a node of its own.
        paths: The keys that lead to each part of a Tuple or Dict state.
        warned: Whether a state has been found outside the bounds.
    """

    low: Floats
    high: Floats
    lattice: Lattice
    whole: Bools
    paths: list[list[Any]]
    warned: bool = False
    count = 0

    def encode(self, state: Any) -> Floats:
        """Return one state's point, (D,)."""
        if type(state) is np.ndarray and state.dtype.kind == "f" and state.shape == self.low.shape:
            point = state.astype(np.float64)
            if lattice.is_inside(point, self.low, self.high):
                return point
        return self.encode_all([state]).ravel()

    def encode_all(self, states: Any) -> Floats:
        """Return each state's point, as (n, D). One outside the bounds is clamped."""
        if not np.iterable(states):
            raise BelatedError(f"states should be a sequence, not {quote(states)}")
        points = finite("states", [self._flat(one) for one in states] if self.paths else states)
        if points.ndim == 0 or points.size != len(points) * len(self.low):
            raise BelatedError(
                f"a state has shape {points.shape[1:]}; give the {len(self.low)} numbers "
                "that the grid has axes for"
            )
        points = points.reshape(-1, len(self.low))
        clamped = np.clip(points, self.low, self.high)
        outside = (np.abs(points - clamped) > _SLACK * np.abs(clamped)).any(axis=1)
        if outside.any() and not self.warned:
            self.warned = True
            warnings.warn(
                f"the state {points[outside][0].tolist()} is outside the grid, from "
                f"{self.low.tolist()} to {self.high.tolist()}; such states are clamped, "
                "so widen the bounds if they matter",
                stacklevel=4,
            )
        return clamped

    def without_warnings(self) -> Self:
        """Return axes that clamp in silence."""
        return replace(self, warned=True)

    def _flat(self, state: Any) -> Any:
        try:
            parts = [functools.reduce(operator.getitem, path, state) for path in self.paths]
            return np.concatenate([np.ravel(part) for part in parts])
        except (LookupError, TypeError, ValueError):
            raise BelatedError(
                f"the state {quote(state)} lacks a part; give one of the observation space"
            ) from None


class Grid(FeatureMap[Axes]):
    """Features for states that are a few numbers between `low` and `high`, which may be infinite.

    With `nodes`, one count or one for each axis, the grid is fixed and even. Without it, Belated's
    agents place the nodes where the states have been, and add more as data arrives.
    """

    @checked
    def __init__(self, low: Any, high: Any, actions: Count, nodes: _Counts | None = None) -> None:
        self.low, self.high = _bounds(low, high)
        axes, bounded = len(self.low), np.isfinite(self.high - self.low)
        self.nodes = None if nodes is None else _counts(nodes, axes, bool(bounded.all()))
        counts = self.nodes or [max(round(USUAL_NODES ** (1 / axes)), 2)] * axes
        fixed = lattice.of(list(map(_marks, self.low, self.high, counts)))
        states = Axes(self.low, self.high, fixed, np.zeros(axes, np.bool_), [])
        dim = math.prod(fixed.sizes.tolist()) * actions
        super().__init__(Domain(states, Numbering("action", (actions,))), dim, True)

    def __call__(self, state: Any, action: Any) -> Floats:
        """Return φ(state, action), on a fixed grid. An infinite axis has its nodes near 0."""
        axes, actions = self._domain
        codes, weights = np.empty(len(self.low) + 1, np.int64), np.empty(len(self.low) + 1)
        lattice.corners(axes.lattice, axes.encode(state), codes, weights)
        pairs = codes * self.actions + actions.encode(action)
        return np.bincount(pairs, weights, self.dim).astype(np.float64)

    def _describe(self) -> Snapshot:
        axes, given = self._domain.states, {"low": self.low, "high": self.high, "nodes": self.nodes}
        return given | {"kind": "grid", "whole": axes.whole, "paths": axes.paths}


def for_spaces(grid: Grid, actions: Numbering, whole: Bools, paths: list[list[Any]]) -> Grid:
    """Fit a new grid to an environment's spaces, and return it."""
    return with_domain(grid, replace(domain(grid).states, whole=whole, paths=paths), actions)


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
