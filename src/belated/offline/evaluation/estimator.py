"""The doubly robust estimator of Dudík, Langford and Li, self-normalised, and its intervals.

With m the reward model and w = π(a|x) / p(a|x) for the action taken, a policy π has the value

    mean[Σ π(a|x) m(x, a)] + Σ w (reward − m) / Σ w.
"""

import math
from typing import NamedTuple

import numpy as np
from scipy import special

from belated.core.arrays import Bools, Floats, Ints, sums_by
from belated.offline.evaluation.censoring import completed
from belated.offline.evaluation.crossfit import Table
from belated.offline.evaluation.feedback import Feedback

AS_LOGGED = -1  # in place of an action: whatever the logging policy chose
TAIL = 0.025  # on each side of a 95% interval

_CLEAR_Z = 3.0  # standard errors of a learned gain, past which its choices hardly follow noise
_MOST_SKEW = 2.0  # the skewness of an exponential law
_LEAST_SKEW = 1e-3  # with so little skewness, the gamma law is as good as normal
# The quantile of the model's absolute means that bounds its error where the log says nothing.
_ERROR_QUANTILE = 0.999


class Scores(NamedTuple):
    """One policy's doubly robust score at each decision. The mean of `values` is its value."""

    values: Floats
    weights: Floats  # w, with a mean of 1
    own: Bools  # whether the policy makes the choice, and does not just keep the logged one
    gaps: Floats  # the policy's chance of an action that has no support in that context
    unknown: Floats  # the larger of that and the share of the reward that is never observed
    balance: float  # the sum of w before it was normalised, over its expected value
    balance_error: float


class Interval(NamedTuple):
    """An estimate with its confidence interval."""

    value: float
    low: float
    high: float

    @property
    def width(self) -> float:
        """Twice the shorter side, which sets how many digits the interval is written with."""
        sides = self.value - self.low, self.high - self.value
        return 2 * (min(sides) or max(sides))


class Estimator:
    """Scores policies on a log.

    Args:
        means: The cross-fitted mean reward of each action, as (decisions, actions).
        propensities: The propensity of each action taken.
        supported: Whether each action was ever logged in contexts like each decision's.
    """

    def __init__(
        self, feedback: Feedback, means: Table, propensities: Floats, supported: Bools
    ) -> None:
        self.feedback, self.means, self.supported = feedback, means, supported
        self._rows, self._inverses = np.arange(feedback.size), 1 / propensities
        expected = means[self._rows, feedback.actions].astype(np.float64)
        self._logged = completed(feedback, expected, np.ones(feedback.size)).rewards
        self._logged -= feedback.costs[self._rows, feedback.actions]
        rewards, self._inflation, self._unseen = completed(feedback, expected, self._inverses)
        self.residuals = rewards - expected
        self._large_residuals = _size_biased(self.residuals, 2), _size_biased(-self.residuals, 2)
        self.model_error = float(
            np.quantile(np.abs(means[:: 1 + means.size // 10**6]), _ERROR_QUANTILE)
        )

    def of_choices(self, chosen: Ints) -> Scores:
        """Score a deterministic policy, given each decision's action or `AS_LOGGED`."""
        own, cells = chosen != AS_LOGGED, (self._rows, chosen)
        direct = self.means[cells] - self.feedback.costs[cells]
        gaps = 1.0 * (own & ~self.supported[self._rows, chosen])
        shares = 1.0 * (chosen == self.feedback.actions)
        return self._scores(direct, shares, gaps, own * self._unseen[chosen], own)

    def of_even(self) -> Scores:
        """Score a uniform choice among the actions offered."""
        return self.of_mix(np.ones(len(self.feedback.names)))

    def of_mix(self, mix: Floats) -> Scores:
        """Score a choice among the actions offered, in these proportions."""
        offered, costs = self.feedback.offered, self.feedback.costs
        totals = np.einsum("ra,a->r", offered, mix)

        def mean(table: Table | Floats | Bools) -> Floats:
            return np.asarray(np.einsum("ra,ra,a->r", table, offered, mix) / totals)

        unseen = mean(np.broadcast_to(self._unseen, offered.shape))
        direct, shares = mean(self.means) - mean(costs), mix[self.feedback.actions] / totals
        return self._scores(direct, shares, 1 - mean(self.supported), unseen, totals > 0)

    def effective_rows(self, scores: Scores) -> float:
        """Return Kish's effective sample size, lowered for the variance that censoring adds."""
        squares = scores.weights**2 @ self._inflation[self.feedback.actions]
        return float(scores.weights.sum() ** 2 / squares) if squares else 0.0

    def effective_subjects(self, scores: Scores) -> float:
        """Return Kish's count of the subjects."""
        return _kish(sums_by(self.feedback.subjects, scores.weights))

    def effective_rewards(self, scores: Scores) -> float:
        """Return Kish's count of the rewarded decisions."""
        return _kish(scores.weights[self.feedback.rewarded])

    def interval(
        self,
        scores: Scores,
        over: Scores | None = None,
        tail: float = TAIL,
        *,
        rows: Ints | slice = slice(None),
        learned: Ints | None = None,
    ) -> Interval:
        """Return a policy's value, or its gain over another, on some rows.

        Errors are clustered by subject. Each end allows for one more large term on its own side,
        and then follows a gamma law, as Fay and Feuer's interval does for a weighted count of rare
        events. `learned` has the policy's choices, if they were learned from this log.
        """
        values, weights, unknown = scores.values, scores.weights, scores.unknown
        if over:
            same = (values == over.values) & (weights == over.weights)
            values, weights = values - over.values, weights - over.weights
            unknown = np.maximum(unknown, over.unknown) * ~same
        values, weights, subjects = values[rows], weights[rows], self.feedback.subjects[rows]
        mean, count = float(values.mean()), len(values)
        errors = sums_by(subjects, values - mean) / count
        unit = float(np.abs(errors).max()) or 1.0  # so that cubes stay finite
        variance, third = ((errors / unit) ** 2).sum(), ((errors / unit) ** 3).sum()
        if learned is not None:
            variance += self._learning_variance(scores, learned) / unit**2
        more, less = _size_biased(weights), _size_biased(-weights)
        above, below = self._large_residuals
        reaches = []
        for side, term in (
            (-1, max(more * below, less * above)),
            (1, max(more * above, less * below)),
        ):
            term /= count * unit
            deviation = math.sqrt(variance + term**2)
            skew = 2 * (side * third + term**3) / (deviation**3 or 1)
            reach = unit * (term + deviation * _gamma_quantile(tail, skew))
            reaches.append(float(reach + unknown[rows].mean() * self.model_error))
        return Interval(mean, mean - reaches[0], mean + reaches[1])

    def _scores(
        self, direct: Floats, shares: Floats, gaps: Floats, unseen: Floats, own: Bools
    ) -> Scores:
        """Add the weighted residuals to the model's `direct` estimates.

        `shares` is the policy's probability of each logged action. Where the choice is not the
        policy's `own`, it earns what the logging policy did.
        """
        weights = own * shares * self._inverses
        due, total = float(own @ (1 - gaps)), float(weights.sum())
        spread = np.linalg.norm(sums_by(self.feedback.subjects, weights - own * (1 - gaps)))
        balance = (total / due, float(spread + _size_biased(weights)) / due) if due else (1.0, 0.0)
        correction = weights @ self.residuals / (total or 1)
        weights *= own.sum() / (total or 1)
        values = direct + correction + weights * (self.residuals - correction)
        values = np.where(own, values, self._logged)
        return Scores(values, weights + ~own, own, gaps, np.maximum(gaps, unseen), *balance)

    def _learning_variance(self, scores: Scores, chosen: Ints) -> float:
        """Return the variance that a learned policy adds, since its folds learn from each other.

        Where its choices follow noise, they double the variance of its gain over the same mix of
        actions chosen at random.
        """
        mix = sums_by(chosen, np.ones(len(chosen)), len(self.feedback.names)) + 1e-9
        gains = scores.values - self.of_mix(mix).values
        errors = sums_by(self.feedback.subjects, gains - gains.mean()) / len(gains)
        variance = float(errors @ errors)
        return float(
            variance * min(1, _CLEAR_Z**2 * variance / (float(gains.mean()) ** 2 or 1e-300))
        )


def _kish(weights: Floats) -> float:
    """Return Kish's effective sample size, (Σw)² / Σw²."""
    return float(weights.sum() ** 2 / (weights @ weights)) if weights.any() else 0.0


def _size_biased(values: Floats, power: int = 1) -> float:
    """Return the mean of the positive values, each weighted by a power of its size."""
    positive = values[values > 0]
    weights = positive**power
    return float(weights @ positive / weights.sum()) if weights.any() else 0.0


def _gamma_quantile(tail: float, skew: float) -> float:
    """Return the standard score with `tail` above it, under a gamma law of this skewness."""
    size = min(max(abs(skew), _LEAST_SKEW), _MOST_SKEW)
    shape, side = 4 / size**2, math.copysign(1, skew)
    quantile = special.gammaincinv(shape, 1 - tail if side > 0 else tail)
    return float(side * (quantile - shape) / math.sqrt(shape))
