"""Delayed-PSVI, Algorithm 1 of Kuang et al. This is where its lines are:

        1  Ṽ ← 0                                        value_iteration.Planner.plan
        2  for episode k = 1, …, K:                     loop.play
        4    for step h = H, …, 1:                      value_iteration.backward_induction
      5–6      y ← r + Ṽ(s′), and Φ, of what arrived    the same
        7      Ω ← σ⁻²ΦΦᵀ + λI                          the same
        7      ŵ ← σ⁻²Ω⁻¹Φy                             PosteriorSampling.explore, below
     8–10      w̃ₘ ∼ N(ŵ, ν²Ω⁻¹), for m = 1, …, M        the same
    11–12      Q̃ ← maxₘ φᵀw̃ₘ                            the same
    13–14      Ṽ ← maxₐ min(Q̃, H − h + 1), π ← argmax   value_iteration.backward_induction
 3, 15–16    play π                                     loop.play, which calls the problem
       17    add the trajectory, when it arrives        models.finite.FiniteModel.add

The rules that set σ and λ from the data, where the user has not, are in `scales.py` and in each
`fit_sigma` of `statistics/`.
"""

from typing import NamedTuple

import numpy as np

from belated.core.arrays import Floats
from belated.core.compiled import copy, method
from belated.core.options import Count, NonNegative, Positive, Seed, checked
from belated.episodic.agents.least_squares import LeastSquaresAgent
from belated.episodic.statistics.protocol import Regression, Statistics
from belated.episodic.types import AnyFeatures
from belated.posterior import gaussian

SAMPLES = 2  # the better of two draws is optimistic three times in four


class PosteriorSampling(NamedTuple):
    """Optimism from the largest of M exact draws of the Gaussian posterior."""

    scale: float  # ν
    samples: int  # M

    @method
    def prepare(self, statistics: Statistics, regression: Regression) -> Floats:
        """Return the Cholesky factor of Ω."""
        factor = np.empty_like(regression.omega)
        gaussian.factorise(regression.omega, factor)
        return factor

    @method
    def explore(
        self,
        statistics: Statistics,
        regression: Regression,
        factor: Floats,
        noise: Floats,
        weights: Floats,
    ) -> Floats:
        """Write ŵ and the draws, and return maxₘ φᵀ(w̃ₘ − ŵ)/νσ for every pair."""
        copy(regression.moment, weights[0])
        gaussian.solve(factor, weights[0])  # line 7: ŵ = Ω⁻¹Φy

        values, largest = np.empty(len(regression.squares)), np.empty(len(regression.squares))
        for m in range(self.samples):  # line 9
            deviation = weights[1 + m]
            copy(noise[m], deviation)
            gaussian.colour(factor, deviation)  # lines 8 and 10: w̃ₘ = ŵ + νσ·deviation
            statistics.predict(deviation, values)  # line 11
            for pair in range(len(values)):  # line 12
                largest[pair] = max(largest[pair], values[pair]) if m else values[pair]
        return largest


class PSVI(LeastSquaresAgent):
    """Posterior sampling value iteration: Algorithm 1 of Kuang et al.

    With `sigma`, `nu`, `ridge` and `samples` all given, on `OneHot` or `Table` features, it is the
    paper's algorithm, which expects rewards in [0, 1]. Whatever is left unset is set from the data,
    for rewards in any units.

    Args:
        features: φ, from `belated.features`.
        horizon: H, the most steps in an episode.
        seed: Fixes the agent's random draws.
        sigma: σ, the standard deviation of a regression target.
        nu: ν, which scales the posterior's standard deviation.
        ridge: λ, the prior's precision. A `Grid` has a prior of its own, and ignores this.
        samples: M, the number of draws at each step, of which the largest counts.
        pooled: Whether all steps share their statistics. By default, if the features allow it.
        replan: Episodes for which a policy is held. The default grows with the problem's size.
    """

    name = "psvi"

    @checked
    def __init__(
        self,
        features: AnyFeatures,
        horizon: Count | None = None,
        seed: Seed | None = None,
        *,
        sigma: Positive | None = None,
        nu: NonNegative | None = None,
        ridge: Positive | None = None,
        samples: Count | None = None,
        pooled: bool | None = None,
        replan: Count | None = None,
    ) -> None:
        explorer = PosteriorSampling(1.0 if nu is None else nu, samples or SAMPLES)
        super().__init__(
            features,
            horizon,
            seed,
            explorer,
            paper=None not in (sigma, nu, ridge, samples),
            sigma=sigma,
            ridge=ridge,
            pooled=pooled,
            replan=replan,
        )
        self._options |= {"sigma": sigma, "nu": nu, "samples": samples}
        self._defaults = {"nu": explorer.scale, "samples": explorer.samples}
