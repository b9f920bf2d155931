"""The default rule, on cases small enough to work out by hand."""

import math

import numpy as np
import pytest

import belated
from belated import Episode
from belated.episodic.masks import NO_MASK
from belated.episodic.planning import dense, scales
from belated.episodic.planning.value_iteration import EXACT, Explorer, iterate
from belated.features import OneHot


@pytest.mark.parametrize(("terminated", "returns"), [(True, [4, 3, 0, 0]), (False, [8, 7, 4, 2])])
def test_the_steps_after_a_termination_pay_nothing_and_after_a_cut_the_mean(terminated, returns):
    seen = scales.nothing_seen(4, 0)
    scales.note(seen, np.zeros(0, np.int64), np.array([1.0, 3.0]), terminated)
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
    seen = scales.nothing_seen(1, 1)
    for reward in (0.0, 1.0):
        scales.note(seen, np.zeros(1, np.int64), np.array([reward]), False)
    data, value = dense.empty(np.ones((1, 1, 1)), 1, standardise=False), np.zeros(1)
    how = True, scales.Given(1.0, math.nan, False), seen, Explorer(EXACT, 1.0, 1)
    room = np.zeros((1, 2, 1)), np.empty((1, 1)), np.full((1, 1, 1), noise), np.zeros((1, 1))
    iterate(data, *how, *room, 0, value, np.empty((1, 1), np.int32), np.empty((2, 1)), NO_MASK)
    assert value[0] == limit
