"""Feedback is visible neither before its time nor twice."""

import itertools
import math

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

import belated
from belated.episodic.agents.random import Random
from belated.episodic.loop import play
from belated.episodic.problems.riverswim import riverswim


class Spy(Random):
    def __init__(self, features, horizon, seed):
        super().__init__(features, horizon, seed)
        self.heard = []

    def learn(self, episode):
        self.heard.append((episode.policy_id, self._asked))


@given(st.lists(st.integers(0, 12) | st.just(math.inf), min_size=1, max_size=40))
def test_each_episode_is_heard_once_at_the_start_of_its_due_episode(delays):
    problem = riverswim(3, 2)
    spy = Spy(problem.features, 2, 0)
    values = play(spy, problem, lambda now, episode: delays[now], np.random.default_rng(0))
    list(itertools.islice(values, len(delays)))
    due = [(k, k + max(delay, 1)) for k, delay in enumerate(delays)]
    assert sorted(spy.heard) == [(k, when) for k, when in due if when < len(delays)]


def test_agents_on_one_seed_face_the_same_problem_and_delays():
    spies = []

    def spy(features, horizon, seed, replan=1):
        spies.append(Spy(features, horizon, seed + len(spies)))  # each acts differently
        return spies[-1]

    belated.run("random-linear", [spy, spy], "poisson:5,lost=0.2", length=50, seeds=2)
    first_0, first_1, second_0, second_1 = (spy for spy in spies if spy.heard)
    assert first_0.heard == second_0.heard != first_1.heard == second_1.heard
    np.testing.assert_array_equal(first_0.features.array, second_0.features.array)
    assert not np.array_equal(first_0.features.array, first_1.features.array)


def test_a_delay_may_depend_on_the_outcome():
    def only_failures(index, episode, rng):
        return None if episode.rewards.sum() > 0.5 else 0

    results = belated.run("deep-sea:size=3", "psvi:pooled=false", [only_failures, "none"], 200, 1)
    assert results.summary()["delay"].to_list() == ["only_failures", "none"]
    assert results.summary()["regret"].n_unique() == 2
