"""Known tables under constant delays of observations and actions, with exact values.

An action is chosen from the state of `lag` steps ago, and lands `latency` steps from now. So the
problem is an MDP on a state and the next `lag + latency` actions (Katsikopoulos and Engelbrecht,
2003), in which the first `lag` choices are made blind. That is the hidden MDP here.
"""

from typing import Any, NamedTuple

import numpy as np

from belated.core.mdp import tables
from belated.core.mdp.tables import Tables
from belated.episodic import solver
from belated.episodic.checks import check_policy
from belated.episodic.problems.tabular import Tabular, walk
from belated.episodic.types import Actions, AnyPolicy, Episode, tabulate
from belated.features.feature_map import domain
from belated.features.finite import FiniteFeatures

MOST_HIDDEN = 100_000  # states


class _Translation(NamedTuple):
    """A policy: what it sees and chooses while blind, and then its table on the hidden MDP."""

    blanks: list[int]
    choices: list[int]
    hidden: Tables
    table: Actions
    value: float


class Delayed:
    """A problem whose `optimum` is the best delayed policy's, whether or not states are augmented.

    Args:
        plain: The problem with no delay.
        lag: The delay of observations, in steps.
        latency: The delay of actions.
        env, features: Of the delayed environment.
    """

    def __init__(
        self, plain: Tabular, lag: int, latency: int, env: Any, features: FiniteFeatures
    ) -> None:
        self.env, self.features, self.horizon = env, features, plain.horizon
        self.domain = domain(features)
        self._lag, self._start = lag, plain.tables.start
        self._queues = features.actions ** (lag + latency)
        self._hidden = _with_queues(plain.tables, self._queues)
        self._is_augmented = features.states > plain.features.states
        hidden = np.arange(len(self._hidden.start))
        # The number of the state that each hidden one is seen as, `lag` steps on.
        self._seen = hidden * (lag + 1) + lag if self._is_augmented else hidden // self._queues
        # The latest table, and its translation.
        self._played: tuple[Actions | None, Any] = None, None
        best = np.empty((self.horizon, len(hidden)), np.int32)
        self.optimum: float | None = max(
            solver.solve(self._after(blind), best) for blind in range(features.actions**lag)
        )

    def play(self, policy: AnyPolicy, rng: np.random.Generator) -> tuple[Episode, float]:
        """Return an episode, and the policy's exact value."""
        shown = tabulate(policy, self.domain, self.horizon, rng)
        if shown is None or shown is not self._played[0]:
            self._played = shown, self._translate(policy, shown, rng)
        blanks, choices, hidden, table, value = self._played[1]
        path, rewards = np.empty((2, self.horizon + 1), np.int64), np.empty(self.horizon)
        steps, terminated = walk(hidden, table, rng.random(2 * self.horizon + 1), path, rewards)
        states = np.concatenate([np.array(blanks, np.int64), self._seen[path[0, : steps + 1]]])
        actions = np.concatenate([np.array(choices, np.int64), path[1, :steps]])
        episode = Episode(
            self.domain.states.decode_all(states[: steps + 1]),
            self.domain.actions.decode_all(actions[:steps]),
            rewards[:steps],
            terminated,
            getattr(policy, "id", None),
        )
        return episode, value

    def _after(self, blind: int) -> Tables:
        """Return the hidden MDP, started with idle actions and then these choices in the queue."""
        start = np.zeros(len(self._hidden.start))
        start[blind :: self._queues] = self._start
        return self._hidden._replace(start=start)

    def _translate(
        self, policy: AnyPolicy, shown: Actions | None, rng: np.random.Generator
    ) -> _Translation:
        """Translate a policy, whose table is `shown` if it has one, to the hidden MDP."""
        act, features, lag = check_policy(policy), self.features, self._lag

        def choose(step: int, state: int) -> int:
            if shown is not None:
                return int(shown[step, state])
            return self.domain.actions.encode(
                act(step, self.domain.states.decode(state), rng, None)
            )

        blanks, choices, blind = [], [], 0
        for step in range(lag):  # before the first observation, a state holds only these choices
            blanks.append((blind * (lag + 1) + step) * self._is_augmented)
            choices.append(choose(step, blanks[-1]))
            blind += choices[-1] * features.actions ** (lag - 1 - step)
        table = np.zeros((self.horizon, len(self._seen)), np.int32)
        if shown is not None:
            table[: self.horizon - lag] = shown[lag:, self._seen]
        else:
            states, places = np.unique(self._seen, return_inverse=True)
            for step in range(lag, self.horizon):
                table[step - lag] = np.array([choose(step, state) for state in states])[places]
        hidden = self._after(blind)
        return _Translation(blanks, choices, hidden, table, solver.evaluate(hidden, table))


def _with_queues(plain: Tables, queues: int) -> Tables:
    """Return the MDP on pairs of a state and a queue, whose digits are actions, the next first."""
    _, states, actions = plain.means.shape
    state, longer = np.divmod(np.arange(states * queues * actions), queues * actions)
    taken, queue = np.divmod(longer, queues)  # `longer` is the queue with the choice at its end
    firsts = plain.rows[state * actions + taken]
    counts = plain.rows[state * actions + taken + 1] - firsts
    rows = np.repeat(np.arange(len(counts)), counts)
    outcomes = np.arange(len(rows)) + (firsts - counts.cumsum() + counts)[rows]
    return tables.from_outcomes(
        (1, states * queues, actions),
        rows,
        plain.chances[outcomes],
        plain.successors[outcomes] * queues + queue[rows],
        plain.rewards[outcomes],
        ends=plain.ends[outcomes],
    )
