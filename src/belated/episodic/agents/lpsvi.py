"""Delayed-LPSVI, Algorithm 2 of Kuang et al. This is where its lines are:

        1  Ṽ ← 0                                        value_iteration.Planner.plan
        2  for episode k = 1, …, K:                     loop.play
        4    for step h = H, …, 1:                      value_iteration.backward_induction
      5–6      w̃ₘ ← LMC(L, w₀, η, N, γ), m = 1, …, M    LangevinSampling.explore, below
      7–8      Q̃ ← maxₘ φᵀw̃ₘ                            the same
     9–10      Ṽ ← maxₐ min(Q̃, H − h + 1), π ← argmax   value_iteration.backward_induction
 3, 11–12    play π                                     loop.play, which calls the problem
       13    add the trajectory, when it arrives        models.finite.FiniteModel.add

LMC is Algorithm 3, `posterior.langevin.sample_chain`. The loss is that of PSVI's regression, so
∇L(w) = Ωw − Φy. That makes a step linear, and so a chain is the sum of two others:

    w̃ = (the chain with γ = 0, which tends to ŵ) + √γ·(the chain with γ = 1 and Φy = 0).

The two are run apart. The M chains then share the first, which gives the residuals that σ is fitted
to, and a warm chain follows a change of σ at once.
"""

import math
from typing import NamedTuple

import numpy as np

from belated.core.arrays import Floats
from belated.core.compiled import method
from belated.core.options import Count, Fraction, NonNegative, Positive, Seed, checked
from belated.episodic.agents.least_squares import LeastSquaresAgent, model_for
from belated.episodic.agents.psvi import SAMPLES
from belated.episodic.statistics.protocol import Regression, Statistics
from belated.episodic.types import AnyFeatures
from belated.posterior import langevin

_STEPS = 40  # with warm starts, more steps do not lower the regret on the built-in problems
_STEP_SIZE = 0.5  # the paper's c_η


class LangevinSampling(NamedTuple):
    """Optimism from the largest of M Langevin chains. No matrix is factorised."""

    scale: float  # √γ
    samples: int  # M
    steps: int  # N
    step_size: float  # η·λmax(Ω)
    precondition: bool
    warm_start: bool

    @method
    def prepare(self, statistics: Statistics, regression: Regression) -> Floats:
        """Return η, for each weight."""
        design, rates = statistics.design(regression.layer), np.empty(len(regression.omega))
        langevin.tune(regression.omega, self.step_size, self.precondition, rates, design)
        return rates

    @method
    def explore(
        self,
        statistics: Statistics,
        regression: Regression,
        rates: Floats,
        noise: Floats,
        weights: Floats,
    ) -> Floats:
        """Run the chains, and return maxₘ φᵀ(w̃ₘ − ŵ)/√γσ for every pair."""
        omega, design = regression.omega, statistics.design(regression.layer)
        if not self.warm_start:
            weights.fill(0.0)  # w₀
        langevin.sample_chain(weights[0], omega, regression.moment, rates, self.steps, None, design)

        values, largest = np.empty(len(regression.squares)), np.empty(len(regression.squares))
        for m in range(self.samples):  # line 5
            deviation = weights[1 + m]  # line 6: w̃ₘ = ŵ + √γσ·deviation
            langevin.sample_chain(deviation, omega, None, rates, self.steps, noise[m], design)
            statistics.predict(deviation, values)  # line 7
            for pair in range(len(values)):  # line 8
                largest[pair] = max(largest[pair], values[pair]) if m else values[pair]
        return largest


class LPSVI(LeastSquaresAgent):
    """Langevin posterior sampling value iteration: Algorithms 2 and 3 of Kuang et al.

    With `steps`, `step_size`, `temperature`, `ridge` and `samples` all given, and `precondition`
    and `warm_start` false, it is the paper's algorithm, where σ is 1 unless given. The other
    arguments are those of `PSVI`.

    Args:
        steps: N, the steps of each chain in each plan.
        step_size: η, as a fraction of 1/λmax(Ω).
        temperature: γ. A chain's covariance tends to about γΩ⁻¹.
        precondition: Whether to scale each coordinate by Ω's diagonal. The printed chain does not.
        warm_start: Whether a chain continues from the last plan's. The theorem's restarts at 0.
    """

    name = "lpsvi"

    @checked
    def __init__(
        self,
        features: AnyFeatures,
        horizon: Count | None = None,
        seed: Seed | None = None,
        *,
        steps: Count | None = None,
        step_size: Fraction | None = None,
        temperature: NonNegative | None = None,
        ridge: Positive | None = None,
        samples: Count | None = None,
        sigma: Positive | None = None,
        precondition: bool = True,
        warm_start: bool = True,
        pooled: bool | None = None,
        replan: Count | None = None,
    ) -> None:
        paper = None not in (steps, step_size, temperature, ridge, samples)
        # Where nodes move between plans, a chain cannot go on, and visits differ enormously.
        moves = model_for(features).moves_nodes
        explorer = LangevinSampling(
            1.0 if temperature is None else math.sqrt(temperature),
            samples or SAMPLES,
            steps or _STEPS,
            step_size or _STEP_SIZE,
            precondition or moves,
            warm_start and not moves,
        )
        super().__init__(
            features,
            horizon,
            seed,
            explorer,
            paper=paper,
            sigma=sigma or (1.0 if paper else None),
            ridge=ridge,
            pooled=pooled,
            replan=replan,
            chain_steps=explorer.steps,
            warm_start=explorer.warm_start,
        )
        self._options |= {
            "steps": steps,
            "step_size": step_size,
            "temperature": temperature,
            "samples": samples,
            "sigma": sigma,
            "precondition": precondition,
            "warm_start": warm_start,
        }
        self._defaults = explorer._asdict() | {"temperature": explorer.scale**2}
