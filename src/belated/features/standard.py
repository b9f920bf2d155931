"""Features in a standard form, so that one prior suits them whatever their units."""

import math
from typing import Any

import numpy as np
from scipy import sparse

from belated.core.arrays import Floats

_INDEPENDENT = 1e-6  # a feature with a smaller share of its own repeats others, in single precision


def standardised(features: Floats) -> Floats:
    """Return orthogonal columns that span the features and a constant, with rows of length about 1.

    This is Gram-Schmidt from the sparsest column on. A feature that is seldom active thus keeps an
    axis of its own, which is where a diagonal preconditioner can see that it is untried.
    """
    features = np.c_[features, np.ones(len(features))]  # lets values have a prior mean besides 0
    basis, rank = np.empty((min(features.shape), len(features))), 0
    for column in np.argsort(np.count_nonzero(features, axis=0), kind="stable"):
        own = features[:, column] / (np.abs(features[:, column]).max() or 1)
        whole = np.linalg.norm(own)
        for _ in range(2):  # the second pass removes the rounding error of the first
            own -= basis[:rank] @ own @ basis[:rank]
        if (rest := np.linalg.norm(own)) > _INDEPENDENT * whole:
            basis[rank], rank = own / rest, rank + 1
    return basis[:rank].T * math.sqrt(len(features) / rank)


def without_unused(features: Any) -> Any:
    """Return a CSR array without its empty columns, so that a huge hashed space costs nothing."""
    used, columns = np.unique(features.indices, return_inverse=True)
    shape = (features.shape[0], len(used))
    return sparse.csr_array((features.data, columns, features.indptr), shape=shape)


def rescaled(features: Any) -> Any:
    """Return a CSR array with columns of equal peak, rows of length about 1, and a constant.

    Orthogonal columns would fill in the zeros, so only the units are made standard.
    """
    pairs, scaled = features.shape[0], features.copy()
    scaled.data /= abs(features).max(axis=0).toarray().ravel()[features.indices]
    scaled.data *= math.sqrt(pairs / np.square(scaled.data).sum())
    return sparse.hstack([scaled, sparse.csr_array(np.ones((pairs, 1)))], format="csr")
