"""The kinds of policy: a table of listed states, the best action by learned values, and chance."""

import copy
import zlib
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np
from gymnasium import Space
from numpy.typing import NDArray

from belated.core.archive import Snapshot
from belated.core.arrays import Floats, Ints
from belated.core.compiled import kernel
from belated.core.errors import BelatedError
from belated.episodic.masks import NO_MASK, Mask, check_mask
from belated.episodic.types import Actions, AnyPolicy, Policy
from belated.features import lattice
from belated.features.feature_map import Domain
from belated.features.numbering import Numbering


@dataclass(frozen=True, slots=True, eq=False)
class TablePolicy(Policy):
    """A policy over states that can be listed.

    A plan leaves out the actions that are known to be masked. Where its choice is masked all the
    same, as in a state that is new, one of the allowed actions is taken as if at random.
    """

    table: Actions = field(repr=False)  # (H, S) action numbers
    _domain: Domain[Numbering] = field(repr=False)

    def __post_init__(self) -> None:
        self.table.setflags(write=False)

    def __reduce__(self) -> tuple[Any, ...]:
        return TablePolicy, (self.id, self.horizon, self.table, self._domain)

    def _action(
        self, step: int, state: Any, rng: np.random.Generator | None, mask: Mask | None
    ) -> Any:
        number, actions = self._domain.states.encode(state), self._domain.actions
        action = int(self.table[step, number])
        if mask is not None and not check_mask(mask, actions.count)[action]:
            action = _any_of(mask, abs(hash((self.id, step, number, action))) >> 16)
        return actions.decode(action)

    def _tabulate(
        self, domain: Domain[Numbering], horizon: int, rng: np.random.Generator
    ) -> Actions | None:
        own = *self.table.shape, self._domain.actions.count
        if own != (wanted := (horizon, domain.states.count, domain.actions.count)):
            raise BelatedError(
                "the policy has {} steps, {} states and {} actions; build the agent for this "
                "problem's {}, {} and {}".format(*own, *wanted)
            )
        return np.ascontiguousarray(self.table, np.int32)


class GridAdvantages(NamedTuple):
    """Advantages at the nodes of a lattice. Those of a stop serve each step until the next."""

    angle_axes: Ints
    marks: Floats
    sizes: Ints
    strides: Ints
    nodes: Ints  # the codes of the nodes that have any
    stops: Ints
    advantages: NDArray[np.float32]  # (stops, nodes, A)

    def best(self, step: int, point: Floats, tie: int, mask: Mask | None = None) -> int:
        """Return the best action that is allowed. `tie` picks among equals."""
        if mask is None:
            return _best_on_grid(*self, step, point, tie, NO_MASK)
        return _best_on_grid(*self, step, point, _any_of(mask, tie), mask)


class LinearValues(NamedTuple):
    """Each step's sampled Q̃, as a function of φ with a constant appended."""

    means: Floats  # (H, d + 1) ŵ
    draws: Floats  # (H, M, d + 1) the samples' deviations from it
    roots: Floats  # (L, k, d + 1) with no samples, the bonus is widths·‖roots·φ‖
    widths: Floats  # (H,)
    rarities: Floats  # (L, k, d + 1) a pair is underexplored if ‖rarities·φ‖ > 1

    def best(self, step: int, table: Floats, tie: int, mask: Mask | None = None) -> int:
        """Return the best allowed action, given the features of each. `tie` picks among equals."""
        phi, layer = np.c_[table, np.ones(len(table))].T, step % len(self.roots)
        q = self.means[step] @ phi
        q[(np.square(self.rarities[layer] @ phi).sum(axis=0) > 1) & (q < 0)] = 0.0
        if self.draws.size:
            q += (self.draws[step] @ phi).max(axis=0)
        else:
            q += self.widths[step] * np.sqrt(np.square(self.roots[layer] @ phi).sum(axis=0))
        if mask is not None:
            q[~mask] = -np.inf
        return _any_of(q == q.max(), tie)


class ValuePlan(NamedTuple):
    """A plan over states that cannot be listed. `salt` breaks ties as if at random."""

    known: GridAdvantages | LinearValues | None
    salt: int

    @classmethod
    def of(
        cls, known: GridAdvantages | LinearValues | None, rng: np.random.Generator
    ) -> "ValuePlan":
        """Return the plan that follows these values or, with none, that looks random."""
        return cls(known, int(rng.integers(2**31)))

    @classmethod
    def restore(cls, saved: Snapshot) -> "ValuePlan":
        """Rebuild a saved plan, whose records have become dictionaries."""
        if known := saved["known"]:
            known = (GridAdvantages if "nodes" in known else LinearValues)(**known)
        return cls(known, saved["salt"])


Plan = Actions | ValuePlan
"""What an agent's `_plan` returns: a table (H, S) of actions, or values to be greedy on."""


@dataclass(frozen=True, slots=True, eq=False)
class GreedyPolicy(Policy):
    """A policy over states that cannot be listed: it takes the action whose value is highest."""

    _plan: ValuePlan = field(repr=False)
    _domain: Domain[Any] = field(repr=False)

    def _action(
        self, step: int, state: Any, rng: np.random.Generator | None, mask: Mask | None
    ) -> Any:
        (known, salt), (states, actions) = self._plan, self._domain
        numbers = states.encode(state)
        tie = abs(hash((salt, step, zlib.crc32(numbers.data)))) >> 16
        if mask is not None:
            check_mask(mask, actions.count)
        if known:
            return actions.decode(known.best(step, numbers, tie, mask))
        return actions.decode(tie % actions.count if mask is None else _any_of(mask, tie))


@dataclass(frozen=True, slots=True, eq=False)
class SampledPolicy(Policy):
    """A policy that ignores the state, and samples any action space with a seed for each step."""

    _space: Space[Any] = field(repr=False)
    _seed: int = field(repr=False)

    def _action(
        self, step: int, state: Any, rng: np.random.Generator | None, mask: Mask | None
    ) -> Any:
        space = copy.deepcopy(self._space)  # seeding changes it, and threads may share a policy
        space.seed(self._seed + step)
        return space.sample(None if mask is None else mask.astype(np.int8))


def without_warnings(policy: AnyPolicy) -> AnyPolicy:
    """Return a policy that leaves any warning about a state to its agent.

    Each copy that is sent to a worker would otherwise repeat the warning.
    """
    if not isinstance(policy, GreedyPolicy):
        return policy
    states, actions = policy._domain
    return replace(policy, _domain=Domain(states.without_warnings(), actions))


def _any_of(mask: Mask, tie: int) -> int:
    """Return the number of one of the actions in a mask."""
    actions = np.flatnonzero(mask)
    return int(actions[tie % len(actions)])


@kernel
def _best_on_grid(
    angle_axes: Ints,
    marks: Floats,
    sizes: Ints,
    strides: Ints,
    nodes: Ints,
    stops: Ints,
    advantages: NDArray[np.float32],
    step: int,
    point: Floats,
    tie: int,
    mask: Mask,
) -> int:
    lattice.fold_angles(angle_axes, point.reshape(1, -1))
    codes, weights = np.empty(len(point) + 1, np.int64), np.empty(len(point) + 1)
    lattice.corners(lattice.Lattice(marks, sizes, strides), point, codes, weights)
    stop, scores = 0, np.zeros(advantages.shape[2])
    while stop + 1 < len(stops) and stops[stop + 1] <= step:
        stop += 1
    for corner in range(len(codes)):
        node = lattice.find(nodes, codes[corner])
        for action in range(len(scores) if node >= 0 else 0):
            scores[action] += weights[corner] * advantages[stop, node, action]
    best = tie % len(scores)
    for action in range(len(scores)):
        if scores[action] > scores[best] and (not len(mask) or mask[action]):
            best = action
    return best
