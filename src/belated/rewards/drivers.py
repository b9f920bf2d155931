"""Which keys drive a model's choices, by permutation importance."""

from collections import defaultdict

import numpy as np

from belated.core.arrays import Floats, Ints
from belated.rewards.columns import EMBEDDING, Ragged, Values
from belated.rewards.model import RewardModel

_MOST_KEYS = 200  # the commonest; each costs a prediction for every context


def drivers(
    model: RewardModel,
    contexts: Values,
    actions: Values,
    rng: np.random.Generator,
    costs: Floats | float = 0.0,
) -> dict[str, float]:
    """Return the expected reward that the best choice loses, by the model, if a key is shuffled.

    A key that moves every action alike changes no choice, and so loses nothing.
    """
    if not model.informed:
        return {}
    ids = defaultdict[str, list[int]](list)  # a list of tags has one for each tag
    found, counts = np.unique(contexts.entries.data[:, 0].astype(np.int64), return_counts=True)
    for id in found[np.argsort(-counts, kind="stable")].tolist():
        ids[contexts.key(id)].append(id)
    means, places = model.estimates(contexts, actions).means - costs, rng.permutation(contexts.size)
    losses = {}
    for key in [*ids][:_MOST_KEYS]:
        moved = model.estimates(_moved(contexts, ids[key], places), actions).means
        chosen = (moved - costs).argmax(axis=1)
        losses[key] = float((means.max(axis=1) - means[np.arange(len(means)), chosen]).mean())
    return losses


def _moved(contexts: Values, ids: list[int], places: Ints) -> Values:
    """Return the contexts with row i's values of some keys in row `places[i]`."""
    entries, rows = contexts.entries.data, contexts.entries.rows
    rows = np.where(np.isin(entries[:, 0], ids), places[rows], rows)
    order = rows.argsort(kind="stable")
    starts = np.append(0, np.bincount(rows, minlength=contexts.size).cumsum())
    lengths = np.where(entries[:, 0] % 4 == EMBEDDING, entries[:, 1], 0).astype(np.int64)
    numbers = Ragged(np.append(0, lengths.cumsum()), contexts.embeddings.data).take(order)
    embeddings = Ragged(numbers.starts[starts], numbers.data)
    return Values(Ragged(starts, entries[order]), embeddings, contexts.keys)
