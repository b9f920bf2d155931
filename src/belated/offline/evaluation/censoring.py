"""Complete censored rewards, by augmented inverse-probability-of-censoring weighting.

Let h(t) be a decision's expected reward, given silence until age t, and G(t) the chance that it is
still watched at t. As a decision ages, h is revised downwards, until a reward comes or h reaches 0.
Each revision that was seen is weighted by 1/G:

    h(0) + Σ [h(t) − h(t−)] / G(t) + [reward − h(T−)] / G(T).

Its mean is that of the true reward whatever h is, and with no censoring it is the reward itself.
"""

from typing import NamedTuple

import numpy as np

from belated.core.arrays import Bools, Floats
from belated.offline.evaluation.feedback import Feedback

_AGES = 24  # quantiles of the delays, at which h is revised
_PRIOR_REWARDS = 10.0  # the weight of the pooled delays as a prior for an action's own
# The share of the window that an action may never have been observed for. Past that, the other
# actions' delays say too little of what it may yet earn.
_MOST_UNWATCHED = 0.25
_MOST_CHANCE = 0.999  # a cap on the chance of a reward, so that revising h never divides by 0


class Completed(NamedTuple):
    """Rewards, as if every decision had been observed for its whole window."""

    rewards: Floats
    inflation: Floats  # by action: the factor by which censoring raises a reward's variance
    unseen: Floats  # by action: the share of its rewards that may come later than it was watched


def completed(feedback: Feedback, means: Floats, weights: Floats) -> Completed:
    """Return the completed rewards, given the model's mean reward for each decision.

    G is estimated for each action, among its decisions with these weights. With inverse
    propensities, that allows for a logging policy which changed while the log was kept.
    """
    width, days, rewarded = len(feedback.names), feedback.days, feedback.rewarded
    result = Completed(feedback.totals.copy(), np.ones(width), np.zeros(width))
    if not (censored := feedback.censored).any():
        return result
    groups = np.split(feedback.actions.argsort(), np.bincount(feedback.actions).cumsum()[:-1])
    ages = np.unique(np.quantile(days[rewarded], np.arange(1, _AGES + 1) / _AGES, method="higher"))
    at_ages, at_end = np.ones((width, len(ages))), np.ones(len(days))
    for action, rows in enumerate(groups):
        watched = _CensoringCurve.fit(days[rows], censored[rows], weights[rows])
        at_ages[action], at_end[rows] = watched.at(ages), watched.at(days[rows])
    # How many of the ages each decision passed in silence. A reward at an age comes before it.
    passed = np.where(rewarded, ages.searchsorted(days), ages.searchsorted(days, "right"))
    masses = np.zeros((width, len(ages)))
    np.add.at(masses, (feedback.actions[rewarded], passed[rewarded]), 1 / at_end[rewarded])
    pooled = masses.sum(axis=0) / masses.sum()

    for action, rows in enumerate(groups):
        shares = (masses[action] + _PRIOR_REWARDS * pooled) / (
            masses[action].sum() + _PRIOR_REWARDS
        )
        to_come = np.append(shares[::-1].cumsum()[::-1], 0)
        totals = feedback.totals[rows][rewarded[rows]]
        chances = (means[rows] / (totals.sum() / max(len(totals), 1) or np.inf)).clip(
            0, _MOST_CHANCE
        )
        expected = means[rows]
        sums = expected.copy()
        for step in range(len(ages)):
            silent = passed[rows] > step
            revised = means[rows] * to_come[step + 1] / (1 - chances * (1 - to_come[step + 1]))
            revised = np.where(silent, revised, expected)
            sums += (revised - expected) / at_ages[action, step]
            expected = revised
        jumps = rewarded[rows] * (feedback.totals[rows] - expected) / at_end[rows]
        result.rewards[rows] = sums + jumps
        result.inflation[action] = shares @ (1 / at_ages[action])
        if censored[rows][days[rows] == days[rows].max()].all():
            later = days[rewarded] > days[rows].max()
            result.unseen[action] = np.average(later, weights=1 / at_end[rewarded])
            if (unwatched := 1 - days[rows].max() / feedback.window) > _MOST_UNWATCHED:
                silent = 1 - (rewarded[rows] / at_end[rows]).mean()
                result.unseen[action] = max(result.unseen[action], min(unwatched, silent))
    return result


class _CensoringCurve(NamedTuple):
    """G, the Kaplan-Meier estimate in which censoring is the event."""

    days: Floats
    shares: Floats  # still uncensored just before each of those days, and after the last

    @classmethod
    def fit(cls, days: Floats, censored: Bools, weights: Floats) -> "_CensoringCurve":
        order = np.lexsort((censored, days))
        at_risk = weights[order][::-1].cumsum()[::-1]
        shares = np.append(1, np.cumprod(1 - (censored * weights)[order] / at_risk))
        # Nothing is observed past the last decision, so G there only has to be positive.
        shares[-1] = shares[-2]
        return cls(days[order], shares)

    def at(self, ages: Floats) -> Floats:
        return self.shares[self.days.searchsorted(ages)]
