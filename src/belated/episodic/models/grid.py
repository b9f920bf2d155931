"""Planning on a `Grid`: the nodes are placed, and the regression set up, anew for each plan."""

import math
from functools import cache
from itertools import pairwise
from typing import ClassVar

import numpy as np
from scipy import sparse

from belated.core import memory, ranges
from belated.core.archive import Snapshot
from belated.core.arrays import Floats, Ints
from belated.core.errors import BelatedError
from belated.display.warning import warn
from belated.episodic.checks import CheckedEpisode
from belated.episodic.masks import NO_MASK, Mask
from belated.episodic.models import sketch
from belated.episodic.policies import GridAdvantages, ValuePlan
from belated.episodic.scales import Extremes
from belated.episodic.statistics.interpolated import Interpolated
from belated.episodic.value_iteration import Planner, PlannerSettings
from belated.features import lattice
from belated.features.feature_map import domain
from belated.features.grid import SERVED_AXES, USUAL_NODES, Grid
from belated.posterior.design import rows_of

_VISITS_A_PAIR = 30  # with fewer, a finer grid only fits noise
_CROWDED = 0.5  # the share of an axis's nodes that follows the data
_CORRECTION = 0.8  # β. Nearer 1 suits fast dynamics, but makes slow ones oscillate.
_OPTIMISM = 0.1  # visits' worth of optimism
_NOISE = 0.05  # σ, as a share of the range of rewards
_NEGLIGIBLE = 1e-3  # a successor's share
_STOPS = 6  # the policy keeps this many steps for each factor of e in the steps left
_ARRAYS = 20  # of one number a pair, in a plan, besides its samples and its policy
_MOST_CODES = 2**62  # only discrete parts with many values each come near it
_TRIAL_GRID = Grid(0, 1, 1)


class GridModel:
    """A bounded memory of transitions, and plans from it."""

    always_pooled: ClassVar[bool] = True
    moves_nodes: ClassVar[bool] = True
    default_replan = 40  # episodes of a quick simulator

    def __init__(self, grid: Grid, settings: PlannerSettings) -> None:
        if not settings.pooled:
            raise BelatedError("a grid pools its steps; if the step matters, add it to the state")
        self._grid, self._axes, self._settings = grid, domain(grid).states, settings
        self._sketch = sketch.empty(len(grid.low))
        self._extremes = Extremes.empty(settings.horizon, 0)
        self._fresh: list[Floats] = []  # rows that wait to join the sketch
        self._waiting = 0  # the count of those rows
        self._nodes_an_axis = 2.0
        self._angles: Ints | None = None  # known from the first episode
        if grid is not _TRIAL_GRID:
            _compile(type(settings.explorer))
        if (axes := self._interpolated_axes(self._axes.lattice)) > SERVED_AXES:
            warn(
                f"the states have {axes} continuous numbers, and a grid serves at most "
                f"{SERVED_AXES}, so psvi, lpsvi and ucbvi may do no better than random play; "
                "use the agent deep-lpsvi, or features.Function"
            )

    def add(self, episode: CheckedEpisode) -> None:
        """Remember an episode."""
        points, actions, rewards, terminated = episode[:4]
        if self._angles is None:
            fixed = self._grid.nodes is not None
            self._angles = lattice.find_angles(points[:1] if fixed else points)
        lattice.fold_angles(self._angles, points)
        self._extremes.widen(np.zeros(0, np.int64), rewards, terminated)
        self._fresh.append(sketch.rows_of(points, actions, rewards, terminated))
        self._waiting += len(actions)
        if self._waiting > sketch.CAPACITY:
            self._flush()

    def least_replan(self) -> int:
        """Return 1, since the memory is bounded, and so is the cost of a plan."""
        return 1

    def plan(self, rng: np.random.Generator, masked: Mask) -> ValuePlan:
        """Return the advantages at the nodes, if anything is known."""
        self._flush()
        if self._angles is None:
            return ValuePlan.of(None, rng)
        grid, nodes, starts = self._place_nodes()
        shape, samples = (len(nodes), self._grid.actions), self._settings.explorer.samples
        left = np.arange(self._settings.horizon, 0, -1)
        stops = np.sort(np.unique(np.ceil(_STOPS * np.log(left)), return_index=True)[1])
        memory.require(
            math.prod(shape) * (len(stops) + 2 * samples + _ARRAYS),
            f"a plan for {len(nodes):,} nodes and {self._grid.actions:,} actions",
            "use fewer nodes, actions or samples",
        )
        planner = Planner(self._with_scales(), shape, (math.prod(shape),), diagonal=True)
        statistics = self._regression(grid, nodes, starts, planner.workspace.q)
        q, kept = planner.workspace.q.reshape(shape), []
        for end, first in pairwise([planner.settings.horizon, *stops[::-1].tolist()]):
            planner.plan(statistics, self._extremes, rng, range(first, end))
            advantages = q - q.max(axis=1, keepdims=True)
            _, exponent = np.frexp(advantages.min())  # rescaled, to fit in single precision
            kept.append(np.ldexp(advantages, -exponent).astype(np.float32))
        known = GridAdvantages(self._angles, *grid, nodes, stops, np.array(kept[::-1]))
        return ValuePlan.of(known, rng)

    def state_dict(self) -> Snapshot:
        """Return what a saved agent holds."""
        fresh = np.vstack([self._sketch.rows[:0], *self._fresh])
        kept = {"sketch": self._sketch, "fresh": fresh}
        return kept | {"seen": self._extremes, "marks": self._nodes_an_axis, "angles": self._angles}

    def load_state_dict(self, saved: Snapshot) -> None:
        """Take back what `state_dict` returned."""
        self._sketch = sketch.Sketch(**saved["sketch"])
        self._extremes = Extremes(**saved["seen"])
        self._fresh, self._waiting = [saved["fresh"]], len(saved["fresh"])
        self._nodes_an_axis, self._angles = saved["marks"], saved["angles"]

    def _flush(self) -> None:
        self._sketch = sketch.added(self._sketch, self._fresh, self._axes.whole)
        self._fresh, self._waiting = [], 0

    def _with_scales(self) -> PlannerSettings:
        """Return the settings with σ fixed, at a share of the rewards' range unless it is given."""
        fixed, (_, low, high) = self._settings.fixed, self._extremes.rewards
        # While all rewards are equal any σ gives one policy, if it is too small to be clipped.
        steps = self._settings.horizon if ranges.are_equal(low, high) else 1
        sigma = _NOISE * (ranges.unit(low, high) / steps)
        sigma = sigma if math.isnan(fixed.sigma) else fixed.sigma
        return self._settings._replace(fixed=fixed._replace(sigma=sigma, ridge=1.0))

    def _interpolated_axes(self, placed: lattice.Lattice) -> int:
        """Count the axes that share the nodes. One of a few whole numbers has a node for each."""
        return int(np.sum(~self._axes.whole & (placed.sizes > 1)))

    def _place_nodes(self) -> tuple[lattice.Lattice, Ints, tuple[Ints, Floats]]:
        """Return a lattice, its nodes that have data near, and each transition's mix of them."""
        grid, (points, _) = self._grid, self._sketch.points()
        counts = self._sketch.rows[:, sketch.COUNT]
        wanted = min(USUAL_NODES, counts.sum() / (_VISITS_A_PAIR * grid.actions))
        axes = [sketch.shares(x, counts, _CROWDED) for x in points.T]
        for _ in range(3):  # how many nodes have data near is known only by trying
            size = round(self._nodes_an_axis)
            even = np.linspace(0, 1, size)
            marks = [
                np.unique(x.round() if whole else np.interp(even, below, places))
                for x, whole, (places, below) in zip(points.T, self._axes.whole, axes, strict=True)
            ]
            while math.prod(map(len, marks)) > _MOST_CODES:
                longest = int(np.argmax([len(axis) for axis in marks]))
                marks[longest] = marks[longest][::2]
            placed = self._axes.lattice if grid.nodes else lattice.of(marks)
            codes, weights = lattice.mixes(placed, points)
            nodes = np.unique(codes[weights > 0])
            free_axes = max(self._interpolated_axes(placed), 1)
            self._nodes_an_axis *= (wanted / len(nodes)) ** (1 / free_axes)
            most = min(USUAL_NODES, 2 ** (40 / len(marks)))  # so that a node's code fits
            self._nodes_an_axis = float(np.clip(self._nodes_an_axis, 2, most))
            if grid.nodes or round(self._nodes_an_axis) == size:
                break
        return placed, nodes, (codes, weights)

    def _regression(
        self, grid: lattice.Lattice, nodes: Ints, starts: tuple[Ints, Floats], next_q: Floats
    ) -> Interpolated:
        """Return the means over the transitions near each pair of node and action."""
        rows, actions = self._sketch.rows, self._grid.actions
        counts, ended = rows[:, sketch.COUNT], rows[:, [sketch.ENDED]]
        here, weights = _among(nodes, *starts)
        there, chances = _among(nodes, *lattice.mixes(grid, self._sketch.points()[1]))
        unknown = ~chances.any(axis=1)  # it led where nothing is known, so count it as staying
        there[unknown], chances[unknown] = here[unknown], weights[unknown]
        chances *= (1 - ended) / chances.sum(axis=1, keepdims=True)
        pairs = here * actions + rows[:, [sketch.ACTION]].astype(np.int64)
        phi = _matrix(pairs, weights, len(nodes) * actions)
        ends = np.c_[there, np.full(len(rows), len(nodes))]
        # A merged transition counts once, or a crowd of like ones would drown the rare ones.
        means = _normalised(phi.T)
        successors = means @ _matrix(ends, np.c_[chances, ended], len(nodes) + 1)
        successors.data[successors.data < _NEGLIGIBLE / max(len(nodes) / USUAL_NODES, 2)] = 0
        successors.eliminate_zeros()
        neighbours, successors = means @ phi, _normalised(successors)
        visits = phi.T @ counts
        corrections = _CORRECTION * visits / (visits + 1)
        rewards, optimism = means @ rows[:, sketch.REWARD], _OPTIMISM / (visits + 1 + _OPTIMISM)
        mixes = rows_of(neighbours), rows_of(successors)
        return Interpolated(visits, rewards, corrections, optimism, *mixes, next_q)


@cache
def _compile(explorer: type) -> None:
    """Compile now, so that neither a timed loop nor the users of other features wait for it."""
    model = GridModel(_TRIAL_GRID, PlannerSettings.trial(explorer))
    model.add(CheckedEpisode(np.zeros((2, 1)), np.zeros(1, np.int64), np.zeros(1), False))
    if known := model.plan(np.random.default_rng(0), NO_MASK).known:
        known.best(0, domain(_TRIAL_GRID).states.encode(np.zeros(1)), 0)


def _among(nodes: Ints, codes: Ints, weights: Floats) -> tuple[Ints, Floats]:
    """Return each code's place among the nodes, and its weight, which is 0 if it has none."""
    places = np.minimum(np.searchsorted(nodes, codes), len(nodes) - 1)
    return places, weights * (nodes[places] == codes)


def _matrix(columns: Ints, entries: Floats, width: int) -> sparse.csr_array:
    starts = np.arange(0, columns.size + 1, columns.shape[1])
    return sparse.csr_array((entries.ravel(), columns.ravel(), starts), (len(columns), width))


def _normalised(matrix: sparse.csr_array) -> sparse.csr_array:
    return (sparse.diags_array(1 / np.maximum(matrix.sum(axis=1), 1e-300)) @ matrix).tocsr()
