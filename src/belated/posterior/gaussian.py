"""Exact draws from N(Ω⁻¹b, Ω⁻¹), through the Cholesky factor Ω = LLᵀ.

The factor is always computed from Ω, never updated, so rounding errors do not pile up. Its
diagonal holds 1/L_ii, which turns the divisions of each solve into multiplications.
"""

import math

from belated.core.arrays import Floats
from belated.core.compiled import kernel
from belated.posterior import lapack

# With collinear features a pivot can be all rounding error. It is kept above this share of Ω_ii.
_SMALLEST_PIVOT = 1e-12
_LAPACK_FROM = 48  # features: with fewer, plain loops are as fast


@kernel
def factorise(precision: Floats, factor: Floats) -> None:
    """Write L into `factor`, which has the shape of `precision`."""
    if precision.ndim == 1:
        for i in range(len(precision)):
            factor[i] = 1 / math.sqrt(precision[i])
        return
    if len(precision) >= _LAPACK_FROM and _factorised_by_lapack(precision, factor):
        return
    for j in range(len(precision)):  # by column, whose entries can be computed independently
        for i in range(j, len(precision)):
            rest = precision[i, j]
            for k in range(j):
                rest -= factor[i, k] * factor[j, k]
            if j < i:
                factor[i, j] = rest * factor[j, j]
            else:
                factor[i, i] = 1 / math.sqrt(max(rest, _SMALLEST_PIVOT * precision[i, i]))


@kernel
def whiten(factor: Floats, vector: Floats) -> None:
    """Replace x by L⁻¹x, whose squared length is xᵀΩ⁻¹x."""
    for i in range(len(vector)):
        if factor.ndim == 1:
            vector[i] *= factor[i]
        else:
            rest = vector[i]
            for k in range(i):
                rest -= factor[i, k] * vector[k]
            vector[i] = rest * factor[i, i]


@kernel
def whiten_rows(factor: Floats, vectors: Floats) -> None:
    """Replace each row x by L⁻¹x."""
    if factor.ndim == 2 and len(factor) >= _LAPACK_FROM:
        _invert_diagonal(factor)
        lapack.solve_lower(factor, vectors)
        _invert_diagonal(factor)
    else:
        for row in range(len(vectors)):
            whiten(factor, vectors[row])


@kernel
def length(vector: Floats) -> float:
    """Return the Euclidean length."""
    square = 0.0
    for i in range(len(vector)):
        square += vector[i] ** 2
    return math.sqrt(square)


@kernel
def colour(factor: Floats, vector: Floats) -> None:
    """Replace z by L⁻ᵀz. If z is standard normal, the result is N(0, Ω⁻¹)."""
    if factor.ndim == 1:
        whiten(factor, vector)
        return
    for i in range(len(vector) - 1, -1, -1):
        solved = vector[i] = vector[i] * factor[i, i]
        for k in range(i):
            vector[k] -= factor[i, k] * solved


@kernel
def solve(factor: Floats, vector: Floats) -> None:
    """Replace b by ŵ = Ω⁻¹b."""
    whiten(factor, vector)
    colour(factor, vector)


@kernel
def _factorised_by_lapack(precision: Floats, factor: Floats) -> bool:
    """Write L, and return whether every pivot is clear of rounding error."""
    for i in range(len(precision)):
        for j in range(i + 1):
            factor[i, j] = precision[i, j]
    accurate = lapack.cholesky(factor)
    for i in range(len(precision)):
        accurate &= factor[i, i] ** 2 >= _SMALLEST_PIVOT * precision[i, i]
    _invert_diagonal(factor)
    return accurate


@kernel
def _invert_diagonal(factor: Floats) -> None:
    for i in range(len(factor)):
        factor[i, i] = 1 / factor[i, i]
