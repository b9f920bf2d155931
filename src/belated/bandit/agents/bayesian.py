"""What PSLB and LinUCB share: a Gaussian posterior over the weights, and forced exploration."""

import math

import numpy as np

from belated.bandit import scales
from belated.bandit.agents.agent import BanditAgent
from belated.bandit.types import Pending
from belated.core import archive
from belated.core.arrays import Floats
from belated.core.compiled import kernel
from belated.posterior.by_age.fit import Posterior, fit

# All arms share one noise level, so a few zeros can rule out an arm that pays rarely but well. So
# up to this many times √t of the first t rounds go to an arm that is far less explored.
_FORCED_RATE = 4
TIE = 1e-9  # a smaller relative gap between two arms may be rounding, which differs by processor


class BayesianAgent(BanditAgent):
    """An agent that picks arms by a Gaussian posterior over the weights."""

    def __init__(
        self,
        dim: int,
        window: float | None,
        seed: int | None,
        *,
        pending: Pending,
        half_life: float | None,
        sigma: float | None,
        ridge: float | None,
    ) -> None:
        super().__init__(dim, window, seed, pending, half_life)
        self._options = {"pending": pending, "half_life": half_life, "sigma": sigma, "ridge": ridge}
        self._posterior = Posterior._make([np.zeros(0)] * 4)  # fitted at the first choice
        self._factor: Floats | None = None  # of the covariance, once forced exploration needs it
        self._refit_threshold = 0.0
        self._forces_exploration = sigma is None

    def _refit_if_stale(self) -> bool:
        """Fit the posterior again if enough evidence has changed, and return whether it had.

        With σ and λ given, as in the paper, any change is enough.
        """
        if self._changes_since_fit <= self._refit_threshold:
            return False
        sigma, ridge = self._options["sigma"], self._options["ridge"]
        self._posterior, self._factor = fit(self._sums, sigma, ridge), None
        counts, self._changes_since_fit = self._sums.gram[:, 0, 0], 0.0
        self._refit_threshold = 0.0 if sigma and ridge else scales.refit_threshold(counts, self.dim)
        return True

    def _with_forced_exploration(self, arms: Floats, arm: int) -> int:
        """Return `arm` or, in a few rounds and only if σ is not given, a far less explored one."""
        if not (self._forces_exploration and may_force_exploration(self._rounds)):
            return arm
        if self._factor is None:
            self._factor = self._posterior.factor()
        ratio = _FORCED_RATE + len(arms) * math.sqrt(self._sums.gram[0, 0, 0]) / _FORCED_RATE
        return _underexplored_arm(arms, self._sums.origin, self._factor, arm, ratio)

    def _state_dict(self) -> archive.Snapshot:
        fitted = {"posterior": self._posterior, "patience": self._refit_threshold}
        return super()._state_dict() | fitted

    def _load_state_dict(self, learned: archive.Snapshot) -> None:
        super()._load_state_dict(learned)
        self._posterior, self._factor = Posterior(**learned["posterior"]), None
        self._refit_threshold = learned["patience"]


@kernel
def may_force_exploration(rounds: int) -> bool:
    """Return whether the round after that many may go to an underexplored arm."""
    return int(_FORCED_RATE * math.sqrt(rounds + 1)) > int(_FORCED_RATE * math.sqrt(rounds))


@kernel
def _underexplored_arm(arms: Floats, origin: Floats, factor: Floats, arm: int, ratio: float) -> int:
    """Return the first arm of largest variance if that is over `ratio` times `arm`'s, or `arm`."""
    variances, deviations = np.zeros(len(arms)), np.empty(factor.shape[1])
    for row in range(len(arms)):
        for k in range(len(deviations)):
            deviations[k] = factor[0, k]
        for i in range(len(origin)):
            z = arms[row, i] - origin[i]
            for k in range(len(deviations) if z else 0):
                deviations[k] += z * factor[i + 1, k]
        for deviation in deviations:
            variances[row] += deviation**2
    largest = (1 - TIE) * variances.max()
    return int((variances >= largest).argmax()) if largest > ratio * variances[arm] else arm
