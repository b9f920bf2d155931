"""PSLB's ways to sample the posterior: lines 9 to 12 of Algorithm 1 of Kuang et al.

An arm x scores zᵀw, where z = (1, x − origin). A sampler returns each arm's largest score over M
draws of w from N(ŵ, ν²Ω⁻¹).
"""

import math
from typing import Protocol

import numpy as np

from belated.core import archive, memory
from belated.core.arrays import Floats
from belated.core.compiled import kernel
from belated.posterior import langevin
from belated.posterior.by_age.fit import Posterior

_ROUNDING = 1e-12  # a smaller share of a score, or of its variance, is rounding error
# A call to NumPy costs as much as a round, so normals are drawn in bulk: at least this many, and
# at least enough for this many rounds.
_NORMALS_AHEAD, _ROUNDS_AHEAD = 4096, 8


class Sampler(Protocol):
    """What PSLB asks of a way to sample."""

    def set_posterior(self, posterior: Posterior, nu: float) -> None:
        """Draw from this posterior from now on, with its deviations multiplied by ν."""

    def max_scores(
        self, arms: Floats, origin: Floats, samples: int, scale: float, rng: np.random.Generator
    ) -> Floats:
        """Return each arm's largest score over `samples` draws. `scale` is a factor on ν."""

    def tie_breaker(self, rng: np.random.Generator) -> float:
        """Return a standard normal draw that is independent of the latest scores."""

    def discard_noise(self) -> None:
        """Forget any random numbers that were drawn ahead."""

    def state_dict(self) -> archive.Snapshot:
        """Return the sampler's state, under the keys `prepared` and `noise`."""

    def load_state_dict(self, state: archive.Snapshot, posterior: Posterior, nu: float) -> None:
        """Restore the state, given the arguments of the last `set_posterior` before the save."""


class ExactSampler:
    """Exact draws: w = mean + root·ε, for standard normal ε.

    The attributes are public because PSLB's compiled round reads them, and advances `used`.
    """

    def __init__(self, dim: int, samples: int) -> None:
        _require_memory(samples * (dim + 1) * _ROUNDS_AHEAD)
        self.prepared: dict[str, Floats] = {}  # the mean and the root, once there is a posterior
        self.noise: Floats = np.zeros(0)  # standard normals, drawn ahead
        self.used = 0  # how many of those have been used

    def set_posterior(self, posterior: Posterior, nu: float) -> None:
        self.prepared = {"mean": posterior.basis @ posterior.mean, "root": nu * posterior.root()}

    def max_scores(
        self, arms: Floats, origin: Floats, samples: int, scale: float, rng: np.random.Generator
    ) -> Floats:
        mean, root = self.prepared["mean"], self.prepared["root"]
        needed = normals_needed(len(arms), root.shape[1], samples)
        if self.used + needed > len(self.noise):
            left = self.noise[self.used :]
            fresh = rng.standard_normal(max(_ROUNDS_AHEAD * needed, _NORMALS_AHEAD))
            self.noise, self.used = np.concatenate([left, fresh]) if len(left) else fresh, 0
        self.used += needed
        noise = self.noise[self.used - needed : self.used]
        return exact_max_scores(arms, origin, mean, root, samples, scale, noise)

    def tie_breaker(self, rng: np.random.Generator) -> float:
        return self.noise.item(self.used - 1)

    def discard_noise(self) -> None:
        self.noise, self.used = np.zeros(0), 0

    def state_dict(self) -> archive.Snapshot:
        return {"prepared": self.prepared, "noise": self.noise[self.used :]}

    def load_state_dict(self, state: archive.Snapshot, posterior: Posterior, nu: float) -> None:
        self.prepared, self.noise, self.used = state["prepared"], state["noise"], 0


class LangevinSampler:
    """Approximate draws from M preconditioned Langevin chains, as in the paper's Algorithm 3.

    A chain samples the deviation from ŵ, and continues from one round and posterior to the next.
    """

    def __init__(self, dim: int, samples: int, steps: int, step_size: float) -> None:
        _require_memory(samples * (dim + 1) * steps)
        self._samples, self._steps, self._step_size = samples, steps, step_size
        self._prepared: dict[str, Floats] = {}  # Ω, each coordinate's η, and the chains

    def set_posterior(self, posterior: Posterior, nu: float) -> None:
        self._posterior, self._nu = posterior, nu
        _, mean, axes, variances = posterior
        omega, rates = axes / variances @ axes.T, np.empty(len(mean))
        langevin.tune(omega, self._step_size, True, rates)
        chains = np.zeros((self._samples, len(mean)))
        if np.shape(self._prepared.get("chains", 0)) == chains.shape:  # unless the dim has grown
            chains = self._prepared["chains"]
        self._prepared = {"omega": omega, "rates": rates, "chains": chains}

    def max_scores(
        self, arms: Floats, origin: Floats, samples: int, scale: float, rng: np.random.Generator
    ) -> Floats:
        prepared, (basis, mean, _, _) = self._prepared, self._posterior
        omega, rates = prepared["omega"], prepared["rates"]
        for chain in prepared["chains"]:
            noise = rng.standard_normal(self._steps * len(mean))
            langevin.sample_chain(chain, omega, None, rates, self._steps, noise)
        drawn = mean + scale * self._nu * prepared["chains"]
        return _max_scores(arms, origin, drawn @ basis.T)

    def tie_breaker(self, rng: np.random.Generator) -> float:
        return rng.standard_normal()

    def discard_noise(self) -> None:
        pass

    def state_dict(self) -> archive.Snapshot:
        return {"prepared": self._prepared, "noise": np.zeros(0)}

    def load_state_dict(self, state: archive.Snapshot, posterior: Posterior, nu: float) -> None:
        self._prepared, self._posterior, self._nu = state["prepared"], posterior, nu


def _require_memory(normals: int) -> None:
    memory.require(normals, "the draws of a round", "use fewer samples or steps")


@kernel
def normals_needed(arms: int, size: int, samples: int) -> int:
    """Return how many normals an exact round takes, for a root of `size` columns.

    The last one is for breaking ties.
    """
    return samples * (arms if _scores_are_cheaper(arms, size, samples) else size) + 1


@kernel
def exact_max_scores(
    arms: Floats,
    origin: Floats,
    mean: Floats,
    root: Floats,
    samples: int,
    scale: float,
    noise: Floats,
) -> Floats:
    """Return each arm's largest score over M draws of w = mean + scale·root·ε.

    `arms` is (n, d), `mean` is (d + 1,) and `root` is (d + 1, k). The n scores are jointly
    Gaussian, so where n is small they are drawn directly. The distribution is the same, and a draw
    then costs n² in place of k².
    """
    if _scores_are_cheaper(len(arms), root.shape[1], samples):
        return _max_of_drawn_scores(arms, origin, mean, root, samples, scale, noise)
    return _max_scores(arms, origin, _draw_weights(mean, root, samples, scale, noise))


@kernel
def _max_scores(arms: Floats, origin: Floats, weights: Floats) -> Floats:
    """Return each arm's largest score under any row of `weights` (M, d + 1)."""
    scores = np.empty(len(arms))
    for arm in range(len(arms)):
        best = -math.inf
        for m in range(len(weights)):
            score = weights[m, 0]
            for i in range(arms.shape[1]):
                score += weights[m, i + 1] * (arms[arm, i] - origin[i])
            best = max(best, score)
        scores[arm] = best
    return scores


@kernel
def argmax(scores: Floats, normal: float) -> int:
    """Return the index of the largest score. A standard normal draw picks evenly among ties."""
    best, ties = _largest(scores), 0
    least = best - _ROUNDING * abs(best)
    for score in scores:
        ties += score >= least
    skipped = min(int(ties * math.erfc(normal / math.sqrt(2)) / 2), ties - 1) if ties > 1 else 0
    for arm in range(len(scores)):
        skipped -= scores[arm] >= least
        if skipped < 0:
            return arm
    return 0


@kernel
def _largest(values: Floats) -> float:
    largest = -math.inf
    for value in values:
        largest = max(largest, value)
    return largest


@kernel
def _scores_are_cheaper(arms: int, size: int, samples: int) -> bool:
    """Return whether scores are cheaper to draw than weights. An arm costs about one draw."""
    return arms < min(size, samples)


@kernel
def _draw_weights(mean: Floats, root: Floats, samples: int, scale: float, noise: Floats) -> Floats:
    size, weights = root.shape[1], np.empty((samples, len(mean)))
    for m in range(samples):
        for i in range(len(mean)):
            deviation = 0.0
            for k in range(size):
                deviation += root[i, k] * noise[np.uint64(m * size + k)]
            weights[m, i] = mean[i] + scale * deviation
    return weights


@kernel
def _max_of_drawn_scores(
    arms: Floats,
    origin: Floats,
    mean: Floats,
    root: Floats,
    samples: int,
    scale: float,
    noise: Floats,
) -> Floats:
    count, size = len(arms), root.shape[1]
    scores, deviations = np.empty(count), np.empty((count, size))
    for arm in range(count):
        scores[arm] = mean[0]
        for k in range(size):
            deviations[arm, k] = root[0, k]
        for i in range(len(origin)):
            z = arms[arm, i] - origin[i]
            if z:
                scores[arm] += z * mean[i + 1]
                for k in range(size):
                    deviations[arm, k] += z * root[i + 1, k]
    factor, drawn = _cholesky(deviations), np.empty(samples)
    for arm in range(count):
        drawn[:] = 0.0
        for j in range(arm + 1):
            for m in range(samples):
                drawn[m] += factor[arm, j] * noise[np.uint64(j * samples + m)]
        scores[arm] += scale * _largest(drawn)
    return scores


@kernel
def _cholesky(rows: Floats) -> Floats:
    """Return the lower triangular L with LLᵀ = rows·rowsᵀ.

    A row that depends linearly on earlier ones gets a column of zeros, so that equal arms tie.
    """
    factor = np.zeros((len(rows), len(rows)))
    for i in range(len(rows)):
        for j in range(i + 1):
            product = explained = 0.0
            for k in range(rows.shape[1]):
                product += rows[i, k] * rows[j, k]
            for k in range(j):
                explained += factor[i, k] * factor[j, k]
            if j < i and factor[j, j]:
                factor[i, j] = (product - explained) / factor[j, j]
            elif j == i and product - explained > _ROUNDING * product:
                factor[i, i] = math.sqrt(product - explained)
    return factor
