"""The reward model. A decision's expected reward is

    base + (the chance of a reward) × (its mean amount).

The chance is a logistic regression in which a young decision counts as far as its reward would
have shown. The amount is a second regression, on the rewarded decisions.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from belated.core.arrays import Bools, Floats, Ints, sums_by
from belated.rewards import amounts, regression
from belated.rewards.additive import Design, Scores, blocks_of_terms
from belated.rewards.choice import chances_of_best, draw_parameters, expected_rewards
from belated.rewards.columns import POSITION_ID, Decisions, Values, of_contexts
from belated.rewards.encoding import Encoder
from belated.rewards.evidence import Evidence, evidence
from belated.rewards.regression import Query, Regression
from belated.rewards.sample import LATEST
from belated.rewards.schedule import REFIT_SHARE
from belated.rewards.sweep import Outcomes

# This share of the choices is spread evenly, so that no propensity is too small to divide by.
EXPLORE = 0.01
MOST_ACTION_FEATURES = 4096  # half is for the actions' names, and half for their features
# Action features × context features; at 40 bytes each, a fit holds 80 MB.
MOST_COEFFICIENTS = 2_000_000
# An action's draw is centred this many posterior deviations above its estimate.
_OPTIMISM = 0.5
# The draw's deviation, in posterior deviations. With 1, which is Thompson sampling, the model
# explores more than pays.
_NOISE = 0.1
# The share of choices that take an action's rare, huge amounts at face value, to find out whether
# they recur.
_FACE_VALUE_SHARE = 0.12
# An action that has had 1/k of an even share of the decisions gets this times √log k deviations
# more optimism, as in MOSS, so that early bad luck does not bury it.
_NEGLECT_BONUS = 0.9
# Until a reward has come, one is taken to be worth this many times the largest cost, so that costly
# actions are tried too.
_PRIOR_WORTH = 20.0
_NEGLIGIBLE = 1e-9  # the weight under which a decision that has faded is dropped


# (contexts, the share to explore, the actions barred in each context) -> choice probabilities.
Chances = Callable[[Values, float, Bools | None], Floats]


class Estimates(NamedTuple):
    """Expected rewards, with their 95% intervals."""

    means: Floats
    lows: Floats
    highs: Floats


class RewardModel:
    """An immutable posterior of any action's reward in any context.

    Args:
        decisions: In order of arrival. The model is a function of these and the other arguments.
        now: The present, in the units of the decisions' times, as are the next two.
        window: The age at which a decision with no reward counts as a failure.
        half_life: The time in which evidence loses half of its weight. Without it, the model looks
            for change points by itself.

    Attributes:
        informed: Whether any decision has had the time to show something.
        left_out: The keys of which some part was left out for lack of room.
    """

    def __init__(
        self, decisions: Decisions, now: float, window: float, half_life: float | None = None
    ) -> None:
        decisions = decisions.take(decisions.actions.names.argsort(kind="stable"))
        self.actions = Encoder(decisions.actions, MOST_ACTION_FEATURES)
        self.contexts = Encoder(decisions.contexts, MOST_COEFFICIENTS // self.actions.size)
        terms, dropped = blocks_of_terms(self.actions.blocks, self.contexts.blocks, POSITION_ID)
        crowded = self.contexts.left_out | set(self.contexts.blocks.keys[dropped[:, 1]].tolist())
        keys = [decisions.actions.key(id) for id in self.actions.left_out]
        self.left_out = sorted({*keys, *(decisions.contexts.key(id) for id in crowded if id)})

        ages = np.maximum(now - decisions.times, 0)
        weights = decisions.weights * _fading(ages, decisions.rewards.data[:, 0], half_life)
        rows = np.flatnonzero(weights > _NEGLIGIBLE)
        self.informed = bool(len(rows) and (len(decisions.rewards.data) or ages.max() >= window))
        if self.informed:
            decisions = decisions.take(rows) if len(rows) < len(ages) else decisions
            u, x, actions = self._query(decisions.contexts, decisions.actions)
            blocks = self.actions.blocks, self.contexts.blocks
            design = Design(u, x, *blocks, terms, actions, decisions.times)
            seen = evidence(actions, ages[rows], weights[rows], decisions.rewards, window)
            self.informed = bool(seen.shown.any())
        if self.informed:
            self._fit(design, seen, weights[rows], decisions.weights, detect_drift=not half_life)

    def estimates(self, contexts: Values, actions: Values) -> Estimates:
        """Return each action's expected reward in each context, as (contexts, actions)."""
        return self._estimates(contexts, actions, averaged=False)

    def averages(self, contexts: Values, actions: Values) -> Estimates:
        """Return each action's expected reward over all the contexts, as (actions,)."""
        found = self._estimates(contexts, actions, averaged=True)
        return Estimates._make(part.mean(axis=0) for part in found)

    def values(self, contexts: Values, actions: Values, costs: Floats | float = 0.0) -> Floats:
        """Return the best action's net reward in each context, with the choices' optimism."""
        if not self.informed:
            return np.zeros(contexts.size)
        query = self._query(contexts, actions)
        found = expected_rewards(*self._log_odds(query)[:2], *self._amounts.predict(query)[:2])
        centres, _ = draw_parameters(found, self._optimism[query.actions], _NOISE, self._batch)
        return np.asarray((self._unit * (self._base + centres) - costs).max(axis=1))

    def probabilities(self, contexts: Values, actions: Values) -> Floats:
        """Return the chance of choosing each action in each context, as (contexts, actions)."""
        return self.probabilities_among(actions)(contexts, EXPLORE, None)

    def probabilities_among(self, actions: Values, costs: Floats | None = None) -> Chances:
        """Return a function that gives the choice probabilities among these actions.

        All that depends only on the actions is computed here, once.
        """
        if not self.informed:
            return lambda contexts, _, barred: _even((contexts.size, actions.size), barred)
        u, names = (blank := self._query(of_contexts([{}]), actions)).u, blank.actions
        optimism, discounted = self._optimism[names], self._amounts.discounted[names]
        fixed = None if self._amounts.bulk else self._amounts.predict(blank)
        has_outliers = discounted.any()
        if costs is not None:
            costs = costs / (self._unit if self._paid else _PRIOR_WORTH * np.abs(costs).max() or 1)

        def best(found: Floats, barred: Bools | None) -> Floats:
            centres, deviations = draw_parameters(found, optimism, _NOISE, self._batch)
            if costs is not None:
                centres -= costs
                deviations = np.maximum(deviations, 1e-12 * np.abs(costs))  # or rounding hides them
            if barred is not None:
                centres[barred] = -np.inf
            return chances_of_best(centres, deviations)

        def probabilities(contexts: Values, explore: float, barred: Bools | None) -> Floats:
            query = Query(u, self.contexts.rows(contexts), names)
            odds = self._log_odds(query)[:2]
            amounts, variances, _ = (
                fixed if fixed and contexts.size == 1 else self._amounts.predict(query)
            )
            chances = best(expected_rewards(*odds, amounts, variances), barred)
            if has_outliers:
                found = expected_rewards(*odds, amounts + discounted, variances)
                chances += _FACE_VALUE_SHARE * (best(found, barred) - chances)
            return (1 - explore) * chances + explore * _even(chances.shape, barred)

        return probabilities

    def has_outliers(self, actions: Values) -> Bools:
        """Say of each action whether its estimate discounts much of some rare, huge amount."""
        if not self.informed:
            return np.zeros(actions.size, np.bool_)
        return np.asarray(self._amounts.discounted[_names(self.actions(actions))] != 0)

    def _fit(
        self, design: Design, seen: Evidence, weights: Floats, counts: Floats, *, detect_drift: bool
    ) -> None:
        # A weighted row tells less than the decisions that it stands for, so the weights are scaled
        # down by the design effect.
        errors = (
            seen.rewarded - seen.shown * (weights @ seen.rewarded) / (weights @ seen.shown)
        ) ** 2
        sampled = (weights @ errors + _NEGLIGIBLE) / (weights @ (counts * errors) + _NEGLIGIBLE)
        self._unit, self._base = seen.unit, seen.base
        self._paid = bool(seen.rewarded.any() or seen.base)
        # While the sample is small, fits come too often for a batch to waste much.
        self._batch = REFIT_SHARE * seen.rewarded.sum() * np.clip(len(weights) / LATEST - 1, 0, 1)
        self._rates: Regression | None = None
        if not seen.certain:
            outcomes = Outcomes(seen.rewarded.astype(float), seen.shown, sampled * weights, True)
            self._rates, _ = regression.fit(design, outcomes, detect_drift=detect_drift)
        rows = np.flatnonzero(seen.rewarded)
        self._amounts = amounts.fit(
            design.take(rows),
            seen.amounts[rows],
            (weights * seen.known)[rows],
            certain=seen.certain,
            detect_drift=detect_drift,
        )
        size = self.actions.size
        self._unseen_variance = np.pad(seen.unseen_variance, (0, size - len(seen.unseen_variance)))
        # Pending decisions will narrow the posterior whatever they show, so they use up optimism.
        # Otherwise a new action would take all the traffic until its first rewards came.
        rate = max(float(weights @ seen.rewarded), 1) / (weights @ seen.shown)
        variance = self._rates.linear.new_action_variance if self._rates else 1
        prior = 1 / (rate * variance)  # the prior's weight, in decisions
        shown, made = (sums_by(design.actions, w, size) for w in (weights * seen.shown, weights))
        even = made.sum() / np.count_nonzero(made)
        neglect = np.sqrt(np.log(np.maximum((even + 1 / rate) / (made + 1 / rate), 1)))
        unspent = np.sqrt((shown + prior) / (made + prior))
        self._optimism = (_OPTIMISM + _NEGLECT_BONUS * neglect) * unspent

    def _query(self, contexts: Values, actions: Values) -> Query:
        u = self.actions(actions)
        return Query(u, self.contexts(contexts), _names(u))

    def _log_odds(self, query: Query, *, averaged: bool = False) -> Scores:
        if not self._rates:
            zeros = np.zeros((query.x.shape[0], len(query.actions)))
            return Scores(zeros + np.inf, zeros, zeros)
        scores = self._rates.predict(query, averaged=averaged)
        return Scores(
            scores.means, scores.variances + self._unseen_variance[query.actions], scores.common
        )

    def _estimates(self, contexts: Values, actions: Values, *, averaged: bool) -> Estimates:
        if not self.informed:
            return Estimates(*np.full((3, contexts.size, actions.size), np.nan))
        query = self._query(contexts, actions)
        parts = (
            self._log_odds(query, averaged=averaged),
            self._amounts.predict(query, averaged=averaged),
        )
        log_odds, amounts = ((one.means, one.variances + one.common) for one in parts)
        means, below, above = expected_rewards(*log_odds, *amounts)
        return Estimates(
            *self._unit * (self._base + np.array([means, means - below, means + above]))
        )


def _even(shape: tuple[int, ...], barred: Bools | None) -> Floats:
    if barred is None:
        return np.full(shape, 1 / shape[1])
    return np.asarray(~barred / (~barred).sum(axis=1, keepdims=True))


def _names(u: Any) -> Ints:
    """Return the feature of each action's name, which is its first after the constant."""
    return np.asarray(u.indices[u.indptr[:-1] + 1], np.int64)


def _fading(ages: Floats, delays: Floats, half_life: float | None) -> Floats:
    """Return each decision's weight, which starts to fade at the median delay."""
    if not half_life:
        return np.ones(len(ages))
    return 0.5 ** (np.maximum(ages - (np.median(delays) if len(delays) else 0), 0) / half_life)
