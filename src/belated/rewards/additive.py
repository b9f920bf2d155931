"""The linear part: a Bayesian additive model η = uᵀWx, which finds the keys that matter.

u is an action's features and x a context's. The posterior is approximated as independent between
terms, so a fit costs a few passes over the features, however many they are.
"""

from typing import Any, NamedTuple

import numpy as np

from belated.core.arrays import Floats, Ints
from belated.core.compiled import kernel
from belated.rewards.encoding import Blocks
from belated.rewards.priors import Priors
from belated.rewards.sweep import Outcomes, Table, sweep
from belated.rewards.term import BASE, LINEAR, MEAN, OWN, SQUARE

_SWEEPS, _SETTLED = 7, 0.01  # at most, and the change of the scores at which to stop sooner
_UNLIKELY, _SECOND_LOOK = 0.1, 3  # a term with less of a chance is updated once in so many sweeps
_NOISE_ROWS = 4  # residuals that it takes to outweigh the first guess of the noise
_WIDEST = 9.0  # the variance of the common offset, before any evidence


class Design(NamedTuple):
    """The features of some decisions, as CSR arrays, and the pairs of blocks that are terms."""

    u: Any
    x: Any
    u_blocks: Blocks
    x_blocks: Blocks
    terms: Ints
    actions: Ints  # the feature of each one's name
    times: Floats

    def take(self, rows: Ints) -> "Design":
        """Return some rows."""
        parts = {name: getattr(self, name)[rows] for name in ("u", "x", "actions", "times")}
        return self._replace(**parts)


class Scores(NamedTuple):
    """The posterior of η for each action in each context. All are (contexts, actions)."""

    means: Floats
    variances: Floats  # less the next
    common: Floats  # the variance of the context's effect on all actions alike


class Additive(NamedTuple):
    """The posterior of W."""

    w: Floats  # (x's features, u's features, 5), with the parts that `term` names

    @property
    def newcomer(self) -> float:
        """The variance of the offset of an action that has not been seen."""
        return float(self.w[0, 1, BASE])

    def predict(self, u: Any, x: Any) -> Scores:
        """Return the score of each row of u in each row of x."""
        found = _predict(self.w, u.indptr, u.indices, u.data, x.indptr, x.indices, x.data)
        return Scores(found[0], found[1], found[2])

    def averaged_out(self, u: Any, x: Any) -> Floats:
        """Return how much less than the mean of each action's variances that of its mean is."""
        spread = x.power(2).mean(axis=0) - x.mean(axis=0) ** 2
        return np.asarray(u.power(2)[:, 1:] @ (spread @ self.w[:, 1:, OWN]))


def fit(design: Design, outcomes: Outcomes, shifts: Floats) -> tuple[Additive, Floats, Outcomes]:
    """Return the posterior, each row's score, and the outcomes weighted by the noise found.

    Row i has the score uᵀWx + shifts[i]. Targets that are not binary have about unit variance.
    """
    u, x = Table.of(design.u, design.u_blocks.starts), Table.of(design.x, design.x_blocks.starts)
    targets, shown, weights, binary = outcomes
    priors = Priors(design.u_blocks, design.x_blocks, design.terms, binary)
    w = np.zeros((x.firsts[-1], u.firsts[-1], 5))
    if binary:
        rate = min(float((weights @ targets + 0.5) / (weights @ shown + 1)), 0.99)
        w[0, 0, MEAN] = np.log(rate / (1 - rate))
    scores, names = w[0, 0, MEAN] + shifts, priors.names
    for round in range(_SWEEPS):
        if not binary:
            squares = _NOISE_ROWS + weights @ (targets - scores) ** 2
            outcomes = outcomes._replace(weights=weights * (_NOISE_ROWS + weights.sum()) / squares)
        due = (priors.relevance > _UNLIKELY) | (design.terms[:, 1] == 0)
        before, spread = scores.copy(), priors.spread
        due = np.flatnonzero(due | (round % _SECOND_LOOK == 0))
        sweep(u, x, outcomes, priors.terms, due, w, scores)
        if round > 1 and np.mean((scores - before) ** 2) < _SETTLED**2:
            break
        # An offset is less certain by the doubt that each of its terms adds.
        alone = _without_prior(w[0, names, OWN], spread)
        added = _without_prior(w[0, names, OWN] + w[x.firsts[1:-1], names, BASE], spread) - alone
        alone += np.maximum(added, 0).sum(axis=0)
        priors.follow_offsets(w[0, names, MEAN] * (1 + alone / spread**2), alone)
        priors.follow_terms()

    alone = _without_prior(w[0, names, OWN], spread)
    w[0, :, BASE] = w[0, :, OWN] + w[1:, :, BASE].sum(axis=0)
    w[0, :, LINEAR:] = 0.0
    # An action that leans on the common offset shares the doubt about it.
    common = 1 / (1 / _WIDEST + (1 / (alone + spread**2)).sum())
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
