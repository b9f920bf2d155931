"""Units for states and rewards, from the episodes that have arrived."""

from dataclasses import dataclass
from itertools import accumulate
from typing import Any, NamedTuple, Self

import numpy as np

from belated.core.arrays import Floats, Ints

_LARGE = 1e4  # from which single precision may lose the changes of a number
_DWARFING = 10  # deviations
_FARTHEST = 10.0  # spreads; a state beyond that is read as if it were there


class Units(NamedTuple):
    """The zero and the unit of each number of a state."""

    centres: Any
    spreads: Any

    def inputs(self, rows: Any) -> Any:
        """Return states in these units, with NumPy or with JAX."""
        return ((rows - self.centres) / self.spreads).clip(-_FARTHEST, _FARTHEST)


@dataclass
class Scales:
    """Running sums over all steps. Those of states are kept for each of A finite actions.

    Attributes:
        origin: (width,). What is taken from each state before anything else.
        counts: (A,).
        sums, squares: (A, width).
        peaks: (width,). The largest size of each number of a state.
        graded: (width,). Whether a number has had two sizes besides 0, and so is no flag.
        largest_return: The largest size of a discounted return, from any step.
    """

    origin: Floats
    counts: Floats
    sums: Floats
    squares: Floats
    peaks: Floats
    graded: Any
    episodes: int = 0
    reward_sum: float = 0.0
    reward_squares: float = 0.0
    largest_return: float = 0.0
    longest: int = 0

    @classmethod
    def empty(cls, width: int, actions: int) -> Self:
        """Return the sums of no steps."""
        sums, squares = np.zeros((2, actions, width))
        origin, peaks = np.zeros((2, width))
        return cls(origin, np.zeros(actions), sums, squares, peaks, np.zeros(width, bool))

    @property
    def steps(self) -> int:
        """How many steps have arrived."""
        return int(self.counts.sum())

    def from_origin(self, states: Any) -> Floats:
        """Return states minus the large numbers of the very first, such as a time since 1970."""
        if not self.episodes:
            self.origin = np.where(np.abs(states[0]) > _LARGE, states[0], 0.0)
        return np.asarray(states - self.origin)

    def add(self, states: Any, actions: Ints, rewards: Floats, discount: float) -> None:
        """Add an episode, whose `states` have one more row than it has steps."""
        states = states.astype(np.float64)
        for action in np.unique(actions):
            rows = states[:-1][actions == action]
            self.counts[action] += len(rows)
            self.sums[action] += rows.sum(axis=0)
            self.squares[action] += np.square(rows).sum(axis=0)
        sizes = np.vstack([np.abs(states), self.peaks])
        self.peaks = sizes.max(axis=0)
        self.graded |= ((sizes > 0) & (sizes < self.peaks)).any(axis=0)
        self.episodes += 1
        self.reward_sum += float(rewards.sum())
        self.reward_squares += float(rewards @ rewards)
        returns = accumulate(rewards[::-1].tolist(), lambda later, now: now + discount * later)
        self.largest_return = max(self.largest_return, *map(abs, returns))
        self.longest = max(self.longest, len(rewards))

    def reward(self) -> float:
        """Return the unit of rewards, which is their root mean square about the baseline."""
        return (
            float(np.sqrt(self.reward_squares / max(self.steps, 1) - self.baseline() ** 2)) or 1.0
        )

    def baseline(self) -> float:
        """Return the mean reward if it dwarfs the differences and cannot matter, or else 0.

        It cannot matter while all episodes have had one length.
        """
        mean, square = (one / max(self.steps, 1) for one in (self.reward_sum, self.reward_squares))
        dwarfs = 1e-14 * square < square - mean**2 < (mean / _DWARFING) ** 2
        return mean if dwarfs and self.steps == self.episodes * self.longest else 0.0

    def return_scale(self) -> float:
        """Return how large a return may be, in the unit of rewards, going by those so far."""
        return self.longest if self.baseline() else max(self.largest_return / self.reward(), 1)

    def units(self) -> Units:
        """Return the states' means and deviations. A flag, which is 0 or one value, is 0 or 1."""
        means, squares = (one.sum(axis=0) / max(self.steps, 1) for one in (self.sums, self.squares))
        peaks = np.where(self.peaks > 0, self.peaks, 1)
        # The floor is about where single precision stops telling values apart.
        deviations = np.maximum(np.sqrt(np.maximum(squares - means**2, 0)), 1e-6 * peaks)
        is_rare = ~self.graded & (np.abs(means) < peaks / 2)
        centres, spreads = np.where(is_rare, 0, means), np.where(self.graded, deviations, peaks)
        return Units(centres.astype(np.float32), np.maximum(spreads, 1e-30).astype(np.float32))

    def visits(self, units: Units) -> Floats:
        """Return Σ input² over each action's steps, as (A, width). For a flag that is a count."""
        centres, spreads = (one.astype(np.float64) for one in units)
        total = self.squares - 2 * centres * self.sums + self.counts[:, None] * centres**2
        return np.asarray(np.maximum(total, 0) / spreads**2)
