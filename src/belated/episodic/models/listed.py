"""Planning over states that can be listed: exact statistics, and a table for a policy."""

import math
from functools import cache

import numpy as np
from scipy.sparse import csr_array

from belated.core import memory
from belated.core.archive import Snapshot
from belated.core.arrays import Floats
from belated.core.pinned import Pinned
from belated.episodic.checks import Checked
from belated.episodic.masks import NO_MASK, Mask
from belated.episodic.models.recipe import TRIAL, Recipe
from belated.episodic.planning import dense, diagonal, scales, sparse, statistics
from belated.episodic.planning.value_iteration import LANGEVIN, iterate
from belated.episodic.types import Actions
from belated.features.finite import FiniteFeatures, Table

_DRAWS_AT_ONCE = 2**18  # bounds the memory of a plan, and the wait for Ctrl-C
_CACHED_EDGES = 20_000  # fit in a processor's cache, where their order does not matter
_OUTCOMES_AN_EPISODE = 10_000  # a hold is then a few percent of the episodes that found them


class Listed:
    """Sums over transitions, in the form that suits the features, and plans from them."""

    def __init__(self, features: FiniteFeatures, recipe: Recipe) -> None:
        horizon, pooled, given, explorer = self._recipe = recipe
        self._shape = features.states, features.actions
        self.seen = scales.nothing_seen(horizon, features.states)
        self.data: statistics.Statistics
        self.omega: Floats
        layers, standardise = 1 if pooled else horizon, math.isnan(given.ridge)
        by_chains = explorer.method == LANGEVIN
        if not isinstance(features, Table):
            self.data = diagonal.empty(features.dim, layers)
            self.omega = np.empty(features.dim)
        elif features._sparse:
            self.data = sparse.empty(features.array, layers, standardise=standardise)
            size = (self.data.dim,) * (1 if by_chains else 2)
            memory.require(3 * math.prod(size), "Ω and its factor", "use fewer features, or lpsvi")
            self.omega = np.empty(size)
        else:
            self.data = dense.empty(features.array, layers, standardise=standardise)
            self.omega = np.empty(self.data.gram.shape[1:])
        dim = len(self.omega)
        self._draws = dim * (explorer.steps if by_chains and isinstance(features, Table) else 1)
        shape = (horizon if explorer.warm_start else 1, 1 + explorer.samples, dim)
        memory.require(
            math.prod(shape) + explorer.samples * self._draws,
            "the samples of a plan",
            "use fewer samples or steps",
        )
        self.chains, self._pairs = np.zeros(shape), np.empty((2, math.prod(self._shape)))
        self._iterate, self._add = Pinned(iterate), Pinned(statistics.absorb)
        if isinstance(self.data, sparse.Sparse):
            _compile_sparse(self.omega.ndim)

    def absorb(self, episode: Checked) -> None:
        """Add an episode."""
        if isinstance(self.data, diagonal.Diagonal):
            self.data = diagonal.with_room(self.data, len(episode.actions))
        elif isinstance(self.data, sparse.Sparse):
            self.data = sparse.with_room(self.data, len(episode.actions))
        self._add.call(self.data, self.seen, self._recipe.pooled, self._shape, *episode[:4])

    def hold(self) -> int:
        """Return the fewest episodes for which the next plan should serve, to be worth its cost."""
        if not isinstance(self.data, diagonal.Diagonal) or self.data.links[0, 0] <= _CACHED_EDGES:
            return 1
        # Where actions have many outcomes, reading those is most of a plan's work.
        further = int(self.data.links[0, 0] - np.count_nonzero(self.data.heads))
        return (
            further * (self._recipe.horizon if self._recipe.pooled else 1) // _OUTCOMES_AN_EPISODE
        )

    def plan(self, rng: np.random.Generator, masked: Mask) -> Actions:
        """Return an action for each step and state, and none of the `masked` pairs."""
        if isinstance(self.data, diagonal.Diagonal) and self.data.links[0, 0] > _CACHED_EDGES:
            diagonal.gather(self.data)
        (horizon, pooled, given, explorer), (states, _) = self._recipe, self._shape
        table, value = np.empty((horizon, states), np.int32), np.zeros(states)
        how = pooled, given, self.seen, explorer, self.chains, self.omega
        at_once = max(_DRAWS_AT_ONCE // (explorer.samples * self._draws + states), 1)
        for end in range(horizon, 0, -at_once):
            steps = min(at_once, end)
            noise = rng.standard_normal((steps, explorer.samples, self._draws))
            ties = rng.random((steps, states))
            stretch = noise, ties, end - steps, value, table[end - steps : end]
            self._iterate.call(self.data, *how, *stretch, self._pairs, masked)
        return table

    def learned(self) -> Snapshot:
        """Return what a saved agent holds."""
        return {"data": self.data, "seen": self.seen, "chains": self.chains}

    def recall(self, learned: Snapshot) -> None:
        """Take back what `learned` gave."""
        rebuild = sparse.restore if isinstance(self.data, sparse.Sparse) else type(self.data)
        self.data = rebuild(**learned["data"])
        self.seen, self.chains = scales.Seen(**learned["seen"]), learned["chains"]
        self.omega = np.empty((self.chains.shape[-1],) * self.omega.ndim)


@cache
def _compile_sparse(axes: int) -> None:
    """Compile now, so that neither a timed loop nor the users of other features wait for it."""
    data = sparse.with_room(sparse.empty(csr_array([[1.0]]), 1, standardise=False), 1)
    seen, path = scales.nothing_seen(1, 1), np.zeros(2, np.int64)
    statistics.absorb(data, seen, True, (1, 1), path, path[:1], np.zeros(1), False)
    how = (TRIAL.pooled, TRIAL.given, seen, TRIAL.explorer)
    room = (np.zeros((1, 1, 1)), np.empty((1,) * axes), np.zeros((1, 0, 1)), np.zeros((1, 1)))
    plan = np.zeros(1), np.empty((1, 1), np.int32), np.empty((2, 1))
    iterate(data, *how, *room, 0, *plan, NO_MASK)
