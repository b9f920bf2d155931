"""Action masks, and environments whose steps are not what a rollout expects."""

import gymnasium
import numpy as np
import pytest
from gymnasium import spaces, wrappers

import belated
from belated import BelatedError, Episode
from belated.episodic.problems.environment import Stepped, from_env
from belated.episodic.registry import EPISODIC
from belated.features import Function, OneHot


class Doors(gymnasium.Env):
    """Four rooms in a row. In room s, door s is locked and the next one pays 1."""

    observation_space, action_space = spaces.Discrete(5), spaces.Discrete(4)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.room = 0
        return self.seen(), self.info()

    def step(self, action):
        if action == self.room:
            raise ValueError("locked")
        reward = float(action == (self.room + 1) % 4)
        self.room += 1
        return self.seen(), reward, self.room == 4, False, self.info()

    def seen(self):
        return self.room

    def info(self):
        return {"action_mask": np.int8((np.arange(4) != self.room) & (self.room < 4))}


class MeasuredDoors(Doors):
    observation_space = spaces.Box(0, 4, (1,))

    def seen(self):
        return np.float32([self.room])


class Unmarked(Doors):
    def info(self):
        return {}


def listed_doors(locked_pays):
    def outcome(room, door):
        reward = locked_pays if door == room else float(door == (room + 1) % 4)
        return [(1.0, min(room + 1, 4), reward, room >= 3)]

    env = Doors()
    env.P = [[outcome(room, door) for door in range(4)] for room in range(5)]
    env.initial_state_distrib = np.eye(5)[0]
    return wrappers.TimeLimit(env, 4)


def limited(env):
    return lambda: wrappers.TimeLimit(env(), 4)


def finals(*arguments, **options):
    results = belated.run(*arguments, seeds=1, **options)
    assert not results.failures
    return dict(results.summary().select("agent", "final").rows())


def test_agents_keep_out_of_locked_doors_and_find_the_best_open_ones():
    agents = [name for name in EPISODIC.agents if name != "deep-lpsvi"]
    scores = finals(limited(Doors), agents, length=400)
    assert scores.pop("random") == pytest.approx(4 / 3, abs=0.45)
    assert min(scores.values()) > 3.3, scores


@pytest.mark.parametrize(
    "features", [None, Function(lambda state, door: np.eye(20)[4 * int(state[0]) + door], 20, 4)]
)
def test_masks_are_honoured_on_continuous_states(features):
    agents = ["psvi:replan=5", "random"]
    assert finals(limited(MeasuredDoors), agents, length=200, features=features)[agents[0]] > 3


def test_what_was_learned_of_masks_is_saved(tmp_path):
    agent = belated.PSVI(OneHot(5, 4), 4, 0)
    agent.learn(belated.rollout(Doors(), agent.plan(), 0))
    agent.save(tmp_path / "agent.npz")
    loaded = belated.load(tmp_path / "agent.npz")
    for _ in range(10):
        assert (loaded.plan().table[:, :4] != np.arange(4)).all()


def test_a_policy_gets_the_mask_only_if_it_declares_it():
    episode = belated.rollout(Doors(), lambda step, state, rng, *, mask: mask.argmax())
    assert episode.actions.tolist() == [1, 0, 0, 0]
    assert episode.masks.tolist() == [*(~np.eye(4, dtype=bool)).tolist(), [False] * 4]
    assert (
        belated.rollout(Unmarked(), lambda step, state, rng, mask: mask or 3 - step).masks is None
    )
    with pytest.raises(BelatedError, match="rejected the action 0, which its action_mask rules"):
        belated.rollout(Doors(), lambda step, state, rng: 0)


def test_an_action_that_is_rejected_without_a_mask_is_named():
    with pytest.raises(
        BelatedError, match=r"action 0, failed with ValueError: locked.*action_mask"
    ):
        belated.run(limited(Unmarked))


def test_a_table_is_used_unless_its_optimum_needs_a_masked_action():
    assert from_env(listed_doors(locked_pays=-1.0)).optimum == 4
    with pytest.warns(UserWarning, match="action_mask rules out"):
        assert isinstance(from_env(listed_doors(locked_pays=9.0)), Stepped)


@pytest.mark.parametrize(
    ("mask", "message"),
    [([0, 0], "allows no action"), ([1, 1, 1], "each of the 2 actions"), ([1, 2], "not an action")],
)
def test_a_bad_mask_is_refused(mask, message):
    agent = belated.PSVI(OneHot(2, 2), 1)
    with pytest.raises(BelatedError, match=message):
        agent.plan()(0, 0, mask=mask)
    with pytest.raises(BelatedError, match="mask"):
        agent.learn(Episode([0, 1], [0], [0.0], masks=[mask, mask]))


def test_an_action_is_kept_as_it_was_when_taken():
    action = np.zeros(1, np.float32)

    def policy(step, state, rng):
        action[0] = step
        return action

    episode = belated.rollout(gymnasium.make("Pendulum-v1"), policy, 0, horizon=3)
    assert episode.actions.tolist() == [[0], [1], [2]]


def rewarding(shape):
    return lambda: wrappers.TransformReward(limited(Doors)(), lambda one: np.full(shape, one))


def test_a_reward_may_be_an_array_of_one_number():
    assert finals(rewarding(1), length=20) == finals(limited(Doors), length=20)


@pytest.mark.parametrize(
    ("make_env", "message"),
    [
        (rewarding(2), "is not one number.*TransformReward"),
        (lambda: gymnasium.make_vec("FrozenLake-v1", 2), "vector environment.*give a single one"),
    ],
)
def test_vectors_of_rewards_and_of_environments_are_refused(make_env, message):
    agent = belated.PSVI(OneHot(5, 4), 4)
    with pytest.raises(BelatedError, match=message):
        belated.run(make_env)
    with pytest.raises(BelatedError, match=message):
        belated.rollout(make_env(), agent.plan())
    with pytest.raises(BelatedError, match=message):
        belated.train(make_env, agent, 3, workers=1)
