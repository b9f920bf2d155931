"""A point as a convex mix of the D + 1 nodes of the simplex around it (Kuhn's triangulation)."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from belated.core.arrays import Floats, Ints
from belated.core.compiled import kernel
from belated.core.options import LARGEST_VALUE

_ON_CIRCLE = 1e-5  # the error in a radius that single precision allows
_FEWEST_ANGLES = 5  # distinct values, since flags and constants can lie on a circle by chance


class Lattice(NamedTuple):
    """Every combination of some marks on each of D axes. A node's code counts in C order."""

    marks: Floats  # (D, the most marks) increasing
    sizes: Ints  # (D,) how many of each axis's are in use
    strides: Ints


def of(marks: Sequence[Floats]) -> Lattice:
    """Return the lattice with these marks on each axis."""
    sizes = [len(axis) for axis in marks]
    padded = [np.pad(axis, (0, max(sizes) - len(axis)), mode="edge") for axis in marks]
    strides = [math.prod(sizes[axis + 1 :]) for axis in range(len(sizes))]
    return Lattice(np.array(padded, np.float64), np.array(sizes), np.array(strides))


@kernel
def corners(lattice: Lattice, point: Floats, codes: Ints, weights: Floats) -> None:
    """Write the codes and weights of a point's D + 1 nodes. A point outside is clamped."""
    marks, sizes, strides = lattice
    dims, base = len(sizes), 0
    for axis in range(dims):  # an insertion sort of the axes, by how far along its cell it is
        cell, share, stride = 0, 0.0, 0
        if sizes[axis] > 1:
            above, x = sizes[axis] - 1, point[axis]
            while above - cell > 1:
                middle = (cell + above) // 2
                if marks[axis, middle] <= x:
                    cell = middle
                else:
                    above = middle
            share = (x - marks[axis, cell]) / (marks[axis, above] - marks[axis, cell])
            share, stride = min(max(share, 0.0), 1.0), strides[axis]
        base += cell * stride
        place = axis + 1
        while place > 1 and weights[place - 1] < share:
            weights[place], codes[place] = weights[place - 1], codes[place - 1]
            place -= 1
        weights[place], codes[place] = share, stride
    codes[0], weights[0] = base, 1.0
    for corner in range(dims):
        codes[corner + 1] += codes[corner]
        weights[corner] -= weights[corner + 1]


@kernel
def mixes(lattice: Lattice, points: Floats) -> tuple[Ints, Floats]:
    """Return the `corners` of each row."""
    shape = len(points), points.shape[1] + 1
    codes, weights = np.empty(shape, np.int64), np.empty(shape)
    for row in range(len(points)):
        corners(lattice, points[row], codes[row], weights[row])
    return codes, weights


@kernel
def find(nodes: Ints, code: int) -> int:
    """Return a code's place among increasing codes, or −1."""
    low, high = 0, len(nodes)
    while high - low > 1:
        middle = (low + high) // 2
        low, high = (middle, high) if nodes[middle] <= code else (low, middle)
    return low if high and nodes[low] == code else -1


@kernel
def is_inside(point: Floats, low: Floats, high: Floats) -> bool:
    """Say whether a point is within bounds, and small enough to compute with."""
    inside = True
    for axis in range(len(point)):
        inside &= low[axis] <= point[axis] <= high[axis] and abs(point[axis]) <= LARGEST_VALUE
    return inside


def find_angles(points: Floats) -> Ints:
    """Return each axis that lies on the unit circle with the next one.

    Gymnasium gives an angle as a cosine and a sine, and one axis needs fewer nodes than two.
    """
    axes: list[int] = []
    for axis in range(points.shape[1] - 1):
        on_circle = np.abs(np.hypot(points[:, axis], points[:, axis + 1]) - 1).max() < _ON_CIRCLE
        if on_circle and len(np.unique(points[:, axis])) >= _FEWEST_ANGLES and axis - 1 not in axes:
            axes.append(axis)
    return np.array(axes, np.int64)


@kernel
def fold_angles(axes: Ints, points: Floats) -> None:
    """Replace each cosine and sine that `find_angles` found by their angle and 0."""
    for point in points:
        for axis in axes:
            point[axis], point[axis + 1] = math.atan2(point[axis + 1], point[axis]), 0.0
