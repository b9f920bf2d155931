"""The contract that every episodic agent keeps."""

import multiprocessing
import pickle
from concurrent.futures import ProcessPoolExecutor

import gymnasium
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import belated
from belated import BelatedError, Episode
from belated.episodic.problems.environment import from_id
from belated.episodic.problems.synthetic import synthetic
from belated.episodic.registry import EPISODIC
from belated.features import OneHot, Table

every_agent = pytest.mark.parametrize(  # that takes features; test_deep.py has the other
    "make", [make for make in EPISODIC.agents.values() if make is not belated.DeepLPSVI]
)


def tables_of(agent, problem, episodes, seed=0):
    rng, tables = np.random.default_rng(seed), []
    for _ in range(episodes):
        policy = agent.plan()
        agent.learn(problem.play(policy, rng)[0])
        tables.append((policy.id, policy.table.tolist()))
    return tables


@every_agent
@pytest.mark.parametrize("problem", [synthetic, lambda: from_id("FrozenLake-v1", horizon=15)])
@pytest.mark.parametrize("episodes", [0, 31])
def test_a_loaded_agent_continues_exactly(make, problem, episodes, tmp_path):
    problem = problem()
    agent = make(problem.features, horizon=problem.horizon, seed=3, replan=3)
    tables_of(agent, problem, episodes)
    agent.save(tmp_path / "agent.npz")
    loaded = belated.load(tmp_path / "agent.npz")
    assert type(loaded) is make
    assert tables_of(loaded, problem, 20) == tables_of(agent, problem, 20)


def test_a_loaded_agent_keeps_the_papers_parameters_and_its_spaces(tmp_path):
    env = gymnasium.make("Blackjack-v1")
    agent = belated.PSVI(belated.features.for_env(env), 4, 0, sigma=1, nu=2, ridge=3, samples=4)
    agent.learn(belated.rollout(env, agent.plan(), seed=0))
    agent.save(tmp_path / "agent")
    loaded = belated.load(tmp_path / "agent")
    ours, theirs = agent.plan(), loaded.plan()
    assert loaded.options == agent.options
    assert [ours(0, (n, 3, 1)) for n in range(32)] == [theirs(0, (n, 3, 1)) for n in range(32)]


@pytest.mark.parametrize("make", [EPISODIC.agents[n] for n in ("psvi", "lpsvi", "ucbvi", "random")])
def test_replan_holds_a_policy_for_that_many_episodes(make):
    agent = make(OneHot(3, 2), horizon=4, seed=0, replan=3)
    policies = [agent.plan() for _ in range(7)]
    assert [policy.id for policy in policies] == [0, 0, 0, 1, 1, 1, 2]
    assert policies[0] is policies[2]


def test_the_default_replan_grows_with_the_problem():
    holds = [belated.PSVI(OneHot(states, 6), 200).options["replan"] for states in (5, 500, 5000)]
    assert holds[0] == 1 < holds[1] < holds[2]


def test_a_plan_made_in_several_pieces_carries_its_values_across(monkeypatch):
    monkeypatch.setattr("belated.episodic.models.finite._DRAWS_AT_ONCE", 150)
    assert belated.run("synthetic", length=300, seeds=1).summary()["final"][0] > 11.9


def test_a_policy_never_changes_and_works_in_another_process():
    policy = belated.PSVI(OneHot(5, 9), horizon=4, seed=0).plan()
    for copy in (policy, pickle.loads(pickle.dumps(policy))):
        with pytest.raises(ValueError, match="read-only"):
            copy.table[0, 0] = 1
        with pytest.raises(AttributeError):
            copy.id = 5
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        assert list(pool.map(policy, [3] * 5, range(5))) == policy.table[3].tolist()


@pytest.mark.parametrize(
    ("step", "state", "message"),
    [(4, 0, "step 4"), (-1, 0, "step -1"), (0, 5, "state 5"), (0, -1, "state -1"), (0, "a", "'a'")],
)
def test_a_policy_refuses_what_it_does_not_cover(step, state, message):
    with pytest.raises(BelatedError, match=message):
        belated.PSVI(OneHot(5, 2), horizon=4).plan()(step, state)


def test_ties_are_broken_at_random():
    table = belated.UCBVI(OneHot(100, 4), horizon=10, seed=0, beta=50).plan().table
    np.testing.assert_allclose(np.bincount(table.ravel()), 250, atol=50)


@pytest.mark.parametrize(
    ("episode", "message"),
    [
        (Episode([0, 1, 2], [0, 1], [1.0, np.nan]), r"rewards\[1\] is nan"),
        (Episode([0, 1], [0], [np.inf]), "is inf"),
        (Episode([0, 1], [0], [1e31]), "at most 1e"),
        (Episode([0, 1], [0], [None]), "is nan"),
        (Episode([0, 1], [0], ["1"]), "real numbers"),
        (Episode([0, 1, 3], [0, 1], [1.0, 1.0]), "unknown state 3; the states run from 0 to 2"),
        (Episode([-1, 1], [0], [1.0]), "unknown state -1"),
        (Episode([0, 0.5], [0], [1.0]), "unknown state 0.5"),
        (Episode([0, np.nan], [0], [1.0]), "unknown state nan"),
        (Episode([0, [1, 2]], [0], [1.0]), "unknown state"),
        (Episode([0, 1], [2], [1.0]), "unknown action 2"),
        (Episode([0, 1], [0, 1], [1.0, 1.0]), "one more state"),
        (Episode([0, 1], [0], [1.0, 1.0]), "one reward for each action"),
        (Episode([0] * 6, [0] * 5, [0.0] * 5), "over the horizon of 4"),
        (Episode([0, 1], [0], [1.0], terminated="no"), "True or False"),
        (Episode(None, None, None), "unknown state None"),
        (([0, 1], [0], [1.0]), "takes an Episode"),
    ],
)
@pytest.mark.parametrize("features", [OneHot(3, 2), Table(np.arange(12).reshape(3, 2, 2))])
def test_a_bad_episode_is_refused_and_changes_nothing(features, episode, message, tmp_path):
    agent = belated.PSVI(features, horizon=4, seed=0)
    agent.save(tmp_path / "before")
    with pytest.raises(BelatedError, match=message):
        agent.learn(episode)
    agent.save(tmp_path / "after")
    before, after = (np.load(tmp_path / name)["header"] for name in ("before", "after"))
    np.testing.assert_array_equal(before, after)  # the header holds a digest of everything


def test_an_episode_may_come_in_any_kind_of_sequence():
    agents = [belated.PSVI(OneHot(3, 2), horizon=4, seed=0) for _ in range(2)]
    agents[0].learn(Episode([0, 1, 2], [0, 1], [1.0, 3.0]))
    agents[1].learn(Episode(np.float32([0, 1, 2]), (False, True), np.arange(1, 5, dtype="i1")[::2]))
    agents[1].learn(Episode([0], [], []))
    np.testing.assert_array_equal(*(agent.plan().table for agent in agents))


@pytest.mark.parametrize("make", [belated.PSVI, belated.LPSVI, belated.UCBVI])
@given(rewards=st.lists(st.floats(-1e30, 1e30), min_size=3, max_size=3), dense=st.booleans())
def test_no_accepted_reward_makes_a_plan_infinite(make, rewards, dense):
    features = Table(np.eye(4).reshape(2, 2, 4)) if dense else OneHot(2, 2)
    agent = make(features, horizon=3, seed=0)
    for _ in range(3):
        agent.learn(Episode([0, 1, 0, 0], [0, 1, 1], rewards))
        agent.plan()
        assert np.isfinite(agent._model.planner.workspace.weights).all()


@pytest.mark.parametrize(
    ("build", "message"),
    [
        (lambda: belated.PSVI(OneHot(2, 2)), "horizon is missing"),
        (lambda: belated.PSVI(OneHot(2, 2), horizon=0), "horizon should be greater"),
        (lambda: belated.PSVI(OneHot(2, 2), 10**7), "horizon should be at most"),
        (lambda: belated.PSVI(np.eye(2), 5), "should come from belated.features"),
        (lambda: belated.PSVI(OneHot(2, 2), 5, sigma=-1), "sigma should be greater than 0, not -1"),
        (lambda: belated.PSVI(OneHot(2, 2), 5, nu=np.nan), "nu should be a finite number"),
        (lambda: belated.PSVI(OneHot(2, 2), 5, samples=2.5), "samples should be a valid integer"),
        (lambda: belated.PSVI(OneHot(2, 2), 5, sigm=1), "did you mean 'sigma'"),
        (lambda: belated.LPSVI(OneHot(2, 2), 5, step_size=3), "step_size should be at most 1"),
        (lambda: belated.UCBVI(OneHot(2, 2), 5, beta=1, c_beta=1), "give only one"),
        (lambda: belated.PSVI(OneHot(10**10, 10), 100), "GB, over the limit"),
        (lambda: belated.PSVI(Table(np.ones((1, 2, 10**6))), 100), "use fewer features"),
        (lambda: belated.PSVI(OneHot(2, 2), 5, samples=10**14), "use fewer samples"),
    ],
)
def test_a_bad_argument_is_named(build, message):
    with pytest.raises(BelatedError, match=message):
        build()
