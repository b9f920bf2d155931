"""A reward is visible neither before its time nor twice."""

import itertools
import math

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

import belated
from belated.bandit.loop import play
from belated.bandit.types import Round

waits = st.integers(0, 6) | st.just(math.inf)


class Spy:
    def __init__(self):
        self.made, self.heard = 0, []

    def choose(self, arms):
        self.made += 1
        return belated.Choice(self.made - 1, 1)

    def learn(self, id, reward):
        self.heard.append((id, reward, self.made))


class Scripted:
    def __init__(self, lags):
        self.lags = lags

    def rounds(self, rng):
        return (Round(np.eye(2), [0.9, 0.4], [0.0, 7.0], [0, lag]) for lag in self.lags)


@given(st.lists(st.tuples(waits, waits), min_size=1, max_size=30))
def test_each_reward_is_heard_once_after_its_own_lag_plus_the_delay(script):
    spy, (lags, delays) = Spy(), zip(*script, strict=True)
    rounds = play(spy, Scripted(lags), lambda now, reward, arm: delays[now], None)
    assert set(itertools.islice(rounds, len(script))) == {(0.4, 0.9)}
    due = [(k, 7.0, k + max(sum(parts), 1)) for k, parts in enumerate(script)]
    assert sorted(spy.heard) == [report for report in due if report[2] < len(script)]
