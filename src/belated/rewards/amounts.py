"""How much a rewarded decision earns, where amounts may have heavy tails.

The bulk of each amount, inside fences, is regressed on actions and contexts. What lies beyond is
averaged by action, and believed only as such amounts recur: one huge order says little, and ten
say much. The fences move out as the amounts mount, so in the end every part is in the regression.
"""

import math
from typing import NamedTuple

import numpy as np

from belated.core.arrays import Floats, Ints
from belated.rewards import regression
from belated.rewards.additive import Design, Scores
from belated.rewards.regression import Query, Regression
from belated.rewards.sweep import Outcomes

_REACH = 1.5  # from a quartile to Tukey's fence, in interquartile ranges
_PLAUSIBLE = 0.1  # of a typical amount: a mean excess that needs no evidence
_PROOF = 2.0  # squared standard errors, past which a larger one begins to count
_SUSPICIOUS = 0.5  # of a typical amount: a disbelieved excess that is worth looking into


class Amounts(NamedTuple):
    """The posterior of the mean amount."""

    centre: float
    unit: float
    bounds: tuple[float, float]  # of the bulk
    bulk: Regression | None  # in those units; None if it never varies
    excess: Floats  # by the feature of an action's name, as are the next two
    variances: Floats  # of the excess
    disbelieved: Floats  # what the excess would be at face value, less what it is taken to be

    def predict(self, query: Query, *, averaged: bool = False) -> Scores:
        """Return each action's mean amount in each context."""
        means = variances = common = np.zeros((query.x.shape[0], len(query.actions)))
        if self.bulk:
            means, variances, common = self.bulk.predict(query, averaged=averaged)
        return Scores(
            (self.centre + self.unit * means).clip(*self.bounds) + self.excess[query.actions],
            self.unit**2 * variances + self.variances[query.actions],
            self.unit**2 * common,
        )


def fit(
    design: Design, amounts: Floats, weights: Floats, *, certain: bool, watch_drift: bool
) -> Amounts:
    """Fit the amounts of some rows. If a reward is `certain`, only their differences matter."""
    size = design.u.shape[1]
    if not len(amounts):  # until one comes, a reward is taken to be 1
        return Amounts(1.0, 0.0, (1.0, 1.0), None, *np.zeros((3, size)))
    bulk = fenced(amounts)
    centre = float(np.average(bulk, weights=weights))
    unit, fitted = math.sqrt(np.average((bulk - centre) ** 2, weights=weights)), None
    if np.ptp(bulk) and unit:
        outcomes = Outcomes((bulk - centre) / unit, np.ones(len(bulk)), weights, False)
        fitted = regression.fit(design, outcomes, watch_drift=watch_drift)
    typical = unit if certain else math.hypot(centre, unit)
    excess = _excess(design.actions, size, amounts - bulk, weights, typical)
    return Amounts(centre, unit, (bulk.min(), bulk.max()), fitted, *excess)


def fenced(amounts: Floats) -> Floats:
    """Return the amounts clipped at Tukey's fences, or further out if that would clip over √n."""
    ordered, count = np.sort(amounts), len(amounts)
    quarter, few = count // 4, min(math.isqrt(count), count // 4)
    reach = _REACH * (ordered[-1 - quarter] - ordered[quarter])
    low = min(ordered[quarter] - reach, ordered[few])
    return amounts.clip(low, max(ordered[-1 - quarter] + reach, ordered[-1 - few]))


def _excess(
    actions: Ints, size: int, excess: Floats, weights: Floats, typical: float
) -> tuple[Floats, Floats, Floats]:
    """Return each action's mean excess, the variance of that, and what was disbelieved."""
    if not excess.any():
        return np.zeros(size), np.zeros(size), np.zeros(size)

    def credibility(gaps: Floats, errors: Floats) -> Floats:
        prior = (_PLAUSIBLE * typical) ** 2 + np.maximum(gaps**2 - _PROOF * errors, 0)
        return np.asarray(prior / np.maximum(prior + errors, 1e-300))

    counts, totals, squares = (
        np.bincount(actions, part, size)
        for part in (weights, weights * excess, weights * excess**2)
    )
    common = totals.sum() / counts.sum()
    common *= credibility(common, squares.sum() / counts.sum() ** 2)
    # An action with no excess yet might have had one like the others'.
    expected = counts * abs(common) * np.median(np.abs(excess[excess != 0]))
    counts = np.maximum(counts, 1e-30)
    gaps, errors = totals / counts - common, np.maximum(squares, expected) / counts**2
    believed = credibility(gaps, errors) * (counts > 1e-30)
    disbelieved = (1 - believed) * gaps * (squares > 0)
    disbelieved *= np.abs(disbelieved) > _SUSPICIOUS * typical
    return common + believed * gaps, believed * errors, disbelieved
