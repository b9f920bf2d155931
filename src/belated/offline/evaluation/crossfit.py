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
Advance = Callable[[float], None]  # is told of each fit

_ROOM, _ROOM_IN_VALUES = 100_000, 3_000_000  # of one fit: decisions, and the values of their keys
_RIVALS = 3  # actions that were not taken, as negative examples beside each that was
_CELLS = 500_000  # that are predicted or encoded at once
_SHUFFLED = 500  # contexts of each fold, to find the drivers


class Predictions(NamedTuple):
    """What the reward model says of decisions that it did not see."""

    means: Table
    losses: dict[str, float]  # the reward that the choice would lose without each key


def rewards(feedback: Feedback, advance: Advance) -> Predictions:
    """Predict every action's reward for each decision."""
    rng, actions = stream(0, "rewards"), of_actions(feedback.names)
    times = -np.minimum(feedback.log.decisions["watched"].to_numpy(), feedback.window)
    means, losses = np.zeros(feedback.offered.shape, np.float32), Counter[str]()
    luck, room = rng.random(feedback.size), _room(feedback.contexts)
    for seen, unseen in _splits(feedback):
        kept, weights = thinned(feedback.actions[seen], feedback.rewarded[seen], luck[seen], room)
        rows = seen[kept]
        named = feedback.contexts.take(rows), actions.take(feedback.actions[rows])
        decisions = Decisions(*named, times[rows], feedback.rewards.take(rows), weights)
        model = RewardModel(decisions, 0.0, feedback.window, half_life=math.inf)
        for part in _slices(unseen, feedback):
            found = model.estimates(feedback.contexts.take(part), actions).means
            means[part] = np.nan_to_num(found)
        some = feedback.contexts.take(rng.permutation(unseen)[:_SHUFFLED])
        losses.update(drivers(model, some, actions, rng))
        advance(1)
    return Predictions(means, dict(losses))


def propensities(feedback: Feedback, advance: Advance) -> Table:
    """Predict the chance that the logging policy gave each action, as if being taken were a reward.

    Beside the context, the model knows the decision's time, since logging policies change.
    """
    rng, actions = stream(0, "propensities"), of_actions(feedback.names)
    clock, table = _clock(feedback), np.zeros(feedback.offered.shape, np.float32)
    rivals, visits = min(_RIVALS, len(feedback.names) - 1), _telling_visits(feedback)

    def known(rows: Ints) -> Values:
        return feedback.contexts.take(rows).beside(clock.take(rows))

    for seen, unseen in _splits(feedback):
        rows = rng.permutation(seen)
        turns = pl.DataFrame({"who": feedback.subjects[rows]}).select(
            pl.cum_count("who").over("who")
        )
        rows = rows[turns["who"].to_numpy() <= visits][: _room(feedback.contexts) // (1 + rivals)]
        places, chosen, weights = _examples(feedback, rows, rivals, rng)
        taken = chosen == feedback.actions[places]
        ones = Ragged(np.append(0, taken.cumsum()), np.tile([0.0, 1.0], (taken.sum(), 1)))
        examples = Decisions(
            known(places), actions.take(chosen), np.zeros(len(places)), ones, weights
        )
        model = RewardModel(examples, 1.0, 1.0, half_life=math.inf)
        for part in _slices(unseen, feedback):
            chances = (model.estimates(known(part), actions).means + 1e-9) * feedback.offered[part]
            table[part] = chances / chances.sum(axis=1, keepdims=True)
        advance(1)
    return table


def of_taken(feedback: Feedback, table: Table) -> Floats:
    """Return the fitted propensity of each action taken.

    It is kept above a floor, in proportion to the action's share, which falls as 1/(√n log n). So
    the bias of clipping shrinks faster than the interval does.
    """
    count, actions = feedback.size, feedback.actions
    shares = sums_by(actions, np.ones(count)) / feedback.offered.sum(axis=0)
    floor = min(10 / (math.sqrt(count) * math.log(count)), 1) * shares[actions]
    return np.asarray(np.maximum(table[np.arange(count), actions], floor))


def _splits(feedback: Feedback) -> Iterator[tuple[Ints, Ints]]:
    for fold in np.unique(feedback.folds):
        yield np.flatnonzero(feedback.folds != fold), np.flatnonzero(feedback.folds == fold)


def _telling_visits(feedback: Feedback) -> float:
    """Return how many of a subject's decisions are worth fitting: 1 over their actions' kappa.

    Where a subject keeps one action, more would let the trees learn who it is from its context.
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


def _room(contexts: Values) -> int:
    return min(_ROOM, _ROOM_IN_VALUES // _width(contexts))


def _slices(rows: Ints, feedback: Feedback) -> list[Ints]:
    cells = len(rows) * max(len(feedback.names), _width(feedback.contexts))
    return np.array_split(rows, 1 + cells // _CELLS)


def _clock(feedback: Feedback) -> Values:
    """Return when each decision was made, and whether by a policy that logged its propensity."""
    rows = feedback.log.decisions
    # No key of a user's starts with a NUL.
    columns = {"\0time": rows["decided"]} if "decided" in rows else {}
    if "probability" in rows:
        columns["\0logged"] = rows["probability"].is_not_null()
    return of_table(pl.DataFrame(columns), len(rows))


def _examples(
    feedback: Feedback, rows: Ints, rivals: int, rng: np.random.Generator
) -> tuple[Ints, Ints, Floats]:
    """Return rows, actions and weights: each action taken, and a sample of the others offered."""
    offered, taken = feedback.offered[rows], feedback.actions[rows]
    order = np.where(offered, rng.random(offered.shape, np.float32), 2)
    order[np.arange(len(rows)), taken] = -1
    chosen = order.argsort(axis=1)[:, : 1 + rivals]
    weights = np.ones(chosen.shape)
    weights[:, 1:] = np.maximum((offered.sum(axis=1, keepdims=True) - 1) / rivals, 1)
    real = np.take_along_axis(offered, chosen, axis=1)
    return rows.repeat(1 + rivals)[real.ravel()], chosen[real], weights[real]
