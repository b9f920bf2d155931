"""Cross-fitted rewards and propensities: each fold is predicted by a model of the other folds."""

import math
from collections import Counter
from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from belated.core.arrays import Floats, Ints, sums_by
from belated.core.seeds import stream
from belated.offline.evaluation.feedback import Feedback
from belated.rewards.columns import Decisions, Ragged, Values, of_actions, of_table
from belated.rewards.drivers import drivers
from belated.rewards.model import RewardModel
from belated.rewards.sample import thinned

Table = NDArray[np.float32]  # (decisions, actions)
Advance = Callable[[float], None]  # is called after each fit, for a progress bar

_MOST_ROWS = 100_000  # the rows that one fit reads, which bounds its time
_MOST_VALUES = 3_000_000  # the context values that one fit reads, which bounds its memory
_NEGATIVES = 3  # actions that were not taken, sampled beside each one that was
_BATCH_CELLS = 500_000  # the cells that are predicted or encoded at once
_IMPORTANCE_ROWS = 500  # contexts of each fold, for the permutation importance


class Predictions(NamedTuple):
    """The reward model's out-of-fold predictions."""

    means: Table
    losses: dict[str, float]  # each key's permutation importance, in reward lost


def rewards(feedback: Feedback, advance: Advance) -> Predictions:
    """Predict every action's reward for each decision."""
    rng, actions = stream(0, "rewards"), of_actions(feedback.names)
    times = -np.minimum(feedback.log.decisions["watched"].to_numpy(), feedback.window)
    means, losses = np.zeros(feedback.offered.shape, np.float32), Counter[str]()
    draws, room = rng.random(feedback.size), _most_rows(feedback.contexts)
    for train, test in _splits(feedback):
        kept, weights = thinned(
            feedback.actions[train], feedback.rewarded[train], draws[train], room
        )
        rows = train[kept]
        named = feedback.contexts.take(rows), actions.take(feedback.actions[rows])
        decisions = Decisions(*named, times[rows], feedback.rewards.take(rows), weights)
        model = RewardModel(decisions, 0.0, feedback.window, half_life=math.inf)
        for part in _slices(test, feedback):
            found = model.estimates(feedback.contexts.take(part), actions).means
            means[part] = np.nan_to_num(found)
        some = feedback.contexts.take(rng.permutation(test)[:_IMPORTANCE_ROWS])
        losses.update(drivers(model, some, actions, rng))
        advance(1)
    return Predictions(means, dict(losses))


def propensities(feedback: Feedback, advance: Advance) -> Table:
    """Predict the logging policy's probability of each action, as (decisions, actions).

    The reward model serves as the classifier, with a reward of 1 for the action that was taken.
    Beside the context, it knows the decision's time, since logging policies change.
    """
    rng, actions = stream(0, "propensities"), of_actions(feedback.names)
    clock, table = _time_features(feedback), np.zeros(feedback.offered.shape, np.float32)
    negatives, visits = min(_NEGATIVES, len(feedback.names) - 1), _rows_per_subject(feedback)

    def known(rows: Ints) -> Values:
        return feedback.contexts.take(rows).beside(clock.take(rows))

    for train, test in _splits(feedback):
        rows = rng.permutation(train)
        turns = pl.DataFrame({"who": feedback.subjects[rows]}).select(
            pl.cum_count("who").over("who")
        )
        rows = rows[turns["who"].to_numpy() <= visits][
            : _most_rows(feedback.contexts) // (1 + negatives)
        ]
        places, chosen, weights = _examples(feedback, rows, negatives, rng)
        taken = chosen == feedback.actions[places]
        ones = Ragged(np.append(0, taken.cumsum()), np.tile([0.0, 1.0], (taken.sum(), 1)))
        examples = Decisions(
            known(places), actions.take(chosen), np.zeros(len(places)), ones, weights
        )
        model = RewardModel(examples, 1.0, 1.0, half_life=math.inf)
        for part in _slices(test, feedback):
            chances = (model.estimates(known(part), actions).means + 1e-9) * feedback.offered[part]
            table[part] = chances / chances.sum(axis=1, keepdims=True)
        advance(1)
    return table


def of_taken(feedback: Feedback, table: Table) -> Floats:
    """Return the fitted propensity of each action taken.

    It is clipped at a floor, in proportion to the action's share, that falls as 1/(√n log n). So
    the bias of clipping shrinks faster than the interval does.
    """
    count, actions = feedback.size, feedback.actions
    shares = sums_by(actions, np.ones(count)) / feedback.offered.sum(axis=0)
    floor = min(10 / (math.sqrt(count) * math.log(count)), 1) * shares[actions]
    return np.asarray(np.maximum(table[np.arange(count), actions], floor))


def _splits(feedback: Feedback) -> Iterator[tuple[Ints, Ints]]:
    """Yield the training rows and the held-out rows of each fold."""
    for fold in np.unique(feedback.folds):
        yield np.flatnonzero(feedback.folds != fold), np.flatnonzero(feedback.folds == fold)


def _rows_per_subject(feedback: Feedback) -> float:
    """Return how many of a subject's decisions to fit: 1 over the kappa of their actions.

    Where a subject keeps one action, more rows would let the trees recognise it by its context.
    """

    def pairs(groups: Ints) -> float:
        counts = np.unique(groups, return_counts=True)[1]
        return float(counts @ (counts - 1))

    subjects, actions = feedback.subjects, feedback.actions
    by_chance = pairs(actions) / (feedback.size * (feedback.size - 1))
    alike = pairs(subjects * len(feedback.names) + actions) / (pairs(subjects) or 1)
    return round((1 - by_chance) / (alike - by_chance)) if alike > by_chance else math.inf


def _width(contexts: Values) -> int:
    """Return about how many numbers a context has."""
    return 1 + (len(contexts.entries.data) + len(contexts.embeddings.data) // 4) // contexts.size


def _most_rows(contexts: Values) -> int:
    return min(_MOST_ROWS, _MOST_VALUES // _width(contexts))


def _slices(rows: Ints, feedback: Feedback) -> list[Ints]:
    cells = len(rows) * max(len(feedback.names), _width(feedback.contexts))
    return np.array_split(rows, 1 + cells // _BATCH_CELLS)


def _time_features(feedback: Feedback) -> Values:
    """Return each decision's time, and whether its propensity was logged, as features."""
    rows = feedback.log.decisions
    # No key of a user's starts with a NUL.
    columns = {"\0time": rows["decided"]} if "decided" in rows else {}
    if "probability" in rows:
        columns["\0logged"] = rows["probability"].is_not_null()
    return of_table(pl.DataFrame(columns), len(rows))


def _examples(
    feedback: Feedback, rows: Ints, negatives: int, rng: np.random.Generator
) -> tuple[Ints, Ints, Floats]:
    """Return rows, actions and weights: each action taken, and a sample of the others offered."""
    offered, taken = feedback.offered[rows], feedback.actions[rows]
    order = np.where(offered, rng.random(offered.shape, np.float32), 2)
    order[np.arange(len(rows)), taken] = -1
    chosen = order.argsort(axis=1)[:, : 1 + negatives]
    weights = np.ones(chosen.shape)
    weights[:, 1:] = np.maximum((offered.sum(axis=1, keepdims=True) - 1) / negatives, 1)
    real = np.take_along_axis(offered, chosen, axis=1)
    return rows.repeat(1 + negatives)[real.ravel()], chosen[real], weights[real]
