"""Boosted trees on the linear part's residuals, used as far as they predict held-out rows.

Each busy action has trees of its own, and the others share some, which also see their features.
XGBoost grows them on each half of the rows. They are then copied into arrays, because XGBoost's own
prediction takes longer to start than a whole decision may. The copy relies on the layout of its
JSON, which a test compares with its predictions.
"""

import json
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from belated.core.arrays import Floats, Ints, sums_by
from belated.core.compiled import kernel
from belated.rewards.additive import Design
from belated.rewards.encoding import LEVELS, SLOPE, Blocks, search
from belated.rewards.sweep import Outcomes, derivatives

Inputs = NDArray[np.float32]

_FEWEST = 40  # rewards for a set of trees; half of fewer could not show a split to be real
_MOST_SETS = 32  # the most sets of trees, which bounds the time of a fit
_MOST_INPUTS = 128  # the commonest features of the action, and as many of the context, likewise
_ROUNDS = 20  # the trees are small and few, since they only correct the linear part
_XGBOOST_PARAMETERS = {
    "tree_method": "hist",
    "grow_policy": "lossguide",
    "max_leaves": 8,
    "max_bin": 32,
    "eta": 0.4,
    "reg_lambda": 5.0,
    "min_child_weight": 0.5,
    "colsample_bynode": 0.5,
    "base_score": 0.0,
    "nthread": 1,
    "verbosity": 0,
}
_SHARES = np.linspace(0, 1.5, 16)  # factors on the trees' output; the held-out rows choose one
_LEAST_GAIN = 2.0  # the held-out log likelihood that the trees must gain to count at all


class _Forest(NamedTuple):
    """Set s has the trees `roots[s]`. A node's right child follows its left."""

    roots: Ints
    lefts: Ints  # −1 at a leaf
    inputs: Ints
    values: Inputs  # a threshold, or a leaf's output


class Trees(NamedTuple):
    """A correction to the linear part's scores."""

    u_inputs: Ints
    x_inputs: Ints
    sets: Ints  # by the feature of an action's name; −1 for none
    forests: list[_Forest]  # one for each half of the rows
    share: float

    def predict(self, u: Any, x: Any, actions: Ints) -> Floats:
        """Return the correction for each row of u in each row of x, as (contexts, actions)."""
        inputs = _dense(u, self.u_inputs), _dense(x, self.x_inputs)
        first, second = (_walk_all(*forest, self.sets[actions], *inputs) for forest in self.forests)
        return (first + second) * (self.share / 2)


def fit(design: Design, outcomes: Outcomes, scores: Floats) -> Trees | None:
    """Return the trees, or None if the linear part does as well without them."""
    evidence = outcomes.targets if outcomes.binary else np.ones(len(scores))
    if design.x.shape[1] == 1 and len(design.u_blocks.shapes) == 2:
        return None  # there are only names
    sets = _sets(sums_by(design.actions, evidence, design.u.shape[1]))
    u_inputs, x_inputs = _inputs(design.u, design.u_blocks), _inputs(design.x, design.x_blocks)
    if sets.max() < 0 or not len(u_inputs) + len(x_inputs):
        return None
    u, x = _dense(design.u, u_inputs), _dense(design.x, x_inputs)
    row_sets, halves = sets[design.actions], np.random.default_rng(0).integers(2, size=len(scores))
    forests, held_out = [], np.zeros(len(scores))
    for half in range(2):
        parts = [(row_sets == one) & (halves == half) for one in range(sets.max() + 1)]
        grown = [
            _grow(np.c_[u[rows], x[rows]], outcomes.take(rows), scores[rows]) for rows in parts
        ]
        forests.append(forest := _forest(grown))
        others = np.flatnonzero(halves != half)
        held_out[others] = _walk(*forest, row_sets[others], u[others], x[others])
        gains = np.array([_log_likelihood(outcomes, scores + one * held_out) for one in _SHARES])
        if (gain := gains.max() - gains[0]) <= half * _LEAST_GAIN:
            return None
    return Trees(
        u_inputs, x_inputs, sets, forests, _SHARES[gains.argmax()] * (1 - _LEAST_GAIN / gain)
    )


def _sets(rewards: Floats) -> Ints:
    """Return each action's set of trees."""
    busiest = np.argsort(-rewards, kind="stable")[: _MOST_SETS - 1]
    busiest = busiest[rewards[busiest] >= max(_FEWEST, rewards.sum() / (2 * _MOST_SETS))]
    shared = rewards.sum() - rewards[busiest].sum() >= _FEWEST
    sets = np.full(len(rewards), len(busiest) if shared else -1)
    sets[busiest] = np.arange(len(busiest))
    return sets


def _inputs(features: Any, blocks: Blocks) -> Ints:
    """Return the commonest of the features that are plain numbers or text."""
    plain = np.flatnonzero(np.isin(blocks.shapes, [LEVELS, SLOPE]).repeat(np.diff(blocks.starts)))
    counts = np.bincount(features.indices, minlength=features.shape[1])[plain]
    return np.sort(plain[np.argsort(-counts, kind="stable")[:_MOST_INPUTS]])


def _dense(features: Any, inputs: Ints) -> Inputs:
    """Return some columns of a CSR array, faster than SciPy does for a single row."""
    return _columns(features.indptr, features.indices, features.data, inputs)


@kernel
def _columns(starts: Ints, features: Ints, values: Floats, inputs: Ints) -> Inputs:
    dense = np.zeros((len(starts) - 1, len(inputs)), np.float32)
    for row in range(len(dense)):
        for entry in range(starts[row], starts[row + 1]):
            place = search(inputs, 0, len(inputs), features[entry])
            if place < len(inputs) and inputs[place] == features[entry]:
                dense[row, place] = values[entry]
    return dense


def _grow(inputs: Inputs, outcomes: Outcomes, scores: Floats) -> list[dict[str, Any]]:
    """Return boosted trees, in XGBoost's JSON."""
    import xgboost  # slow to import, and many learners never need it

    def objective(corrections: Floats, _: object) -> tuple[Floats, Floats]:
        slopes, curvatures = derivatives(outcomes, scores + corrections).T
        # Where the linear part is sure and wrong, Newton's step would be far too long.
        return -slopes, np.maximum(curvatures, outcomes.binary * np.abs(slopes) / 10)

    rows = xgboost.DMatrix(inputs, nthread=1)
    booster = xgboost.Booster(_XGBOOST_PARAMETERS, [rows])
    for round in range(_ROUNDS):
        booster.update(rows, round, objective)
    saved = json.loads(booster.save_raw("json"))
    return list(saved["learner"]["gradient_booster"]["model"]["trees"])


def _forest(sets: list[list[dict[str, Any]]]) -> _Forest:
    trees = [tree for some in sets for tree in some]
    sizes = np.array([len(tree["left_children"]) for tree in trees])
    lefts, inputs, values = (
        np.concatenate([tree[part] for tree in trees])
        for part in ("left_children", "split_indices", "split_conditions")
    )
    roots = sizes.cumsum() - sizes
    lefts = np.where(lefts < 0, -1, lefts + roots.repeat(sizes))
    return _Forest(roots.reshape(len(sets), -1), lefts, inputs, values.astype(np.float32))


def _log_likelihood(outcomes: Outcomes, scores: Floats) -> float:
    targets, shown, weights, binary = outcomes
    if not binary:
        return float(-weights @ (targets - scores) ** 2 / 2)
    seen = shown / (1 + np.exp(-scores.clip(-30, 30)))
    return float(weights @ np.log(np.where(targets > 0, seen, 1 - seen)))


@kernel
def _walk(
    roots: Ints, lefts: Ints, inputs: Ints, values: Inputs, sets: Ints, u: Inputs, x: Inputs
) -> Floats:
    """Return the output for each row of u, whose set is in `sets`, with the same row of x."""
    totals = np.empty(len(u))
    for row in range(len(u)):
        totals[row] = _output(roots, lefts, inputs, values, sets[row], u[row], x[row])
    return totals


@kernel
def _walk_all(
    roots: Ints, lefts: Ints, inputs: Ints, values: Inputs, sets: Ints, u: Inputs, x: Inputs
) -> Floats:
    """Return the output for each row of u with every row of x, as (contexts, actions)."""
    totals = np.empty((len(x), len(u)))
    for row in range(len(x)):
        for a in range(len(u)):
            totals[row, a] = _output(roots, lefts, inputs, values, sets[a], u[a], x[row])
    return totals


@kernel
def _output(
    roots: Ints, lefts: Ints, inputs: Ints, values: Inputs, which: int, u: Inputs, x: Inputs
) -> float:
    total = 0.0
    for tree in range(roots.shape[1] if which >= 0 else 0):
        node = roots[which, tree]
        while lefts[node] >= 0:
            place = inputs[node]
            value = u[place] if place < len(u) else x[place - len(u)]
            node = lefts[node] + (value >= values[node])
        total += values[node]
    return total
