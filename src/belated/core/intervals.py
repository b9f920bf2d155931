"""Confidence intervals for a mean over seeds."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy import special


def half_width(samples: ArrayLike) -> Any:
    """Return half of Student's 95% interval for the mean along axis 0, or None for one sample."""
    samples = np.asarray(samples, np.float64)
    count = len(samples)
    if count < 2:
        return None
    return special.stdtrit(count - 1, 0.975) * samples.std(axis=0, ddof=1) / np.sqrt(count)
