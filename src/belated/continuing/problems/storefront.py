"""The advertising example of Mondal and Aggarwal, with numbers of our own."""

import numpy as np

from belated.continuing.problems.tabular import Tabular, require_room
from belated.continuing.types import Arrival, Feedback
from belated.core import seeds
from belated.core.mdp import tables
from belated.core.options import Count, Seed, checked

_RANDOM_MOVE = 0.2  # the chance of moving to any category, whatever the ad


@checked
def storefront(
    categories: Count = 6,
    *,
    feedback: Feedback = "per-state",
    arrival: Arrival = "spread",
    seed: Seed = 0,
) -> Tabular:
    """A shop: an ad can sell the category being browsed, or steer to one that sells better.

    The state is the category browsed, and the action is the category advertised. A sale pays 1.
    """
    require_room(categories, categories)
    rng, same = seeds.stream(seed, "problem"), np.eye(categories)
    appeal = rng.uniform(0.1, 0.7, categories)  # the chance of a sale under the category's own ad
    relevance = np.maximum(rng.uniform(0.2, 0.9, same.shape), same)
    steer = rng.uniform(0.1, 0.7, (*same.shape, 1))
    moves = steer * same[None] + (1 - steer) * same[:, None]
    transitions = (1 - _RANDOM_MOVE) * moves + _RANDOM_MOVE / categories
    mdp = tables.from_dense(transitions[None], (appeal[:, None] * relevance)[None], bernoulli=True)
    return Tabular(mdp, feedback=feedback, arrival=arrival)
