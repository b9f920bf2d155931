"""Standard normal draws in bulk, which are the largest cost of sampling many weights."""

from functools import cache

import numpy as np

from belated.core.arrays import Floats
from belated.core.compiled import kernel

_COMPILED_FROM = 2048  # draws: with fewer, passing the generator to a kernel costs what it saves


def draw(rng: np.random.Generator, *shape: int) -> Floats:
    """Return the numbers that `rng.standard_normal(shape)` would, up to three times as fast."""
    normals = np.empty(shape)
    if normals.size < _COMPILED_FROM:
        return rng.standard_normal(out=normals)
    _fill(rng, normals.reshape(-1))
    return normals


@cache
def warm_up() -> None:
    """Compile now, and not in a timed loop."""
    _fill(np.random.default_rng(0), np.zeros(0))


@kernel
def _fill(rng: np.random.Generator, normals: Floats) -> None:
    for i in range(len(normals)):
        normals[i] = rng.standard_normal()
