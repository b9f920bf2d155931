"""Planning with a feature `Function`, over a bounded set of states that stand for all others.

ΦΦᵀ and Σφr are exact. A next state is known by the features of its actions, and joins a
prototype that is near enough, which is the mean of its members. When they run out, "near
enough" widens. With few enough distinct states nothing merges, and the plan is Algorithm 1.
"""

import math
from functools import cache
from typing import ClassVar

import numpy as np

from belated.core import memory
from belated.core.archive import Snapshot
from belated.core.arrays import Floats
from belated.core.compiled import kernel
from belated.episodic.checks import CheckedEpisode
from belated.episodic.masks import NO_MASK, Mask
from belated.episodic.policies import LinearValues, ValuePlan
from belated.episodic.scales import TRIES, Extremes, choose_scales
from belated.episodic.statistics.dense import Dense, check_matrix_size
from belated.episodic.value_iteration import Planner, PlannerSettings
from belated.features.function import Function
from belated.features.standard import standardised
from belated.posterior import gaussian

PROTOTYPES = 1000  # a plan costs in proportion
_KEPT = 0.7  # of them, after widening
_NARROWEST, _WIDER = 1e-6, 1.5  # squared distances, in units of each feature's range
# ΦΦᵀ squares the features, so a direction with a smaller share of their largest singular value is
# lost in its rounding. A basis that reached for it would magnify that error without bound.
_RESOLVED = 1e-7
_ROUNDING = 1e-15  # of an entry of ΦΦᵀ, as a share of its diagonal, at the least
_SAVED = {  # each attribute's key in a saved agent
    "_extremes": "seen",
    "_tables": "tables",
    "_members": "members",
    "_bounds": "extremes",
    "_radius": "reach",
    "_gram": "gram",
    "_rewards": "rewards",
    "_successors": "successors",
    "_weights": "chains",
}
_TRIAL_FUNCTION = Function(lambda state, action: [state], 1, 1)


class PrototypeModel:
    """Sums over transitions, by the prototype of the next state, and plans from them."""

    always_pooled: ClassVar[bool] = False
    moves_nodes: ClassVar[bool] = False
    default_replan = 40  # episodes of a quick simulator

    def __init__(self, features: Function, settings: PlannerSettings) -> None:
        check_matrix_size(features.dim)
        layers, dim = settings.layers, features.dim + 1
        numbers = PROTOTYPES * dim * (4 * features.actions + 3 * layers) + 5 * layers * dim**2
        memory.require(numbers, f"the statistics of {features.dim:,} features", "use fewer")
        self._settings, self._actions = settings, features.actions
        self._extremes = Extremes.empty(settings.horizon, 0)
        self._tables = np.zeros((PROTOTYPES, features.actions, features.dim))
        self._members = np.zeros(PROTOTYPES)
        self._bounds = np.array([[math.inf], [-math.inf]]).repeat(features.dim, axis=1)
        self._radius = 0.0
        self._gram, self._rewards = np.zeros((layers, dim, dim)), np.zeros((layers, dim + 1))
        self._successors = np.zeros((layers, PROTOTYPES + 1, dim + 2))  # last, termination
        self._weights = np.zeros((0, 0, 0))
        if features is not _TRIAL_FUNCTION:
            _compile(type(settings.explorer))

    def add(self, episode: CheckedEpisode) -> None:
        """Add an episode."""
        tables, actions, rewards, terminated, _, masks = episode
        self._extremes.widen(np.zeros(0, np.int64), rewards, terminated)
        steps, relative = np.arange(len(actions)), rewards - self._extremes.rewards[0]
        phi = np.c_[tables[steps, actions], np.ones(len(steps))]
        if masks is not None:  # a masked action becomes a copy of an allowed one, so it never wins
            stand_ins = np.where(masks, np.arange(self._actions), masks.argmax(axis=1)[:, None])
            tables = np.take_along_axis(tables, stand_ins[:, :, None], axis=1)
        for layer, some in enumerate([steps] if self._settings.pooled else steps[:, None]):
            self._gram[layer] += phi[some].T @ phi[some]
            self._rewards[layer] += relative[some] @ np.c_[phi, relative][some]
        self._bounds[0] = np.minimum(self._bounds[0], tables.min(axis=(0, 1)))
        self._bounds[1] = np.maximum(self._bounds[1], tables.max(axis=(0, 1)))
        sums = np.c_[phi, np.ones(len(steps)), relative]
        self._join(tables[0])  # so that the prototypes span its features too
        for step in steps:
            ended = terminated and step == steps[-1]
            successor = PROTOTYPES if ended else self._join(tables[step + 1])
            self._successors[step % len(self._gram), successor] += sums[step]

    def least_replan(self) -> int:
        """Return 1, since the prototypes are bounded in number, and so is the cost of a plan."""
        return 1

    def plan(self, rng: np.random.Generator, masked: Mask) -> ValuePlan:
        """Return each step's weights, if anything is known."""
        if not (states := int(np.count_nonzero(self._members))):
            return ValuePlan.of(None, rng)
        horizon, _, fixed, explorer, *_ = self._settings
        statistics, basis = self._standard(states)
        dim, layers = len(statistics.features), len(self._gram)
        planner = Planner(self._settings, (states, self._actions), (dim, dim), diagonal=False)
        workspace = planner.workspace
        if self._weights.shape == workspace.weights.shape:
            workspace.weights[:] = self._weights
        self._weights = workspace.weights
        weights, widths = np.empty((horizon, *self._weights.shape[1:])), np.empty(horizon)
        roots = np.zeros((layers, 0 if explorer.samples else dim, dim))
        for step in reversed(range(horizon)):
            planner.plan(statistics, self._extremes, rng, range(step, step + 1))
            weights[step] = self._weights[step % len(self._weights)]
            widths[step] = explorer.scale * workspace.sigma[0]
            if roots.size and step < layers:
                roots[step] = np.eye(dim)
                gaussian.factorise(workspace.omega, factor := np.empty((dim, dim)))
                gaussian.whiten_rows(factor, roots[step])
                roots[step] = roots[step].T
        tries = min(TRIES, choose_scales(fixed, self._extremes).budget / (layers * dim))
        diagonals = np.einsum("lii->li", statistics.gram) + 1e-13
        rarities = np.sqrt(tries / diagonals)[:, :, None] * basis.T
        deviations = widths[:, None, None] * weights[:, 1:] @ basis.T
        known = LinearValues(weights[:, 0] @ basis.T, deviations, roots @ basis.T, widths, rarities)
        return ValuePlan.of(known, rng)

    def state_dict(self) -> Snapshot:
        """Return what a saved agent holds."""
        return {key: getattr(self, name) for name, key in _SAVED.items()}

    def load_state_dict(self, saved: Snapshot) -> None:
        """Take back what `state_dict` returned."""
        vars(self).update({name: saved[key] for name, key in _SAVED.items()})
        self._extremes = Extremes(**saved["seen"])

    def _standard(self, states: int) -> tuple[Dense, Floats]:
        """Return the statistics in the features that the plan uses, and the map to those."""
        raw = self._tables[:states].reshape(states * self._actions, -1)
        phi = np.c_[raw, np.ones(len(raw))]
        basis, gram = np.eye(phi.shape[1])[:, :-1], self._gram[:, :-1, :-1]
        if math.isnan(self._settings.fixed.ridge):
            sizes = np.abs(phi).max(axis=0) + 1e-300
            basis = np.linalg.lstsq(phi / sizes, standardised(raw), rcond=_RESOLVED)[0]
            basis /= np.maximum(sizes, 1e-150)[:, None]
            gram = _transformed(self._gram, basis)
        sums = self._successors[:, np.r_[:states, PROTOTYPES]]
        dense = Dense(
            np.ascontiguousarray((phi @ basis).T),
            gram,
            np.c_[self._rewards[:, :-1] @ basis, self._rewards[:, -1]],
            np.concatenate([sums[:, :, :-2] @ basis, sums[:, :, -2:]], axis=2),
        )
        return Dense._make(map(np.ascontiguousarray, dense)), basis

    def _join(self, table: Floats) -> int:
        """Return the prototype of a state."""
        if self._members[-1]:
            self._widen()
        tables, units = self._tables.reshape(PROTOTYPES, -1), self._units()
        return _join(tables, self._members, table.ravel(), 1.0, units, self._radius)

    def _widen(self) -> None:
        """Merge the prototypes under a larger radius, until enough of their places are free."""
        before, weights = self._tables.reshape(PROTOTYPES, -1), self._members
        while self._members[int(_KEPT * PROTOTYPES)]:
            self._radius = max(_WIDER * self._radius, _NARROWEST)
            after, self._members = np.zeros_like(before), np.zeros(PROTOTYPES)
            rest = self._units(), self._radius
            homes = [
                _join(after, self._members, *one, *rest)
                for one in zip(before, weights, strict=True)
            ]
        successors = np.zeros_like(self._successors)
        np.add.at(successors.swapaxes(0, 1), [*homes, -1], self._successors.swapaxes(0, 1))
        self._tables, self._successors = after.reshape(self._tables.shape), successors

    def _units(self) -> Floats:
        """Return 1/range for each feature of each action, or 0 where it is constant."""
        ranges = self._bounds[1] - self._bounds[0]
        return np.tile(1 / np.where(ranges > 1e-150, ranges, math.inf), self._actions)


def _transformed(gram: Floats, basis: Floats) -> Floats:
    """Return BᵀGB for each layer's G, as a square RᵀR so that it is positive semidefinite.

    The plain product is not, where B magnifies the rounding error of nearly dependent features.
    """
    lengths = np.sqrt(np.einsum("lii->li", gram))[:, :, None]
    units = np.where(lengths > 0, lengths, 1.0)
    correlations, jitter = gram / units / units.mT, _ROUNDING
    while True:
        try:
            factor = np.linalg.cholesky(correlations + jitter * np.eye(len(basis)))
        except np.linalg.LinAlgError:
            jitter *= 10
        else:
            root = factor.mT @ (lengths * basis)
            return np.asarray(root.mT @ root)


@cache
def _compile(explorer: type) -> None:
    """Compile now, so that neither a timed loop nor the users of other features wait for it."""
    model = PrototypeModel(_TRIAL_FUNCTION, PlannerSettings.trial(explorer))
    model.add(CheckedEpisode(np.ones((2, 1, 1)), np.zeros(1, np.int64), np.zeros(1), False))
    model.plan(np.random.default_rng(0), NO_MASK)


@kernel
def _join(
    tables: Floats, members: Floats, table: Floats, weight: float, units: Floats, radius: float
) -> int:
    """Add a state to the nearest prototype within the radius, or else to the first empty one."""
    home, empty = -1, 0
    while members[empty]:
        distance = 0.0
        for i in range(len(table)):
            distance += ((tables[empty, i] - table[i]) * units[i]) ** 2
        if distance <= radius:
            home, radius = empty, distance
        empty += 1
    home = empty if home < 0 else home
    members[home] += weight
    for i in range(len(table)):
        tables[home, i] += weight / members[home] * (table[i] - tables[home, i])
    return home
