"""Algorithm 1 of Kuang et al., Delayed-PSVI, with LPSVI and UCBVI as other ways to explore.

"Line n" is the line of Algorithm 1. The indicator of lines 5 and 6 is implicit, since the
statistics hold only the episodes that have arrived. Steps count from 0, so the paper's H − h + 1
is H − step. The code works with σ²Ω = ΦΦᵀ + σ²λI, whose solution is the same ŵ, so that σ can be
fitted to the residuals of ŵ, and so that pooled steps share one factorisation.
"""

import math
from typing import NamedTuple

import numpy as np

from belated.core.arrays import Bools, Floats
from belated.core.compiled import kernel
from belated.episodic.planning import scales, statistics
from belated.episodic.planning.interpolated import Interpolated
from belated.episodic.types import Actions
from belated.posterior import gaussian, langevin

EXACT, LANGEVIN, BONUS = range(3)


class Explorer(NamedTuple):
    """How a plan turns uncertainty into optimism."""

    method: int
    scale: float  # ν, √γ or β
    samples: int  # M
    steps: int = 0  # N. It and the rest are for Langevin chains.
    step_size: float = 0.0
    precondition: bool = False
    warm_start: bool = False


@kernel
def iterate(
    data: statistics.Statistics | Interpolated,
    pooled: bool,
    given: scales.Given,
    seen: scales.Seen,
    explorer: Explorer,
    chains: Floats,
    omega: Floats,
    noise: Floats,
    ties: Floats,
    first: int,
    value: Floats,
    policy: Actions,
    last_step: Floats,
    masked: Bools,
) -> None:
    """Plan the steps from `first + len(noise) − 1` back to `first`.

    `value` (S,) comes in as Ṽ of the step after them, and leaves as Ṽ of step `first`. `noise`
    (steps, M, ·) is standard normal, `ties` (steps, S) is uniform, `policy` (steps, S) receives
    the actions, and `omega` is room for Ω.
    `chains` (H, 1 + M, d) keeps each step's ŵ and deviations from it, for warm starts.
    `last_step` (2, S·A) holds Q̃ and σ of the step that was planned last.
    `masked` (S·A,) marks the pairs that cannot be chosen, or is empty.
    """
    scale = scales.choose(given, seen)
    factor, rates, moment = np.empty_like(omega), np.empty(len(omega)), np.empty(len(omega))
    q, sigma, pairs = last_step[0], last_step[1], last_step.shape[1]
    optimism = np.empty(pairs)
    squares, later = np.empty(pairs), np.empty(len(value) + 1)
    doubted = np.empty(pairs, np.bool_)
    ceiling = scale.ceiling if explorer.method == BONUS else scale.drawn_ceiling
    last, prior = first + len(noise) - 1, 0.0
    for step in range(last, first - 1, -1):  # line 4
        layer = 0 if pooled else step
        chain = chains[step if explorer.warm_start else 0]
        mean, design = chain[0], statistics.design(data, layer)

        # Lines 5 and 6: Φy for the targets y = r + Ṽ(s′), measured from the prior mean.
        later[-1] = scale.origin - scale.centre[step]  # a terminal state is worth 0
        for state in range(len(value)):
            later[state] = value[state] + later[-1]
        statistics.regress(data, layer, later, moment, squares)

        # Line 7: Ω, and ŵ.
        if step == last or not pooled:
            prior = statistics.precision(data, layer, scale, omega)
            statistics.doubt(data, layer, scale.budget, doubted)
            if explorer.method == LANGEVIN:
                langevin.tune(omega, explorer.step_size, explorer.precondition, rates, design)
            else:
                gaussian.factorise(omega, factor)
            if explorer.method == BONUS:  # UCBVI's optimism is √(φᵀΩ⁻¹φ), and is not sampled
                statistics.measure(data, factor, optimism)
        if explorer.method == LANGEVIN:
            if not explorer.warm_start:
                chain.fill(0.0)
            langevin.descend(omega, moment, rates, explorer.steps, mean, design)
        else:
            _copy(moment, mean)
            gaussian.solve(factor, mean)

        # Line 8: the posterior is N(ŵ, ν²Ω⁻¹), and Ω⁻¹ is σ² times the inverse of `omega`.
        if math.isnan(scale.sigma):
            statistics.fit_noise(data, layer, prior, mean, moment, squares, sigma)
            if explorer.method != BONUS:
                statistics.temper(data, layer, mean, ties[step - first], sigma)
        else:
            sigma.fill(scale.sigma)

        # Lines 9 to 11: M draws w̃ = ŵ + νσ·deviation. Algorithm 2 takes each from a chain.
        for m in range(explorer.samples):
            deviation, draws = chain[1 + m], noise[step - first, m]
            if explorer.method == LANGEVIN:
                langevin.wander(omega, rates, explorer.steps, draws, deviation, design)
            else:
                _copy(draws, deviation)
                gaussian.colour(factor, deviation)
            statistics.predict(data, deviation, q)
            for pair in range(pairs):
                optimism[pair] = max(optimism[pair], q[pair]) if m else q[pair]

        # Line 12: Q̃ is the largest φᵀw̃ of the draws.
        statistics.predict(data, mean, q)
        for pair in range(pairs):
            expected = max(q[pair], 0.0) if doubted[pair] else q[pair]
            q[pair] = scale.centre[step] + expected + explorer.scale * sigma[pair] * optimism[pair]

        # Lines 13 and 14. Clipping makes actions tie, so the choice is made before it.
        choose_greedily(unmasked(q, masked), ties[step - first], policy[step - first], value)
        for state in range(len(value)):
            value[state] = max(min(value[state], ceiling[step]), scale.floor[step])


@kernel
def choose_greedily(q: Floats, ties: Floats, policy: Actions, value: Floats) -> None:
    """Write each state's best action and its value. A uniform draw picks among equals."""
    actions = len(q) // len(value)
    for state in range(len(value)):
        best, equals = -math.inf, 0
        for action in range(actions):
            best = max(best, q[state * actions + action])
        for action in range(actions):
            equals += q[state * actions + action] == best
        to_pass, policy[state], value[state] = int(ties[state] * equals), 0, best
        for action in range(actions):
            if q[state * actions + action] == best:
                if to_pass == 0:
                    policy[state] = action
                    break
                to_pass -= 1


@kernel
def unmasked(q: Floats, masked: Bools) -> Floats:
    """Return the values, with −∞ for each masked pair. `q` itself is left as it is."""
    if not len(masked):
        return q
    values = np.empty(len(q))
    for pair in range(len(q)):
        values[pair] = -math.inf if masked[pair] else q[pair]
    return values


@kernel
def _copy(source: Floats, target: Floats) -> None:
    """Slice assignment, which takes Numba seconds to compile."""
    for i in range(len(target)):
        target[i] = source[i]
