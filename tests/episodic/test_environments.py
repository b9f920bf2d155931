"""Gymnasium environments, through their tables and stepped."""

import gymnasium
import numpy as np
import pytest
from gymnasium import spaces, wrappers

import belated
from belated import BelatedError
from belated.episodic.problems.environment import Stepped, from_env, from_id
from belated.episodic.problems.tabular import Tabular
from tests.episodic.naive import tabulated
from tests.taxi import TAXI


class Corridor(gymnasium.Env):
    """Numbered from 5 and from −1, with no table. Three steps right pay 1."""

    observation_space, action_space = spaces.Discrete(4, start=5), spaces.Discrete(3, start=-1)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.place = 5
        return self.place, {}

    def step(self, action):
        assert self.action_space.contains(action)
        self.place = max(self.place + action, 5)
        return self.place, float(self.place == 8), self.place == 8, False, {}


class ListedCorridor(Corridor):
    """The same, with a table but no published start."""

    @property
    def P(self):  # noqa: N802
        moves = {s: {a: min(max(s + a, 5), 8) for a in (-1, 0, 1)} for s in range(5, 9)}
        return {s: {a: [(1.0, to, to == 8, to == 8)] for a, to in moves[s].items()} for s in moves}


class Misstated(gymnasium.Env):
    """Pays 1 time in 10, and lists 9."""

    observation_space = action_space = spaces.Discrete(1)
    P = (([(0.9, 0, 1, True), (0.1, 0, 0, True)],),)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        return 0, {}

    def step(self, action):
        return 0, self.np_random.random() < 0.1, True, False, {}


@pytest.mark.parametrize(
    ("name", "horizon", "optimum"),
    [
        ("FrozenLake-v1", None, 0.744),
        ("FrozenLake8x8-v1", None, 0.913),
        ("CliffWalking-v1", 100, -13),
        ("CliffWalking-v1", 5, -5),
        (TAXI, None, 7.93),
    ],
)
def test_known_environments_have_their_known_optima(name, horizon, optimum):
    assert from_id(name, horizon=horizon).optimum == pytest.approx(optimum, abs=5e-4)


@pytest.mark.parametrize("name", ["FrozenLake-v1", "CliffWalkingSlippery-v1", TAXI])
def test_the_compiled_and_the_stepped_route_agree(name):
    compiled, rng = from_id(name, horizon=40), np.random.default_rng(0)
    stepped = Stepped(gymnasium.make(name, max_episode_steps=40), 40)
    table, features = compiled.best.copy(), compiled.features
    table[::9] = 1  # so that some episodes fail, and some are truncated
    policy = tabulated(table, features)
    outcomes = []
    for route in (compiled, stepped):
        episodes = [route.play(policy, rng)[0] for _ in range(1500)]
        facts = [(e.rewards.sum(), len(e.actions), e.terminated, e.states[-1]) for e in episodes]
        outcomes.append(np.array(facts, float))
    error = np.sqrt(sum(facts.var(axis=0) for facts in outcomes) / 1500)
    assert (abs(outcomes[0].mean(axis=0) - outcomes[1].mean(axis=0)) <= 4 * error).all()
    assert outcomes[1][:, 0].mean() == pytest.approx(
        compiled.play(policy, rng)[1], abs=4 * error[0]
    )


def test_a_horizon_replaces_the_time_limit():
    assert from_id("FrozenLake-v1", horizon=300).optimum > 0.81  # 0.744 in 100 steps


def test_a_table_that_does_not_tell_the_truth_is_not_used():
    doubled = wrappers.TransformReward(gymnasium.make("FrozenLake-v1"), lambda reward: 2 * reward)
    with pytest.warns(UserWarning, match="TransformReward"):
        assert isinstance(from_env(doubled), Stepped)
    with pytest.warns(UserWarning, match="contradict"):
        assert isinstance(from_id(TAXI, fickle_passenger=True), Stepped)
    with pytest.warns(UserWarning, match="contradict"):
        assert isinstance(from_env(wrappers.TimeLimit(Misstated(), 1)), Stepped)
    assert isinstance(from_id(TAXI, is_rainy=True), Tabular)


@pytest.mark.parametrize(("env", "optimum"), [(Corridor, None), (ListedCorridor, 1)])
def test_spaces_need_not_start_at_zero(env, optimum):
    results = belated.run(lambda: wrappers.TimeLimit(env(), 3), length=300, seeds=2)
    row = results.summary().row(0, named=True)
    assert row["optimum"] == optimum
    assert (row["regret"] is None) == (optimum is None)
    assert row["final"] > 0.95


def test_blackjack_is_learned_by_stepping():
    results = belated.run("Blackjack-v1:horizon=8", "psvi", length=5000, seeds=2)
    # Random play loses about 0.39 a hand, which is four standard errors below this.
    assert results.summary()["final"][0] > -0.27


def test_a_rollout_tells_truncation_from_termination():
    right = belated.rollout(Corridor(), lambda step, state, rng: 1)
    still = belated.rollout(Corridor(), lambda step, state, rng: 0, horizon=2)
    assert (right.states.tolist(), right.terminated) == ([5, 6, 7, 8], True)
    timed = belated.rollout(gymnasium.wrappers.TimeLimit(Corridor(), 2), lambda *_: 0)
    for cut_short in (still, timed):
        assert (cut_short.states.tolist(), cut_short.terminated) == ([5, 5, 5], False)


@pytest.mark.parametrize(
    ("spec", "message"),
    [
        ("CliffWalking-v1", "CliffWalking-v1:horizon=100"),
        ("FrozenLake-v1:slippery=true", "slippery"),
        ("FrozenLake-v1:horizon=-1", "horizon should be"),
        ("FrozenLake-v1:horizon=5,max_episode_steps=7", "give only horizon"),
        ("FrozenLak-v1", "did you mean 'FrozenLake-v1'"),
        ("Taxi-v2", f"did you mean '{TAXI}'"),
        ("Mine-v0:module=no_such_module", "cannot import 'no_such_module'"),
    ],
)
def test_an_unusable_environment_is_explained(spec, message):
    with pytest.raises(BelatedError, match=message):
        belated.run(spec)


@pytest.mark.filterwarnings("ignore:.*The infos returned by")
@pytest.mark.filterwarnings("error:.*The infos returned")
def test_icu_sepsis_has_its_published_optimum_and_steps_as_its_tables_say(capfd):
    name, rng = "Sepsis/ICU-Sepsis-v2", np.random.default_rng(0)
    problem = from_id(name, module="icu_sepsis", horizon=50)
    assert capfd.readouterr() == ("", "")
    assert problem.optimum == pytest.approx(0.87, abs=0.005)
    best = tabulated(problem.best, problem.features)
    stepped = Stepped(gymnasium.make(name, max_episode_steps=50), 50)
    survival = np.mean([stepped.play(best, rng)[1] for _ in range(1000)])
    assert survival == pytest.approx(problem.optimum, abs=0.045)  # chance alone has 0.78
    with pytest.warns(UserWarning, match="contradict"):
        from_id(name, horizon=50, inadmissible_action_strategy="terminate")


def test_gymnasium_keeps_a_time_limit_where_it_is_read_from():
    limited = gymnasium.wrappers.TimeLimit(gymnasium.make("FrozenLake-v1").unwrapped, 7)
    found = getattr(limited, "_max_episode_steps", None)
    assert found == 7, "Gymnasium has changed: see time_limit in episodic/problems/environment.py"
