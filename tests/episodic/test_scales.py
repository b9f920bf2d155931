"""The default rule, on cases small enough to work out by hand."""

import math
from types import SimpleNamespace

import numpy as np
import pytest

import belated
from belated import Episode
from belated.episodic.agents.psvi import PosteriorSampling
from belated.episodic.scales import Extremes, FixedScales
from belated.episodic.statistics import dense
from belated.episodic.value_iteration import Planner, PlannerSettings
from belated.features import OneHot


@pytest.mark.parametrize(("terminated", "returns"), [(True, [4, 3, 0, 0]), (False, [8, 7, 4, 2])])
def test_the_steps_after_a_termination_pay_nothing_and_after_a_cut_the_mean(terminated, returns):
    seen = Extremes.empty(4, 0)
    seen.widen(np.zeros(0, np.int64), np.array([1.0, 3.0]), terminated)
    assert seen.best.tolist() == seen.worst.tolist() == returns


@pytest.mark.parametrize(("failures", "action"), [(5, 1), (16, 0)])
def test_an_action_is_tried_16_times_where_outcomes_vary(failures, action):
    agent = belated.PSVI(OneHot(1, 2), horizon=1, seed=0, nu=0)
    for reward in [0.0, 1.0] * 20:
        agent.learn(Episode([0, 0], [0], [reward]))
    for _ in range(failures):
        agent.learn(Episode([0, 0], [1], [0.0]))
    assert agent.plan()(0, 0) == action


@pytest.mark.parametrize(("noise", "limit"), [(-1e6, 0 - 1), (1e6, 1 + 2)])
def test_a_value_is_clipped_a_range_below_the_rewards_seen_and_two_above(noise, limit):
    seen = Extremes.empty(1, 1)
    for reward in (0.0, 1.0):
        seen.widen(np.zeros(1, np.int64), np.array([reward]), False)
    data = dense.empty(np.ones((1, 1, 1)), 1, standardise=False)
    settings = PlannerSettings(
        1, True, FixedScales(1.0, math.nan, False), PosteriorSampling(1.0, 1)
    )
    planner = Planner(settings, (1, 1), (1, 1), diagonal=False)
    rng = SimpleNamespace(standard_normal=lambda out: out.fill(noise))
    planner.plan(data, seen, rng, range(settings.horizon))
    assert planner.workspace.value[0] == limit
