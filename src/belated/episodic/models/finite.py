"""Planning over states that can be listed: exact statistics, and a table for a policy."""

import math
from typing import ClassVar

import numpy as np
from scipy.sparse import issparse

from belated.core import memory
from belated.core.archive import Snapshot
from belated.core.arrays import Floats, Ints
from belated.core.compiled import kernel
from belated.core.pinned import Pinned
from belated.episodic.checks import CheckedEpisode
from belated.episodic.masks import Mask
from belated.episodic.scales import Extremes
from belated.episodic.statistics import dense, diagonal, sparse
from belated.episodic.statistics.protocol import Sums
from belated.episodic.types import Actions
from belated.episodic.value_iteration import Planner, PlannerSettings
from belated.features.finite import FiniteFeatures, Table

_DRAWS_AT_ONCE = 2**18  # few enough to stay in a processor's cache
# Work is counted in values of one-hot pairs.
_WORK_AN_EPISODE = 50_000  # about half a millisecond of planning
_FLOPS_A_PAIR = 25  # the multiplications that take as long as one such value
_ENTRIES_A_PAIR = 5  # and the non-zeros of a Langevin step that do
_CACHED_EDGES = 20_000  # fit in a processor's cache, where their order does not matter
# A plan that reads this many more outcomes serves one more episode. It then serves a few percent of
# the episodes that it took to see those outcomes.
_OUTCOMES_AN_EPISODE = 10_000


class FiniteModel:
    """Sums over transitions, in the form that suits the features, and plans from them."""

    always_pooled: ClassVar[bool] = False
    moves_nodes: ClassVar[bool] = False

    def __init__(
        self, features: FiniteFeatures, settings: PlannerSettings, draws_at_once: int | None = None
    ) -> None:
        self._shape = features.states, features.actions
        self.statistics, omega_shape, work = _empty_statistics(features, settings)
        self.extremes = Extremes.empty(settings.horizon, features.states)
        self.default_replan = math.ceil(work / _WORK_AN_EPISODE)
        one_hot = isinstance(self.statistics, diagonal.Diagonal)
        draws_at_once = draws_at_once or _DRAWS_AT_ONCE
        self.planner = Planner(
            settings, self._shape, omega_shape, diagonal=one_hot, draws_at_once=draws_at_once
        )
        self._add = Pinned(_add_episode)
        self.planner.compile(self.statistics, self.extremes)
        self.add(CheckedEpisode(np.zeros(0, np.int64), np.zeros(0, np.int64), np.zeros(0), False))

    def add(self, episode: CheckedEpisode) -> None:
        """Add an episode. An empty one only compiles the kernel."""
        self.statistics = self.statistics.with_room(len(episode.actions))
        pooled = self.planner.settings.pooled
        self._add.call(self.statistics, self.extremes, pooled, self._shape, *episode[:4])

    def least_replan(self) -> int:
        """Return the fewest episodes that the next plan should serve, to be worth its cost."""
        if not (sums := self._many_edges()):
            return 1
        # Where actions have many outcomes, reading those is most of a plan's work.
        further, settings = sums.links[0, 0] - np.count_nonzero(sums.heads), self.planner.settings
        return int(further) * (settings.horizon // settings.layers) // _OUTCOMES_AN_EPISODE

    def plan(self, rng: np.random.Generator, masked: Mask) -> Actions:
        """Return an action for each step and state (H, S), and none of the `masked` pairs."""
        if sums := self._many_edges():
            sums.compact()
        table = np.empty((self.planner.settings.horizon, self._shape[0]), np.int32)
        self.planner.plan(self.statistics, self.extremes, rng, range(len(table)), table, masked)
        return table

    def _many_edges(self) -> diagonal.Diagonal | None:
        """Return one-hot statistics whose edges are too many for the processor's cache."""
        sums = self.statistics
        if isinstance(sums, diagonal.Diagonal) and sums.links[0, 0] > _CACHED_EDGES:
            return sums
        return None

    def state_dict(self) -> Snapshot:
        """Return what a saved agent holds."""
        weights = self.planner.workspace.weights
        return {"data": self.statistics, "seen": self.extremes, "chains": weights}

    def load_state_dict(self, saved: Snapshot) -> None:
        """Take back what `state_dict` returned."""
        self.statistics = self.statistics.restore(saved["data"])
        self.extremes = Extremes(**saved["seen"])
        # The rank of standardised features, and so d, can differ between machines.
        workspace, weights = self.planner.workspace, saved["chains"]
        omega = np.empty((weights.shape[-1],) * workspace.omega.ndim)
        self.planner.workspace = workspace._replace(weights=weights, omega=omega)


def _empty_statistics(
    features: FiniteFeatures, settings: PlannerSettings
) -> tuple[Sums, tuple[int, ...], float]:
    """Return the statistics of no data, the shape of their Ω, and the work of a plan."""
    horizon, layers, dim = settings.horizon, settings.layers, features.dim
    if not isinstance(features, Table):
        return diagonal.empty(dim, layers), (dim,), horizon * dim
    table, standardise = features.array, math.isnan(settings.fixed.ridge)
    entries = table.size  # of a sparse table, the non-zeros
    if issparse(table) and settings.chain_steps:  # no matrix is formed
        sums = sparse.empty(table, layers, standardise=standardise)
        products = horizon * settings.chain_steps * (1 + settings.explorer.samples)
        return sums, (sums.dim,), products * (entries + min(dim, entries)) / _ENTRIES_A_PAIR
    dense.check_matrix_size(dim)
    work = (3 * horizon * entries + layers * dim**3 / 6) / _FLOPS_A_PAIR
    if issparse(table):
        sums = sparse.empty(table, layers, standardise=standardise)
        memory.require(3 * sums.dim**2, "Ω and its factor", "use fewer features, or lpsvi")
        return sums, (sums.dim, sums.dim), work
    full = dense.empty(table, layers, standardise=standardise)
    return full, full.gram.shape[1:], work


@kernel
def _add_episode(
    statistics: Sums,
    extremes: Extremes,
    pooled: bool,
    shape: tuple[int, int],
    states: Ints,
    actions: Ints,
    rewards: Floats,
    terminated: bool,
) -> None:
    """Add an episode that has arrived: line 17 of Algorithm 1. `shape` is (S, A)."""
    steps = len(actions)
    if steps == 0:
        return
    extremes.widen(states, rewards, terminated)
    layers, pairs, successors = np.empty((3, steps), np.int64)
    relative = np.empty(steps)
    for step in range(steps):
        layers[step] = 0 if pooled else step
        pairs[step] = states[step] * shape[1] + actions[step]
        relative[step] = rewards[step] - extremes.rewards[0]
        successors[step] = states[step + 1]
    if terminated:
        successors[-1] = shape[0]
    statistics.add(layers, pairs, relative, successors)
