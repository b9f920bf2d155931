"""The features of an embedding: its leading principal components, and its own numbers.

Real embeddings vary mostly along a few directions, in which a few rewards can show an effect. The
numbers themselves are kept for an effect that lies elsewhere.
"""

from typing import Any

import numpy as np
from scipy import sparse

from belated.core.arrays import Floats, Ints
from belated.rewards import columns
from belated.rewards.columns import Values

_COMPONENTS = 16
_ROWS, _POWER_STEPS = 2000, 3  # that find the components; they need not be exact
_FARTHEST = 5.0  # deviations, at which a score is clipped


class Projection:
    """Gives one embedding's features, each as a standard score: its numbers too, if `whole`."""

    def __init__(self, id: int, numbers: Floats, whole: bool) -> None:
        self._id, self._length = id, numbers.shape[1]
        self.coordinates = whole * self._length
        some = numbers[:: -(-len(numbers) // _ROWS)]
        known = np.maximum((~np.isnan(some)).sum(axis=0), 1)
        self._mean = np.nansum(some, axis=0) / known
        deviation = np.sqrt(np.nansum((some - self._mean) ** 2, axis=0) / known)
        self._deviation = np.where(deviation > 0, deviation, np.inf)
        scores = self._standard(some)
        axes = np.random.default_rng(0).standard_normal((self._length, 2 * _COMPONENTS))
        for _ in range(_POWER_STEPS):
            axes = np.linalg.qr(scores.T @ (scores @ axes))[0]
        _, sizes, turn = np.linalg.svd(scores @ axes, full_matrices=False)
        self.components = min(_COMPONENTS, int((sizes > 1e-6 * sizes[0]).sum()))
        leading = slice(self.components)
        self._axes = axes @ turn[leading].T * np.sqrt(len(some)) / sizes[leading]
        self._axes *= np.where(self._axes.sum(axis=0) < 0, -1, 1)  # their signs are arbitrary

    def __call__(self, values: Values, first: int, size: int) -> Any:
        """Return a CSR array of `size` columns, which has these features from the `first` on."""
        rows, numbers = gathered(values, self._id, self._length)
        scores = self._standard(numbers)
        dense = np.hstack(
            [(scores @ self._axes).clip(-_FARTHEST, _FARTHEST), scores[:, : self.coordinates]]
        )
        starts = dense.shape[1] * np.searchsorted(rows, np.arange(values.size + 1))
        features = np.tile(first + np.arange(dense.shape[1], dtype=np.int32), len(rows))
        parts = dense.ravel(), features, starts.astype(np.int32)
        return sparse.csr_array(parts, shape=(values.size, size))

    def _standard(self, numbers: Floats) -> Floats:
        scores = ((numbers - self._mean) / self._deviation).clip(-_FARTHEST, _FARTHEST)
        return np.where(np.isnan(scores), 0.0, scores)


def gathered(values: Values, id: int, length: int | None = None) -> tuple[Ints, Floats]:
    """Return the rows that have an embedding, and its numbers, cut or padded with NaN."""
    ids, lengths = values.entries.data.T
    lengths = np.where(ids % 4 == columns.EMBEDDING, lengths, 0).astype(np.int64)
    ours = np.flatnonzero(ids == id)
    starts, lengths = (lengths.cumsum() - lengths)[ours], lengths[ours]
    numbers = np.full((len(ours), length or lengths.max()), np.nan)
    for row, start, size in zip(numbers, starts, lengths.clip(0, length), strict=True):
        row[:size] = values.embeddings.data[start : start + size]
    return values.entries.rows[ours], numbers
