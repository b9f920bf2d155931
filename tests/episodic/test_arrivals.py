"""Delays that depend on the outcome."""

import warnings

import gymnasium
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import belated
from belated import DelayedEpisodes, Episode
from belated.episodic.arrivals import Arrivals
from belated.episodic.checks import CheckedEpisode
from belated.features import Function, OneHot
from tests.episodic.worlds import slow_successes, trial

PAPER = {"sigma": 1, "nu": 1, "ridge": 1, "samples": 1}
SPACES = gymnasium.make("FrozenLake-v1", desc=["SG"], max_episode_steps=1)


def late_successes(index, episode, rng):
    return 40 * episode.rewards[0]


def through(arrivals, delay, returns, seed=0, ids=None):
    """Return the ids in the order learned from, each with the time."""
    queue, learned = DelayedEpisodes(delay, seed), []
    for now, total in enumerate(returns):
        ready = [one for one in queue.due() if arrivals.receive(one)] + arrivals.release()
        learned += [(one.policy_id, now) for one in ready]
        arrivals.send(policy_id := now if ids is None else int(ids[now]))
        queue.send(CheckedEpisode(None, None, np.array([total]), False, policy_id))
    return learned


def test_slow_successes_of_the_better_action_cost_little(tmp_path):
    said = "psvi on trial with delay slow_successes, seeds .* higher returns come back later"
    with pytest.warns(UserWarning, match=said):
        belated.run(trial, "psvi", slow_successes, 2000, 10, out=tmp_path)
    with pytest.warns(UserWarning, match=said):
        results = belated.Results.load(tmp_path)
    assert results.summary()["regret"][0] < 70


def test_once_a_bias_shows_what_is_learned_is_a_fair_sample():
    returns = np.random.default_rng(0).integers(2, size=600).astype(float)
    with pytest.warns(UserWarning, match="look biased") as caught:
        learned = through(Arrivals(), late_successes, returns)
    ids = sorted(one for one, _ in learned)
    assert (len(caught), ids) == (1, list(range(len(ids))))
    assert len(ids) >= 600 - 40 - 8


@pytest.mark.parametrize("delay", ["pareto:1,3", "multinomial:0,50", "geometric:0.03,lost=0.3"])
@pytest.mark.parametrize("noise", [0.02, 1])
def test_independent_delays_are_seldom_called_biased_while_returns_rise(delay, noise):
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        for seed in range(20):
            rising = np.linspace(0, 1, 1000) + np.random.default_rng(seed).normal(0, noise, 1000)
            through(Arrivals(), delay, rising, seed)
    assert len(caught) <= 1


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("delay", ["constant:50", "poisson:50", "geometric:0.03"])
def test_a_poor_policy_that_is_held_briefly_is_no_sign_of_bias(delay):
    ids = np.repeat(np.arange(200), [5, 40] * 100)
    returns = ids % 2 + np.random.default_rng(0).normal(0, 0.1, len(ids))
    assert len(through(Arrivals(), delay, returns, ids=ids)) > len(ids) - 100


@pytest.mark.parametrize("holds", [[3], [40], [5, 40], [1, 2, 3]])
def test_a_bias_shows_while_policies_are_held(holds):
    ids = np.repeat(np.arange(600), np.resize(holds, 600))[:1200]
    with pytest.warns(UserWarning, match="higher returns come back later"):
        through(
            Arrivals(), late_successes, np.random.default_rng(0).integers(2, size=1200), ids=ids
        )


def test_a_bias_shows_between_policies_that_are_held_equally_long():
    ids = np.repeat(np.arange(200), 3)
    with pytest.warns(UserWarning, match="higher returns come back later"):
        through(Arrivals(), late_successes, ids % 2, ids=ids)


@pytest.mark.filterwarnings("ignore:arrivals look biased")
@given(st.lists(st.none() | st.integers(0, 60), max_size=80))
def test_every_episode_that_arrives_is_learned_from_once(odd):
    def delay(index, episode, rng):
        place = index - 150
        return odd[place] if place in range(len(odd)) else late_successes(index, episode, rng)

    ids = [one for one, _ in through(Arrivals(), delay, np.arange(420) % 2)]
    lost = {150 + place for place, one in enumerate(odd) if one is None}
    assert sorted(one for one in ids if one < 300) == sorted(set(range(300)) - lost)


def test_lost_episodes_are_not_remembered_for_ever():
    arrivals = Arrivals()
    through(arrivals, "none,lost=1", np.zeros(30_000))
    assert len(arrivals._by_id) <= 20_008


def test_the_papers_algorithm_warns_and_learns_as_printed():
    with pytest.warns(UserWarning, match="the paper's algorithm assumes otherwise"):
        learned = through(
            belated.PSVI(OneHot(1, 2), 1, **PAPER)._arrivals, late_successes, [0, 1] * 80
        )
    assert {now - one for one, now in learned} == {1, 40}


def one_hot(state, action):
    return np.eye(4)[action]


@pytest.mark.filterwarnings("ignore:arrivals look biased")
@pytest.mark.parametrize("kind", ["listed", "function", "deep"])
def test_an_agent_that_is_saved_while_it_holds_episodes_goes_on_as_it_would(kind, tmp_path):
    features = {"listed": OneHot(2, 4), "function": Function(one_hot, 4, 4)}.get(kind)
    agent = (
        belated.PSVI(features, 1, 0, replan=1) if features else belated.DeepLPSVI(SPACES, seed=0)
    )
    agents, queue = [agent], DelayedEpisodes(late_successes)
    for now in range(190):
        if now == 130:
            assert any(cohort.held for cohort in agent._arrivals._cohorts.values())
            agent.save(tmp_path / "agent.npz")
            agents.append(
                belated.load(
                    tmp_path / "agent.npz", features=features if kind == "function" else None
                )
            )
        for episode in queue.due():
            for one in agents:
                one.learn(episode)
        policies = [one.plan() for one in agents]
        queue.send(Episode([0, 1], [policies[0](0, 0)], [now % 2], True, policies[0].id))
    saved = []
    for one in agents:
        one.save(tmp_path / "agent.npz")
        saved.append(np.load(tmp_path / "agent.npz")["header"].tobytes())
    assert saved[0] == saved[1]
