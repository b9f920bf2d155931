"""The reward model, and its Gymnasium wrapper."""

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env
from gymnasium.wrappers import TimeLimit, TransformReward
from hypothesis import given
from hypothesis import strategies as st

import belated
from belated import BelatedError
from belated.continuing.arrivals import in_flight
from belated.delays.registry import make_delay
from tests.taxi import TAXI

pytestmark = pytest.mark.filterwarnings("ignore:.*of each reward is due")

DELAYS = ["none", "constant:7", "uniform:2,9", "geometric:0.5", "pareto", "lognormal:median=3"]
cuts = st.lists(st.integers(1, 60), min_size=1, max_size=6)


def carried(delay, arrival, sizes, seed=0):
    rng = np.random.default_rng(seed)
    channels, rewards = rng.integers(3, size=sum(sizes)), rng.integers(-2, 5, sum(sizes)) / 1
    model, ends = in_flight(make_delay(delay), arrival, 3, rng), np.cumsum(sizes)[:-1]
    pieces = zip(np.split(channels, ends), np.split(rewards, ends), strict=True)
    return channels, rewards, np.vstack([model.advance(*piece) for piece in pieces]), model


@given(st.sampled_from(DELAYS), st.sampled_from(["spread", "lump"]), cuts)
def test_every_part_arrives_once_or_is_in_flight_however_the_run_is_cut(delay, arrival, sizes):
    _, rewards, arrived, model = carried(delay, arrival, sizes)
    assert arrived.sum() + model.flush() == pytest.approx(rewards.sum(), abs=1e-9)
    assert model.flush() == 0
    np.testing.assert_array_equal(arrived, carried(delay, arrival, [sum(sizes)])[2])


@given(cuts)
def test_a_spread_is_the_papers_convolution(sizes):
    channels, rewards, arrived, _ = carried("geometric:0.5", "spread", sizes)
    for channel in range(3):
        expected = np.convolve(rewards * (channels == channel), 0.5 ** np.arange(1, 60))
        np.testing.assert_allclose(arrived[:, channel], expected[: len(rewards)], atol=1e-7)


@given(cuts, st.lists(st.integers(0, 40) | st.none(), min_size=1, max_size=9))
def test_a_lump_arrives_whole_after_its_delay(sizes, lags):
    channels, rewards, arrived, _ = carried(lambda t, r, rng: lags[t % len(lags)], "lump", sizes)
    expected = np.zeros((len(rewards) + 41, 3))
    for step, (channel, reward) in enumerate(zip(channels, rewards, strict=True)):
        if (lag := lags[step % len(lags)]) is not None:
            expected[step + lag, channel] += reward
    np.testing.assert_array_equal(arrived, expected[: len(rewards)])


@pytest.mark.parametrize("spec", [*DELAYS, "poisson:4,lost=0.3", "multinomial:9,2,weights=1/3"])
def test_a_spread_has_the_probabilities_of_the_drawn_delays(spec):
    law = make_delay(spec)
    drawn, lags = law.draw(np.random.default_rng(0), 100_000), np.arange(len(law.spread()))[:2000]
    within = np.searchsorted(np.sort(drawn), lags, "right") / len(drawn)
    np.testing.assert_allclose(law.spread().cumsum()[lags], within, atol=0.006)


@pytest.mark.filterwarnings("ignore:.*unwrapped version", "ignore:reset dropped")
@pytest.mark.parametrize("arrival", ["spread", "lump"])
def test_the_wrapper_passes_gymnasiums_checker(arrival):
    env = belated.DelayedReward(gymnasium.make(TAXI), "poisson:1", arrival=arrival)
    check_env(env, skip_render_check=True)
    assert isinstance(gymnasium.make(env.spec), belated.DelayedReward)


@pytest.mark.parametrize("arrival", ["spread", "lump"])
def test_the_wrapper_pays_late_and_settles_on_the_last_step(arrival):
    inner = gymnasium.make("CliffWalking-v1", max_episode_steps=5)
    env = belated.DelayedReward(inner, "constant:2", arrival)
    env.reset(seed=0)
    env.step(1)  # an abandoned episode leaves nothing behind
    with pytest.warns(UserWarning, match="dropped a reward of -100 "):
        env.reset()
    steps = [env.step(action) for action in (1, 0, 0, 0, 0)]
    assert [step[4]["true_reward"] for step in steps] == [-100, -1, -1, -1, -1]
    assert [step[1] for step in steps] == [0, 0, -100, -1, -3]


@pytest.mark.parametrize("first", [0, False, np.int8(0), np.float16(0), np.array([0])])
def test_true_rewards_keep_their_values_in_a_vector_environment(first):
    def paying(reward):
        inner = TransformReward(gymnasium.make("CliffWalking-v1"), lambda _: reward)
        return lambda: belated.DelayedReward(inner, "constant:2")

    envs = gymnasium.vector.SyncVectorEnv([paying(first), paying(0.7)])
    envs.reset(seed=0)
    assert envs.step([0, 0])[4]["true_reward"].tolist() == [0, 0.7]


@pytest.mark.parametrize("arrival", ["spread", "lump"])
@pytest.mark.parametrize("seed", [None, 1])
def test_a_time_limit_outside_the_wrapper_warns_once_of_what_it_loses(arrival, seed, recwarn):
    def returns(env):
        for _ in range(3):
            env.reset(seed=seed)
            yield sum(env.step(0)[1] for _ in range(5))

    cliff, delayed = gymnasium.make("CliffWalking-v1"), belated.DelayedReward
    assert list(returns(delayed(TimeLimit(cliff, 5), "constant:2", arrival))) == [-5] * 3
    assert not recwarn
    assert list(returns(TimeLimit(delayed(cliff, "constant:2", arrival), 5))) == [-3] * 3
    (warning,) = recwarn
    assert "a reward of -2 that was still in flight" in str(warning.message)


def test_a_spread_that_is_cut_short_says_so():
    with pytest.warns(UserWarning, match="5% of each reward is due at lag 10,000 or later"):
        belated.run("garnet", delays="pareto", length=1, seeds=1)


def test_a_function_cannot_be_spread():
    with pytest.raises(BelatedError, match="arrival=lump"):
        belated.run("garnet", delays=lambda index, reward, rng: 1)
