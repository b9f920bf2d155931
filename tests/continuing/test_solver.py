import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import linprog

import belated
from belated import BelatedError
from belated.continuing import solver
from belated.continuing.registry import CONTINUING


def best_occupancy_value(transitions, rewards):
    states, actions = rewards.shape
    flow = np.eye(states).repeat(actions, axis=1) - transitions.reshape(-1, states).T
    constraints = np.r_[flow, np.ones((1, rewards.size))], np.r_[np.zeros(states), 1]
    return -linprog(-rewards.ravel(), None, None, *constraints).fun


def saved(tmp_path, transitions, rewards):
    np.savez(tmp_path / "mine.npz", transitions=transitions, rewards=rewards)
    return str(tmp_path / "mine.npz")


@given(st.sampled_from(list(CONTINUING.problems)), st.integers(0, 1000))
def test_the_gain_is_that_of_a_linear_program_and_no_gap_is_negative(name, seed):
    seeded = {"seed": seed} if name in ("garnet", "storefront") else {}
    problem = CONTINUING.problems[name](**seeded)
    expected = best_occupancy_value(problem.transitions, problem.tables.means[0])
    assert problem.optimum == pytest.approx(expected, abs=1e-6)
    np.testing.assert_allclose(problem.worth.max(axis=1), expected, atol=1e-6)


ODD_CHAINS = {
    "periodic": (np.roll(np.eye(3), 1, axis=1)[:, None], [[0.9], [0], [0]], 0.3, 2),
    "transient": (np.eye(3)[[[1, 2], [1, 2], [2, 1]]], [[1, 1], [0.2, 0], [0.6, 0]], 0.6, math.inf),
    "single": (np.ones((1, 2, 1)), [[0.2, 0.7]], 0.7, 0),
    "equal traps": (np.eye(2)[:, None], [[0.5], [0.5]], 0.5, math.inf),
}


@pytest.mark.parametrize("name", ODD_CHAINS)
def test_odd_chains_are_solved_and_learned(name, tmp_path):
    transitions, rewards, gain, diameter = ODD_CHAINS[name]
    path = saved(tmp_path, transitions, rewards)
    solution = belated.solve(path)
    assert (solution.gain, solution.diameter) == pytest.approx((gain, diameter))
    results = belated.run(path, ["dpsrl", "psrl", "ducrl2"], "constant:2", 50_000, seeds=1)
    # DUCRL2 needs a finite diameter: it never stops trying to reach a better state that it left.
    learners = 2 if name == "transient" else 3
    np.testing.assert_allclose(results.summary()["final"][:learners], gain, atol=0.05)


def test_the_bias_of_a_cycle_is_its_closed_form():
    _, bias = solver.gain_and_bias(ODD_CHAINS["periodic"][0], np.array([[900.0], [0], [0]]))
    np.testing.assert_allclose(bias, [0, -600, -300], atol=1e-5)


def test_the_diameter_of_a_river_is_its_time_upstream():
    crossings = [1 / 0.4]
    for _ in range(4):
        crossings.append((1 + 0.05 * crossings[-1]) / 0.4)
    assert belated.solve("riverswim-continuing").diameter == pytest.approx(sum(crossings))


def test_the_diameter_of_a_queue_that_seldom_fills_is_found_at_once(tmp_path):
    queue = 0.3 * np.eye(18, k=1) + 0.7 * np.eye(18, k=-1) + np.diag([0.7] + [0] * 16 + [0.3])
    crossings = [1 / 0.3]
    for _ in range(16):
        crossings.append((1 + 0.7 * crossings[-1]) / 0.3)
    solution = belated.solve(saved(tmp_path, queue[:, None], np.ones((18, 1))))
    assert solution.diameter == pytest.approx(sum(crossings))


def test_a_dear_investment_is_not_taken_for_a_trap(tmp_path):
    path = saved(tmp_path, np.eye(2)[[[0, 1], [1, 1]]], [[10, -5000], [11, 11]])
    assert belated.solve(path).gain == pytest.approx(11)


def test_a_gain_that_depends_on_the_start_is_refused(tmp_path):
    with pytest.raises(BelatedError, match=r"0\.8 from state 1, but 0\.1 from state 0"):
        belated.run(saved(tmp_path, np.eye(2)[:, None], [[0.1], [0.8]]))


@pytest.mark.parametrize(
    ("arrival", "delay", "spillover"),
    [
        ("spread", "geometric:0.5", 2),
        ("spread", "none", 1),
        ("spread", "constant:20", 21),
        ("spread", "poisson:7", 8),
        ("spread", "multinomial:30,10,weights=1/3", 16),
        ("spread", "constant:50000", 10_001),
        ("spread", "none:lost=0.1", math.inf),
        ("lump", "uniform:0,19", 20),
        ("lump", "geometric:0.5", math.inf),
        ("lump", "geometric:1", 1),
    ],
)
def test_the_true_spillover(arrival, delay, spillover):
    assert belated.solve(f"junction:arrival={arrival}", delay).spillover == pytest.approx(spillover)
