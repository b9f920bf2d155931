"""The marginal likelihood by which `fit` picks κ and the prior's width."""

import math

import numpy as np

from belated.core.arrays import Floats
from belated.core.compiled import kernel
from belated.posterior import gaussian


@kernel
def twice_log_likelihood(
    shares: Floats,
    axes: Floats,
    strengths: Floats,
    moments: Floats,
    noise: Floats,
    kappa: float,
    width: float,
) -> float:
    """Return it less a constant, with θ and each ε_j integrated out. The arrays are by bucket."""
    buckets, size = strengths.shape
    gained, shifted, total = np.empty((buckets, size)), np.empty((buckets, size)), 0.0
    for bucket in range(buckets):
        share = shares[bucket, 0]
        own = kappa**2 * share
        for i in range(size):
            strength = width**2 * strengths[bucket, i] / noise[bucket]
            moment, kept = width * moments[bucket, i] / noise[bucket], 1 / (1 + own * strength)
            gained[bucket, i] = share**2 * strength * kept
            shifted[bucket, i] = share * moment * kept
            total += own * moment**2 * kept + math.log(kept)
    if buckets == 1:  # θ's precision is diagonal along the bucket's axes
        for i in range(size):
            total += shifted[0, i] ** 2 / (1 + gained[0, i]) - math.log(1 + gained[0, i])
        return total

    # No bucket gains more than its share over κ², so rounding cannot lose the prior here.
    precision, shift = np.zeros((size, size)), np.zeros(size)
    for bucket in range(buckets):
        for i in range(size):
            for k in range(size):
                shift[i] += axes[bucket, i, k] * shifted[bucket, k]
            for j in range(i + 1):
                entry = 1.0 if bucket == 0 and i == j else 0.0
                for k in range(size):
                    entry += axes[bucket, i, k] * gained[bucket, k] * axes[bucket, j, k]
                precision[i, j] += entry
    gaussian.factorise(precision, precision)
    gaussian.whiten(precision, shift)
    for i in range(size):
        total += shift[i] ** 2 + 2 * math.log(precision[i, i])
    return total
