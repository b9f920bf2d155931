"""Independent random streams from one seed."""

import numpy as np


def stream(seed: int, purpose: str) -> np.random.Generator:
    """Return a seed's stream for one purpose. It depends on these two and on nothing else."""
    return np.random.default_rng(np.random.SeedSequence(seed, spawn_key=tuple(purpose.encode())))
