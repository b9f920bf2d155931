"""The delay-adapted estimator of losses, and tables drawn from a stochastic policy.

States, steps and layers are those of `occupancy`.
"""

import math
from typing import NamedTuple

import numpy as np

from belated.core.arrays import Floats, Ints
from belated.core.compiled import kernel
from belated.core.mdp.tables import pick
from belated.episodic.reps.occupancy import layer_of
from belated.episodic.types import Actions


class Evidence(NamedTuple):
    """Sums over what has arrived. Rewards become losses only in a plan, as their range may grow."""

    counts: Floats  # (L, N, A, N) of transitions
    weights: Floats  # (T, N, A) Σw, where w is a visit's importance weight
    rewards: Floats  # (T, N, A) Σw·(r − the first reward)
    extremes: Floats  # the first reward, the lowest and the highest


def empty(steps: int, states: int, actions: int, layers: int) -> Evidence:
    """Return the evidence of no episodes."""
    counts, shape = np.zeros((layers, states, actions, states)), (steps, states, actions)
    return Evidence(counts, np.zeros(shape), np.zeros(shape), np.array([0, math.inf, -math.inf]))


@kernel
def add(
    evidence: Evidence,
    then: Floats,
    now: Floats,
    gamma: float,
    states: Ints,
    actions: Ints,
    rewards: Floats,
    terminated: bool,
) -> None:
    """Add an episode, with w = 1/(max(u then, u now) + γ) from two upper occupancy bounds."""
    counts, weights, sums, extremes = evidence
    steps, outside, choices = len(weights), weights.shape[1] - 1, weights.shape[2]
    if extremes[1] > extremes[2]:
        extremes[0] = rewards[0]
    for action in range(choices):
        counts[0, outside, action, states[0]] += 1
    for step in range(1, steps if terminated else len(actions) + 1):
        state, reward, successor, first, end = outside, 0.0, outside, 0, choices
        if step <= len(actions):  # otherwise the episode is over, and all actions are as one
            state, reward, first = states[step - 1], rewards[step - 1], actions[step - 1]
            end = first + 1
            if step < len(actions) or not terminated:
                successor = states[step]
        extremes[1], extremes[2] = min(extremes[1], reward), max(extremes[2], reward)
        bound = gamma
        for action in range(first, end):
            bound += max(then[step, state, action], now[step, state, action])
        for action in range(first, end):
            counts[layer_of(step, len(counts)), state, action, successor] += 1
            weights[step, state, action] += 1 / bound
            sums[step, state, action] += (reward - extremes[0]) / bound


def estimate(evidence: Evidence) -> Floats:
    """Return Σw·loss (T, N, A), where the highest reward seen loses 0 and the lowest 1."""
    first, low, high = evidence.extremes.tolist()
    if low >= high:
        return evidence.weights  # all are equally bad, so what is untried looks better
    losses: Floats = ((high - first) * evidence.weights - evidence.rewards) / (high - low)
    return losses


@kernel
def draw(policy: Floats, uniforms: Floats, table: Actions) -> None:
    """Write an action for each step and state (H, S), drawn from the policy (T, N, A)."""
    for step in range(len(table)):
        for state in range(table.shape[1]):
            chances = policy[step + 1, state]
            table[step, state] = pick(chances, 0, len(chances), uniforms[step, state])
