"""The latest steps that have arrived, up to a fixed number."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from belated.core import memory
from belated.core.archive import Snapshot
from belated.core.errors import BelatedError
from belated.episodic.checks import CheckedEpisode

_MOST_ROWS, _MOST_BYTES = 10**6, 10**9  # by default
_GOING, _CUT, _ENDED = 0, 1, 2  # a row is a step, or the last state of an episode


class Transitions(NamedTuple):
    """Stretches of a few steps. A state's value is `returns + discounts × value(successors)`."""

    states: Any
    actions: Any
    returns: Any
    discounts: Any
    successors: Any
    masks: Any  # of the successors


class Replay:
    """A ring with a row for each state of each episode. Memory is taken as rows are written."""

    def __init__(
        self, capacity: int | None, horizon: int, row: tuple[int, type], outputs: int, choices: int
    ) -> None:
        self._columns: dict[str, NDArray[Any]] = {
            "states": np.zeros((0, row[0]), row[1]),
            "actions": np.zeros((0, 1 if choices else outputs), np.float32),
            "rewards": np.zeros(0),
            "masks": np.zeros((0, choices), bool),
            "kinds": np.zeros(0, np.uint8),
        }
        each = sum(one.itemsize * int(np.prod(one.shape[1:])) for one in self._columns.values())
        self._capacity = capacity or max(min(_MOST_ROWS, _MOST_BYTES // each), horizon + 1)
        if self._capacity <= horizon:
            raise BelatedError(
                f"memory={capacity} cannot hold one episode; give over {horizon:,} steps"
            )
        what = f"a replay memory of {self._capacity:,} steps"
        memory.require(self._capacity * each / 8, what, "give a smaller memory= or horizon")
        self._written = 0

    def check(self, states: NDArray[Any]) -> None:
        """Refuse states that the rows cannot hold, since their space was declared as bytes."""
        if self._columns["states"].dtype == np.uint8:
            wrong = states[(states < 0) | (states > 255) | (states % 1 != 0)]
            if wrong.size:
                raise BelatedError(
                    f"a state holds {wrong[0]:g}, and the observation space has whole numbers from "
                    "0 to 255 at most; give the environment or its wrapper the right space"
                )

    def add(self, episode: CheckedEpisode) -> None:
        """Keep an episode, in the place of the oldest rows."""
        states, actions, rewards, terminated, _, masks = episode
        rows = (self._written + np.arange(len(states))) % self._capacity
        self._written += len(rows)
        if (size := len(self._columns["kinds"])) < min(self._written, self._capacity):
            more = min(2 * self._written, self._capacity) - size
            for name, column in self._columns.items():
                self._columns[name] = np.zeros((size + more, *column.shape[1:]), column.dtype)
                self._columns[name][:size] = column
        kept = self._columns
        kept["states"][rows], kept["masks"][rows] = states, True if masks is None else masks
        kept["actions"][rows[:-1]], kept["rewards"][rows] = actions, np.append(rewards, 0)
        kept["kinds"][rows], kept["kinds"][rows[-1]] = _GOING, _ENDED if terminated else _CUT

    def sample(
        self,
        rng: np.random.Generator,
        count: int,
        steps: int,
        discount: float,
        baseline: float,
        *,
        recent: bool = False,
    ) -> Transitions:
        """Return `count` drawn stretches of `steps` steps, or up to an episode's end.

        They are drawn uniformly, or if `recent`, half from the newest quarter. That speeds a hard
        task, but forgets how an easy one can fail.
        """
        kept, size = self._columns, min(self._written, self._capacity)
        kinds, first = kept["kinds"], self._draw_rows(rng, count, recent)
        while (redrawn := np.flatnonzero(kinds[first] != _GOING)).size:
            first[redrawn] = self._draw_rows(rng, redrawn.size, recent)
        last, returns, discounts = first, np.zeros(count), np.ones(count)
        for _ in range(steps):
            going = kinds[last] == _GOING
            returns += discounts * (kept["rewards"][last] - baseline) * going
            last, discounts = (last + going) % size, np.where(going, discount, 1) * discounts
        discounts *= kinds[last] != _ENDED
        states, masks = kept["states"], kept["masks"][last]
        return Transitions(
            states[first], kept["actions"][first], returns, discounts, states[last], masks
        )

    def _draw_rows(self, rng: np.random.Generator, count: int, recent: bool) -> NDArray[np.int64]:
        size = min(self._written, self._capacity)
        if not recent:
            return rng.integers(size, size=count)
        ages = (size * rng.random(count) ** 2).astype(np.int64)
        return (self._written - 1 - ages) % size

    def state_dict(self) -> Snapshot:
        """Return the rows that are in use."""
        columns = {name: column[: self._written] for name, column in self._columns.items()}
        return {"written": self._written, "columns": columns}

    def load_state_dict(self, state: Snapshot) -> None:
        """Take back what `state_dict` returned."""
        self._written, self._columns = state["written"], dict(state["columns"])
