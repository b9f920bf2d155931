"""What PSLB and LinUCB share: a posterior that is refitted as the evidence grows."""

import math

import numpy as np

from belated.bandit.agents.agent import BanditAgent
from belated.bandit.types import Pending
from belated.core import archive
from belated.core.arrays import Floats
from belated.core.compiled import kernel
from belated.posterior.by_age.fit import Posterior, fit

_REFIT_SHARE = 0.04  # of the evidence, by which it must have changed
_LONGEST_WAIT = 400  # rounds between refits, plus the dim, so that a new arm is soon judged
# All arms share one noise level, so a few zeros can condemn an arm that pays rarely but well. To
# free it, up to this many times √t of the first t rounds go to an arm that is far less known.
_SECOND_LOOKS = 4
TIE = 1e-9  # a smaller relative gap between two arms may be rounding, which differs by processor


class Bayesian(BanditAgent):
    """An agent that picks by a Gaussian posterior over the weights."""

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
        self._rooted: tuple[Posterior, Floats] | None = None
        self._looks_again = sigma is None
        self._patience = 0.0
        self._prepared: dict[str, Floats] = {}

    def _plan(self, arms: Floats) -> int:
        self._refit()
        arm = self._favourite(arms)
        if not (self._looks_again and is_second_look(self._made)):
            return arm
        far = len(arms) * math.sqrt(self._sums.gram[0, 0, 0]) / _SECOND_LOOKS
        return _far_less_known(arms, self._sums.origin, self._root(), arm, _SECOND_LOOKS + far)

    def _refit(self) -> None:
        """Fit again if enough has changed: with the paper's parameters given, if anything has."""
        if self._news > self._patience:
            sigma, ridge = self._options["sigma"], self._options["ridge"]
            self._posterior, self._news = fit(self._sums, sigma, ridge), 0.0
            counts = self._sums.gram[:, 0, 0]
            longest = (_LONGEST_WAIT + self.dim) * len(counts)
            self._patience = 0.0 if sigma and ridge else min(_REFIT_SHARE * counts.sum(), longest)
            self._prepare()

    def _root(self) -> Floats:
        """Return R, such that R times standard normal draws are the weights' deviations.

        R goes through the covariance's symmetric root, which is unique. The eigenvectors are not:
        their signs, and their directions where variances are equal, depend on the BLAS kernel.
        """
        if self._rooted is None or self._rooted[0] is not self._posterior:
            basis, _, axes, variances = self._posterior
            self._rooted = self._posterior, basis @ (axes * np.sqrt(variances)) @ axes.T
        return self._rooted[1]

    def _prepare(self) -> None:
        """Put in `_prepared` what each round needs from a new posterior."""
        raise NotImplementedError

    def _favourite(self, arms: Floats) -> int:
        raise NotImplementedError

    def _state_dict(self) -> archive.Snapshot:
        fitted = {"posterior": self._posterior, "prepared": self._prepared}
        return super()._state_dict() | fitted | {"patience": self._patience}

    def _load_state_dict(self, learned: archive.Snapshot) -> None:
        super()._load_state_dict(learned)
        self._posterior = Posterior(**learned["posterior"])
        self._patience, self._prepared = learned["patience"], learned["prepared"]


@kernel
def is_second_look(made: int) -> bool:
    """Whether the round after that many choices is one that may go to a little-known arm."""
    return int(_SECOND_LOOKS * math.sqrt(made + 1)) > int(_SECOND_LOOKS * math.sqrt(made))


@kernel
def _far_less_known(arms: Floats, origin: Floats, root: Floats, arm: int, ratio: float) -> int:
    """Return the first arm of most variance if that is `ratio` times this arm's, or this arm."""
    doubts, deviations = np.zeros(len(arms)), np.empty(root.shape[1])
    for row in range(len(arms)):
        for k in range(len(deviations)):
            deviations[k] = root[0, k]
        for i in range(len(origin)):
            z = arms[row, i] - origin[i]
            for k in range(len(deviations) if z else 0):
                deviations[k] += z * root[i + 1, k]
        for deviation in deviations:
            doubts[row] += deviation**2
    most = (1 - TIE) * doubts.max()
    return int((doubts >= most).argmax()) if most > ratio * doubts[arm] else arm
