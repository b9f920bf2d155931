"""Langevin Monte Carlo, Algorithm 3 of Kuang et al., on a loss with the gradient Ωw − b.

At γ = 1 the chain's law tends to about N(Ω⁻¹b, Ω⁻¹). The slides' loop stops at N − 1 and returns
w_N, so it is read as N steps.

Ω is `precision`, which is a matrix or a diagonal. With a `design`, Ω is that diagonal plus XᵀWX,
and a step costs d plus the non-zeros.
"""

import math

import numpy as np

from belated.core.arrays import Floats
from belated.core.compiled import kernel
from belated.posterior.design import Design, add_diagonal, add_product

_POWER_STEPS = 20  # brings the estimate of λmax well within the factor of 2 that stability needs


@kernel
def sample_chain(
    w: Floats,
    precision: Floats,
    moment: Floats | None,
    rates: Floats,
    steps: int,
    noise: Floats | None,
    design: Design | None = None,
) -> None:
    """Move `w` by that many steps of w ← w − η∇L(w) + √(2ηγ)·ε, with each weight's η in `rates`.

    `moment` is b, or None for 0. With `noise`, which holds d standard normal draws for each step,
    γ is 1. Without it γ is 0. A diagonal Ω needs only d draws in all.
    """
    if precision.ndim == 1 and design is None:
        _jump(w, precision, moment, rates, steps, noise)
        return
    dim, product, deviations = len(w), np.empty(len(w)), np.sqrt(2 * rates)
    for step in range(steps):  # line 1
        _multiply(precision, design, w, product)
        for i in range(dim):
            gradient = product[i] if moment is None else product[i] - moment[i]
            kick = 0.0 if noise is None else deviations[i] * noise[step * dim + i]  # line 2
            w[i] += kick - rates[i] * gradient  # line 3


@kernel
def tune(
    precision: Floats,
    step_size: float,
    precondition: bool,
    rates: Floats,
    design: Design | None = None,
) -> None:
    """Write each coordinate's η into `rates`: `step_size`/λmax.

    With `precondition`, coordinate i is first measured in units of 1/√Ω_ii.
    """
    for i in range(len(rates)):
        rates[i] = precision[i] if precision.ndim == 1 else precision[i, i]
    if design is not None:
        add_diagonal(design, rates)
    for i in range(len(rates)):
        rates[i] = 1 / rates[i] if precondition else 1.0
    rates *= step_size / _largest_eigenvalue(precision, design, rates)


@kernel
def _jump(
    w: Floats,
    precision: Floats,
    moment: Floats | None,
    rates: Floats,
    steps: int,
    noise: Floats | None,
) -> None:
    """Take all the steps at once, for a diagonal Ω: each weight is then an autoregression."""
    for i in range(len(w)):
        pull = rates[i] * precision[i]
        kept, mean = (1 - pull) ** steps, 0.0 if moment is None else moment[i] / precision[i]
        w[i] = mean + kept * (w[i] - mean)
        if noise is not None:
            w[i] += math.sqrt((1 - kept**2) / (precision[i] * (1 - pull / 2))) * noise[i]


@kernel
def _largest_eigenvalue(precision: Floats, design: Design | None, scales: Floats) -> float:
    """Return λmax of diag(scales)·Ω, by power iteration."""
    dim, largest = len(scales), 0.0
    if precision.ndim == 1 and design is None:
        for i in range(dim):
            largest = max(largest, scales[i] * precision[i])
        return largest
    vector, image = np.empty(dim), np.empty(dim)
    for i in range(dim):  # a start with no symmetry that the features could share
        vector[i] = math.sqrt(scales[i]) * math.sin(1.0 + i * i)
    for _ in range(_POWER_STEPS):
        _multiply(precision, design, vector, image)
        before = after = 0.0
        for i in range(dim):
            before += vector[i] ** 2 / scales[i]
            after += image[i] ** 2 * scales[i]
        largest = math.sqrt(after / before)
        for i in range(dim):
            vector[i] = scales[i] * image[i] / largest
    return largest


@kernel
def _multiply(matrix: Floats, design: Design | None, vector: Floats, product: Floats) -> None:
    """Write Ω times the vector."""
    if matrix.ndim == 1:
        for i in range(len(vector)):
            product[i] = matrix[i] * vector[i]
        if design is not None:
            add_product(design, vector, product)
        return
    for i in range(len(vector)):
        total = 0.0
        for j in range(len(vector)):
            total += matrix[i, j] * vector[j]
        product[i] = total
