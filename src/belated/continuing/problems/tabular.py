"""A continuing problem: its tables, its exact solution, and its compiled steps."""

import numpy as np
from pydantic import InstanceOf

from belated.continuing import solver
from belated.continuing.types import Arrival, Epoch, Feedback, Steps
from belated.core import memory
from belated.core.arrays import Floats, Ints
from belated.core.compiled import kernel
from belated.core.mdp_file import MDPFile
from belated.core.options import checked
from belated.core.tables import Tables, paid, pick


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
        # The optimum less the gap of each pair: its mean over a path is the gain, without noise.
        self.worth = rewards + self.transitions @ self.bias - self.bias[:, None]

    def start(self, rng: np.random.Generator) -> int:
        """Draw the first state."""
        return int(rng.choice(self.states, p=self.tables.start))

    def play(self, epoch: Epoch, state: int, uniforms: Floats) -> tuple[Steps, float]:
        """Step until the epoch or the uniforms (n, 2) run out. Return the steps and their worth."""
        size = min(len(uniforms), epoch.steps)
        path = Steps(np.empty(size + 1, np.int64), np.empty(size, np.int64), np.empty(size))
        count, worth = _walk(self.tables, self.worth, epoch, state, uniforms, *path)
        return Steps(path.states[: count + 1], path.actions[:count], path.rewards[:count]), worth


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


@kernel
def _walk(
    tables: Tables,
    worth: Floats,
    epoch: Epoch,
    state: int,
    uniforms: Floats,
    states: Ints,
    actions: Ints,
    rewards: Floats,
) -> tuple[int, float]:
    _, _, rows, chances, successors, payments, _, bernoulli = tables
    policy, visits, total = epoch.policy, epoch.visits.copy(), 0.0
    states[0] = state
    for step in range(len(actions)):
        if visits[state] == 0:
            return step, total
        visits[state] -= 1
        action = policy[(epoch.steps - step) % len(policy) if len(policy) > 1 else 0, state]
        row = state * worth.shape[1] + action
        outcome = pick(chances, rows[row], rows[row + 1], uniforms[step, 0])
        actions[step], rewards[step] = action, paid(payments[outcome], bernoulli, uniforms[step, 1])
        total += worth[state, action]
        state = states[step + 1] = successors[outcome]
    return len(actions), total
