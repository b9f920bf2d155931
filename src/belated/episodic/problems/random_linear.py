"""A linear MDP drawn at random."""

import numpy as np

from belated.core import memory, seeds, tables
from belated.core.options import Count, Seed, checked
from belated.episodic.problems.tabular import Tabular
from belated.features.maps import Table

# Uniform draws from a simplex all lie near its centre, which would leave little to learn.
_CONCENTRATION = 0.3


@checked
def random_linear(
    states: Count = 50, actions: Count = 10, dim: Count = 10, horizon: Count = 10, *, seed: Seed = 0
) -> Tabular:
    """A random linear MDP: each pair is a mix of `dim` anchors.

    At each step, each anchor has a Bernoulli reward with a uniform mean, and a law of next states.
    """
    memory.require(
        states * (8 * horizon * actions * states + (2 * actions + horizon) * dim),
        f"the tables of {states:,} states, {actions:,} actions and {horizon:,} steps",
        "use fewer",
    )
    rng = seeds.stream(seed, "problem")
    features = rng.dirichlet(np.full(dim, _CONCENTRATION), (states, actions))
    anchor_laws = rng.dirichlet(np.full(states, _CONCENTRATION), (horizon, 1, dim))
    rewards = np.einsum("sad,hd->hsa", features, rng.random((horizon, dim)))
    mdp = tables.from_dense(features @ anchor_laws, rewards, bernoulli=True)
    return Tabular(mdp, horizon, Table(features))
