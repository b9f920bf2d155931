import copy
import itertools
import pickle

import gymnasium
import numpy as np
import pytest
from gymnasium import spaces
from gymnasium.utils.env_checker import check_env, data_equivalence
from hypothesis import given
from hypothesis import strategies as st

import belated
from belated import BelatedError, DelayedAction, DelayedEpisodes, DelayedObservation

WRAPPERS = [DelayedObservation, DelayedAction]
DELAYS = st.lists(st.none() | st.integers(0, 6), min_size=1, max_size=25)


class Clock(gymnasium.Env):
    """Shows the time from 1, in an array that it overwrites, and pays the action taken."""

    observation_space, action_space = spaces.Box(0, 9999, (1,)), spaces.Discrete(100)

    def reset(self, *, seed=None, options=None):
        self.time = np.ones(1, np.float32)
        return self.time, {"action_mask": np.ones(100)}

    def step(self, action):
        self.time += 1
        return self.time, int(action), False, False, {}


def newest(delays, now):
    """Return the number from 1 of the newest message to have arrived, or 0."""
    arrived = [k + 1 for k, delay in enumerate(delays) if delay is not None and k + delay <= now]
    return max(arrived, default=0)


@pytest.mark.filterwarnings("ignore::UserWarning")  # the checker's advice on these environments
@pytest.mark.parametrize("name", ["FrozenLake-v1", "Pendulum-v1", "Blackjack-v1"])
@pytest.mark.parametrize("wrapper", WRAPPERS)
@pytest.mark.parametrize(("delay", "augment"), [(2, False), (2, True), ("poisson:2", True)])
def test_gymnasiums_checker_passes(name, wrapper, delay, augment):
    env = wrapper(gymnasium.make(name), delay, augment)
    check_env(env, skip_render_check=True)
    assert gymnasium.make(env.spec).observation_space == env.observation_space


@pytest.mark.parametrize("name", ["FrozenLake-v1", "CartPole-v1", "Blackjack-v1"])
@pytest.mark.parametrize("delay", [0, 1, 3])
def test_a_constant_delay_is_gymnasiums_own(name, delay):
    ours = DelayedObservation(gymnasium.make(name), f"constant:{delay}")
    theirs = gymnasium.wrappers.DelayObservation(gymnasium.make(name), delay)
    for seed in range(5):
        pairs = [(ours.reset(seed=seed), theirs.reset(seed=seed))]
        while len(pairs) == 1 or not any(pairs[-1][0][2:4]):
            pairs.append((ours.step(len(pairs) % 2), theirs.step(len(pairs) % 2)))
        np.testing.assert_equal(*zip(*pairs, strict=True))


@given(DELAYS)
def test_the_newest_observation_to_arrive_is_shown(delays):
    env = DelayedObservation(Clock(), lambda step, state, rng: delays[step])
    shown = [env.reset()[0], *(env.step(0)[0] for _ in delays[1:])]
    assert np.ravel(shown).tolist() == [newest(delays, now) for now in range(len(delays))]


@given(DELAYS)
def test_the_newest_action_to_arrive_is_taken(delays):
    env = DelayedAction(Clock(), lambda step, action, rng: delays[step])
    assert env.reset()[1] == {}
    taken = [env.step(now + 1)[1] for now in range(len(delays))]
    assert taken == [newest(delays, now) for now in range(len(delays))]


@pytest.mark.parametrize("seed", range(5))
def test_a_state_holds_the_actions_since_its_observation(seed):
    env = DelayedObservation(Clock(), "uniform:0,4", augment=True)
    env.reset(seed=seed)
    for now in range(1, 60):
        [time], *actions, count, has_arrived = env.step(now)[0]
        since = list(range(max(int(time), 1), now + 1))
        assert (actions, count, has_arrived) == ([*since, 0, 0, 0, 0][:4], len(since), time > 0)


@pytest.mark.parametrize("seed", range(5))
def test_a_state_holds_the_actions_in_flight(seed):
    env = DelayedAction(Clock(), "uniform:0,4", augment=True)
    env.reset(seed=seed)
    for now in range(1, 60):
        (_, *actions, count, last), taken, *_ = env.step(now)
        since = list(range(taken + 1, now + 1))
        assert (actions, count, last) == ([*since, 0, 0, 0, 0][:4], len(since), taken)


def test_an_unbounded_delay_seldom_outgrows_the_state():
    env = DelayedAction(Clock(), "geometric:0.3,lost=0.2", augment=True)
    env.reset(seed=0)
    counts = np.array([env.step(1)[0][-2] for _ in range(3000)])
    assert counts.max() >= 6
    assert np.mean(counts == env.observation_space[-2].n - 1) < 0.003


@pytest.mark.parametrize(
    ("wrapper", "mode"), [(DelayedObservation, "async"), (DelayedAction, "sync")]
)
def test_each_copy_in_a_vector_environment_plays_as_it_would_alone(wrapper, mode):
    def wrap(env):
        return wrapper(env, "uniform:0,3", augment=True)

    vector = gymnasium.make_vec(
        "Pendulum-v1", 2, mode, {"context": "spawn"} if mode == "async" else {}, [wrap]
    )
    alone = wrap(gymnasium.make("Pendulum-v1"))
    vector.reset(seed=[3, 4])
    alone.reset(seed=4)
    for actions in np.random.default_rng(0).uniform(-2, 2, (20, 2, 1)):
        states = vector.step(actions)[0]
        assert states in vector.observation_space
        np.testing.assert_equal([part[1] for part in states], list(alone.step(actions[1])[0]))
    vector.close()


@pytest.mark.parametrize("wrapper", WRAPPERS)
def test_a_copy_goes_on_as_the_original_does(wrapper):
    env = wrapper(Clock(), "poisson:2", augment=True)
    env.reset(seed=0)
    env.step(1)
    copies = env, copy.deepcopy(env), pickle.loads(pickle.dumps(env))
    paths = [[one.step(action)[:2] for action in range(20)] for one in copies]
    assert all(data_equivalence(*pair) for pair in itertools.pairwise(paths))


@pytest.mark.parametrize("wrapper", WRAPPERS)
@pytest.mark.parametrize(
    ("delay", "message"),
    [
        (-1, "greater than or equal to 0"),
        (1.5, "a delay is a spec"),
        ("poison:2", "did you mean 'poisson'"),
        (1001, "over 1,000 actions"),
        ("none,lost=1", "over 1,000 actions"),
        (lambda step, message, rng: 1, "a function does not say"),
    ],
)
def test_a_bad_delay_is_refused(wrapper, delay, message):
    with pytest.raises(BelatedError, match=message):
        wrapper(Clock(), delay, augment=True)


def test_delayed_episodes_arrive_as_they_do_in_a_run_of_that_seed():
    in_a_run = []

    class Noting:
        def __init__(self, env):
            self.arrived, self.plans = [], itertools.count()

        def plan(self):
            in_a_run.append(self.arrived)
            self.arrived = []

            def policy(step, state, rng=None):
                return 0

            policy.id = next(self.plans)
            return policy

        def learn(self, episode):
            self.arrived.append(episode.policy_id)

    belated.run("riverswim", Noting, "poisson:3,lost=0.2", 50, [7])
    queue, rarely, ours = *(DelayedEpisodes("poisson:3,lost=0.2", seed=7) for _ in "ab"), []
    for episode in range(50):
        ours.append(queue.due())
        queue.send(episode)
        rarely.send(episode)
    assert ours == in_a_run
    assert rarely.due() == [*itertools.chain(*ours), *queue.due()]


def test_a_bandits_delay_function_gets_the_arm_if_it_declares_it():
    arms, chosen = [], []

    class Cycling:
        def __init__(self, dim, window, seed):
            pass

        def choose(self, arms):
            chosen.append(len(chosen) % 3)
            return belated.Choice(len(chosen), chosen[-1])

        def learn(self, id, reward):
            pass

    def delay(index, reward, rng, arm):
        arms.append(arm)
        return arm

    belated.run("linear-bandit", Cycling, delay, 9, 1)
    assert arms == chosen == [0, 1, 2] * 3
    with pytest.raises(BelatedError, match="needs an arm, which only a bandit has"):
        belated.run("riverswim", "random", delay, 9, 1)
