"""Grids, feature functions, and the map that each kind of space gets."""

import copy
import warnings
from types import SimpleNamespace

import gymnasium
import numpy as np
import pytest
from gymnasium import spaces
from hypothesis import given
from hypothesis import strategies as st

from belated import BelatedError
from belated.features import Function, Grid, OneHot, for_env, lattice
from belated.features.feature_map import domain


def map_of(space):
    return for_env(SimpleNamespace(observation_space=space, action_space=spaces.Discrete(2)))


@given(st.lists(st.tuples(st.floats(-1, 3), st.integers(2, 4)), min_size=1, max_size=4))
def test_a_state_is_a_convex_mix_of_nodes_whose_mean_it_is(axes):
    state, counts = zip(*axes, strict=True)
    grid = Grid([-1] * len(axes), [3] * len(axes), actions=2, nodes=counts)
    nodes = np.stack(np.meshgrid(*(np.linspace(-1, 3, n) for n in counts), indexing="ij"), -1)
    other, own = grid(state, 1).reshape(-1, 2).T
    assert (own.min() >= 0, own.sum(), other.any()) == (True, pytest.approx(1), False)
    assert np.count_nonzero(own) <= len(axes) + 1
    np.testing.assert_allclose(own @ nodes.reshape(len(own), -1), state, atol=1e-12)


def test_a_state_outside_the_bounds_is_clamped_with_one_warning():
    grid = Grid(0, 1, actions=1, nodes=3)
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        assert [grid(x, 0).tolist() for x in (7, -2.0)] == [[0, 0, 1], [1, 0, 0]]
    assert [str(one.message)[:41] for one in caught] == [
        "the state [7.0] is outside the grid, from"
    ]


@pytest.mark.parametrize(
    ("space", "kind"),
    [
        (spaces.Box(-np.inf, np.inf, (3,)), Grid),
        (spaces.Box(0, np.inf, (2, 2)), Grid),
        (spaces.Tuple([spaces.Discrete(3, start=5), spaces.Box(0, 1, (2,))]), Grid),
        (spaces.Dict(a=spaces.Dict(b=spaces.MultiBinary(2)), c=spaces.Box(0, 9, (), int)), Grid),
        (spaces.MultiDiscrete([1000] * 4), Grid),
        (spaces.MultiDiscrete([3, 4]), OneHot),
        (spaces.MultiBinary(3), OneHot),
    ],
)
def test_every_state_of_a_space_has_features(space, kind):
    features = map_of(space)
    space.seed(0)
    assert isinstance(features, kind)
    assert [features(space.sample(), 1).sum() for _ in range(20)] == pytest.approx([1] * 20)


def test_a_cosine_and_sine_are_found_and_flags_are_not():
    env = gymnasium.make("Acrobot-v1")
    points = np.array([env.reset(seed=seed)[0] for seed in range(9)], np.float64)
    assert lattice.find_angles(points).tolist() == [0, 2]
    assert lattice.find_angles(np.tile(np.eye(2), (9, 1))).tolist() == []
    lattice.fold_angles(np.array([0, 2]), points)
    np.testing.assert_allclose(points[-1, [0, 2, 4, 5]], env.unwrapped.state, atol=1e-6)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: Grid([0, 0], [1, 1, 1], 2), "as many numbers each"),
        (lambda: Grid(1, 0, 2), "no low above its high"),
        (lambda: Grid(np.nan, 1, 2), "low and high"),
        (lambda: Grid([0] * 6, [1] * 6, 2, nodes=100), "1,000,000,000,000 nodes, over the limit"),
        (lambda: Grid([0] * 40, [1] * 40, 2), "at most 12 axes.*Function"),
        (lambda: Grid(0, np.inf, 2, nodes=5), "finite bounds"),
        (lambda: Grid([0, 0], [1, 1], 2, nodes=[3]), "one for each of 2 axes"),
        (lambda: Grid([0, 0], [1, 1], 2, nodes=[3, [4]]), "nodes should be a valid integer"),
        (lambda: Grid([0, 0], [1, 1], 2)(np.array([0.5, np.nan]), 0), "is nan"),
        (lambda: Grid([0, 0], [1, 1], 2)([0.5, 0.5, 0.5], 0), r"shape \(3,\); give the 2 numbers"),
        (lambda: map_of(spaces.Dict(a=spaces.Box(0, 1)))({"b": 0}, 0), "lacks a part"),
        (lambda: map_of(spaces.Box(0, 255, (84, 84, 3), np.uint8)), "images.*Function"),
        (lambda: map_of(spaces.Text(5)), "write your own"),
        (lambda: Function(lambda s, a: [1, np.nan], 2, 2)(3, 1), "state 3 and action 1.*nan"),
        (lambda: Function(lambda s, a: [1], 2, 2)(3, 1), "return 2 numbers"),
        (lambda: Function(lambda s: [1], 1, 2)(3, 1), "TypeError"),
    ],
)
def test_a_mistake_is_explained(call, message):
    with pytest.raises(BelatedError, match=message):
        call()


def test_nodes_may_be_an_array():
    assert Grid([0, 0], [1, 1], 2, nodes=np.array([3, 4])).dim == 3 * 4 * 2


def test_a_copy_of_a_function_map_encodes_states_with_its_own_function():
    twin = copy.copy(Function(lambda state, action: [1], 1, 1))
    twin.fn = lambda state, action: [2]
    assert domain(twin).states.encode(0).tolist() == [[2]]
