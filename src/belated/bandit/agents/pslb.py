"""Delayed-PSLB of Kuang et al., which is their Algorithm 1 with H = 1. "Line n" is its line.

There is no next state, so the target y of line 5 is the reward. Nothing is backed up, so lines 13
and 14 need no clipping. `learn` keeps lines 5, 6 and 17 as the sufficient statistics ΦΦᵀ and Φy of
the feedback that has arrived. With a window they are kept by the age at which reward arrives, so
that a choice that has had no reward yet is evidence too.
"""

from typing import Any, Literal

from belated.bandit import choices, scales
from belated.bandit.agents.agent import begin_round
from belated.bandit.agents.bayesian import BayesianAgent, may_force_exploration
from belated.bandit.choices import PendingChoices
from belated.bandit.samplers import (
    ExactSampler,
    LangevinSampler,
    Sampler,
    argmax,
    exact_max_scores,
    normals_needed,
)
from belated.bandit.types import Pending
from belated.core import archive
from belated.core.arrays import Floats, Ints
from belated.core.compiled import kernel
from belated.core.options import Count, Fraction, NonNegative, Positive, Seed, checked
from belated.core.pinned import Pinned
from belated.posterior.by_age.sums import Sums


class PSLB(BayesianAgent):
    """Posterior sampling for linear bandits: PSVI with one step.

    With `sigma`, `ridge`, `nu` and `samples` given, it is the paper's algorithm. Left unset, σ and
    λ come from the data, and rewards and features may be in any units.

    Args:
        dim: d, the number of features of an arm.
        window: How long a choice can be rewarded; silence past it means 0. With none, only
            reported choices count.
        seed: Fixes the agent's random draws.
        pending: What silence inside the window means. "model" learns how reward builds up with
            age, "wait" ignores a choice until its window closes, and "zero" counts it as failed.
        half_life: The time in which evidence loses half of its weight, for a world that drifts.
        sampler: Exact draws, or a preconditioned Langevin chain that goes on from round to round.
        sigma: σ, the standard deviation of a reward. By default it comes from the residuals.
        ridge: λ, the prior's precision. By default the prior is scaled to the data.
        nu: ν, which scales the posterior's deviation. By default from 0.8 down to 0.5, as d grows.
        samples: M, the draws in each round, of which the largest counts. By default 4. If `nu` is
            unset too, and features far outnumber the arms, there are 256 exact, narrower draws.
        steps: N, the Langevin steps of each draw.
        step_size: η, as a fraction of 1/λmax.
    """

    name = "pslb"

    @checked
    def __init__(
        self,
        dim: Count,
        window: Positive | None = None,
        seed: Seed | None = None,
        *,
        pending: Pending = "model",
        half_life: Positive | None = None,
        sampler: Literal["exact", "langevin"] = "exact",
        sigma: Positive | None = None,
        ridge: Positive | None = None,
        nu: NonNegative | None = None,
        samples: Count | None = None,
        steps: Count = 40,
        step_size: Fraction = 0.5,
    ) -> None:
        super().__init__(
            dim, window, seed, pending=pending, half_life=half_life, sigma=sigma, ridge=ridge
        )
        self._options |= {"sampler": sampler, "nu": nu, "samples": samples}
        self._options |= {"steps": steps, "step_size": step_size}
        self._samples = samples or scales.DEFAULT_SAMPLES
        self._draws_follow_arms = samples is None and nu is None and sampler == "exact"
        self._sampler: Sampler = (
            ExactSampler(dim, self._samples)
            if sampler == "exact"
            else LangevinSampler(dim, self._samples, steps, step_size)
        )
        self._fast_round = Pinned(_fast_round)

    def _plan(self, arms: Floats) -> int:
        if self._refit_if_stale():  # line 7: Ω and ŵ
            self._sampler.set_posterior(self._posterior, self._nu)  # line 8: N(ŵ, ν²Ω⁻¹)
        samples, scale = self._draws(len(arms))
        # Lines 9 to 12: Q̃ is each arm's largest φᵀw̃ over M draws of w̃.
        q = self._sampler.max_scores(arms, self._sums.origin, samples, scale, self._rng)
        arm = argmax(q, self._sampler.tie_breaker(self._rng))  # lines 14 and 16
        return self._with_forced_exploration(arms, arm)  # not in the paper

    @property
    def _nu(self) -> float:
        given: float | None = self._options["nu"]
        return scales.default_nu(self.dim) if given is None else given

    def _draws(self, arms: int) -> tuple[int, float]:
        """Return M, and a factor on ν, for a round of that many arms."""
        if self._draws_follow_arms:
            return scales.default_draws(self.dim, arms)
        return self._samples, 1.0

    def reseed(self, seed: int) -> None:
        """Draw from this seed from now on, and keep what has been learned."""
        super().reseed(seed)
        self._sampler.discard_noise()

    def _resolved(self) -> dict[str, Any]:
        if self._draws(1)[0] != self._samples:
            return self.options  # no constants stand in, since M and ν follow the arms on offer
        return self._options | {"nu": self._nu, "samples": self._samples}

    def _state_dict(self) -> archive.Snapshot:
        return super()._state_dict() | self._sampler.state_dict()

    def _load_state_dict(self, learned: archive.Snapshot) -> None:
        super()._load_state_dict(learned)
        self._sampler.load_state_dict(learned, self._posterior, self._nu)

    def _begin_round(self, arms: Floats, time: float) -> tuple[float, int]:
        """Play the round in one kernel where possible, and otherwise leave it to `_plan`."""
        sampler = self._sampler
        if not (isinstance(sampler, ExactSampler) and (prepared := sampler.prepared)):
            return super()._begin_round(arms, time)
        gram, moment, sizes, origin, offered, fading = self._sums
        rows, edges, cursors, enters = self._pending
        samples, scale = self._draws(len(arms))
        until_refit = float(self._refit_threshold - self._changes_since_fit)
        changes, arm, sampler.used = self._fast_round.call(
            arms, self._rounds, float(time), until_refit, self._forces_exploration,
            samples, scale, prepared["mean"], prepared["root"], sampler.noise, sampler.used,
            rows, edges, cursors, enters, gram, moment, sizes, origin, offered, fading,
        )  # fmt: skip
        return changes, arm


@kernel
def _fast_round(
    arms: Floats, rounds: int, now: float, until_refit: float, forces_exploration: bool,
    samples: int, scale: float, mean: Floats, root: Floats, noise: Floats, used: int,
    rows: Floats, edges: Floats, cursors: Ints, enters: int,
    gram: Floats, moment: Floats, sizes: Floats, origin: Floats, offered: Floats, fading: Floats,
) -> tuple[float, int, int]:  # fmt: skip
    """Begin a round, pick the arm that `_plan` would with exact draws, and record the choice.

    Return the number of changes to the sums, the arm, and how much of `noise` has been used. The
    arm is −1 if the round needs Python: to refit, force exploration, draw noise or grow the buffer.
    """
    pending = PendingChoices(rows, edges, cursors, enters)
    statistics = Sums(gram, moment, sizes, origin, offered, fading)
    changes = begin_round(pending, statistics, arms, rounds, now)
    end = used + normals_needed(len(arms), root.shape[1], samples)
    if (
        not 0 <= changes <= until_refit
        or (forces_exploration and may_force_exploration(rounds))
        or end > len(noise)
        or rounds - cursors[-1] >= len(rows)
    ):
        return changes, -1, used
    q = exact_max_scores(arms, origin, mean, root, samples, scale, noise[used:end])
    arm = argmax(q, noise[end - 1])
    return changes + choices.record(pending, statistics, rounds, arms[arm], now), arm, end
