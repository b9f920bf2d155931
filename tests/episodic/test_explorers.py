"""A new way to explore is one file. This one draws ±1 where PSVI draws a Gaussian."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

import belated
from belated.core.compiled import copy, method
from belated.episodic.agents.least_squares import LeastSquaresAgent
from belated.episodic.value_iteration import PlannerSettings, backward_induction
from belated.posterior import gaussian


class Signs(NamedTuple):
    scale: float
    samples: int

    @method
    def prepare(self, statistics, regression):
        factor = np.empty_like(regression.omega)
        gaussian.factorise(regression.omega, factor)
        return factor

    @method
    def explore(self, statistics, regression, factor, noise, weights):
        copy(regression.moment, weights[0])
        gaussian.solve(factor, weights[0])
        copy(np.sign(noise[0]), weights[1])
        gaussian.colour(factor, weights[1])
        values = np.empty(len(regression.squares))
        statistics.predict(weights[1], values)
        return values


class SignAgent(LeastSquaresAgent):
    def __init__(self, features, horizon, seed):
        super().__init__(features, horizon, seed, Signs(1.0, 1))


def test_an_explorer_from_another_package_learns_and_stays_out_of_the_shared_cache():
    row = belated.run("riverswim", SignAgent, length=300, seeds=1).summary().row(0, named=True)
    assert row["final"] > 0.95 * row["optimum"]
    assert "Signs" not in str(backward_induction.signatures)


def test_the_trial_plan_reads_annotations_that_are_strings():
    assert PlannerSettings.trial(Signs).explorer == Signs(1.0, 1)
