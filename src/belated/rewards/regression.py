"""One regression on actions and contexts: the linear part, change-point detection, then trees."""

from typing import Any, NamedTuple

import numpy as np

from belated.core.arrays import Floats, Ints
from belated.rewards import additive, drift, trees
from belated.rewards.additive import Additive, Design, Scores
from belated.rewards.sweep import Outcomes, derivatives
from belated.rewards.trees import Trees


class Query(NamedTuple):
    """The features of some actions and of some contexts, as CSR arrays."""

    u: Any
    x: Any
    actions: Ints  # the index of the feature for each action's name


class Regression(NamedTuple):
    """The posterior of a score. The trees move its mean, and its variance is the linear part's."""

    linear: Additive
    trees: Trees | None

    def predict(self, query: Query, *, averaged: bool = False) -> Scores:
        """Return each action's score in each context.

        If the scores are to be `averaged` over the contexts, the variances are those of the mean.
        """
        means, variances, common = self.linear.predict(query.u, query.x)
        if self.trees:
            means += self.trees.predict(*query)
        if averaged:
            share = self.linear.averaged_out(query.u, query.x) / (variances.mean(axis=0) + 1e-300)
            variances, common = variances * (1 - share).clip(0, 1), 0 * common
        return Scores(means, variances, common)


def fit(design: Design, outcomes: Outcomes, *, detect_drift: bool) -> tuple[Regression, Floats]:
    """Return the regression of some outcomes, and the linear part's score of each row."""
    linear, scores, weighted = additive.fit(design, outcomes, np.zeros(len(design.times)))
    if detect_drift:
        slopes = derivatives(weighted, scores)
        if discount := drift.discount(design.times, design.actions, scores, slopes):
            outcomes = outcomes._replace(weights=outcomes.weights * discount.weights)
            linear, scores, weighted = additive.fit(design, outcomes, discount.shifts)
    return Regression(linear, trees.fit(design, weighted, scores)), scores
