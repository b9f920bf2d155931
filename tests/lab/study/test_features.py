"""What a run builds its agents from: features on demand, or the spaces alone."""

import warnings
from functools import partial

import gymnasium
import numpy as np
import pytest
from gymnasium import spaces

import belated
from belated import BelatedError
from belated.core import extras
from belated.core.agent import BuiltInAgent
from belated.episodic.registry import EPISODIC
from belated.features import Function, OneHot, Table, for_env

PENDULUM = "Pendulum-v1:horizon=5"


class Still(gymnasium.Env):
    """Any spaces, and a reward of 1 for the action 1."""

    def __init__(self, states, actions=None):
        self.observation_space, self.action_space = states, actions or spaces.Discrete(2)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.observation_space.seed(0)
        self.state = self.observation_space.sample()
        return self.state, {}

    def step(self, action):
        assert action in self.action_space
        return self.state, float(isinstance(action, int) and action == 1), True, False, {}


def still(numbers, actions=None):
    return gymnasium.wrappers.TimeLimit(Still(spaces.Box(0, 1, (numbers,)), actions), 1)


class Sampler:
    """A user's agent, which takes neither a horizon nor a seed."""

    def __init__(self, env):
        self.env = env

    def plan(self):
        action = self.env.action_space.sample()
        return lambda step, state, rng: action

    def learn(self, episode):
        pass


def final(*arguments, **options):
    results = belated.run(*arguments, **{"length": 30, "seeds": 1} | options)
    assert not results.failures
    return results.summary()["final"].to_list()


def by_action(state, action):
    return np.eye(2)[action]


def test_a_function_serves_states_that_are_too_many_numbers_for_a_grid():
    features = Function(by_action, 2, 2)
    assert final(still(13), belated.UCBVI(features, 1, replan=1), length=100) == [1]
    for given in (features, lambda env: Function(by_action, 2, env.action_space.n)):
        assert final(still(13), "ucbvi:replan=1", length=100, features=given) == [1]


@pytest.mark.parametrize(
    "problem",
    [
        PENDULUM,
        still(13),
        still(2, spaces.Dict(arm=spaces.Box(-1, 1, (2,)), grip=spaces.MultiDiscrete([2, 3]))),
    ],
)
def test_agents_that_need_no_features_play_any_spaces_repeatably(problem):
    assert final(problem, ["random", Sampler]) == final(problem, ["random", Sampler])


@pytest.mark.parametrize(
    ("problem", "states", "actions"), [("riverswim", 6, 2), ("FrozenLake-v1:horizon=20", 16, 4)]
)
def test_an_agent_with_an_env_parameter_is_told_the_spaces_alone(problem, states, actions):
    told = []

    class Spy(Sampler):
        def __init__(self, env, horizon, seed):
            super().__init__(env)
            told.append((vars(env), horizon, seed))

    final(problem, Spy, length=1, seeds=2)
    seen = {"observation_space": spaces.Discrete(states), "action_space": spaces.Discrete(actions)}
    assert told[-1] == (seen, 20, 1)


def test_check_agent_copes_with_continuous_actions():
    assert "returns policies that never change" in belated.check_agent(
        Sampler, still(1, spaces.Box(-1, 1, (2,)))
    )


class Pusher(BuiltInAgent):
    """Stands for a built-in agent that has no features."""

    name, _setting, horizon = "pusher", "episodic", 2

    def __init__(self, force):
        super().__init__(np.random.default_rng(0))
        self.force, self.episodes = np.float32(force), 0

    def plan(self):
        return lambda step, state, rng: self.force

    def learn(self, episode):
        self.episodes += 1

    def _describe_problem(self):
        return {"forces": self.force}

    @classmethod
    def _arguments(cls, saved, features):
        return {"force": saved["forces"]}

    def _state_dict(self):
        return {"episodes": self.episodes}

    def _load_state_dict(self, learned):
        self.episodes = learned["episodes"]


def test_a_checkpoint_knows_an_agent_without_features_by_what_it_was_told(tmp_path, monkeypatch):
    monkeypatch.setitem(EPISODIC.agents, "pusher", Pusher)
    train = partial(belated.train, partial(gymnasium.make, "Pendulum-v1"), workers=1)
    train(Pusher([1]), 2, checkpoint=tmp_path / "kept.npz")
    assert train(Pusher([1]), 3, checkpoint=tmp_path / "kept.npz").agent.episodes == 3
    with pytest.raises(BelatedError, match="another agent, with other forces"):
        train(Pusher([2]), 3, checkpoint=tmp_path / "kept.npz")


def test_a_folder_tells_features_apart_for_the_agents_that_take_them(tmp_path):
    built = belated.UCBVI(OneHot(6, 2), 20, 0)

    def files(features):
        final("riverswim", ["psvi", built], length=3, features=features, out=tmp_path)
        return len(list((tmp_path / "runs").iterdir()))

    maps = [None, OneHot(6, 2), OneHot(6, 2), Table(np.ones((6, 2, 1))), for_env]
    assert [files(features) for features in maps] == [2, 3, 3, 4, 5]


@pytest.mark.parametrize(
    ("problem", "features", "message"),
    [
        ("riverswim", by_action, r"wrap a function of \(state, action\)"),
        ("riverswim", "grid", "give a map from belated.features"),
        ("riverswim", OneHot(6, 3), r"for the actions Discrete\(3\)"),
        ("linear-bandit", OneHot(6, 2), "is for episodic problems"),
    ],
)
def test_unusable_features_are_explained(problem, features, message):
    with pytest.raises(BelatedError, match=message):
        belated.run(problem, features=features)


def test_the_default_for_a_problem_that_psvi_refuses_is_deep_lpsvi(monkeypatch):
    monkeypatch.setitem(EPISODIC.agents, "deep-lpsvi", partial(Sampler))
    monkeypatch.setitem(extras._MODULES, "deep", [])
    results = belated.run(["riverswim", PENDULUM, still(13)], length=2, seeds=1)
    assert results.summary()["agent"].to_list() == ["psvi", "deep-lpsvi", "deep-lpsvi"]


def test_without_its_extra_that_default_is_explained(monkeypatch):
    monkeypatch.setitem(EPISODIC.agents, "deep-lpsvi", Sampler)
    monkeypatch.setitem(extras._MODULES, "deep", ["a_library_that_is_missing"])
    with pytest.raises(BelatedError, match=r"^the 'deep' extra is not.*actions are continuous"):
        belated.run(PENDULUM)


def test_a_missing_extra_is_refused_before_any_problem_is_built(monkeypatch):
    monkeypatch.setitem(extras._MODULES, "deep", ["a_library_that_is_missing"])
    with pytest.raises(BelatedError, match=r"^agent 'deep-lpsvi:width=8': the 'deep' extra is not"):
        belated.run(lambda: pytest.fail("it was built"), ["psvi", "deep-lpsvi:width=8"])


@pytest.mark.parametrize("problem", [PENDULUM, still(13)])
def test_a_refusal_of_psvi_names_deep_lpsvi(problem):
    with pytest.raises(BelatedError, match="use the agent deep-lpsvi"):
        belated.run(problem, "psvi")


@pytest.mark.parametrize(("numbers", "count"), [(6, 0), (7, 1)])
def test_a_study_warns_once_of_a_grid_with_too_many_axes(numbers, count):
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        final(still(numbers), ["psvi", "ucbvi"], ["none", "constant:1"], length=1, seeds=2)
    assert ["deep-lpsvi" in str(one.message) for one in caught] == [True] * count
