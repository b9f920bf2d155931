"""Planning with a feature `Function`, over a bounded set of states that stand for all others.

ΦΦᵀ and Σφr are exact. A next state is known by the features of its actions, and joins a
representative that is near enough, which is the mean of its members. When they run out, "near
enough" widens. With few enough distinct states nothing merges, and the plan is Algorithm 1.
"""

import math
from functools import cache

import numpy as np

from belated.core import memory
from belated.core.archive import Snapshot
from belated.core.arrays import Floats
from belated.core.compiled import kernel
from belated.episodic.checks import Checked
from belated.episodic.models.recipe import TRIAL, Recipe, Room, backwards
from belated.episodic.planning import scales
from belated.episodic.planning.dense import Dense
from belated.episodic.planning.value_iteration import BONUS, LANGEVIN
from belated.episodic.policies import OnFeatures
from belated.features.function import Function
from belated.features.standard import standardised
from belated.posterior import gaussian

REPRESENTATIVES = 1000  # a plan costs in proportion
_KEPT = 0.7  # of them, after widening
_NARROWEST, _WIDER = 1e-6, 1.5  # squared distances, in units of each feature's range
# ΦΦᵀ squares the features, so a direction with a smaller share of their largest singular value is
# lost in its rounding. A basis that reached for it would magnify that error without bound.
_RESOLVED = 1e-7
_ROUNDING = 1e-15  # of an entry of ΦΦᵀ, as a share of its diagonal, at the least
_SAVED = "seen", "tables", "members", "extremes", "reach", "gram", "rewards", "successors", "chains"
_TRIAL_FUNCTION = Function(lambda state, action: [state], 1, 1)


class Represented:
    """Sums over transitions, by the representative of the next state, and plans from them."""

    def __init__(self, features: Function, recipe: Recipe) -> None:
        layers, dim = 1 if recipe.pooled else recipe.horizon, features.dim + 1
        numbers = REPRESENTATIVES * dim * (4 * features.actions + 3 * layers) + 5 * layers * dim**2
        memory.require(numbers, f"the statistics of {features.dim:,} features", "use fewer")
        self._recipe, self._actions = recipe, features.actions
        self._seen = scales.nothing_seen(recipe.horizon, 0)
        self._tables = np.zeros((REPRESENTATIVES, features.actions, features.dim))
        self._members = np.zeros(REPRESENTATIVES)
        self._extremes = np.array([[math.inf], [-math.inf]]).repeat(features.dim, axis=1)
        self._reach = 0.0
        self._gram, self._rewards = np.zeros((layers, dim, dim)), np.zeros((layers, dim + 1))
        self._successors = np.zeros((layers, REPRESENTATIVES + 1, dim + 2))  # last, termination
        self._chains = np.zeros((0, 0, 0))
        if features is not _TRIAL_FUNCTION:
            _compile()

    def absorb(self, episode: Checked) -> None:
        """Add an episode."""
        tables, actions, rewards, terminated, _, masks = episode
        scales.note(self._seen, np.zeros(0, np.int64), rewards, terminated)
        steps, relative = np.arange(len(actions)), rewards - self._seen.rewards[0]
        phi = np.c_[tables[steps, actions], np.ones(len(steps))]
        if masks is not None:  # a masked action becomes a copy of an allowed one, so it never wins
            stand_ins = np.where(masks, np.arange(self._actions), masks.argmax(axis=1)[:, None])
            tables = np.take_along_axis(tables, stand_ins[:, :, None], axis=1)
        for layer, some in enumerate([steps] if self._recipe.pooled else steps[:, None]):
            self._gram[layer] += phi[some].T @ phi[some]
            self._rewards[layer] += relative[some] @ np.c_[phi, relative][some]
        self._extremes[0] = np.minimum(self._extremes[0], tables.min(axis=(0, 1)))
        self._extremes[1] = np.maximum(self._extremes[1], tables.max(axis=(0, 1)))
        sums = np.c_[phi, np.ones(len(steps)), relative]
        self._join(tables[0])  # so that the representatives span its features too
        for step in steps:
            ended = terminated and step == steps[-1]
            successor = REPRESENTATIVES if ended else self._join(tables[step + 1])
            self._successors[step % len(self._gram), successor] += sums[step]

    def plan(self, rng: np.random.Generator) -> OnFeatures | None:
        """Return each step's sampled weights, or None if nothing is known."""
        if not (states := int(np.count_nonzero(self._members))):
            return None
        horizon, _, given, explorer = self._recipe
        data, basis = self._standard(states)
        dim, layers = len(data.features), len(self._gram)
        shape = (horizon if explorer.warm_start else 1, 1 + explorer.samples, dim)
        if self._chains.shape != shape:
            self._chains = np.zeros(shape)
        draws = dim * (explorer.steps if explorer.method == LANGEVIN else 1)
        room = Room(
            self._chains, np.empty((dim, dim)), np.zeros((2, states * self._actions)), states, draws
        )
        weights, widths = np.empty((horizon, *shape[1:])), np.empty(horizon)
        roots = np.zeros((layers, dim * (explorer.method == BONUS), dim))
        for step in backwards(self._recipe, data, self._seen, room, list(range(horizon)), rng):
            weights[step] = room.chains[step % shape[0]]
            widths[step] = explorer.scale * room.pairs[1, 0]
            if roots.size and step < layers:
                roots[step] = np.eye(dim)
                gaussian.factorise(room.omega, factor := np.empty((dim, dim)))
                gaussian.whiten_rows(factor, roots[step])
                roots[step] = roots[step].T
        tries = min(scales.TRIES, scales.choose(given, self._seen).budget / (layers * dim))
        rarities = np.sqrt(tries / (np.einsum("lii->li", data.gram) + 1e-13))[:, :, None] * basis.T
        deviations = widths[:, None, None] * weights[:, 1:] @ basis.T
        return OnFeatures(weights[:, 0] @ basis.T, deviations, roots @ basis.T, widths, rarities)

    def learned(self) -> Snapshot:
        """Return what a saved agent holds."""
        return {part: getattr(self, f"_{part}") for part in _SAVED}

    def recall(self, learned: Snapshot) -> None:
        """Take back what `learned` gave."""
        vars(self).update({f"_{part}": value for part, value in learned.items()})
        self._seen = scales.Seen(**learned["seen"])

    def _standard(self, states: int) -> tuple[Dense, Floats]:
        """Return the statistics in the features that the plan uses, and the map to those."""
        raw = self._tables[:states].reshape(states * self._actions, -1)
        phi = np.c_[raw, np.ones(len(raw))]
        basis, gram = np.eye(phi.shape[1])[:, :-1], self._gram[:, :-1, :-1]
        if math.isnan(self._recipe.given.ridge):
            sizes = np.abs(phi).max(axis=0) + 1e-300
            basis = np.linalg.lstsq(phi / sizes, standardised(raw), rcond=_RESOLVED)[0]
            basis /= np.maximum(sizes, 1e-150)[:, None]
            gram = _transformed(self._gram, basis)
        sums = self._successors[:, np.r_[:states, REPRESENTATIVES]]
        dense = Dense(
            np.ascontiguousarray((phi @ basis).T),
            gram,
            np.c_[self._rewards[:, :-1] @ basis, self._rewards[:, -1]],
            np.concatenate([sums[:, :, :-2] @ basis, sums[:, :, -2:]], axis=2),
        )
        return Dense._make(map(np.ascontiguousarray, dense)), basis

    def _join(self, table: Floats) -> int:
        """Return the representative of a state."""
        if self._members[-1]:
            self._widen()
        tables, units = self._tables.reshape(REPRESENTATIVES, -1), self._units()
        return _join(tables, self._members, table.ravel(), 1.0, units, self._reach)

    def _widen(self) -> None:
        before, weights = self._tables.reshape(REPRESENTATIVES, -1), self._members
        while self._members[int(_KEPT * REPRESENTATIVES)]:
            self._reach = max(_WIDER * self._reach, _NARROWEST)
            after, self._members = np.zeros_like(before), np.zeros(REPRESENTATIVES)
            rest = self._units(), self._reach
            homes = [
                _join(after, self._members, *one, *rest)
                for one in zip(before, weights, strict=True)
            ]
        successors = np.zeros_like(self._successors)
        np.add.at(successors.swapaxes(0, 1), [*homes, -1], self._successors.swapaxes(0, 1))
        self._tables, self._successors = after.reshape(self._tables.shape), successors

    def _units(self) -> Floats:
        ranges = self._extremes[1] - self._extremes[0]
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
def _compile() -> None:
    """Compile now, so that neither a timed loop nor the users of other features wait for it."""
    model = Represented(_TRIAL_FUNCTION, TRIAL)
    model.absorb(Checked(np.ones((2, 1, 1)), np.zeros(1, np.int64), np.zeros(1), False, None))
    model.plan(np.random.default_rng(0))


@kernel
def _join(
    tables: Floats, members: Floats, table: Floats, weight: float, units: Floats, reach: float
) -> int:
    """Add a state to the nearest representative within reach, or else to the first empty one."""
    home, empty = -1, 0
    while members[empty]:
        distance = 0.0
        for i in range(len(table)):
            distance += ((tables[empty, i] - table[i]) * units[i]) ** 2
        if distance <= reach:
            home, reach = empty, distance
        empty += 1
    home = empty if home < 0 else home
    members[home] += weight
    for i in range(len(table)):
        tables[home, i] += weight / members[home] * (table[i] - tables[home, i])
    return home
