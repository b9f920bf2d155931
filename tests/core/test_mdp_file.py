import numpy as np
import pytest

import belated
from belated import BelatedError

# Action 1 leads to state 1, where action 0 pays 0.8 and leads back.
TRANSITIONS = np.array([[[1.0, 0], [0, 1]], [[1, 0], [0, 1]]])
REWARDS = np.array([[0.1, 0], [0.8, 0]])


def run(tmp_path, options="", **changes):
    arrays = {"transitions": TRANSITIONS, "rewards": REWARDS, "horizon": 4} | changes
    np.savez(tmp_path / "mine.npz", **{k: v for k, v in arrays.items() if v is not None})
    results = belated.run(f"{tmp_path / 'mine.npz'}{options}", length=600, seeds=1)
    return results.summary().row(0, named=True)


def edited(array, place, value):
    array = array.copy()
    array[place] = value
    return array


@pytest.mark.parametrize(
    ("options", "changes", "optimum"),
    [
        ("", {}, 1.6),
        (":noise=bernoulli", {}, 1.6),
        (":noise=none,horizon=2", {}, 0.8),
        ("", {"start": [0, 1]}, 1.7),
        ("", {"features": np.eye(4).reshape(2, 2, 4) @ np.tri(4)}, 1.6),
        ("", {"horizon": None, "transitions": [TRANSITIONS] * 2}, 0.8),
        ("", {"horizon": None, "rewards": [20 * REWARDS, REWARDS]}, 2.1),
        (
            "",
            {"horizon": None, "Horizon": [4.0], "rewards": np.asfortranarray(REWARDS, ">f4")},
            1.6,
        ),
    ],
)
def test_a_users_mdp_is_solved_and_learned(tmp_path, options, changes, optimum):
    row = run(tmp_path, options, **changes)
    assert row["optimum"] == pytest.approx(optimum)
    assert row["final"] == pytest.approx(optimum, rel=0.03)


@pytest.mark.parametrize(
    ("options", "changes", "message"),
    [
        ("", {"transitions": edited(TRANSITIONS, (1, 0, 0), 0.9)}, r"\[1, 0\] sums to 0.9"),
        ("", {"transitions": edited(TRANSITIONS, (0, 1), [-1, 2])}, r"\[0, 1, 0\] is -1"),
        ("", {"transitions": np.ones((2, 2, 3))}, r"shape \(2, 2, 3\)"),
        ("", {"transitions": np.ones((0, 2, 0))}, "empty"),
        ("", {"rewards": edited(REWARDS, (1, 1), np.nan)}, r"rewards\[1, 1\] is nan"),
        ("", {"rewards": REWARDS[0]}, r"should be \(2, 2\)"),
        ("", {"rewards": None}, "no 'rewards'"),
        ("", {"rewards": REWARDS.astype(str)}, "real numbers"),
        ("", {"rewards": [REWARDS] * 3}, "rewards is 3 and horizon is 4"),
        ("", {"feature": np.ones((2, 2, 1))}, "did you mean 'features'"),
        ("", {"features": np.ones((2, 2))}, r"should be \(2, 2, d\)"),
        ("", {"start": [0.5, 0.4]}, "start sums to 0.9"),
        ("", {"start": 1}, r"should be \(2,\)"),
        ("", {"horizon": 2.5}, "whole number"),
        (":noise=bernoulli", {"rewards": 2 * REWARDS}, r"rewards\[1, 0\] is 1.6"),
        (":noise=gaussian", {}, "'none' or 'bernoulli'"),
    ],
)
def test_a_faulty_mdp_is_explained(tmp_path, options, changes, message):
    with pytest.raises(BelatedError, match=message):
        run(tmp_path, options, **changes)
