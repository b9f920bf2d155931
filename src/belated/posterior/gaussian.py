"""Exact draws from N(Ω⁻¹b, Ω⁻¹), through the Cholesky factor Ω = LLᵀ.

The factor is always computed from Ω, never updated, so rounding errors do not pile up. Its
diagonal holds 1/L_ii, which turns the divisions of each solve into multiplications.
"""

import math

from belated.core.arrays import Floats
from belated.core.compiled import kernel

# With collinear features a pivot can be all rounding error. No smaller share of Ω_ii is believed.
_SMALLEST_PIVOT = 1e-12


@kernel
def factorise(precision: Floats, factor: Floats) -> None:
    """Write L into `factor`, which has the shape of `precision`."""
    if precision.ndim == 1:
        for i in range(len(precision)):
            factor[i] = 1 / math.sqrt(precision[i])
        return
    for i in range(len(precision)):
        for j in range(i + 1):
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
