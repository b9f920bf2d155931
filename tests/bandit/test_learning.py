"""The bandit problems, and what the agents learn on them at their defaults."""

import itertools
from functools import cache

import numpy as np
import pytest
from scipy import stats

import belated
from belated import BelatedError
from belated.bandit.problems.conversions import Conversions
from belated.bandit.problems.linear import LinearBandit


def regrets(problem, agents="pslb", delay="poisson:50", length=3000, seeds=3):
    return belated.run(problem, agents, delay, length, seeds).summary()["regret"].to_numpy()


def rounds(problem, count):
    return list(itertools.islice(problem.rounds(np.random.default_rng(0)), count))


@pytest.mark.parametrize("shared", [True, False])
def test_linear_rewards_are_bernoulli_with_linear_means(shared):
    problem = LinearBandit(4, 3, shared)
    arms, means, rewards, _ = map(np.array, zip(*rounds(problem, 3000), strict=True))
    np.testing.assert_allclose((arms**2).sum(axis=-1), 2)
    np.testing.assert_allclose(arms @ problem.theta, means)
    assert rewards[means > 0.7].mean() == pytest.approx(means[means > 0.7].mean(), abs=0.03)


def test_conversions_report_only_sales_and_within_the_window():
    problem = Conversions("slow-winner")
    _, _, rewards, lags = map(np.array, zip(*rounds(problem, 50_000), strict=True))
    slow = lags[:, problem.rates.argmax()]
    inside = stats.lognorm(1, scale=3000)
    np.testing.assert_array_equal(rewards == 1, lags <= 10_000)
    np.testing.assert_allclose(np.sort(rewards.mean(axis=0)), [0.05] * 4 + [0.1], atol=0.005)
    assert np.median(slow[slow < np.inf]) == pytest.approx(inside.ppf(inside.cdf(1e4) / 2), 0.07)


def test_the_optimum_follows_the_arms_that_have_joined():
    row = belated.run("conversions:late-arrivals", "random", length=8000, seeds=1).summary()
    step = 0.08 / 9
    assert row["optimum"][0] == pytest.approx(0.02 + step / 2)
    assert row["regret"][0] == pytest.approx(4000 * step / 2, rel=0.05)


def test_every_learner_is_far_better_than_chance():
    *learners, random = regrets(
        "linear-bandit", ["pslb", "pslb:sampler=langevin", "linucb", "random"]
    )
    assert max(learners) < 100 < random / 8


@pytest.mark.parametrize(
    ("scenario", "length", "of_wait", "of_zero"),
    [
        ("shared-delay", 10_000, 0.6, 1.3),  # one delay misleads `zero` little
        ("slow-winner", 20_000, 1.2, 0.85),  # the winner takes most of a window to show
        ("late-arrivals", 20_000, 0.6, 0.4),
    ],
)
def test_a_model_of_silence_beats_each_rule_where_it_is_weak_and_keeps_up_elsewhere(
    scenario, length, of_wait, of_zero
):
    """Each bound is over 3.5 standard errors above the ratio of the means of 20 seeds."""
    agents = [f"pslb:pending={rule}" for rule in ("wait", "zero", "model")]
    wait, zero, model = regrets(f"conversions:{scenario}", agents, "none", length, seeds=6)
    assert model < of_wait * wait
    assert model < of_zero * zero


class Changed(LinearBandit):
    """The linear bandit with other features, or with rewards as late amounts."""

    def __init__(self, seed, features=lambda arms, now: arms, amount=1.0, window=None):
        super().__init__(seed=seed)
        self.features, self.amount, self.window = features, amount, window
        self.dim = features(np.ones((1, 10)), 0).shape[1]

    def rounds(self, rng):
        for now, (arms, means, rewards, lags) in enumerate(super().rounds(rng)):
            lags = [0 if reward or not self.window else np.inf for reward in rewards]
            paid = [self.amount * reward for reward in rewards]
            yield self.features(arms, now), means, paid, lags


@cache  # several cases share a baseline
def unchanged_regrets(window):
    return regrets(lambda seed: Changed(seed, window=window), length=1500)


def column(arms, value):
    return np.c_[arms, np.full(len(arms), value)]


@pytest.mark.parametrize("window", [None, 200])
@pytest.mark.parametrize(
    "change",
    [
        {"features": lambda arms, now: arms * np.r_[1, 1e6, np.ones(8)] + np.eye(10)[1] * 5e6},
        {"features": lambda arms, now: column(arms, 1.8e9 + 60 * now)},
        {"features": lambda arms, now: column(arms, 7e6)},
        {"features": lambda arms, now: np.c_[arms, arms[:, 3]]},
        {"amount": 2999.0},
        {"amount": 1e-9},
    ],
    ids=["price", "timestamp", "constant", "repeated", "cents", "tiny"],
)
def test_units_do_not_change_regret(change, window):
    plain = unchanged_regrets(window)
    other = regrets(lambda seed: Changed(seed, window=window, **change), length=1500)
    assert 1 / 1.5 < other[0] / plain[0] < 1.5


@pytest.mark.parametrize("make", [belated.PSLB, belated.LinUCB])
def test_an_arm_that_pays_rarely_but_well_is_not_given_up(make):
    agent, pulls = make(2, seed=0), 0
    for _ in range(2000):
        choice = agent.choose(np.eye(2))
        pulls += choice.arm
        agent.learn(choice.id, 20 * (pulls % 10 == 0) if choice.arm else 1)
    assert pulls > 1500


def test_a_large_offset_does_not_hide_the_best_arm():
    agent, rng, arms = belated.PSLB(3, seed=0), np.random.default_rng(0), []
    for _ in range(2000):
        choice = agent.choose(np.eye(3))
        agent.learn(choice.id, rng.normal(1e6 + 0.5 * choice.arm))
        arms.append(choice.arm)
    assert arms.count(2) > 1700


def test_a_half_life_follows_a_world_that_drifts():
    def late_share(**options):
        agent, rng, right = belated.PSLB(2, seed=0, **options), np.random.default_rng(0), []
        for now in range(6000):
            choice = agent.choose(np.eye(2))
            right.append(choice.arm == (now >= 5000))
            agent.learn(choice.id, rng.random() < (0.7 if right[-1] else 0.3))
        return np.mean(right[-500:])

    assert late_share(half_life=100) > 0.85 > 0.5 > late_share()


def test_a_users_agent_runs_in_the_same_loop_and_a_bad_choice_is_named():
    class Fixed:
        def __init__(self, dim, window, seed, choice=belated.Choice(0, 1)):  # noqa: B008
            self.choose, self.learn = lambda arms: choice, lambda id, reward: None

    assert regrets("linear-bandit", Fixed, length=500)[0] > 100
    with pytest.raises(BelatedError, match="an arm from 0 to 19"):
        regrets("linear-bandit", Fixed(0, 0, 0, belated.Choice(0, -1)))
