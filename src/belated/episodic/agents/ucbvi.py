"""Delayed-UCBVI: the value iteration of PSVI, with a bonus in place of its draws."""

from typing import NamedTuple

import numpy as np

from belated.core.arrays import Floats
from belated.core.compiled import copy, method
from belated.core.errors import BelatedError
from belated.core.options import Count, NonNegative, Positive, Seed, checked
from belated.episodic.agents.least_squares import LeastSquaresAgent
from belated.episodic.checks import check_horizon
from belated.episodic.statistics.protocol import Regression, Statistics
from belated.episodic.types import AnyFeatures
from belated.posterior import gaussian

_DEVIATIONS = 2.0  # with 1, an unlucky start can hide the best action for good


class EllipticalBonus(NamedTuple):
    """Optimism from the posterior's standard deviation, √(φᵀΩ⁻¹φ)."""

    scale: float  # β
    samples: int = 0

    @method
    def prepare(self, statistics: Statistics, regression: Regression) -> tuple[Floats, Floats]:
        """Return the Cholesky factor of Ω, and √(φᵀΩ⁻¹φ) for every pair."""
        factor, widths = np.empty_like(regression.omega), np.empty(len(regression.squares))
        gaussian.factorise(regression.omega, factor)
        statistics.widths(factor, widths)
        return factor, widths

    @method
    def explore(
        self,
        statistics: Statistics,
        regression: Regression,
        prepared: tuple[Floats, Floats],
        noise: Floats,
        weights: Floats,
    ) -> Floats:
        """Write ŵ = Ω⁻¹Φy, and return √(φᵀΩ⁻¹φ) for every pair."""
        factor, widths = prepared
        copy(regression.moment, weights[0])
        gaussian.solve(factor, weights[0])
        return widths


class UCBVI(LeastSquaresAgent):
    """Optimistic value iteration, with the bonus β·√(φᵀΩ⁻¹φ): the baseline of Kuang et al.

    With `beta` or `c_beta` given it is the paper's algorithm, where Ω = ΦΦᵀ + λI and λ is 1 unless
    given. Otherwise Ω is the posterior precision of `PSVI`, whose other arguments it shares.

    Args:
        beta: β.
        c_beta: The slides' c_β, read as β = c_β·d·H.
        nu: The bonus in posterior standard deviations, where neither of those is given.
    """

    name = "ucbvi"

    @checked
    def __init__(
        self,
        features: AnyFeatures,
        horizon: Count | None = None,
        seed: Seed | None = None,
        *,
        beta: NonNegative | None = None,
        c_beta: NonNegative | None = None,
        nu: NonNegative | None = None,
        ridge: Positive | None = None,
        pooled: bool | None = None,
        replan: Count | None = None,
    ) -> None:
        if [beta, c_beta, nu].count(None) < 2:
            raise BelatedError("beta, c_beta and nu each set the bonus; give only one")
        bonus = beta if c_beta is None else c_beta * features.dim * check_horizon(horizon)
        paper = bonus is not None
        if bonus is None:
            bonus = _DEVIATIONS if nu is None else nu
        super().__init__(
            features,
            horizon,
            seed,
            EllipticalBonus(bonus),
            paper=paper,
            sigma=1.0 if paper else None,
            ridge=ridge or (1.0 if paper else None),
            pooled=pooled,
            replan=replan,
        )
        self._options |= {"beta": beta, "c_beta": c_beta, "nu": nu}
        self._defaults = {"beta" if paper else "nu": bonus}
