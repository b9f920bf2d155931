"""Langevin Monte Carlo with Adam as its preconditioner, after Ishfaq et al.'s Adam LMCDQN.

With v the running mean of the squared gradient, and G = 1 / (√v + ε), a step is

    w ← w − η G m,    where m is the running mean of ∇loss + √(2T / ηG) ξ.

That spreads the slides' −η ∇loss + √(2ηT) ξ over a few steps. The noise passes through the mean
too, since a late pull with a prompt noise would widen the law.

For a small η, w tends to the law ∝ exp(−loss / T). At T = 0 this is Adam. The noise ξ is ±1, which
gives the same limit as a Gaussian, and needs one random bit for each weight and step.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from belated.neural.networks import Array, Weights

STEPS = 32  # of one run, at most: the bits of a random word
_MEAN_DECAY, _SQUARE_DECAY = 0.9, 0.999  # Adam's own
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
        count = chain.count + 1
        square = optax.tree.update_moment(gradient, chain.square, _SQUARE_DECAY, 2)
        squares = optax.tree.bias_correction(square, _SQUARE_DECAY, count)
        rates = jax.tree.map(lambda part: step_size / (part**0.5 + _DAMPING), squares)  # η G

        def shaken(slope: Array, rate: Array, word: Array) -> Array:
            sign = 2.0 * (word >> (count % STEPS).astype(word.dtype) & 1) - 1
            return slope + sign * (2 * temperature / rate) ** 0.5

        if words is not None:
            gradient = jax.tree.map(shaken, gradient, rates, words)
        mean = optax.tree.update_moment(gradient, chain.mean, _MEAN_DECAY, 1)
        means = optax.tree.bias_correction(mean, _MEAN_DECAY, count)
        position = jax.tree.map(lambda at, rate, by: at - rate * by, chain.position, rates, means)
        return Chain(position, mean, square, count), statistic

    return jax.lax.scan(step, chain, batches)
