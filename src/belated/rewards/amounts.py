"""How much a rewarded decision earns, where amounts may have heavy tails.

The amounts are winsorised, and this bulk is regressed on actions and contexts. While amounts are
few, positive and varied, their logarithms are regressed instead, which needs less evidence. The
excess that the regression leaves out is averaged by action and shrunk towards zero, so that it
counts only as it recurs: one huge order says little, and ten say much. As amounts accumulate, the
clipping points move out.
"""

import math
from typing import NamedTuple

import numpy as np

from belated.core.arrays import Floats, Ints, sums_by
from belated.rewards import regression
from belated.rewards.additive import Design, Scores
from belated.rewards.regression import Query, Regression
from belated.rewards.sweep import Outcomes

# Up to this many amounts, their logarithms are regressed. With more, the amounts themselves are,
# since it is their mean that matters.
_MOST_LOGARITHMS = 2000
_TUKEY = 1.5  # interquartile ranges past a quartile, from which an amount is an outlier
_PLAUSIBLE = 0.03  # share of a typical amount: a mean excess this small needs no evidence
# A larger excess begins to count past this many squared standard errors. k equal outliers score k,
# so an excess counts from about its fourth occurrence.
_EXCESS_Z_SQUARED = 3.0
_HUGE = 10.0  # an outlier is huge if it is this many usual sizes past the clipping point
_RECURRING = 8  # so many huge amounts are a population of their own, and are not clipped
_WIDEST = 5.0  # cap on half an interval, in logarithms, so that its exponential stays usable
_WORTH_EXPLORING = 0.5  # share of a typical amount, from which a discounted excess is explored


class Amounts(NamedTuple):
    """The posterior of the mean amount."""

    smearing: float  # Duan's factor from exp(mean logarithm) to the mean; 0 if not logged
    centre: float
    unit: float
    bounds: tuple[float, float]  # of the bulk
    bulk: Regression | None  # of (amount − centre) / unit; None if the bulk never varies
    excess: Floats  # indexed by the feature of an action's name, as are the next two
    variances: Floats  # of the excess
    discounted: Floats  # the excess at face value, less the shrunk one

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
    design: Design, amounts: Floats, weights: Floats, *, certain: bool, detect_drift: bool
) -> Amounts:
    """Fit the amounts of some rows. If a reward is `certain`, only their differences matter."""
    size, bulk = design.u.shape[1], winsorised(amounts)
    if not len(amounts):  # until one comes, a reward is taken to be 1
        return Amounts(0.0, 1.0, 0.0, (1.0, 1.0), None, *np.zeros((3, size)))
    least, lower, upper = np.quantile(amounts, [0, 0.25, 0.75])
    logged = not certain and len(amounts) <= _MOST_LOGARITHMS and least > 0 and lower < upper
    targets = winsorised(np.log(amounts)) if logged else bulk
    centre = float(np.average(targets, weights=weights))
    unit, fitted = math.sqrt(np.average((targets - centre) ** 2, weights=weights)), None
    scores, explained, smearing = 0 * targets, bulk, 0.0
    if np.ptp(targets) and unit:
        outcomes = Outcomes((targets - centre) / unit, np.ones(len(bulk)), weights, False)
        fitted, scores = regression.fit(design, outcomes, detect_drift=detect_drift)
    if logged:
        medians = np.exp((centre + unit * scores).clip(targets.min(), targets.max()))
        smearing = float(weights @ np.exp(targets) / (weights @ medians))
        explained = smearing * medians
    typical = unit if certain else math.sqrt(np.average(bulk**2, weights=weights))
    found = _excess(design.actions, size, amounts - explained, weights, typical)
    huge = sums_by(design.actions, np.abs(amounts - bulk), size) > _HUGE * typical
    bounds = targets.min(), targets.max()
    return Amounts(smearing, centre, unit, bounds, fitted, found[0], found[1], found[2] * huge)


def winsorised(amounts: Floats) -> Floats:
    """Return the amounts clipped at Tukey's fences, or further out if that would clip over √n.

    Huge amounts that recur, as sales do among small costs, are winsorised among themselves.
    """
    ordered, count = np.sort(amounts), len(amounts)
    if not count:
        return amounts
    quarter, few = count // 4, min(math.isqrt(count), count // 4)
    reach = _TUKEY * (ordered[-1 - quarter] - ordered[quarter])
    low = min(ordered[quarter] - reach, ordered[few])
    high = max(ordered[-1 - quarter] + reach, ordered[-1 - few])
    below, above = ordered < low - _HUGE * (high - low), ordered > high + _HUGE * (high - low)
    low = winsorised(ordered[below])[0] if below.sum() >= _RECURRING else low
    high = winsorised(ordered[above])[-1] if above.sum() >= _RECURRING else high
    return amounts.clip(low, high)


def _excess(
    actions: Ints, size: int, excess: Floats, weights: Floats, typical: float
) -> tuple[Floats, Floats, Floats]:
    """Return each action's shrunk mean excess, its variance, and the part that was discounted."""
    if not excess.any():
        return np.zeros(size), np.zeros(size), np.zeros(size)

    def credibility(gaps: Floats, errors: Floats) -> Floats:
        prior = (_PLAUSIBLE * typical) ** 2 + np.maximum(gaps**2 - _EXCESS_Z_SQUARED * errors, 0)
        return np.asarray(prior / np.maximum(prior + errors, 1e-300))

    counts, totals, squares = (
        sums_by(actions, part, size) for part in (weights, weights * excess, weights * excess**2)
    )
    common = totals.sum() / counts.sum()
    common *= credibility(common, squares.sum() / counts.sum() ** 2)
    # An action's own amounts may by chance vary little, so its error is at least like the others'.
    usual = abs(common) * np.median(np.abs(excess[excess != 0]))
    expected = counts * (usual + _EXCESS_Z_SQUARED * np.mean(winsorised(excess) ** 2))
    counts = np.maximum(counts, 1e-30)
    gaps, errors = totals / counts - common, np.maximum(squares, expected) / counts**2
    believed = credibility(gaps, errors) * (counts > 1e-30)
    discounted = (1 - believed) * gaps * (squares > 0)
    discounted *= np.abs(discounted) > _WORTH_EXPLORING * typical
    return common + believed * gaps, believed * errors, discounted
