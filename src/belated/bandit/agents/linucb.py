"""LinUCB, on the same posterior as PSLB."""

import numpy as np

from belated.bandit.agents.bayesian import TIE, BayesianAgent
from belated.bandit.types import Pending
from belated.core import archive
from belated.core.arrays import Floats
from belated.core.options import Count, NonNegative, Positive, Seed, checked


class LinUCB(BayesianAgent):
    """Optimism over the confidence ellipsoid of the feedback that has arrived.

    An arm's score is xᵀŵ + β·√(xᵀΩ⁻¹x). With `sigma=1` and a `ridge`, Ω is the usual Σxxᵀ + λI.

    Args:
        dim: d, the number of features of an arm.
        window: How long a choice can be rewarded, as for `PSLB`.
        seed: Fixes the draws that break ties.
        pending: What silence inside the window means, as for `PSLB`.
        half_life: The time in which evidence loses half of its weight.
        sigma: σ, the standard deviation of a reward. By default it comes from the residuals.
        ridge: λ, the prior's precision. By default the prior is scaled to the data.
        beta: β, the bonus in posterior standard deviations.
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
        self._prepared: dict[str, Floats] = {}

    def _plan(self, arms: Floats) -> int:
        if self._refit_if_stale():  # the first column is ŵ, and the rest are β times a root of Ω⁻¹
            basis, mean, _, _ = self._posterior
            root = self._options["beta"] * self._posterior.root()
            self._prepared = {"columns": np.c_[basis @ mean, root]}
        columns = self._prepared["columns"]
        products = columns[0] + (arms - self._sums.origin) @ columns[1:]
        scores = products[:, 0] + np.sqrt((products[:, 1:] ** 2).sum(axis=1))
        best = np.flatnonzero(scores >= scores.max() - TIE * abs(scores.max()))
        arm = int(best[self._rng.integers(len(best))] if len(best) > 1 else scores.argmax())
        return self._with_forced_exploration(arms, arm)

    def _state_dict(self) -> archive.Snapshot:
        return super()._state_dict() | {"prepared": self._prepared}

    def _load_state_dict(self, learned: archive.Snapshot) -> None:
        super()._load_state_dict(learned)
        self._prepared = learned["prepared"]
