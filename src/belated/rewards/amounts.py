"""How much a rewarded decision earns, where amounts may have heavy tails.

The bulk of each amount, inside fences, is regressed on actions and contexts. While amounts are few,
positive and varied, their logarithms are, since those need the least evidence. What the regression
leaves out is averaged by action, and believed only as it recurs: one huge order says little, and
ten say much. As amounts mount, the logarithm goes and the fences move out.
"""

import math
from typing import NamedTuple

import numpy as np

from belated.core.arrays import Floats, Ints, sums_by
from belated.rewards import regression
from belated.rewards.additive import Design, Scores
from belated.rewards.regression import Query, Regression
from belated.rewards.sweep import Outcomes

_MOST_LOGARITHMS = 2000  # amounts
_REACH = 1.5  # from a quartile to Tukey's fence, in interquartile ranges
_PLAUSIBLE = 0.03  # of a typical amount: a mean excess that needs no evidence
_PROOF = 3.0  # squared standard errors, past which a larger one begins to count
_FAR = 10.0  # times the usual size, past a fence, at which an amount is called huge
_A_KIND = 8  # such amounts, at which they are no longer outliers
_WIDEST = 5.0  # of half an interval, in logarithms
_SUSPICIOUS = 0.5  # of a typical amount: a disbelieved excess that is worth looking into


class Amounts(NamedTuple):
    """The posterior of the mean amount."""

    smearing: float  # the mean amount over e to the mean logarithm; 0 if amounts are not logged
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
        means = (self.centre + self.unit * means).clip(*self.bounds)
        variances, common = self.unit**2 * variances, self.unit**2 * common
        if self.smearing:  # the upper side of the interval is the wider, and stands for both
            means = self.smearing * np.exp(means)
            variances, common = (
                (means * np.expm1(np.minimum(2 * np.sqrt(part), _WIDEST)) / 2) ** 2
                for part in (variances, common)
            )
        own = query.actions
        return Scores(means + self.excess[own], variances + self.variances[own], common)


def fit(
    design: Design, amounts: Floats, weights: Floats, *, certain: bool, watch_drift: bool
) -> Amounts:
    """Fit the amounts of some rows. If a reward is `certain`, only their differences matter."""
    size, bulk = design.u.shape[1], fenced(amounts)
    if not len(amounts):  # until one comes, a reward is taken to be 1
        return Amounts(0.0, 1.0, 0.0, (1.0, 1.0), None, *np.zeros((3, size)))
    least, lower, upper = np.quantile(amounts, [0, 0.25, 0.75])
    logged = not certain and len(amounts) <= _MOST_LOGARITHMS and least > 0 and lower < upper
    targets = fenced(np.log(amounts)) if logged else bulk
    centre = float(np.average(targets, weights=weights))
    unit, fitted = math.sqrt(np.average((targets - centre) ** 2, weights=weights)), None
    scores, explained, smearing = 0 * targets, bulk, 0.0
    if np.ptp(targets) and unit:
        outcomes = Outcomes((targets - centre) / unit, np.ones(len(bulk)), weights, False)
        fitted, scores = regression.fit(design, outcomes, watch_drift=watch_drift)
    if logged:
        medians = np.exp((centre + unit * scores).clip(targets.min(), targets.max()))
        smearing = float(weights @ np.exp(targets) / (weights @ medians))
        explained = smearing * medians
    typical = unit if certain else math.sqrt(np.average(bulk**2, weights=weights))
    found = _excess(design.actions, size, amounts - explained, weights, typical)
    huge = sums_by(design.actions, np.abs(amounts - bulk), size) > _FAR * typical
    bounds = targets.min(), targets.max()
    return Amounts(smearing, centre, unit, bounds, fitted, found[0], found[1], found[2] * huge)


def fenced(amounts: Floats) -> Floats:
    """Return the amounts clipped at Tukey's fences, or further out if that would clip over √n.

    Far amounts that recur, as sales do among small costs, are a kind with fences of their own.
    """
    ordered, count = np.sort(amounts), len(amounts)
    if not count:
        return amounts
    quarter, few = count // 4, min(math.isqrt(count), count // 4)
    reach = _REACH * (ordered[-1 - quarter] - ordered[quarter])
    low = min(ordered[quarter] - reach, ordered[few])
    high = max(ordered[-1 - quarter] + reach, ordered[-1 - few])
    below, above = ordered < low - _FAR * (high - low), ordered > high + _FAR * (high - low)
    low = fenced(ordered[below])[0] if below.sum() >= _A_KIND else low
    high = fenced(ordered[above])[-1] if above.sum() >= _A_KIND else high
    return amounts.clip(low, high)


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
        sums_by(actions, part, size) for part in (weights, weights * excess, weights * excess**2)
    )
    common = totals.sum() / counts.sum()
    common *= credibility(common, squares.sum() / counts.sum() ** 2)
    # An action's own amounts may by chance vary little, so its error is at least like the others'.
    usual = abs(common) * np.median(np.abs(excess[excess != 0]))
    expected = counts * (usual + _PROOF * np.mean(fenced(excess) ** 2))
    counts = np.maximum(counts, 1e-30)
    gaps, errors = totals / counts - common, np.maximum(squares, expected) / counts**2
    believed = credibility(gaps, errors) * (counts > 1e-30)
    disbelieved = (1 - believed) * gaps * (squares > 0)
    disbelieved *= np.abs(disbelieved) > _SUSPICIOUS * typical
    return common + believed * gaps, believed * errors, disbelieved
