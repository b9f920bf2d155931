"""Conversions: a success is reported late, and a failure never."""

import itertools
import math
from collections.abc import Iterator
from typing import Literal

import numpy as np
from scipy import special

from belated.bandit.types import Round
from belated.core import seeds
from belated.core.options import Seed, checked

_WINDOW = 10_000
_ROUNDS_AT_ONCE = 1000
# Each arm's rate, its median delay, and the round at which it joins.
_SCENARIOS = {
    "shared-delay": (np.linspace(0.02, 0.08, 10), np.full(10, 1000), np.zeros(10)),
    "slow-winner": (np.array([0.05] * 4 + [0.1]), np.array([50] * 4 + [3000]), np.zeros(5)),
    "late-arrivals": (np.linspace(0.02, 0.1, 10), np.full(10, 2000), 4000 * np.arange(10)),
}


class Conversions:
    """Sales that come late or never: shared-delay, slow-winner or late-arrivals.

    Arms are one-hot, in an order drawn from the seed. Delays are lognormal with σ = 1, given that
    they fall inside the window.
    """

    window: float | None = _WINDOW

    @checked
    def __init__(
        self,
        scenario: Literal["shared-delay", "slow-winner", "late-arrivals"] = "shared-delay",
        *,
        seed: Seed = 0,
    ) -> None:
        self.dim = len(_SCENARIOS[scenario][0])
        order = seeds.stream(seed, "problem").permutation(self.dim)
        self.rates, self.medians, self.joins = (facts[order] for facts in _SCENARIOS[scenario])

    def rounds(self, rng: np.random.Generator) -> Iterator[Round]:
        """Yield rounds without end."""
        for start in itertools.count(0, _ROUNDS_AT_ONCE):
            live = self.joins <= start
            arms, rates, medians = np.eye(self.dim)[live], self.rates[live], self.medians[live]
            sale, quantile = rng.random((2, _ROUNDS_AT_ONCE, len(arms)))
            inside = special.ndtr(np.log(_WINDOW / medians))
            delays = np.floor(medians * np.exp(special.ndtri(quantile * inside)))
            lags, means = np.where(sale < rates, delays, math.inf), rates.tolist()
            for rewards, lag in zip((1.0 * (sale < rates)).tolist(), lags.tolist(), strict=True):
                yield Round(arms, means, rewards, lag)
