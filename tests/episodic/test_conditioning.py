"""Feature functions whose features nearly repeat each other."""

import numpy as np
import pytest

import belated
from belated import Episode
from belated.features import Function

ACTIONS, HORIZON = 2, 30


def fourier(rng, size):
    frequencies = rng.normal(size=(size, 2)) * 10 ** rng.uniform(-2, 1)
    phases = rng.uniform(0, 2 * np.pi, size)
    return lambda x: np.cos(frequencies @ x + phases)


def powers(rng, size):
    shift = 10 ** rng.uniform(-1, 2)
    return lambda x: ((x[0] + shift) / shift / 2) ** np.arange(size)


def bumps(rng, size):
    centres, width = rng.normal(size=(size, 2)), 10 ** rng.uniform(-1.5, 1.5)
    return lambda x: np.exp(-np.square((x - centres) / width).sum(axis=1))


def near_copies(rng, size):
    mix, own = rng.normal(size=(size, 2)), 10 ** rng.uniform(-12, -3, size)
    return lambda x: mix @ x + own * np.sin(np.arange(size) * 7 * x[0])


def ill_conditioned(family, rng):
    size = int(rng.integers(10, 41))
    base, units = family(rng, size), 10 ** (rng.uniform(-8, 8, size) * rng.integers(2))

    def phi(state, action):
        return np.outer(np.arange(ACTIONS) == action, units * base(state)).ravel()

    return Function(phi, ACTIONS * size, ACTIONS)


def plans(agent, rng, episodes):
    """Yield plans from short walks, whose states lie close together as a slow system's do."""
    for _ in range(episodes):
        policy, states, actions = agent.plan(), [0.3 * rng.normal(size=2)], []
        for step in range(HORIZON):
            actions.append(policy(step, states[-1]))
            states.append(states[-1] + 0.02 * (actions[-1] - 0.5 + rng.normal(size=2)))
        agent.learn(Episode(states, actions, [state[0] for state in states[1:]]))
        yield agent.plan()._plan.known


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("family", [fourier, powers, bumps, near_copies])
@pytest.mark.parametrize("make", [belated.PSVI, belated.LPSVI, belated.UCBVI])
def test_plans_stay_finite_however_nearly_features_repeat(make, family):
    for seed in range(3):
        rng = np.random.default_rng(seed)
        agent = make(ill_conditioned(family, rng), HORIZON, seed, replan=1, pooled=seed > 0)
        for plan in plans(agent, rng, 3):
            assert all(np.isfinite(part).all() for part in plan)


def test_nearly_dependent_features_still_tell_the_better_action():
    rng = np.random.default_rng(0)
    base = fourier(np.random.default_rng(1), 40)
    features = Function(lambda x, action: np.outer(np.eye(2)[action], base(x)).ravel(), 80, 2)
    agent = belated.PSVI(features, 1, 0)
    for state in rng.uniform(-0.5, 0.5, (300, 2)):
        action = int(rng.integers(2))
        agent.learn(Episode([state, state], [action], [state[0] * (2 * action - 1)], True))
    policy = agent.plan()
    assert [policy(0, np.array([x, 0.0])) for x in (-0.3, -0.2, 0.2, 0.3)] == [0, 0, 1, 1]
