"""Which terms an additive model has, and how likely each is to matter.

Terms of one kind, such as those of a name and a number's bend, learn their prior from each other.
So among 30 keys that mean nothing a term needs strong evidence, and among 30 that all matter it
needs none. A term is also likelier where another term of its key matters.
"""

import numpy as np

from belated.core.arrays import Bools, Floats, Ints
from belated.rewards.encoding import BEND, COORDINATE, LEVELS, NAMES, SLOPE, Blocks
from belated.rewards.sweep import Terms

MOST_TERMS = 4096
# τ, in log-odds or in deviations of the amounts, and its prior where a term matters.
_SCALES, _SLAB = np.array([0, 0.15, 0.45, 1.1, 2.7]), np.array([0, 0.01, 0.7, 0.27, 0.02])
# By the shape of a block: a factor on τ, and one on the chance of mattering.
_UNITS = np.array([1, 1, 1, 0.6, 0.6, 0.5, 0.5, 0.2])
_DETAIL = np.array([1, 1, 1, 1, 0.9, 0.5, 0.5, 0.5])
# By whether a term is the same for all actions, has their names, or has their features: the chance
# that it matters if it is alone of its kind, and the chance that another term of its key brings.
_ALONE, _KIN = np.array([0.3, 0.95, 0.5]), np.array([0.2, 0.5, 0.5])
_CROWDING = 0.1  # for each other term of its kind, by which the first of those falls
_AMOUNTS = 0.05  # of that again, for amounts, which depend on less than rates do
_FIRMNESS, _SLAB_FIRMNESS = 0.1, 6.0  # of those priors, as a share of the terms and as a number
_MOST_BALANCED = 32  # actions or values; with more, balance tells little and costs much
# The spread of the actions' own offsets, its prior for amounts and for rates, and its first value.
_SPREADS = np.array([0.04, 0.1, 0.22, 0.5, 1, 2])
_SPREAD_PRIOR = np.array([[0.4, 0.17, 0.11, 0.22, 0.07, 0.03], [1e-9, 0.6, 0.17, 0.13, 0.07, 0.03]])
_FIRST_SPREAD = 0.2


def blocks_of_terms(u: Blocks, x: Blocks, alone: int) -> tuple[Ints, Ints]:
    """Return the pairs of blocks that are terms, and those that there was no room for.

    The context's key `alone` moves every action alike.
    """
    left, right = u.shapes[:, None], x.shapes
    plain = (left <= NAMES) | (right == 0)
    crossed = (np.maximum(left, right) <= SLOPE) | ((left == LEVELS) & (right < COORDINATE))
    a, c = np.nonzero((plain | crossed) & ((left == 0) | (x.keys != alone)))
    left, right = u.shapes[a], x.shapes[c]
    urgency = np.lexsort((right, ~plain[a, c], _is_curved(right), c > 0))
    kept, dropped = urgency[:MOST_TERMS], urgency[MOST_TERMS:]
    # What many actions share goes before their names, which then take only what is left.
    kept = kept[np.lexsort((c[kept], right[kept], a[kept], left[kept] == NAMES))]
    return np.c_[a[kept], c[kept]], np.c_[a[dropped], c[dropped]]


def _is_curved(shapes: Ints) -> Bools:
    return (shapes >= BEND) & (shapes < COORDINATE)


class Priors:
    """The terms of one fit, with priors that follow what it finds."""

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
        self._detail = _DETAIL[shapes] / (1 + _is_curved(shapes) * self._others)
        self._first = self._detail * _ALONE[self._side] / (1 + _CROWDING * self._others)
        self._first *= 1 if binary else _AMOUNTS

        scales = _SCALES * (_UNITS[left] * _UNITS[right])[:, None]
        scales[self._names] = _FIRST_SPREAD
        few = 2 <= self.names.stop - self.names.start - 1 <= _MOST_BALANCED
        balanced = few & (left == NAMES) & (c > 0) & (np.diff(x.starts)[c] <= _MOST_BALANCED)
        self.terms = Terms(blocks, balanced, scales, np.empty(scales.shape), np.zeros(scales.shape))
        self._set(self._first, _SLAB)

    @property
    def relevance(self) -> Floats:
        """The posterior chance that each term matters."""
        return np.asarray(self.terms.posteriors[:, 1:].sum(axis=1))

    @property
    def spread(self) -> float:
        """The prior deviation of an action's own offset."""
        return float(self.terms.scales[self._names, 0])

    def follow_terms(self) -> None:
        """Set each term's prior from the other terms' posteriors."""
        posteriors = self.terms.posteriors
        pooled = np.zeros((self._kinds.max() + 1, len(_SCALES)))
        np.add.at(pooled, self._kinds, posteriors)
        others = np.maximum(pooled[self._kinds] - posteriors, 0) * (_SCALES > 0)
        found, firmness = others.sum(axis=1), _FIRMNESS * (1 + self._others)
        chances = (found + firmness * self._first) / (self._others + firmness)
        absent = np.log(np.maximum(1 - self.relevance, 1e-9))
        kin = 1 - np.exp(np.bincount(self._keys, absent)[self._keys] - absent)
        chances += (1 - chances) * _KIN[self._side] * self._detail * kin
        self._set(chances, (others + _SLAB_FIRMNESS * _SLAB) / (found + _SLAB_FIRMNESS)[:, None])

    def follow_offsets(self, estimates: Floats, variances: Floats) -> None:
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
