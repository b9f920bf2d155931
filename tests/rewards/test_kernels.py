"""The reward model's kernels, against closed forms, sampling and XGBoost itself."""

import json

import numpy as np
import pytest
import xgboost
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from belated.rewards import sweep, trees
from belated.rewards.choice import chances_of_best
from belated.rewards.sweep import Outcomes, derivatives


@pytest.mark.parametrize("balanced", [False, True])
@given(st.integers(0, 1000))
def test_a_terms_posterior_is_a_mixture_of_joint_gaussians(balanced, seed):
    rng, size, width, spread = np.random.default_rng(seed), 4, 3, 0.7
    f, j = rng.integers(1, size, size=25), rng.integers(width, size=25)
    x, y = rng.normal(size=(2, 25))
    design = np.zeros((25, size, width + 1))
    design[np.arange(25), f, j], design[np.arange(25), f, width] = x, 1
    sums = np.stack([design.T @ y, (design**2).sum(axis=0).T, design.sum(axis=0).T], axis=2)
    scales, prior = np.array([0, 0.3, 1.5]), np.array([0.5, 0.2, 0.3])
    cells, chances = np.zeros((size, width, 5)), np.zeros(3)
    given = sweep._Prior(scales, prior, spread, balanced)
    steps = sweep.term_posterior(
        sums.transpose(1, 0, 2).copy(), given, cells, np.zeros(size), chances
    )

    design, own = design.reshape(25, -1), np.arange(size) > 0
    between = np.eye(size) - balanced * np.outer(own, own) / own.sum()
    offset = np.diag(np.arange(width + 1) == width)
    weights, means, seconds = [], [], []
    for scale in scales:
        covariance = np.kron(between, scale**2 * (np.eye(width + 1) - offset))
        covariance += np.kron(np.eye(size), spread * offset)
        observed = design @ covariance @ design.T + np.eye(25)
        gain = covariance @ design.T @ np.linalg.inv(observed)
        weights.append(stats.multivariate_normal(cov=observed).pdf(y))
        means.append(gain @ y)
        seconds.append(covariance - gain @ design @ covariance + np.outer(gain @ y, gain @ y))
    weights = prior * weights / (prior @ weights)
    np.testing.assert_allclose(chances, weights, atol=1e-8)
    np.testing.assert_allclose(steps.ravel(), mean := weights @ means, atol=1e-7)
    if not balanced:  # where the variances ignore the constraint
        covariance = np.tensordot(weights, seconds, 1) - np.outer(mean, mean)
        added = (
            cells[f, 0, sweep.BASE]
            + (cells[f, j, sweep.LINEAR] + cells[f, j, sweep.SQUARE] * x) * x
        )
        alone = 1 / (np.bincount(f)[f] + 1 / spread)
        np.testing.assert_allclose(
            added + alone, ((design @ covariance) * design).sum(axis=1), atol=1e-7
        )


def test_the_derivatives_are_those_of_a_reward_that_may_not_have_shown():
    scores, shown = np.array([-3.0, 0.2, 2.0]), np.array([0.1, 0.6, 1.0])

    def slopes(target):
        def likelihood(step):
            return stats.bernoulli(shown * stats.logistic.cdf(scores + step)).logpmf(target)

        return (likelihood(1e-6) - likelihood(-1e-6)) / 2e-6

    chance = shown * stats.logistic.cdf(scores)
    information = chance * slopes(1) ** 2 + (1 - chance) * slopes(0) ** 2
    for target in (0, 1):
        found = derivatives(
            Outcomes(np.full(3, 1.0 * target), shown, np.full(3, 2.0), True), scores
        )
        np.testing.assert_allclose(found, 2 * np.c_[slopes(target), information], rtol=1e-5)


@given(st.integers(0, 1000), st.sampled_from([1, 2, 5, 40]))
def test_the_chances_are_the_shares_of_wins_among_draws(seed, count):
    rng = np.random.default_rng(seed)
    means, deviations = rng.normal(size=count), rng.lognormal(0, 1, count)
    wins = rng.normal(means, deviations, (20_000, count)).argmax(axis=1)
    [chances] = chances_of_best(means[None], deviations[None])
    np.testing.assert_allclose(chances, np.bincount(wins, minlength=count) / 20_000, atol=0.03)


def test_copied_trees_predict_as_xgboost_does():
    rng = np.random.default_rng(0)
    x = rng.integers(5, size=(500, 4)).astype(np.float32)
    rows = xgboost.DMatrix(x, np.sin(x[:, 0] * x[:, 3]))
    booster = xgboost.train(trees._XGBOOST_PARAMETERS, rows, 10)
    saved = json.loads(booster.save_raw("json"))["learner"]["gradient_booster"]["model"]["trees"]
    places, parts = np.arange(500), (x[:, :1].copy(), x[:, 1:].copy())
    ours = trees._walk(*trees._forest([saved]), 0 * places, *parts)
    np.testing.assert_allclose(ours, booster.predict(rows), atol=1e-5)
