"""Langevin Monte Carlo with Adam as its preconditioner, after Ishfaq et al.'s Adam LMCDQN.

With m and v the running means of the loss's gradient and of its square, and G = 1 / (√v + ε),

    w ← w − η G m + √(2 η T G) ξ.

For a small η, w tends to the law ∝ exp(−loss / T). At T = 0 this is Adam. The noise ξ is ±1, which
gives the same limit as a Gaussian, and needs one random bit for each weight and step.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from belated.neural.networks import Array, Weights

STEPS = 32  # of one run, at most: the bits of a random word
_DAMPING = 1e-5  # ε, which bounds the noise of a weight that has no gradient


class Chain(NamedTuple):
    """A `position`, and Adam's moments after `count` steps."""

    position: Weights
    mean: Weights
    square: Weights
    count: Array


def start(position: Weights) -> Chain:
    """Return a chain that has taken no step."""
    zeros = [{key: np.zeros_like(part) for key, part in layer.items()} for layer in position]
    return Chain(position, zeros, zeros, np.zeros((), np.int32))


def noise(rng: np.random.Generator, like: Weights) -> Weights:
    """Return a random word for each weight, whose bits are the signs of one run's noise."""
    return [
        {key: rng.integers(2**STEPS, size=one[key].shape, dtype=np.uint32) for key in sorted(one)}
        for one in like
    ]


def run(
    chain: Chain,
    loss: Callable[[Weights, Any], tuple[Array, Any]],
    batches: Any,
    step_size: Array,
    temperature: Array = 0.0,
    words: Weights | None = None,
) -> tuple[Chain, Any]:
    """Take a step on each of at most `STEPS` batches, within a compiled function.

    `loss` returns the loss of a batch and a statistic, of which each step's is returned. `words`
    come from `noise`, and without them there is none.
    """
    import jax
    import optax

    def step(chain: Chain, batch: Any) -> tuple[Chain, Any]:
        gradient, statistic = jax.grad(loss, has_aux=True)(chain.position, batch)
        moments = optax.ScaleByAdamState(chain.count, chain.mean, chain.square)
        drift, moments = optax.scale_by_adam(eps=_DAMPING).update(gradient, moments)
        position = jax.tree.map(lambda at, by: at - step_size * by, chain.position, drift)

        def kick(at: Array, square: Array, word: Array) -> Array:
            sign = 2.0 * (word >> (chain.count % STEPS).astype(word.dtype) & 1) - 1
            return at + sign * (2 * step_size * temperature / (square**0.5 + _DAMPING)) ** 0.5

        if words is not None:
            squares = optax.tree.bias_correction(moments.nu, 0.999, moments.count)
            position = jax.tree.map(kick, position, squares, words)
        return Chain(position, moments.mu, moments.nu, moments.count), statistic

    return jax.lax.scan(step, chain, batches)
