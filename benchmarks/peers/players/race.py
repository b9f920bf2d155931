"""The loop that both sides of a race run: CPU time until a policy reaches a return, under delay."""

import time

import gymnasium
import numpy as np

from belated import DelayedEpisodes, rollout

_TRIALS = 10  # episodes of a test, which are not timed, and not learned from


def race(task, make, to_test=None):
    """Return the CPU seconds, and as `choices` whether the floor was reached, and the episodes.

    `make(env, seed)` returns an episodic agent. Its latest policy is tested, or `to_test(agent)`.
    The race is lost after `limit` seconds.
    """
    seed, spent = int(task["seed"]), -time.process_time()
    env, other = gymnasium.make(str(task["problem"])), gymnasium.make(str(task["problem"]))
    env.reset(seed=seed)
    other.reset(seed=seed + 1000)
    agent, in_flight = make(env, seed), DelayedEpisodes(f"poisson:{task['delay']}", seed)
    episodes, reached = 0, False
    while not reached and spent + time.process_time() < task["limit"]:
        for _ in range(int(task["every"])):
            for episode in in_flight.due():
                agent.learn(episode)
            in_flight.send(rollout(env, policy := agent.plan()))
            episodes += 1
        spent += time.process_time()
        policy = to_test(agent) if to_test else policy
        returns = [rollout(other, policy).rewards.sum() for _ in range(_TRIALS)]
        reached = np.mean(returns) >= task["floor"]
        spent -= time.process_time()
    return {"seconds": spent + time.process_time(), "choices": np.array([reached, episodes])}
