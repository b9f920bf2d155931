"""Delayed-PSLB of Kuang et al., with a model of the rewards that are still on their way."""

import math
from typing import Any, Literal

import numpy as np

from belated.bandit import draws, ledger
from belated.bandit.agents.agent import begin
from belated.bandit.agents.bayesian import Bayesian, is_second_look
from belated.bandit.types import Pending
from belated.core import archive, memory
from belated.core.arrays import Floats, Ints
from belated.core.compiled import kernel
from belated.core.options import Count, Fraction, NonNegative, Positive, Seed, checked
from belated.core.pinned import Pinned
from belated.posterior import langevin
from belated.posterior.by_age.sums import Sums

# Drawing at the posterior's full width explores more than pays, and the more so the more features
# there are to be unsure of. So by default ν is this over √d, within the bounds below.
_NU_RATE, _NU_LEAST, _NU_MOST = 2.5, 0.5, 0.8
SAMPLES = 4  # the best of four draws adds a steady optimism, which lets ν be smaller
# Where features far outnumber the arms, every arm stays uncertain for long, and the scatter of the
# draws costs more than their optimism. The best of many narrow draws is 1.2 deviations
# optimistic, with half of the scatter. With many arms that gained nothing, and is slow.
_MANY_SAMPLES, _NARROWING = 256, 0.85  # M, and the factor on ν
_MANY_FEATURES, _FEATURES_AN_ARM, _FEW_ARMS = 50, 5, 50  # at least, at least, and at most
_DRAWN_AHEAD, _ROUNDS_AHEAD = 4096, 8  # the least supply of normals, which spares calls to NumPy


def default_nu(dim: int) -> float:
    """Return ν for that many features."""
    return min(max(_NU_RATE / math.sqrt(dim), _NU_LEAST), _NU_MOST)


class PSLB(Bayesian):
    """Posterior sampling for linear bandits: PSVI with one step.

    With `sigma`, `ridge`, `nu` and `samples` given, it is the paper's algorithm. Left unset, σ and
    λ come from the data, and rewards and features may be in any units.

    Args:
        dim: d, the features of an arm.
        window: How long a choice can be rewarded; silence past it means 0. With none, only
            reported choices count.
        seed: Fixes the agent's random draws.
        pending: What silence inside the window means. "model" learns how reward builds up with
            age, "wait" ignores a choice until its window closes, and "zero" counts it as failed.
        half_life: The time in which evidence loses half of its weight, for a world that drifts.
        sampler: Exact draws, or a preconditioned Langevin chain that goes on from round to round.
        sigma: σ, the deviation of a reward.
        ridge: λ, the prior's precision.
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
        self._samples = samples or SAMPLES
        self._adapts = samples is None and nu is None and sampler == "exact"
        normals = self._samples * (dim + 1) * (steps if sampler == "langevin" else _ROUNDS_AHEAD)
        memory.require(normals, "the draws of a round", "use fewer samples or steps")
        self._options |= {"sampler": sampler, "nu": nu, "samples": samples}
        self._options |= {"steps": steps, "step_size": step_size}
        self._noise: Floats = np.zeros(0)  # standard normals, drawn ahead for the exact sampler
        self._used = 0  # of those
        self._round = Pinned(_round)

    @property
    def _nu(self) -> float:
        given: float | None = self._options["nu"]
        return default_nu(self.dim) if given is None else given

    def _resolved(self) -> dict[str, Any]:
        if self._draws(1)[0] != self._samples:
            return self.options  # no constants stand in, since M and ν follow the arms on offer
        return self._options | {"nu": self._nu, "samples": self._samples}

    def _draws(self, arms: int) -> tuple[int, float]:
        """Return M, and the factor on ν, for a round of that many arms."""
        wide = self._adapts and self.dim >= _MANY_FEATURES
        if wide and arms <= min(self.dim / _FEATURES_AN_ARM, _FEW_ARMS):
            return _MANY_SAMPLES, _NARROWING
        return self._samples, 1.0

    def _prepare(self) -> None:
        basis, mean, axes, variances = self._posterior
        if self._options["sampler"] == "exact":
            self._prepared = {"mean": basis @ mean, "root": self._nu * self._root()}
            return
        omega, rates = axes / variances @ axes.T, np.empty(len(mean))
        langevin.tune(omega, self._options["step_size"], True, rates)
        chains = np.zeros((self._samples, len(mean)))
        if np.shape(self._prepared.get("chains", 0)) == chains.shape:
            chains = self._prepared["chains"]
        self._prepared = {"omega": omega, "rates": rates, "chains": chains}

    def _open(self, arms: Floats, time: float) -> tuple[float, int]:
        """Play the whole round in one kernel, unless it needs more than a draw."""
        kept = self._prepared
        if "root" not in kept:
            return super()._open(arms, time)
        gram, moment, sizes, origin, offered, fading = self._sums
        rows, edges, cursors, enters = self._ledger
        samples, scale = self._draws(len(arms))
        news, arm, self._used = self._round.call(
            arms, self._made, float(time), float(self._patience - self._news), self._looks_again,
            samples, scale, kept["mean"], kept["root"], self._noise, self._used,
            rows, edges, cursors, enters, gram, moment, sizes, origin, offered, fading,
        )  # fmt: skip
        return news, arm

    def _favourite(self, arms: Floats) -> int:
        kept, origin, size = self._prepared, self._sums.origin, len(self._posterior.mean)
        if self._options["sampler"] == "exact":
            samples, scale = self._draws(len(arms))
            needed = draws.normals_needed(len(arms), size, samples)
            if self._used + needed > len(self._noise):
                fresh = self._rng.standard_normal(max(_ROUNDS_AHEAD * needed, _DRAWN_AHEAD))
                self._noise, self._used = np.concatenate([self._noise[self._used :], fresh]), 0
            self._used += needed
            noise = self._noise[self._used - needed : self._used]
            return draws.best_arm(arms, origin, kept["mean"], kept["root"], samples, scale, noise)
        steps, (basis, mean, _, _) = self._options["steps"], self._posterior
        for chain in kept["chains"]:
            noise = self._rng.standard_normal(steps * size)
            langevin.wander(kept["omega"], kept["rates"], steps, noise, chain)
        drawn = mean + self._nu * kept["chains"]
        scores = draws.best_scores(arms, origin, drawn @ basis.T)
        return draws.highest(scores, self._rng.standard_normal())

    def reseed(self, seed: int) -> None:
        """Draw from this seed from now on, and keep what has been learned."""
        super().reseed(seed)
        self._noise, self._used = np.zeros(0), 0

    def _state_dict(self) -> archive.Snapshot:
        return super()._state_dict() | {"noise": self._noise[self._used :]}

    def _load_state_dict(self, learned: archive.Snapshot) -> None:
        super()._load_state_dict(learned)
        self._noise = learned["noise"]


@kernel
def _round(
    arms: Floats, made: int, now: float, spare: float, looks_again: bool,
    samples: int, scale: float, mean: Floats, root: Floats, noise: Floats, used: int,
    rows: Floats, edges: Floats, cursors: Ints, enters: int,
    gram: Floats, moment: Floats, sizes: Floats, origin: Floats, offered: Floats, fading: Floats,
) -> tuple[float, int, int]:  # fmt: skip
    """Return the news, the arm, and the noise used so far.

    The arm is −1 if a second look is due, or a refit since the news is over `spare`, or if noise or
    room has run out.
    """
    book = ledger.Ledger(rows, edges, cursors, enters)
    sums = Sums(gram, moment, sizes, origin, offered, fading)
    news = begin(book, sums, arms, made, now)
    end = used + draws.normals_needed(len(arms), root.shape[1], samples)
    due = not 0 <= news <= spare or (looks_again and is_second_look(made))
    if due or end > len(noise) or made - cursors[-1] >= len(rows):
        return news, -1, used
    arm = draws.best_arm(arms, origin, mean, root, samples, scale, noise[used:end])
    return news + ledger.record(book, sums, made, arms[arm], now), arm, end
