"""DUCRL2 against the paper."""

import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import linprog

import belated
from belated import BelatedError
from belated.continuing.agents.ducrl2 import UCRL2
from belated.continuing.planning.extended import best_expectation
from belated.continuing.problems.garnet import garnet
from tests.continuing import naive

HALVING = [0.5**k for k in range(1, 40)]  # the paper's example, with d = 2
LATE = [0] * 20 + [1]  # d = 21


class Watched(belated.DUCRL2):
    """Keeps the time, the confidence set and E at the start of each epoch."""

    def _plan(self):
        epoch = super()._plan()
        self.__dict__.setdefault("log", []).append(
            (self._steps + 1, self._confidence_set(), self._appearances.copy())
        )
        return epoch


@given(st.integers(0, 10_000), st.integers(1, 6), st.floats(0, 2.5))
def test_the_inner_maximum_is_that_of_a_linear_program(seed, states, radius):
    rng, eye = np.random.default_rng(seed), np.eye(states)
    law, value = rng.dirichlet(np.full(states, 0.5)), rng.normal(size=states)
    zeros, ones = np.zeros(states), np.ones(states)  # the variables are p, and |p − law|
    bounds = np.block([[eye, -eye], [-eye, -eye], [zeros, ones]]), np.r_[law, -law, radius]
    program = linprog(np.r_[-value, zeros], *bounds, [np.r_[ones, zeros]], [1])
    found = best_expectation(law, radius, value, np.argsort(value))
    assert found == pytest.approx(-program.fun, abs=1e-6)


@pytest.mark.parametrize(("shares", "spillover"), [(HALVING, 2.0), (LATE, 21.0)])
def test_it_decides_as_the_pseudocode_does_with_radii_5_and_6(shares, spillover):
    problem = garnet(3, 2, 2, seed=1)
    ours, twin = Watched(3, 2, spillover), naive.NaiveDUCRL2(3, 2, spillover)
    assert naive.play(ours, problem, shares, 30_000) == naive.play(twin, problem, shares, 30_000)
    for (start, confidence, _), (twins_start, model, _, _) in zip(ours.log, twin.log, strict=True):
        assert start == twins_start
        for pair, (reward, reward_radius, law, radius) in model.items():
            found = np.hstack([part[pair] for part in confidence])
            np.testing.assert_allclose(found, [reward, *law, reward_radius, radius], atol=1e-12)


@pytest.mark.parametrize(
    ("shares", "spillover", "holds"), [(HALVING, 2, True), (LATE, 21, True), (LATE, 0, False)]
)
def test_inequality_10_holds_at_every_epoch_with_the_true_d_alone(shares, spillover, holds):
    agent = Watched(4, 2, spillover)
    states, actions, rewards = np.array(naive.play(agent, garnet(4, 2), shares, 5000)).T
    within = []
    for start, (estimates, *_), appearances in agent.log:
        for pair in np.ndindex(4, 2):
            earned = rewards[: start - 1][((states == pair[0]) & (actions == pair[1]))[: start - 1]]
            count = max(len(earned), 1)
            error = abs(estimates[pair] - earned.sum() / count)
            within.append(error <= spillover * appearances[pair] / count + 1e-12)
    assert all(within) == holds


def test_the_epochs_stay_under_the_papers_bound():
    agent = Watched(10, 4, 2.0)
    naive.play(agent, garnet(), HALVING[:5], 20_000)
    assert 40 < len(agent.log) <= 40 * math.log2(8 * 20_000 / 40)


def test_a_reward_range_makes_other_units_equivalent():
    class InCents(belated.DUCRL2):
        def observe(self, reward, next_state):
            super().observe(128 * np.array(reward), next_state)

    plain, cents = belated.DUCRL2(3, 2, 2.0), InCents(3, 2, 2.0, high=128)
    paths = [naive.play(agent, garnet(3, 2), HALVING, 10_000) for agent in (plain, cents)]
    assert paths[0] == paths[1]


@pytest.mark.parametrize(
    ("options", "reward", "message"),
    [
        ({}, [1.5, 0], "a total of 1.5 arrived for state 0"),
        ({}, [0, 0.5], "for state 1"),
        ({}, [-0.1, 0], "low= and high="),
        ({"low": -2, "high": -1}, [0.5, 0], "from -2 to -1"),
        ({"low": -2, "high": 1}, [-250, 0], "cannot explain"),
        ({}, 1.0, "needs a reward total for each state"),
    ],
)
def test_totals_that_contradict_the_range_are_refused(options, reward, message):
    agent = belated.DUCRL2(2, 2, **options)
    agent.act(0)
    with pytest.raises(BelatedError, match=message):
        agent.observe(reward, 1)
    agent.observe([options.get("low", 1), 0], 1)


def test_the_range_is_held_however_long_the_run():
    agent = belated.DUCRL2(1, 2, spillover=1)
    for _ in range(1000):
        agent.act(0)
        agent.observe([0], 0)
    agent.act(0)
    with pytest.raises(BelatedError, match="a total of 50 arrived"):
        agent.observe([50], 0)
    with pytest.raises(BelatedError, match="from 5 to 10"):
        belated.run("garnet", "ducrl2:low=5,high=10")


def test_ucrl2_is_the_case_of_no_spillover():
    paths = [
        naive.play(a, garnet(3, 2), LATE, 5000) for a in (UCRL2(3, 2), belated.DUCRL2(3, 2, 0))
    ]
    assert paths[0] == paths[1]


def test_the_lab_gives_it_the_true_d():
    agents = ["ducrl2", "ducrl2:spillover=21", "ducrl2:spillover=500"]
    default, true, other = belated.run("garnet:states=3", agents, "constant:20").summary()["regret"]
    assert default == true != other


@pytest.mark.parametrize(
    ("problem", "delay", "message"),
    [
        ("garnet:feedback=total", "none", "use feedback=per-state, or dpsrl"),
        ("garnet:arrival=lump", "poisson:5", "no finite spillover"),
        ("garnet", "constant:5,lost=0.1", "ducrl2:spillover=100"),
    ],
)
def test_the_lab_refuses_what_the_paper_does_not_cover(problem, delay, message):
    with pytest.raises(BelatedError, match=message):
        belated.run(problem, "ducrl2", delay)


def test_radius_scale_multiplies_both_radii_and_is_saved(tmp_path):
    belated.DUCRL2(3, 2, radius_scale=0.25).save(tmp_path / "agent.npz")
    scaled, whole = belated.load(tmp_path / "agent.npz"), belated.DUCRL2(3, 2)
    for agent in (scaled, whole):
        for _ in range(20):
            agent._learn(np.array([0, 1]), np.array([0]), np.array([[0.5, 0, 0]]))
            agent._plan()
    sets = zip(scaled._confidence_set(), whole._confidence_set(), [1, 1, 0.25, 0.25], strict=True)
    for ours, theorems, factor in sets:
        np.testing.assert_allclose(ours, factor * theorems)
    assert (scaled.options["radius_scale"], whole.options["radius_scale"]) == (0.25, 1)


@pytest.mark.parametrize("scale", [0, -1, math.nan, math.inf, "small"])
def test_radius_scale_must_be_a_positive_number(scale):
    with pytest.raises(BelatedError, match="radius_scale"):
        belated.DUCRL2(3, 2, radius_scale=scale)
