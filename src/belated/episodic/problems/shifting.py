"""The textbook adversary: what has paid worst comes to pay best, and nothing else gives it away."""

import numpy as np

from belated.core import memory, seeds
from belated.core.errors import BelatedError
from belated.core.mdp import tables
from belated.core.options import Count, Seed, Whole, checked
from belated.episodic import solver
from belated.episodic.problems.tabular import Tabular
from belated.episodic.types import AnyPolicy, Episode

_POOR, _STEADY, _RICH = 0.1, 0.5, 0.9  # evenly spaced, and none of them free of noise


class Shifting:
    """One MDP for `switch` episodes, and then another that differs in its rewards alone."""

    optimum: float | None = None  # it depends on the run's length: see `hindsight`

    def __init__(self, early: Tabular, late: Tabular, switch: int) -> None:
        self.early, self.late, self.switch = early, late, switch
        self.env, self.features, self.horizon = early.env, early.features, early.horizon
        self._played = 0

    def play(self, policy: AnyPolicy, rng: np.random.Generator) -> tuple[Episode, float]:
        """Return the next episode, and the policy's exact value under that episode's rewards."""
        played = (self.early if self._played < self.switch else self.late).play(policy, rng)
        self._played += 1
        return played

    def hindsight(self, episodes: int) -> float:
        """Return the most that one fixed policy could earn in the first `episodes`.

        A value is linear in the rewards, so that policy is the optimal one for their sum.
        """
        early = min(episodes, self.switch)
        means = early * self.early.tables.means + (episodes - early) * self.late.tables.means
        return solver.solve(self.early.tables._replace(means=means), np.empty_like(self.early.best))


@checked
def shifting(
    states: Count = 3,
    actions: Count = 3,
    horizon: Count = 3,
    switch: Whole = 500,
    *,
    seed: Seed = 0,
) -> Shifting:
    """A random MDP in which an oblivious adversary turns a poor action into the best.

    In each state one action is steady and the rest are poor, until one of those becomes rich after
    `switch` episodes. Each state scales its rewards, so it also matters where an action leads.
    """
    if actions < 2:
        raise BelatedError("actions should be at least 2, a steady one and one that shifts, not 1")
    memory.require(12 * states**2 * actions, f"the tables of {states:,} states", "use fewer states")
    rng = seeds.stream(seed, "problem")
    transitions = rng.dirichlet(np.ones(states), (1, states, actions))
    roles = rng.random((1, states, actions)).argsort()
    worth = rng.uniform(0.5, 1, (1, states, 1))
    before = np.where(roles == 0, _STEADY, _POOR)
    early, late = (
        Tabular(tables.from_dense(transitions, worth * means, bernoulli=True), horizon)
        for means in (before, np.where(roles == 1, _RICH, before))
    )
    return Shifting(early, late, switch)
