"""LinUCB, on the same evidence as PSLB."""

import numpy as np

from belated.bandit.agents.bayesian import TIE, Bayesian
from belated.bandit.types import Pending
from belated.core.arrays import Floats
from belated.core.options import Count, NonNegative, Positive, Seed, checked


class LinUCB(Bayesian):
    """Optimism over the confidence ellipsoid of the feedback that has arrived.

    An arm's score is xᵀŵ + β·√(xᵀΩ⁻¹x), so `beta` counts posterior deviations. With `sigma=1` and a
    `ridge`, Ω is the textbook's Σxxᵀ + λI. Other arguments are those of `PSLB`.
    """

    name = "linucb"

    @checked
    def __init__(
        self,
        dim: Count,
        window: Positive | None = None,
        seed: Seed | None = None,
        *,
        pending: Pending = "model",
        half_life: Positive | None = None,
        sigma: Positive | None = None,
        ridge: Positive | None = None,
        beta: NonNegative = 1.5,
    ) -> None:
        super().__init__(
            dim, window, seed, pending=pending, half_life=half_life, sigma=sigma, ridge=ridge
        )
        self._options["beta"] = beta

    def _prepare(self) -> None:
        basis, mean, _, _ = self._posterior
        self._prepared = {"columns": np.c_[basis @ mean, self._options["beta"] * self._root()]}

    def _favourite(self, arms: Floats) -> int:
        columns = self._prepared["columns"]
        parts = columns[0] + (arms - self._sums.origin) @ columns[1:]
        scores = parts[:, 0] + np.sqrt((parts[:, 1:] ** 2).sum(axis=1))
        best = np.flatnonzero(scores >= scores.max() - TIE * abs(scores.max()))
        return int(best[self._rng.integers(len(best))] if len(best) > 1 else scores.argmax())
