"""Exact values under delays of observations and actions, against a solver that shares no code."""

import itertools
from collections import defaultdict
from functools import cache

import gymnasium
import numpy as np
import pytest

import belated
from belated.lab.specs.problems import make_problem

LAKE = gymnasium.make("FrozenLake-v1").unwrapped.P
DELAYS = [(0, 2), (2, 0), (1, 1), (2, 1)]


def problem(late, slow, options=""):
    return make_problem(f"FrozenLake-v1:observation_delay={late},action_delay={slow}{options}", 0)[
        1
    ]


def best_delayed_value(late, slow, horizon):
    """Search over what the agent knows: the chances of the states that it has yet to see."""

    @cache
    def value(step, paths, in_flight):
        if step == horizon:
            return 0
        values = []
        for action in range(4):
            taken, *rest = (*in_flight, action)
            total, by_news = 0, defaultdict(lambda: defaultdict(float))
            for path, weight in paths:
                for chance, state, reward, ends in LAKE[path[-1]][taken]:
                    total += weight * chance * reward
                    if not ends:
                        news, *unseen = (*path, state)
                        by_news[news][tuple(unseen)] += weight * chance
            for found in by_news.values():
                mass = sum(found.values())
                known = sorted((path, round(w / mass, 12)) for path, w in found.items())
                total += mass * value(step + 1, tuple(known), tuple(rest))
            values.append(total)
        return max(values)

    return value(0, ((((None,) * (late - 1) + (0,)), 1.0),), (0,) * slow)


@cache
def best_with_slow_actions(slow, horizon):
    states = list(itertools.product(range(16), *[range(4)] * slow))
    values = dict.fromkeys(states, 0.0)
    for _ in range(horizon):
        values = {
            (state, taken, *rest): max(
                sum(
                    chance * (reward + (not ends) * values[successor, *rest, action])
                    for chance, successor, reward, ends in LAKE[state][taken]
                )
                for action in range(4)
            )
            for state, taken, *rest in states
        }
    return values[(0,) * (slow + 1)]


@pytest.mark.parametrize("options", ["", ",augment=true"])
def test_the_optimum_is_that_of_the_best_delayed_policy(options):
    assert problem(0, 2, options).optimum == pytest.approx(best_with_slow_actions(2, 100))
    for late, slow in DELAYS[1:3]:
        expected = best_delayed_value(late, slow, 12)
        assert problem(late, slow, f"{options},horizon=12").optimum == pytest.approx(expected)
        assert 0 < expected < problem(0, 0, ",horizon=12").optimum


@pytest.mark.parametrize(("late", "slow"), DELAYS)
@pytest.mark.parametrize("augment", ["true", "false"])
def test_the_tables_give_the_episodes_and_returns_of_the_wrappers(late, slow, augment):
    made = problem(late, slow, f",augment={augment},is_slippery=false,horizon=9")
    ended, rng = set(), np.random.default_rng(0)
    for seed in range(12):

        def policy(step, state, rng=None, seed=seed):
            return [1, 2, 1, 2, 0, 3][hash((seed, step, *np.ravel(state).tolist())) % 6]

        episode, value = made.play(policy, rng)
        stepped = belated.rollout(made.env, policy, seed)
        np.testing.assert_equal(episode.states, np.array(stepped.states))
        np.testing.assert_equal(episode.actions, stepped.actions)
        assert (episode.terminated, value) == (stepped.terminated, stepped.rewards.sum())
        ended.add(len(episode.actions))
    assert len(ended) > 1


def test_a_learned_policys_value_is_its_mean_return_in_the_wrappers():
    lake = gymnasium.make("FrozenLake-v1", desc=["SFF", "FHG"], max_episode_steps=12)
    env = belated.DelayedObservation(belated.DelayedAction(lake, 1, True), 1, True)
    made, rng = make_problem(env, 0)[1], np.random.default_rng(0)
    agent = belated.PSVI(made.features, made.horizon, seed=0)
    for _ in range(300):
        episode, value = made.play(policy := agent.plan(), rng)
        agent.learn(episode)
    returns = [belated.rollout(made.env, policy, seed).rewards.sum() for seed in range(600)]
    assert 0.1 < value <= made.optimum
    assert np.mean(returns) == pytest.approx(value, abs=3 * (value / 600) ** 0.5)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("action_delay=uniform:0/2/lost=0.01,augment=true", "is random"),
        ("observation_delay=9", "too long"),
    ],
)
def test_regret_is_not_claimed_where_it_is_unknown(options, cause):
    with pytest.warns(UserWarning, match=f"regret is unknown.*{cause}"):
        results = belated.run(f"FrozenLake-v1:{options}", length=5, seeds=1)
    assert results.summary()["regret"].to_list() == [None]


def test_augment_needs_a_delay():
    with pytest.raises(belated.BelatedError, match="add observation_delay= or action_delay="):
        belated.run("FrozenLake-v1:augment=true")


def test_a_time_limit_may_be_outside_the_delay():
    env = belated.DelayedAction(gymnasium.make("CliffWalking-v1"), 1)
    assert make_problem(gymnasium.wrappers.TimeLimit(env, 30), 0)[1].optimum == -13


def test_an_environment_keeps_an_option_that_it_declares(monkeypatch):
    def make(action_delay=0):
        return gymnasium.make("FrozenLake-v1", desc=["S" + "F" * action_delay + "G"]).unwrapped

    spec = gymnasium.envs.registration.EnvSpec("Own-v0", make, max_episode_steps=9)
    monkeypatch.setitem(gymnasium.registry, spec.id, spec)
    assert make_problem("Own-v0:action_delay=3", 0)[1].env.observation_space.n == 5
