"""The linear part: a Bayesian additive model η = uᵀWx, with spike-and-slab priors on its terms.

u is an action's features and x a context's. A term is the part of W that joins one block of u to
one block of x. The posterior is approximated as independent between terms (mean field), so a fit
costs a few passes over the features, however many they are.
"""

from typing import Any, NamedTuple

import numpy as np

from belated.core.arrays import Bools, Floats, Ints
from belated.core.compiled import kernel
from belated.rewards.encoding import BEND, COORDINATE, LEVELS, NAMES, SLOPE, Blocks
from belated.rewards.sweep import BASE, LINEAR, MEAN, OWN, SQUARE, Outcomes, Table, Terms, sweep

_SWEEPS = 7  # the most passes over the terms, which bounds the time of a fit
_TOLERANCE = 0.01  # the root mean square change of the scores at which to stop sooner
_UNLIKELY = 0.1  # the inclusion probability under which a term is updated less often
_RECHECK_EVERY = 3  # such a term is updated once in this many sweeps
_NOISE_ROWS = 4  # the weight, in residuals, of the prior that the noise has unit variance
_INTERCEPT_VARIANCE = 9.0  # the prior variance of the offset that all actions share

MOST_TERMS = 4096  # a term costs a pass over its rows in every sweep, so this bounds a fit's time
# The values of a term's deviation τ, in log-odds or in deviations of the amounts. The first is the
# spike, "no effect".
_SCALES = np.array([0, 0.15, 0.45, 1.1, 2.7])
_SLAB = np.array([0, 0.01, 0.7, 0.27, 0.02])  # the prior of τ, given that the term matters
# A factor on τ for each shape of block, in the order of `encoding`'s shapes.
_SHAPE_SCALES = np.array([1, 1, 1, 0.6, 0.6, 0.5, 0.5, 0.2])
# A factor on the prior inclusion probability, likewise. Finer detail is less likely to matter.
_SHAPE_INCLUSION = np.array([1, 1, 1, 1, 0.9, 0.5, 0.5, 0.5])
# The prior inclusion probability of a term that is the only one of its kind, by whether it is
# common to all actions, is crossed with their names, or is crossed with their features.
_INCLUSION = np.array([0.3, 0.95, 0.5])
# The chance that a term matters because another term of its key does, likewise.
_INCLUSION_WITH_KEY = np.array([0.2, 0.5, 0.5])
_CROWDING = 0.1  # `_INCLUSION` is divided by 1 plus this for each other term of the same kind
# A factor on `_INCLUSION` for amounts, which depend on fewer keys than rates do.
_AMOUNT_INCLUSION = 0.05
_INCLUSION_STRENGTH = 0.1  # the weight of `_INCLUSION`, as a share of the terms of a kind
_SLAB_STRENGTH = 6.0  # the weight of `_SLAB`, in terms
# With more actions or values than this, a sum-to-zero constraint tells little and is slow.
_MOST_BALANCED = 32
# The grid for the deviation of the actions' own offsets.
_SPREADS = np.array([0.04, 0.1, 0.22, 0.5, 1, 2])
# The prior over that grid: one row for amounts, and one for rates.
_SPREAD_PRIOR = np.array([[0.4, 0.17, 0.11, 0.22, 0.07, 0.03], [1e-9, 0.6, 0.17, 0.13, 0.07, 0.03]])
_FIRST_SPREAD = 0.2  # the deviation that the first sweep assumes


class Design(NamedTuple):
    """The features of some decisions, as CSR arrays, and the pairs of blocks that are terms."""

    u: Any
    x: Any
    u_blocks: Blocks
    x_blocks: Blocks
    terms: Ints
    actions: Ints  # the index of the feature for each decision's action name
    times: Floats

    def take(self, rows: Ints) -> "Design":
        """Return some rows."""
        parts = {name: getattr(self, name)[rows] for name in ("u", "x", "actions", "times")}
        return self._replace(**parts)


class Scores(NamedTuple):
    """The posterior of η for each action in each context. All are (contexts, actions)."""

    means: Floats
    variances: Floats  # without the part in `common`
    common: Floats  # the variance of the context's effect on all actions alike


class Additive(NamedTuple):
    """The posterior of W."""

    w: Floats  # (x's features, u's features, 5), whose last axis is MEAN, BASE, LINEAR, SQUARE, OWN

    @property
    def new_action_variance(self) -> float:
        """The variance of the offset of an action that has not been seen."""
        return float(self.w[0, 1, BASE])

    def predict(self, u: Any, x: Any) -> Scores:
        """Return the score of each row of u in each row of x."""
        found = _predict(self.w, u.indptr, u.indices, u.data, x.indptr, x.indices, x.data)
        return Scores(found[0], found[1], found[2])

    def averaged_out(self, u: Any, x: Any) -> Floats:
        """Return, by action, the mean of its variances over contexts less that of its mean."""
        spread = x.power(2).mean(axis=0) - x.mean(axis=0) ** 2
        return np.asarray(u.power(2)[:, 1:] @ (spread @ self.w[:, 1:, OWN]))


def fit(design: Design, outcomes: Outcomes, shifts: Floats) -> tuple[Additive, Floats, Outcomes]:
    """Return the posterior, each row's score, and the outcomes weighted by the noise found.

    Row i has the score uᵀWx + shifts[i]. Targets that are not binary have about unit variance.
    """
    u, x = Table.of(design.u, design.u_blocks.starts), Table.of(design.x, design.x_blocks.starts)
    targets, shown, weights, binary = outcomes
    priors = _Priors(design.u_blocks, design.x_blocks, design.terms, binary)
    w = np.zeros((x.firsts[-1], u.firsts[-1], 5))
    if binary:
        rate = min(float((weights @ targets + 0.5) / (weights @ shown + 1)), 0.99)
        w[0, 0, MEAN] = np.log(rate / (1 - rate))
    scores, names = w[0, 0, MEAN] + shifts, priors.names
    for round in range(_SWEEPS):
        if not binary:
            squares = _NOISE_ROWS + weights @ (targets - scores) ** 2
            outcomes = outcomes._replace(weights=weights * (_NOISE_ROWS + weights.sum()) / squares)
        due = (priors.inclusion > _UNLIKELY) | (design.terms[:, 1] == 0)
        before, spread = scores.copy(), priors.spread
        due = np.flatnonzero(due | (round % _RECHECK_EVERY == 0))
        sweep(u, x, outcomes, priors.terms, due, w, scores)
        if round > 1 and np.mean((scores - before) ** 2) < _TOLERANCE**2:
            break
        # Each term adds its own uncertainty to that of an action's offset.
        alone = _without_prior(w[0, names, OWN], spread)
        added = _without_prior(w[0, names, OWN] + w[x.firsts[1:-1], names, BASE], spread) - alone
        alone += np.maximum(added, 0).sum(axis=0)
        priors.update_spread(w[0, names, MEAN] * (1 + alone / spread**2), alone)
        priors.update_inclusion()

    alone = _without_prior(w[0, names, OWN], spread)
    w[0, :, BASE] = w[0, :, OWN] + w[1:, :, BASE].sum(axis=0)
    w[0, :, LINEAR:] = 0.0
    # An action that is shrunk towards the common offset shares that offset's variance.
    common = 1 / (1 / _INTERCEPT_VARIANCE + (1 / (alone + spread**2)).sum())
    w[0, names, BASE] += common * (alone / (alone + spread**2)) ** 2
    return Additive(w), scores, outcomes


def _without_prior(variances: Floats, spread: float) -> Floats:
    """Return the variances that the data alone give, from those under a prior of this deviation."""
    return 1 / np.maximum(1 / np.maximum(variances, 1e-300) - spread**-2, 1e-9)


@kernel
def _predict(
    w: Floats,
    u_starts: Ints, u_features: Ints, u: Floats,
    x_starts: Ints, x_features: Ints, x: Floats,
) -> Floats:  # fmt: skip
    found = np.zeros((3, len(x_starts) - 1, len(u_starts) - 1))
    means, variances = np.empty(w.shape[1]), np.empty(w.shape[1])  # by feature of u
    for row in range(len(x_starts) - 1):
        for f in range(len(means)):
            means[f], variances[f] = 0.0, w[0, f, BASE]
        for entry in range(x_starts[row], x_starts[row + 1]):
            cells, value = w[x_features[entry]], x[entry]
            for f in range(len(means)):
                means[f] += cells[f, MEAN] * value
                variances[f] += (cells[f, LINEAR] + cells[f, SQUARE] * value) * value
        for action in range(len(u_starts) - 1):
            for entry in range(u_starts[action], u_starts[action + 1]):
                f = u_features[entry]
                found[0, row, action] += u[entry] * means[f]
                found[1 if f else 2, row, action] += u[entry] ** 2 * max(variances[f], 0.0)
    return found


def blocks_of_terms(u: Blocks, x: Blocks, alone: int) -> tuple[Ints, Ints]:
    """Return the pairs of blocks that are terms, and those past `MOST_TERMS`, each as (n, 2).

    The context's key `alone` is crossed with no action, and so moves every action alike.
    """
    left, right = u.shapes[:, None], x.shapes
    plain = (left <= NAMES) | (right == 0)
    crossed = (np.maximum(left, right) <= SLOPE) | ((left == LEVELS) & (right < COORDINATE))
    a, c = np.nonzero((plain | crossed) & ((left == 0) | (x.keys != alone)))
    left, right = u.shapes[a], x.shapes[c]
    order = np.lexsort((right, ~plain[a, c], _is_curved(right), c > 0))
    kept, dropped = order[:MOST_TERMS], order[MOST_TERMS:]
    # Features that actions share come before their names, which then explain only the rest.
    kept = kept[np.lexsort((c[kept], right[kept], a[kept], left[kept] == NAMES))]
    return np.c_[a[kept], c[kept]], np.c_[a[dropped], c[dropped]]


def _is_curved(shapes: Ints) -> Bools:
    return (shapes >= BEND) & (shapes < COORDINATE)


class _Priors:
    """The terms of one fit, with priors that are learned between sweeps by empirical Bayes.

    Terms of one kind, such as those of a name and a number's bend, learn their prior from each
    other. So among 30 keys that mean nothing a term needs strong evidence, and among 30 that all
    matter it needs none. A term is also likelier where another term of its key matters.
    """

    def __init__(self, u: Blocks, x: Blocks, blocks: Ints, binary: bool) -> None:
        a, c = blocks.T
        left, right = u.shapes[a], x.shapes[c]
        [self._names] = np.flatnonzero((left == NAMES) & (c == 0))
        self.names = slice(*u.starts[a[self._names] :][:2])  # their features
        self._binary, self._side = binary, np.minimum(left, LEVELS)
        kinds = np.where(left == SLOPE, LEVELS, left) * 8 + np.where(right == SLOPE, LEVELS, right)
        _, self._kinds, sizes = np.unique(kinds, return_inverse=True, return_counts=True)
        self._others = sizes[self._kinds] - 1
        self._keys = np.where(c > 0, x.groups[c], len(x.groups) + u.groups[a])
        # A lone number may well be curved. Few among many are, and looking for that costs much.
        shapes = np.maximum(left, right)
        self._detail = _SHAPE_INCLUSION[shapes] / (1 + _is_curved(shapes) * self._others)
        self._first = self._detail * _INCLUSION[self._side] / (1 + _CROWDING * self._others)
        self._first *= 1 if binary else _AMOUNT_INCLUSION

        scales = _SCALES * (_SHAPE_SCALES[left] * _SHAPE_SCALES[right])[:, None]
        scales[self._names] = _FIRST_SPREAD
        few = 2 <= self.names.stop - self.names.start - 1 <= _MOST_BALANCED
        balanced = few & (left == NAMES) & (c > 0) & (np.diff(x.starts)[c] <= _MOST_BALANCED)
        self.terms = Terms(blocks, balanced, scales, np.empty(scales.shape), np.zeros(scales.shape))
        self._set(self._first, _SLAB)

    @property
    def inclusion(self) -> Floats:
        """The posterior probability that each term matters."""
        return np.asarray(self.terms.posteriors[:, 1:].sum(axis=1))

    @property
    def spread(self) -> float:
        """The prior deviation of an action's own offset."""
        return float(self.terms.scales[self._names, 0])

    def update_inclusion(self) -> None:
        """Set each term's prior from the other terms' posteriors."""
        posteriors = self.terms.posteriors
        pooled = np.zeros((self._kinds.max() + 1, len(_SCALES)))
        np.add.at(pooled, self._kinds, posteriors)
        others = np.maximum(pooled[self._kinds] - posteriors, 0) * (_SCALES > 0)
        found, strength = others.sum(axis=1), _INCLUSION_STRENGTH * (1 + self._others)
        chances = (found + strength * self._first) / (self._others + strength)
        absent = np.log(np.maximum(1 - self.inclusion, 1e-9))
        key_matters = 1 - np.exp(np.bincount(self._keys, absent)[self._keys] - absent)
        chances += (1 - chances) * _INCLUSION_WITH_KEY[self._side] * self._detail * key_matters
        self._set(chances, (others + _SLAB_STRENGTH * _SLAB) / (found + _SLAB_STRENGTH)[:, None])

    def update_spread(self, estimates: Floats, variances: Floats) -> None:
        """Set the spread from what the data alone say of each action's offset."""
        precisions = 1 / (variances + _SPREADS[:, None] ** 2)
        total = precisions.sum(axis=1)
        errors = estimates - (precisions @ estimates / total)[:, None]
        evidence = ((np.log(precisions) - precisions * errors**2).sum(axis=1) - np.log(total)) / 2
        chances = np.exp(evidence - evidence.max()) * _SPREAD_PRIOR[int(self._binary)]
        self.terms.scales[self._names] = np.exp(np.average(np.log(_SPREADS), weights=chances))

    def _set(self, chances: Floats, slab: Floats) -> None:
        chances = chances.clip(1e-9, 0.999)
        self.terms.priors[:] = chances[:, None] * slab
        self.terms.priors[:, 0] = 1 - chances
