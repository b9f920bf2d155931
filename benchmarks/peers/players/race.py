"""The loop that both sides of a race run: CPU time until a policy reaches a return, under delay."""

import time
from collections import defaultdict

import gymnasium
import numpy as np

_TRIALS = 10  # episodes of a test, which are not timed, and not learned from


def race(task, make):
    """Return the CPU seconds, and as `choices` whether the floor was reached, and the episodes.

    `make(env, seed)` returns `play(env, test)`, which returns an episode and its return, and
    `learn(episode)`. The race is lost after `limit` seconds.
    """
    seed, spent = int(task["seed"]), -time.process_time()
    env, other = gymnasium.make(str(task["problem"])), gymnasium.make(str(task["problem"]))
    env.reset(seed=seed)
    other.reset(seed=seed + 1000)
    (play, learn), rng, due = make(env, seed), np.random.default_rng(seed), defaultdict(list)
    episodes, reached = 0, False
    while not reached and spent + time.process_time() < task["limit"]:
        for _ in range(int(task["every"])):
            for episode in due.pop(episodes, []):
                learn(episode)
            due[episodes + max(rng.poisson(task["delay"]), 1)].append(play(env, False)[0])
            episodes += 1
        spent += time.process_time()
        reached = np.mean([play(other, True)[1] for _ in range(_TRIALS)]) >= task["floor"]
        spent -= time.process_time()
    return {"seconds": spent + time.process_time(), "choices": np.array([reached, episodes])}
