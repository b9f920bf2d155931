"""Optimistic least-squares value iteration: the backward induction of Kuang et al.

"Line n" is the line of their Algorithm 1. Algorithm 2 and UCBVI differ from it only in lines 7 to
12, which are therefore left to an `Explorer`. Each agent's file defines its own.

Steps count from 0, so the paper's H − h + 1 is H − step. The code works with σ²Ω = ΦΦᵀ + σ²λI,
which gives the same ŵ. That lets σ be fitted to the residuals of ŵ, and lets pooled steps share
one factorisation. A pair is a state and an action, and has the number state·A + action.
"""

import math
from typing import Any, NamedTuple, Protocol, Self, get_type_hints

import numpy as np

from belated.core import memory
from belated.core.arrays import Bools, Floats
from belated.core.compiled import kernel
from belated.core.pinned import Pinned
from belated.episodic.masks import NO_MASK
from belated.episodic.scales import Extremes, FixedScales, choose_scales
from belated.episodic.statistics.protocol import Regression, Statistics
from belated.episodic.types import Actions

_DRAWS_AT_ONCE = 2**22  # bounds the memory of a plan, and the wait for Ctrl-C


class Explorer(Protocol):
    """A way to turn the uncertainty of a regression into optimism.

    The induction acts on Q̃ = φᵀŵ + scale·σ·optimism. An explorer is a `NamedTuple` of numbers
    whose two methods are marked with `core.compiled.method`. To add one, copy `agents/ucbvi.py`.
    `belated.load` opens the new agent's files once it is listed in `registry.py`.

    The Ω of these methods is `regression.omega`, which is the paper's Ω times σ².

    A feature `Function` has states that no plan lists. There the policy takes the largest φᵀw of
    the rows `weights[1:]` or, with no samples, √(φᵀΩ⁻¹φ), as its optimism.
    """

    @property
    def scale(self) -> float:
        """The multiple of the optimism that is added: ν, √γ or β."""

    @property
    def samples(self) -> int:
        """M, the number of weight vectors that are drawn at each step. It may be 0."""

    def prepare(self, statistics: Statistics, regression: Regression) -> Any:
        """Return what `explore` needs that depends on Ω alone. Pooled steps share the result."""

    def explore(
        self,
        statistics: Statistics,
        regression: Regression,
        prepared: Any,
        noise: Floats,
        weights: Floats,
    ) -> Floats:
        """Estimate ŵ, and return the optimism (S·A,) of every pair, in units of σ.

        `weights` (1 + M, d) receives ŵ, and then each sample's deviation from ŵ. `noise` (M, ·)
        holds standard normal draws: d for each sample, or that many for each step of a chain.
        """


class PlannerSettings(NamedTuple):
    """All that an agent's options say about how to plan."""

    horizon: int
    pooled: bool  # whether all steps share one layer of statistics
    fixed: FixedScales
    explorer: Explorer
    chain_steps: int = (
        0  # of each sample, for an explorer that multiplies by Ω and never factorises
    )
    warm_start: bool = False  # whether each step's weights are kept for the next plan

    @property
    def layers(self) -> int:
        """How many layers the statistics have."""
        return 1 if self.pooled else self.horizon

    @classmethod
    def trial(cls, explorer: type[Explorer]) -> Self:
        """Return the settings of a tiny plan, which compiles the kernels of an explorer's class."""
        ones = [number(1) for number in get_type_hints(explorer).values()]
        return cls(1, True, FixedScales(1.0, 1.0, False), explorer(*ones), chain_steps=1)


class Workspace(NamedTuple):
    """The arrays that the induction writes. They describe the step that was planned last."""

    weights: Floats  # (H, 1 + M, d) with warm starts, or else (1, 1 + M, d)
    omega: Floats  # σ²Ω, as (d, d) or as a diagonal (d,)
    q: Floats  # (S·A,) Q̃
    sigma: Floats  # (S·A,) σ
    value: Floats  # (S,) Ṽ


@kernel
def backward_induction(
    statistics: Statistics,
    extremes: Extremes,
    settings: PlannerSettings,
    workspace: Workspace,
    first: int,
    noise: Floats,
    ties: Floats,
    masked: Bools,
    policy: Actions,
) -> None:
    """Write the greedy `policy` (steps, S) for the steps from `first` on, the last one first.

    `workspace.value` holds Ṽ of the step after them. `noise` (steps, M, ·) is standard normal,
    and `ties` (steps, S) is uniform. `masked` (S·A,) marks the pairs that cannot be chosen, or
    is empty.
    """
    explorer, scales = settings.explorer, choose_scales(settings.fixed, extremes)
    all_weights, omega, q, sigma, value = workspace
    moment, squares, later = np.empty(len(omega)), np.empty(len(q)), np.empty(len(value) + 1)
    underexplored = np.empty(len(q), np.bool_)
    ceiling = scales.sampled_ceiling if explorer.samples else scales.ceiling
    last = first + len(policy) - 1
    for step in range(last, first - 1, -1):  # line 4
        layer, row = 0 if settings.pooled else step, step - first
        weights, prior_mean = all_weights[step % len(all_weights)], scales.prior_mean[step]

        # Lines 5 and 6: Φy, for the targets y = r + Ṽ(s′) less the prior mean. The indicator is
        # implicit, since the statistics hold only the episodes that have arrived.
        later[-1] = scales.origin - prior_mean  # a terminal state is worth 0
        for state in range(len(value)):
            later[state] = value[state] + later[-1]
        statistics.regress(layer, later, moment, squares)

        # Line 7: Ω.
        if step == last or not settings.pooled:
            unit = statistics.value_unit(layer, scales)
            statistics.precision(layer, scales, unit, omega)
            statistics.mark_underexplored(layer, scales.budget, underexplored)
            regression = Regression(layer, unit, omega, moment, squares)
            prepared = explorer.prepare(statistics, regression)

        # Lines 7 to 12: ŵ, and Q̃ = φᵀŵ + ν·σ·optimism.
        optimism = explorer.explore(statistics, regression, prepared, noise[row], weights)
        if math.isnan(scales.sigma):
            statistics.fit_sigma(regression, weights[0], explorer.samples > 0, ties[row], sigma)
        else:
            sigma.fill(scales.sigma)
        statistics.predict(weights[0], q)
        for pair in range(len(q)):
            expected = max(q[pair], 0.0) if underexplored[pair] else q[pair]
            q[pair] = prior_mean + expected + explorer.scale * sigma[pair] * optimism[pair]

        # Lines 14 and 13: π and Ṽ. Clipping would make actions tie, so the choice comes first.
        _choose_greedily(_without(masked, q), ties[row], policy[row], value)
        for state in range(len(value)):
            value[state] = max(min(value[state], ceiling[step]), scales.floor[step])


@kernel
def _choose_greedily(q: Floats, ties: Floats, policy: Actions, value: Floats) -> None:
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
def _without(masked: Bools, q: Floats) -> Floats:
    """Return the values with −∞ for each masked pair. `q` itself is left as it is."""
    if not len(masked):
        return q
    values = np.empty(len(q))
    for pair in range(len(q)):
        values[pair] = -math.inf if masked[pair] else q[pair]
    return values


class Planner:
    """Runs the induction: it owns the workspace, and draws the random numbers.

    Args:
        shape: (S, A).
        omega_shape: (d, d), or (d,) where no matrix is formed.
        diagonal: Whether Ω is diagonal, so that a whole chain needs one draw for each weight.
        draws_at_once: The most random numbers that are held at a time.
    """

    def __init__(
        self,
        settings: PlannerSettings,
        shape: tuple[int, int],
        omega_shape: tuple[int, ...],
        *,
        diagonal: bool,
        draws_at_once: int | None = None,
    ) -> None:
        self.settings = settings
        states, pairs, dim = shape[0], math.prod(shape), omega_shape[0]
        samples = settings.explorer.samples
        self._noise_shape = samples, dim * (1 if diagonal else max(settings.chain_steps, 1))
        draws_a_step = math.prod(self._noise_shape) + states
        self._steps_at_once = max((draws_at_once or _DRAWS_AT_ONCE) // draws_a_step, 1)
        weights_shape = (settings.horizon if settings.warm_start else 1, 1 + samples, dim)
        numbers = math.prod(weights_shape) + math.prod(self._noise_shape)
        memory.require(numbers, "the samples of a plan", "use fewer samples or steps")
        shapes = weights_shape, omega_shape, pairs, pairs, states
        self.workspace = Workspace(*(np.zeros(one) for one in shapes))
        self._induction = Pinned(backward_induction, type(settings.explorer))

    def plan(
        self,
        statistics: Statistics,
        extremes: Extremes,
        rng: np.random.Generator,
        steps: range,
        policy: Actions | None = None,
        masked: Bools = NO_MASK,
    ) -> None:
        """Plan some steps, the last one first. They end at H, or where the previous call began.

        `policy` (H, S) receives the actions. Without it, the caller reads the workspace after each
        call, and breaks ties itself.
        """
        settings, workspace, end = self.settings, self.workspace, steps.stop
        if end == settings.horizon:
            workspace.value.fill(0.0)  # line 1
        while count := min(end - steps.start, self._steps_at_once):
            end -= count
            noise, shape = np.empty((count, *self._noise_shape)), (count, len(workspace.value))
            if noise.size:
                rng.standard_normal(out=noise)
            if policy is None:
                ties, actions = np.zeros(shape), np.empty(shape, np.int32)
            else:
                ties, actions = rng.random(shape), policy[end : end + count]
            self._induction.call(
                statistics, extremes, settings, workspace, end, noise, ties, masked, actions
            )

    def compile(self, statistics: Statistics, extremes: Extremes) -> None:
        """Plan no steps, so that neither a timed loop nor a worker waits for the compiler."""
        nothing = np.zeros((0, 0, 0)), np.zeros((0, 0)), NO_MASK, np.zeros((0, 0), np.int32)
        self._induction.call(statistics, extremes, self.settings, self.workspace, 0, *nothing)
