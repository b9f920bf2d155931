"""Perceptrons with layer normalisation. The same code runs on NumPy's arrays and on JAX's."""

from itertools import pairwise
from typing import Any

import numpy as np

Array = Any  # of NumPy or of JAX
Weights = list[dict[str, Array]]
"""For each layer of M networks side by side, `matrix` (M, inputs, outputs) and `bias`."""

_LAST_GAIN = 0.1  # so that a new network's outputs are near 0


def initial(rng: np.random.Generator, sizes: list[int], count: int) -> Weights:
    """Return `count` independent networks, whose layers have `sizes` from inputs to outputs."""
    layers = [
        {
            "matrix": rng.normal(0, inputs**-0.5, (count, inputs, outputs)).astype(np.float32),
            "bias": rng.normal(0, inputs**-0.5, (count, 1, outputs)).astype(np.float32),
        }
        for inputs, outputs in pairwise(sizes)
    ]
    layers[-1] = {key: _LAST_GAIN * part for key, part in layers[-1].items()}
    return layers


def forward(weights: Weights, inputs: Array) -> Array:
    """Return each network's outputs (M, B, outputs) for `inputs` (B, inputs)."""
    xp = inputs.__array_namespace__()
    for layer in weights[:-1]:
        sums = inputs @ layer["matrix"] + layer["bias"]
        mean_square = (sums * sums).sum(axis=-1, keepdims=True) / sums.shape[-1]
        inputs = xp.maximum(sums * (mean_square + 1e-6) ** -0.5, 0)
    return inputs @ weights[-1]["matrix"] + weights[-1]["bias"]


def penalty(weights: Weights) -> Array:
    """Return Σ w² / variance over the hidden layers, with the variances that `initial` draws by."""
    return sum(
        layer["matrix"].shape[1] * (part**2).sum()
        for layer in weights[:-1]
        for part in layer.values()
    )
