"""`deep-lpsvi`. The tests share two shapes of network, since each shape is compiled."""

import pickle
import subprocess
import sys
from functools import partial
from types import SimpleNamespace

import gymnasium
import numpy as np
import pytest
from gymnasium import spaces
from gymnasium.spaces import Box, Discrete
from scipy import stats

import belated
from belated import BelatedError, DeepLPSVI, Episode, rollout
from belated.episodic.checks import CheckedEpisode
from belated.episodic.deep.policies import act
from belated.episodic.deep.replay import Replay
from belated.episodic.deep.spaces import flatten
from belated.episodic.problems.deep_sea import deep_sea as tabular_sea
from belated.neural import networks
from tests.episodic.worlds import deep_sea

SMALL = {"width": 32, "batch": 32}
SPEC = "deep-lpsvi:width=32,batch=32"


class Homing(gymnasium.Env):
    """A step can reach home from anywhere, and costs the distance that is left, in any units."""

    def __init__(self, unit=1.0):
        self.unit = unit
        self.observation_space = Box(-np.inf, np.inf, (1,))
        self.action_space = Box(3 * unit, 7 * unit, (1,))

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        return self._placed(), {}

    def step(self, action):
        assert action in self.action_space
        left = abs(self.place + action[0] / self.unit - 5)
        return self._placed(), -self.unit * left, False, False, {}

    def _placed(self):
        self.place = self.np_random.uniform(-1.5, 1.5)
        return np.float32([self.unit * (self.place + 100)])


def homing(unit=1.0):
    return gymnasium.wrappers.TimeLimit(Homing(unit), 20)


def given(states, actions=None):
    return SimpleNamespace(observation_space=states, action_space=actions or Discrete(2))


def played(agent, env, episodes, seed=0):
    env.reset(seed=seed)
    returns = []
    for _ in range(episodes):
        agent.learn(episode := rollout(env, agent.plan()))
        returns.append(episode.rewards.sum())
    return returns


def test_it_finds_the_one_path_of_a_thousand_that_pays_under_delay():
    [row] = belated.run(lambda: deep_sea(10), SPEC, "poisson:10", 500, 1).summary().to_dicts()
    assert row["final"] > 0.9


@pytest.mark.parametrize("unit", [1e-4, 1e4])
def test_it_learns_continuous_actions_in_any_units(unit):
    [row] = belated.run(homing(unit), SPEC, "poisson:5", 60, 1).summary().to_dicts()
    assert row["final"] / unit > -6  # random actions return −24


@pytest.mark.parametrize("make", [lambda: deep_sea(10), homing])
def test_a_seed_fixes_the_run_and_a_saved_agent_goes_on_as_it_would_have(make, tmp_path):
    first, twin, other = (DeepLPSVI(make(), seed=seed, memory=150, **SMALL) for seed in (1, 1, 2))
    assert played(first, make(), 25) == played(twin, make(), 25) != played(other, make(), 25)
    first.save(tmp_path / "agent.npz")
    loaded = belated.load(tmp_path / "agent.npz")
    assert played(loaded, make(), 8) == played(first, make(), 8)
    assert pickle.dumps(loaded.plan().weights) == pickle.dumps(first.plan().weights)


def test_a_policy_stays_as_it_was_and_acts_with_no_jax():
    played(agent := DeepLPSVI(env := homing(), seed=0, **SMALL), env, 12)
    sent = pickle.dumps(policy := agent.plan())
    played(agent, env, 2)
    code = "import pickle, sys; sys.modules['jax'] = None; "
    code += "print(pickle.load(sys.stdin.buffer)(0, [100.5]))"
    done = subprocess.run([sys.executable, "-c", code], input=sent, capture_output=True, check=True)
    assert done.stdout.decode().strip() == str(policy(0, [100.5])) != str(agent.plan()(0, [100.5]))


def test_on_known_tables_it_is_valued_as_if_it_were_asked_about_each_state():
    agent, problem = DeepLPSVI(given(Discrete(100)), 10, 0, **SMALL), tabular_sea(10)
    rng = np.random.default_rng(0)
    for _ in range(30):
        agent.learn(problem.play(policy := agent.plan(), rng)[0])
        if policy.weights:
            assert problem.play(policy, rng)[1] == problem.play(partial(policy), rng)[1]
    assert policy.weights


def test_a_masked_action_is_neither_taken_nor_planned_on():
    """Action 1 would pay in the second state, but is forbidden there."""
    agent, states = DeepLPSVI(given(Box(0, 1, (100,))), 2, 0, **SMALL), np.eye(100)
    assert {agent.plan()(0, states[0], mask=[0, 1]) for _ in range(9)} == {1}
    for _ in range(100):
        masks = [[1, 1], [1, 0], [0, 0]]
        agent.learn(Episode(states[[0, 2]], [0], [1.0], True))
        agent.learn(Episode(states[:3], [1, 0], [0.0, 0.0], True, masks=masks))
        agent.learn(Episode(states[1:3], [1], [5.0], True))
    policy = agent.plan()
    assert [policy(0, states[0]), policy(1, states[1]), policy(1, states[1], mask=[1, 0])] == [
        0,
        1,
        0,
    ]


def test_a_large_offset_hides_neither_a_state_nor_a_reward():
    agent, rng = (
        DeepLPSVI(given(Box(-np.inf, np.inf, (100,))), 1, 0, **SMALL),
        np.random.default_rng(0),
    )
    states = 1.7e9 + np.outer([0, 1], np.ones(100))
    for state, action in rng.integers(2, size=(300, 2)):
        agent.learn(Episode(states[[state, state]], [action], [1e4 + (state == action)], True))
    assert {(agent.plan()(0, states[0]), agent.plan()(0, states[1])) for _ in range(9)} == {(0, 1)}


def test_states_that_break_a_space_of_bytes_are_refused():
    with pytest.raises(BelatedError, match=r"holds 0\.5"):
        DeepLPSVI(given(Box(0, 255, (1,), np.uint8)), 5).learn(Episode([[0], [0.5]], [0], [1]))


def test_diverged_training_is_reported():
    agent = DeepLPSVI(env := homing(), seed=0, temperature=1e30, **SMALL)
    with pytest.raises(BelatedError, match=r"diverged.*smaller"):
        played(agent, env, 12)


def test_every_kind_of_state_is_read_as_gymnasium_flattens_it_and_is_saved(tmp_path):
    parts = [Discrete(3, start=-1), spaces.MultiDiscrete([2, 4]), spaces.MultiBinary([2, 2])]
    space = spaces.Dict(z=Box(0, 255, (4, 4, 3), np.uint8), a=spaces.Tuple(parts), seed=0)
    states = [space.sample() for _ in range(5)]
    assert (flatten(space, states) == [spaces.flatten(space, one) for one in states]).all()
    agent = DeepLPSVI(given(space, Discrete(3, start=7)), 4)
    agent.learn(Episode(states, [7, 8, 9, 7], [0, 1, 0, 1]))
    agent.save(tmp_path / "agent.npz")
    policy = belated.load(tmp_path / "agent.npz").plan()
    assert (policy.states, policy(0, states[0])) == (space, agent.plan()(0, states[0]))


@pytest.mark.parametrize(
    ("env", "options", "words"),
    [
        (given(Discrete(2), Box(-np.inf, 1, (2,))), {}, "unbounded"),
        (given(Discrete(2), spaces.MultiBinary(2)), {}, "Discrete or Box"),
        (given(Box(0, 255, (210, 160, 3), np.uint8)), {}, "100,800 numbers.*ResizeObservation"),
        (given(spaces.Text(5)), {}, "fixed number"),
        (given(Discrete(2)), {"memory": 10**14}, "replay memory.*smaller"),
        (given(Discrete(2)), {"memory": 5}, "one episode"),
        (given(Discrete(2)), {"width": 10**7}, "smaller width"),
        (gymnasium.make_vec("Pendulum-v1", 2), {}, "vector"),
        ("Pendulum-v1", {}, "environment"),
    ],
)
def test_what_it_cannot_play_gets_one_message(env, options, words):
    with pytest.raises(BelatedError, match=words):
        DeepLPSVI(env, 5, **options)


def test_a_bad_state_action_or_reward_is_refused_and_changes_nothing(tmp_path):
    agent = DeepLPSVI(given(Box(-1, 1, (1,))), 5, seed=0)
    for episode, words in [
        (Episode([[0], [np.nan]], [0], [1]), "is nan"),
        (Episode([[0], [0]], [2], [1]), "not in Discrete"),
        (Episode([[0], [0]], [0], [np.inf]), "is inf"),
        (Episode([[0, 0], [0, 0]], [0], [1]), "shape"),
        (Episode([[0]], [0], [1]), "one more state"),
    ]:
        with pytest.raises(BelatedError, match=words):
            agent.learn(episode)
    agent.save(tmp_path / "refused.npz")
    DeepLPSVI(given(Box(-1, 1, (1,))), 5, seed=0).save(tmp_path / "new.npz")
    assert len({np.load(path)["header"].tobytes() for path in tmp_path.glob("*.npz")}) == 1
    with pytest.raises(BelatedError, match="is nan"):
        agent.plan()(0, [np.nan])


def test_replay_keeps_the_latest_steps_and_no_stretch_crosses_an_episodes_end():
    replay = Replay(10, 3, (1, np.float32), 2, 2)
    for first in (0, 10, 20, 30):  # the reward is 1, and only the last episode terminates
        states = np.arange(first, first + 4)[:, None]
        replay.add(CheckedEpisode(states, np.zeros((3, 1)), np.ones(3), first == 30, None))
    found = replay.sample(np.random.default_rng(0), 500, 2, 0.5, 0.0)
    rows = np.c_[found.states, found.returns, found.discounts, found.successors]
    assert np.unique(rows, axis=0).tolist() == [
        *([12, 1, 0.5, 13], [20, 1.5, 0.25, 22], [21, 1.5, 0.25, 23], [22, 1, 0.5, 23]),
        *([30, 1.5, 0.25, 32], [31, 1.5, 0, 33], [32, 1, 0, 33]),
    ]


def test_an_actors_log_density_is_that_of_its_actions():
    actor = networks.initial(np.random.default_rng(0), [1, 4, 2], 1)
    noise = np.linspace(-3, 3, 2001)[:, None]
    actions, log_densities = act(actor, np.ones_like(noise), noise)
    slopes = np.gradient(stats.norm.cdf(noise[:, 0]), actions[:, 0])
    assert np.exp(log_densities[1:-1]) == pytest.approx(slopes[1:-1], rel=1e-3)


def test_it_trains_on_workers_and_resumes_from_a_checkpoint(tmp_path):
    for episodes in (12, 14):
        agent = DeepLPSVI(homing(), seed=0, **SMALL)
        training = belated.train(homing, agent, episodes, workers=2, checkpoint=tmp_path / "c.npz")
    assert (len(training.returns), agent.plan().id) == (14, 14)
    assert agent.plan().weights is not None


@pytest.mark.parametrize(("recent", "share"), [(False, 0.25), (True, 0.5)])
def test_replay_draws_the_newest_quarter_as_often_as_asked_once_the_ring_has_turned(recent, share):
    replay = Replay(1000, 99, (1, np.float32), 2, 0)
    for first in range(0, 1300, 100):
        states = np.arange(first, first + 100.0)[:, None]
        replay.add(CheckedEpisode(states, np.zeros((99, 2)), np.zeros(99), False, None, None))
    drawn = replay.sample(np.random.default_rng(0), 20_000, 1, 1.0, 0.0, recent=recent).states
    assert drawn.min() >= 300
    assert np.mean(drawn >= 1050) == pytest.approx(share, abs=0.03)  # ends are drawn again
