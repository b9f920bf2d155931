"""Agents on a grid, and with a feature function."""

import pickle
import tracemalloc

import gymnasium
import numpy as np
import pytest
from gymnasium import spaces

import belated
from belated import BelatedError, Episode
from belated.episodic import value_iteration
from belated.episodic.agents.random import Random
from belated.episodic.models import prototypes, sketch
from belated.episodic.models.best_policy import BestPolicy
from belated.episodic.policies import GridAdvantages
from belated.episodic.problems.random_linear import random_linear
from belated.episodic.statistics import interpolated
from belated.features import Function, Grid, for_env, lattice
from belated.posterior import design


class Courier(gymnasium.Env):
    """Walk to the end that a flag names. The position is in any unit, and has no bounds."""

    action_space = spaces.Discrete(2, start=5)
    observation_space = spaces.Dict(to=spaces.Discrete(2), at=spaces.Box(-np.inf, np.inf, (1,)))

    def __init__(self, unit=1.0):
        self.unit = unit

    def reset(self, seed=None, options=None):
        super().reset(seed=seed)
        self.to, self.at = int(self.np_random.integers(2)), self.np_random.uniform(-0.2, 0.2)
        return self.state(), {}

    def step(self, action):
        self.at += 0.2 * (2 * (action - 5) - 1) + self.np_random.normal(0, 0.02)
        done = abs(self.at) > 1
        return self.state(), float(done and (self.at > 0) == self.to), bool(done), False, {}

    def state(self):
        return {"to": self.to, "at": np.array([self.at * self.unit], np.float32)}


class Flat(gymnasium.Wrapper):
    action_space = spaces.Discrete(2)

    def step(self, action):
        return self.env.step(action + 5)


def polynomial(state, action):
    at, sign = state["at"][0], 2 * state["to"] - 1
    return np.kron(np.eye(2)[action], [1, sign, at, sign * at, at**2])


def courier(kind):
    env = Courier() if kind == "grid" else Flat(Courier())
    return env, for_env(env) if kind == "grid" else Function(polynomial, 10, 2)


def played(agent, env, episodes, seed=0):
    returns = []
    for number in range(episodes):
        agent.learn(episode := belated.rollout(env, agent.plan(), seed + number))
        returns.append(episode.rewards.sum())
    return returns


@pytest.mark.parametrize("kind", ["grid", "function"])
@pytest.mark.parametrize("agent", [belated.PSVI, belated.LPSVI, belated.UCBVI])
def test_an_agent_learns_where_random_play_mostly_fails(agent, kind):
    env, features = courier(kind)
    returns = played(agent(features, 12, seed=0), env, 400)
    assert np.mean(returns[-100:]) > 0.9


@pytest.mark.parametrize("unit", [1e-6, 1e9])
def test_the_unit_of_an_unbounded_state_does_not_matter(unit):
    env = Courier(unit)
    assert np.mean(played(belated.PSVI(for_env(env), 12, seed=0), env, 400)[-100:]) > 0.9


def test_mountain_car_is_learned_under_delay():
    results = belated.run("MountainCar-v0", delays="poisson:50", length=800, seeds=1)
    assert results.summary()["final"][0] > -160  # never reaching the flag gives −200


@pytest.mark.parametrize("kind", ["grid", "function"])
def test_a_saved_agent_goes_on_exactly_and_a_policy_can_travel(kind, tmp_path):
    env, features = courier(kind)
    agent = belated.LPSVI(features, 12, seed=1)
    played(agent, env, 50)
    agent.save(tmp_path / "agent.npz")
    loaded = belated.load(tmp_path / "agent.npz", features=None if kind == "grid" else features)
    assert played(loaded, env, 60, seed=99) == played(agent, env, 60, seed=99)
    policies = [agent.plan(), loaded.plan(), pickle.loads(pickle.dumps(agent._policy))]
    paths = [belated.rollout(env, policy, 7).actions.tolist() for policy in policies]
    assert paths[0] == paths[1] == paths[2]


def test_loading_a_function_agent_asks_for_its_function(tmp_path):
    belated.PSVI(Function(polynomial, 10, 2), 12).save(tmp_path / "agent.npz")
    with pytest.raises(BelatedError, match=r"features=Function\(fn, 10, 2\)"):
        belated.load(tmp_path / "agent.npz")


@pytest.mark.parametrize("pooled", [False, True])
def test_with_few_states_a_function_plans_as_its_table_does(pooled):
    problem, rng = random_linear(states=6, actions=3, dim=4, horizon=4), np.random.default_rng(0)
    table = problem.features.array
    maps = problem.features, Function(lambda state, action: table[state, action], 4, 3)
    agents = [belated.UCBVI(features, 4, beta=0.7, pooled=pooled) for features in maps]
    for _ in range(30):
        episode, _ = problem.play(lambda step, state, rng: rng.integers(3), rng)
        for agent in agents:
            agent.learn(episode)
    listed, by_prototypes = (agent.plan() for agent in agents)
    assert [[by_prototypes(h, s) for s in range(6)] for h in range(4)] == listed.table.tolist()


def test_merging_states_bounds_the_memory_and_keeps_the_sums():
    rng = np.random.default_rng(0)
    agent = belated.PSVI(Function(lambda state, action: state, 2, 1), 100)
    states = rng.normal(size=(40, 101, 2))
    for path in states:
        agent.learn(Episode(path, [0] * 100, np.ones(100)))
    model = agent._model
    assert 500 < np.count_nonzero(model._members) <= prototypes.PROTOTYPES
    assert model._successors[0, :, 3].sum() == 4000
    np.testing.assert_allclose(model._members @ model._tables[:, 0], states.sum(axis=(0, 1)))


def test_merging_transitions_bounds_the_memory_and_keeps_jumps_and_actions_apart():
    rng, memory = np.random.default_rng(0), sketch.empty(2)
    before, action = rng.random((150_000, 2)), rng.integers(2, size=150_000)
    jumps = rng.random(150_000) < 0.3
    after = before + 0.01 * action[:, None] + 3.0 * jumps[:, None]
    rows = np.column_stack([np.ones(150_000), action, 0 * action, before[:, 0], before, after])
    for some in np.split(rows, 5):
        memory = sketch.added(memory, [some], np.zeros(2, bool))
    (start, end), (counts, actions) = memory.points(), memory.rows.T[:2]
    assert len(counts) <= sketch.CAPACITY
    np.testing.assert_allclose(counts @ memory.rows[:, 1:], rows[:, 1:].sum(axis=0))
    assert set(np.round(end - start - 0.01 * actions[:, None], 6).ravel()) == {0, 3}


def test_the_grids_regression_is_the_formula_of_its_docstring():
    rng, nodes, actions = np.random.default_rng(0), 5, 2
    pairs = nodes * actions
    starts, ends = rng.dirichlet([1] * pairs, pairs), rng.dirichlet([1] * (nodes + 1), pairs)
    visits, rewards, betas, hopes = rng.random((4, pairs))
    q, later = 3 * rng.normal(size=pairs), np.r_[rng.normal(size=nodes), 0.0]

    def rows(matrix):
        height, width = matrix.shape
        columns = np.tile(np.arange(width, dtype=np.uint32), height)
        return design.Rows(np.arange(height + 1, dtype=np.uint64) * width, columns, matrix.ravel())

    data = interpolated.Interpolated(visits, rewards, betas, hopes, rows(starts), rows(ends), q)
    data.regress(0, later, moment := np.empty(pairs), np.empty(pairs))
    unlimited = ends @ later + betas * (q - starts @ q)
    limited = np.clip(unlimited, later.min(), later.max())
    expected = rewards + limited + hopes * np.maximum(later[:-1].max() - limited, 0)
    assert 0 < np.count_nonzero(limited != unlimited) < pairs
    np.testing.assert_allclose(moment / (visits + 1) ** 2, expected)


@pytest.mark.parametrize("features", [Grid([0, 0], [1, 1], 2), Function(lambda s, a: s, 2, 2)])
@pytest.mark.parametrize("states", [[[0.1, 0.2], [np.nan, 0.2]], [[0.1], [0.2]], 7])
def test_a_bad_state_is_refused_and_changes_nothing(features, states):
    agent = belated.PSVI(features, 3)
    with pytest.raises(BelatedError):
        agent.learn(Episode(states, [0], [1.0]))
    assert agent.plan()._plan.known is None


@pytest.mark.parametrize(
    ("agent", "message"),
    [("tabular-ucb", "use psvi"), ("psvi:pooled=false", "add it to the state")],
)
def test_an_agent_that_cannot_use_a_grid_says_so(agent, message):
    with pytest.raises(BelatedError, match=message):
        belated.run("CartPole-v1", agent, length=1)


def test_random_play_on_a_grid_is_even():
    policy = Random(Grid(0, 1, 3), 9, seed=0).plan()
    counts = np.bincount([policy(0, x) for x in np.linspace(0, 1, 3000)])
    assert counts == pytest.approx([1000] * 3, abs=120)


def noisy_rows(rng, before, after):
    actions = rng.integers(2, size=len(before))
    return np.column_stack([np.ones(len(before)), actions, 0 * actions, actions, before, after])


@pytest.mark.parametrize("whole", [False, True])
def test_noise_on_many_axes_neither_overfills_the_memory_nor_erases_the_states(whole):
    rng = np.random.default_rng(0)
    rows = noisy_rows(rng, *rng.integers(30, size=(2, 60_000, 12)))
    memory = sketch.added(sketch.empty(12), [rows], np.full(12, whole))
    counts, (before, _) = memory.rows[:, sketch.COUNT], memory.points()
    assert len(counts) <= sketch.CAPACITY
    # Two cells on an axis keep three quarters of a uniform variance.
    assert (counts @ (before - 14.5) ** 2 / counts.sum() > 0.7 * 30**2 / 12).all()


def test_discrete_parts_may_have_more_combinations_than_a_code_can_count():
    env, rng = Courier(), np.random.default_rng(0)
    env.observation_space = spaces.Tuple([spaces.Discrete(10**5)] * 12)
    agent, states = belated.PSVI(for_env(env), 100, seed=0), rng.integers(10**5, size=(101, 12))
    for action in (5, 6):
        agent.learn(Episode(states, [action] * 100, [100.0 * (action == 6)] * 100))
    policy = agent.plan()
    assert {policy(99, state) for state in states[:-1]} == {6}


def test_the_unit_of_the_rewards_does_not_matter_on_a_grid():
    agent = belated.PSVI(Grid(0, 1, 2), 1, seed=0)
    for number, x in enumerate(np.linspace(0, 1, 100)):
        agent.learn(Episode([x, x], [number % 2], [1e-60 * (number % 2)]))
    policy = agent.plan()
    assert {policy(0, x) for x in np.linspace(0, 1, 50)} == {1}


def test_a_long_horizon_on_a_fine_grid_is_planned_in_little_memory(monkeypatch):
    monkeypatch.setattr(value_iteration, "_DRAWS_AT_ONCE", 10_000)
    agent = belated.PSVI(Grid(0, 1, 2, nodes=500), 5000, seed=0)
    agent.learn(Episode(np.linspace(0, 1, 501), [0] * 500, np.ones(500)))
    tracemalloc.start()
    agent.plan()
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < 3e6  # the draws between two of the policy's stops would take 12 MB


@pytest.mark.parametrize(
    "states", [[(0, 1), (2, 3)], [np.zeros(1), np.zeros(2)]], ids=["tuples", "ragged"]
)
def test_a_function_learns_from_the_states_as_the_environment_gave_them(states):
    env, given = Courier(), []
    env.reset, env.step = lambda seed: (states[0], {}), lambda _: (states[1], 1.0, True, False, {})
    agent = belated.PSVI(Function(lambda state, action: given.append(state) or [1], 1, 1), 1)
    agent.learn(belated.rollout(env, agent.plan()))
    assert repr(given[-2:]) == repr(states)


def test_a_plan_on_a_grid_that_memory_cannot_hold_is_refused():
    agent = belated.PSVI(Grid(0, 1, 10**9, nodes=1000), 100)
    agent.learn(Episode(np.linspace(0, 1, 101), [0] * 100, np.ones(100)))
    with pytest.raises(BelatedError, match="fewer nodes, actions"):
        agent.plan()


def test_while_new_plans_return_less_the_best_one_gets_most_episodes():
    best = BestPolicy()
    for number, total in enumerate([5.0, 9.0, 7.0]):
        assert best.enter(number, f"plan {number}", 40, episodes=900) == 40
        for noise in (-0.1, 0.1) * 3:
            best.add_return(number, total + noise)
    assert best.enter(3, "plan 3", 40, episodes=2000) == 10
    assert best.replay(4) == ("plan 1", 30)
    for _ in range(60):  # its luck runs out
        best.add_return(4, 0.0)
    assert (best.enter(5, "plan 5", 40, episodes=9000), best.replay(6)[0]) == (5, "plan 2")


MAPS = [Grid(0, 1, 2, nodes=2), Function(lambda s, a: np.eye(4)[2 * int(s) + a], 4, 2)]


@pytest.mark.parametrize("features", MAPS, ids=["grid", "function"])
@pytest.mark.parametrize(("terminated", "best"), [(True, 0), (False, 1)])
def test_value_goes_on_after_a_truncation_but_not_after_a_termination(features, terminated, best):
    agent = belated.PSVI(features, horizon=5, seed=0, nu=0)
    for _ in range(100):  # in state 0, take 2 and stop, or move to state 1, where each step pays 1
        agent.learn(Episode([0.0, 0.0], [0], [2.0], terminated=True))
        agent.learn(Episode([0.0, 1.0], [1], [0.0], terminated))
        for action in (0, 1):
            agent.learn(Episode([1.0] * 4, [action] * 3, [1.0] * 3))
    policy = agent.plan()
    assert [policy(0, 0.0), policy(4, 0.0)] == [best, 0]


def test_the_advantages_of_a_stop_serve_from_its_own_step_on():
    advantages = np.float32([[[0, -1]], [[-1, 0]]])
    nodes, stops = np.zeros(1, np.int64), np.array([0, 2])
    plan = GridAdvantages(
        np.zeros(0, np.int64), *lattice.of([np.zeros(1)]), nodes, stops, advantages
    )
    assert [plan.best(step, np.zeros(1), 0) for step in range(4)] == [0, 0, 1, 1]


def test_an_agent_falls_back_on_the_plan_that_returned_most_also_once_loaded(tmp_path, monkeypatch):
    monkeypatch.setattr("belated.episodic.models.best_policy._FULL_TRIALS", 0)
    agent = belated.PSVI(MAPS[0], horizon=1, seed=0, replan=8)
    salts = {}
    for _ in range(1 + 3 * 8):
        policy = agent.plan()
        agent.learn(Episode([0.0, 0.0], [0], [float(policy.id == 1)], policy_id=policy.id))
        salts[policy.id] = policy._plan.salt
    agent.save(tmp_path / "agent.npz")
    for one in (agent, belated.load(tmp_path / "agent.npz")):
        assert sum(one.plan()._plan.salt == salts[1] for _ in range(8)) == 7
