"""A problem whose tables are known: its values are exact, and its episodes are compiled."""

from typing import Any

import numpy as np

from belated.core import memory
from belated.core.arrays import Floats, Ints
from belated.core.compiled import kernel
from belated.core.mdp.file import MDPFile
from belated.core.mdp.tables import Tables, paid, pick
from belated.core.pinned import Pinned
from belated.episodic import solver
from belated.episodic.checks import check_horizon, check_policy
from belated.episodic.problems.view import Spaces
from belated.episodic.types import Actions, AnyPolicy, Episode, tabulate
from belated.features.feature_map import domain
from belated.features.finite import FiniteFeatures, OneHot, Table


class Tabular:
    """An episodic MDP. Without `features` it is one-hot, and stationary if it has one layer."""

    optimum: float | None

    def __init__(
        self, tables: Tables, horizon: int, features: FiniteFeatures | None = None, env: Any = None
    ) -> None:
        layers, states, actions = tables.means.shape
        self.tables = tables
        self.horizon = check_horizon(horizon)
        self.features = features or OneHot(states, actions, stationary=layers == 1)
        self.domain = domain(self.features)
        self.env = Spaces.listed(self.domain) if env is None else env
        memory.require(horizon * states, "its optimal policy", "use a shorter horizon")
        self.best = np.empty((horizon, states), np.int32)
        self.optimum = solver.solve(tables, self.best)
        self._valued: tuple[Actions | None, float] = (None, 0.0)
        self._evaluate, self._walk = Pinned(solver.evaluate), Pinned(walk)

    def play(self, policy: AnyPolicy, rng: np.random.Generator) -> tuple[Episode, float]:
        """Return an episode, and the policy's exact value."""
        table = tabulate(policy, self.domain, self.horizon, rng)
        if table is None:
            table = self._ask(policy, rng)
        if table is not self._valued[0]:
            self._valued = table, self._evaluate.call(self.tables, table)
        path, rewards = np.empty((2, self.horizon + 1), np.int64), np.empty(self.horizon)
        uniforms = rng.random(2 * self.horizon + 1)
        steps, terminated = self._walk.call(self.tables, table, uniforms, path, rewards)
        episode = Episode(
            self.domain.states.decode_all(path[0, : steps + 1]),
            self.domain.actions.decode_all(path[1, :steps]),
            rewards[:steps],
            terminated,
            getattr(policy, "id", None),
        )
        return episode, self._valued[1]

    def _ask(self, policy: AnyPolicy, rng: np.random.Generator) -> Actions:
        """Ask a user's policy once about each step and state that it can reach.

        An episode meets each of them at most once, so a policy that draws its actions plays as it
        should, and the table's value is an unbiased estimate of the policy's.
        """
        act = check_policy(policy)
        start, means, rows, _, successors, _, ends, _ = self.tables
        layers, states, actions = means.shape
        table, reached = np.zeros_like(self.best), set(np.flatnonzero(start).tolist())
        for step in range(self.horizon):
            here, reached = sorted(reached), set()
            for state in here:
                chosen = act(step, self.domain.states.decode(state), rng, None)
                action = table[step, state] = self.domain.actions.encode(chosen)
                row = (step % layers * states + state) * actions + action
                outcomes = slice(rows[row], rows[row + 1])
                reached.update(successors[outcomes][~ends[outcomes]].tolist())
        table.setflags(write=False)
        return table


def from_file(mdp: MDPFile) -> Tabular:
    """Return the problem in a user's file."""
    stationary = len(mdp.tables.means) == 1
    features = None if mdp.features is None else Table(mdp.features, stationary=stationary)
    return Tabular(mdp.tables, check_horizon(mdp.horizon), features)


@kernel
def walk(
    tables: Tables, policy: Actions, uniforms: Floats, path: Ints, rewards: Floats
) -> tuple[int, bool]:
    """Draw an episode with 2H + 1 uniforms. Return its length, and whether it terminated.

    `path` (2, H + 1) receives the states and the actions.
    """
    start, means, rows, chances, successors, payments, ends, bernoulli = tables
    layers, states, actions = means.shape
    state = path[0, 0] = pick(start, 0, states, uniforms[-1])
    for step in range(len(policy)):
        action = path[1, step] = policy[step, state]
        row = (step % layers * states + state) * actions + action
        outcome = pick(chances, rows[row], rows[row + 1], uniforms[2 * step])
        rewards[step] = paid(payments[outcome], bernoulli, uniforms[2 * step + 1])
        state = path[0, step + 1] = successors[outcome]
        if ends[outcome]:
            return step + 1, True
    return len(policy), False
