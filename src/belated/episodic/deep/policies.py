"""The policies of `deep-lpsvi`. They act in NumPy, so a simulator's worker needs no JAX."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from belated.episodic.deep import spaces
from belated.episodic.deep.scales import Units
from belated.episodic.masks import Mask, check_mask
from belated.episodic.types import Actions, Policy
from belated.features.feature_map import Domain
from belated.features.numbering import Numbering
from belated.neural.networks import Array, Weights, forward

_CHUNK = 512  # states that are valued together
_LOG_DEVIATIONS = (-5.0, 1.0)  # of an actor, before its action is squashed


def optimistic(chains: Weights, draws: Array, inputs: Array) -> tuple[Array, Array]:
    """Return the largest of the sampled action values (B, A), and the linear draws' part in it."""
    bonus = (inputs @ draws).max(axis=0)
    return forward(chains, inputs).max(axis=0) + bonus, bonus


def act(actor: Weights, inputs: Array, noise: Array) -> tuple[Array, Array]:
    """Return tanh(mean + deviation × noise), as (B, outputs), and its log density (B,)."""
    xp, (low, high), count = inputs.__array_namespace__(), _LOG_DEVIATIONS, noise.shape[-1]
    outputs = forward(actor, inputs)[0]
    log_deviations = low + (high - low) * (xp.tanh(outputs[:, count:] + 0.7) + 1) / 2
    raw = outputs[:, :count] + xp.exp(log_deviations) * noise
    log_slopes = 2 * (math.log(2) - xp.logaddexp(raw, -raw))
    log_densities = -(noise**2 + math.log(2 * math.pi)) / 2 - log_deviations - log_slopes
    return xp.tanh(raw), log_densities.sum(axis=-1)


@dataclass(frozen=True, slots=True, eq=False)
class NetworkPolicy(Policy):
    """The best action under sampled values, or an actor's. With no `weights`, a uniform one.

    `seed` stands in for the generator in a call that has none.
    """

    states: Any
    actions: Any
    seed: int
    units: Units
    weights: Weights | None
    draws: Array | None

    def __post_init__(self) -> None:
        layers = [part for layer in self.weights or () for part in layer.values()]
        for array in (*self.units, *layers, *([] if self.draws is None else [self.draws])):
            array.setflags(write=False)

    def _tabulate(
        self, domain: Domain[Numbering], horizon: int, rng: np.random.Generator
    ) -> Actions | None:
        if horizon != self.horizon:
            return None
        states = [*map(domain.states.decode, range(domain.states.count))]
        if self.weights is None:
            chosen = rng.integers(self.actions.n, size=(horizon, len(states)))
        else:
            some = (self._inputs(states[at : at + _CHUNK]) for at in range(0, len(states), _CHUNK))
            values = np.vstack([optimistic(self.weights, self.draws, one)[0] for one in some])
            chosen = np.tile(values.argmax(axis=1), (horizon, 1))
        numbers = domain.actions.encode_all(self.actions.start + chosen.ravel())
        return np.asarray(numbers, np.int32).reshape(chosen.shape)

    def _action(
        self, step: int, state: Any, rng: np.random.Generator | None, mask: Mask | None
    ) -> Any:
        inputs = self._inputs([state])
        if self.draws is None:
            rng, size = rng or self._generator(step), self.actions.low.size
            if self.weights is None:
                return spaces.to_action(self.actions, rng.uniform(-1, 1, size))
            outputs, _ = act(self.weights, inputs, rng.standard_normal(size))
            return spaces.to_action(self.actions, outputs)
        if self.weights is None:
            values = (rng or self._generator(step)).random(self.actions.n)
        else:
            values = optimistic(self.weights, self.draws, inputs)[0][0]
        if mask is not None:
            values = np.where(check_mask(mask, len(values)), values, -np.inf)
        return int(self.actions.start + values.argmax())

    def _inputs(self, states: Sequence[Any]) -> Array:
        return self.units.inputs(spaces.flatten(self.states, states)).astype(np.float32)

    def _generator(self, step: int) -> np.random.Generator:
        return np.random.default_rng([self.seed, step])
