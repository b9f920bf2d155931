"""A contextual bandit whose mean rewards are linear."""

from collections.abc import Iterator

import numpy as np

from belated.bandit.types import Round
from belated.core import memory, seeds
from belated.core.arrays import Floats
from belated.core.errors import BelatedError
from belated.core.options import Count, Seed, checked

_ROUNDS_AT_ONCE = 64


class LinearBandit:
    """Bernoulli rewards with mean x·θ, for fresh features each round. Every reward is reported.

    x = (1, u) and θ = (1, v)/2, with u and v uniform on the unit sphere. With `shared`, each arm
    has its own x and there is one θ. Without, there is one x and each arm has its own θ, so an
    arm's features are x in that arm's block.
    """

    window: float | None = None

    @checked
    def __init__(
        self, arms: Count = 20, dim: Count = 10, shared: bool = True, *, seed: Seed = 0
    ) -> None:
        if dim < 2:
            raise BelatedError(f"dim should be at least 2, not {dim}")
        self.arms, self.shared, self.dim = arms, shared, dim if shared else arms * dim
        memory.require(3 * _ROUNDS_AT_ONCE * arms * self.dim, "its arms", "use fewer")
        self._width = dim
        self.theta = self._draw(seeds.stream(seed, "problem"), (1 if shared else arms,)).ravel() / 2

    def rounds(self, rng: np.random.Generator) -> Iterator[Round]:
        """Yield rounds without end."""
        lags = [0.0] * self.arms
        while True:
            x = self._draw(rng, (_ROUNDS_AT_ONCE, self.arms if self.shared else 1))
            arms = x if self.shared else np.kron(np.eye(self.arms), x)
            means = arms @ self.theta
            rewards = 1.0 * (rng.random(means.shape) < means)
            for offer, mean, reward in zip(arms, means.tolist(), rewards.tolist(), strict=True):
                yield Round(offer, mean, reward, lags)

    def _draw(self, rng: np.random.Generator, shape: tuple[int, ...]) -> Floats:
        u = rng.standard_normal((*shape, self._width - 1))
        u /= np.linalg.norm(u, axis=-1, keepdims=True)
        return np.concatenate([np.ones((*shape, 1)), u], axis=-1)
