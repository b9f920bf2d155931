"""A continuing problem: its tables, its exact solution, and its compiled steps."""

import numpy as np
from pydantic import InstanceOf

from belated.continuing import solver
from belated.continuing.types import Arrival, Epoch, Feedback, Steps
from belated.core import memory
from belated.core.arrays import Floats, Ints
from belated.core.compiled import kernel
from belated.core.mdp.file import MDPFile
from belated.core.mdp.tables import Tables, paid
from belated.core.options import checked


class Tabular:
    """An MDP with no horizon. `feedback` and `arrival` say how its rewards reach the learner."""

    def __init__(
        self, tables: Tables, *, feedback: Feedback = "per-state", arrival: Arrival = "spread"
    ) -> None:
        self.tables, self.feedback, self.arrival = tables, feedback, arrival
        rewards = tables.means[0]
        self.states, self.actions = rewards.shape
        require_room(self.states, self.actions)
        self.transitions = np.zeros((self.states, self.actions, self.states))
        rows = np.repeat(np.arange(rewards.size), np.diff(tables.rows))
        flat = self.transitions.reshape(rewards.size, -1)
        np.add.at(flat, (rows, tables.successors), tables.chances)
        self.optimum, self.bias = solver.gain_and_bias(self.transitions, rewards)
        # The optimal gain minus each pair's optimality gap. Summed over a path, it gives regret
        # without the noise of the rewards.
        self.worth = rewards + self.transitions @ self.bias - self.bias[:, None]
        self._outcomes = tables.rows, _cumulative_chances(tables), tables.successors, tables.rewards

    def start(self, rng: np.random.Generator) -> int:
        """Draw the first state."""
        return int(rng.choice(self.states, p=self.tables.start))

    def play(self, epoch: Epoch, state: int, uniforms: Floats) -> Steps:
        """Follow the epoch's policy from `state`, until it ends or the uniforms (n, 2) run out."""
        size = min(len(uniforms), epoch.steps)
        path, earned = np.empty((2, size + 1), np.int64), np.empty((2, size))
        outcomes, bernoulli = self._outcomes, self.tables.bernoulli
        count = _walk(*outcomes, bernoulli, self.worth, *epoch, state, uniforms, path, earned)
        return Steps(path[0, : count + 1], path[1, :count], earned[0, :count], earned[1, :count])


@checked
def from_file(
    mdp: InstanceOf[MDPFile], /, *, feedback: Feedback = "per-state", arrival: Arrival = "spread"
) -> Tabular:
    """Return the problem in a user's file. Its features, if it has any, are not used."""
    return Tabular(mdp.tables, feedback=feedback, arrival=arrival)


def require_room(states: int, actions: int) -> None:
    """Refuse a problem or an agent whose S×A×S tables would not fit."""
    what = f"the transitions of {states:,} states and {actions:,} actions"
    memory.require(8 * states * actions * states, what, "use fewer")


def _cumulative_chances(tables: Tables) -> Floats:
    """Return the running sums of each row's chances. The last is exactly 1, above any draw."""
    sums = (np.cumsum(row) for row in np.split(tables.chances, tables.rows[1:-1]))
    return np.concatenate([row / row[-1] for row in sums])


@kernel
def _walk(
    rows: Ints,
    edges: Floats,
    successors: Ints,
    payments: Floats,
    bernoulli: bool,
    worth: Floats,
    policy: Ints,
    allowed: Ints,
    left: int,
    start: int,
    uniforms: Floats,
    path: Ints,
    earned: Floats,
) -> int:
    """Write the states and actions, and the rewards and worth. Return the number of steps."""
    # Each step depends on the last, so latency counts. Unsigned indices avoid Numba's test for a
    # negative one, and counting the edges below the draw avoids an unpredictable branch.
    one, width = np.uint64(1), np.uint64(worth.shape[1])
    visits, state, path[0, 0] = allowed.copy(), np.uint64(start), start
    for step in range(earned.shape[1]):
        if visits[state] == 0:
            return step
        visits[state] -= 1
        action = np.uint64(policy[(left - step) % len(policy) if len(policy) > 1 else 0, state])
        row = state * width + action
        outcome = np.uint64(rows[row])
        for entry in range(outcome, np.uint64(rows[row + one] - 1)):
            outcome += np.uint64(edges[entry] <= uniforms[step, 0])
        earned[0, step] = paid(payments[outcome], bernoulli, uniforms[step, 1])
        earned[1, step], state = worth[state, action], np.uint64(successors[outcome])
        path[0, step + 1], path[1, step] = state, action
    return int(earned.shape[1])
