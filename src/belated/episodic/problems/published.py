"""The table `P` that some environments publish, used only where it tells the truth."""

import math
from typing import Any

import gymnasium
import numpy as np
from gymnasium import wrappers

from belated.core import tables
from belated.core.arrays import Floats, finite
from belated.episodic.problems.tabular import Tabular
from belated.features.maps import Features

Env = gymnasium.Env[Any, Any]

# Any other wrapper may change states, actions or rewards, and `P` would not show it.
_TRANSPARENT = (
    wrappers.TimeLimit,
    wrappers.OrderEnforcing,
    wrappers.PassiveEnvChecker,
    wrappers.RecordEpisodeStatistics,
)
_PROBE_STEPS = 1000  # enough to catch Taxi's fickle passenger, whom `P` leaves out
_PROBE_RANDOMNESS = 0.3  # otherwise the probe acts optimally, so that it reaches the rewards
_RESETS = 2000  # to estimate a start law that is not published; exact if it is one state


def published(env: Env, features: Features, horizon: int) -> Tabular | None:
    """Return the problem that `P` describes, or None if the environment must be stepped."""
    layer = env
    while isinstance(layer, gymnasium.Wrapper):
        if type(layer) not in _TRANSPARENT:
            return None
        layer = layer.env
    try:
        mdp = _read(env, features)
    except (AttributeError, LookupError, TypeError, ValueError):  # no `P`, or not toy-text's kind
        return None
    if not np.allclose(np.add.reduceat(mdp.chances, mdp.rows[:-1]), 1) or not mdp.start.any():
        return None
    problem = Tabular(mdp, horizon, features)
    return problem if _behaves_as_listed(env, problem) else None


def _read(env: Env, features: Features) -> tables.Tables:
    states, actions = features.state_numbers, features.action_numbers
    listed = env.get_wrapper_attr("P")
    outcomes = [
        (state * actions.count + action, chance, states.number(successor), reward, ends)
        for state in range(states.count)
        for action in range(actions.count)
        for chance, successor, reward, ends in listed[states.value(state)][actions.value(action)]
        if chance > 0
    ]
    rows, chances, successors, rewards, ends = map(np.array, zip(*outcomes, strict=True))
    if len(np.unique(rows)) != states.count * actions.count:
        raise LookupError("an action has no outcome")
    return tables.from_outcomes(
        (1, states.count, actions.count),
        rows,
        chances,
        successors,
        finite("rewards", rewards),
        ends=ends,
        start=_start(env, features),
    )


def _start(env: Env, features: Features) -> Floats:
    weights = getattr(env.unwrapped, "initial_state_distrib", None)
    if np.shape(weights) != (features.states,):  # type: ignore[arg-type]
        starts = [env.reset(seed=seed)[0] for seed in range(_RESETS)]
        weights = np.bincount(features.state_numbers.numbers(starts), minlength=features.states)
    law = finite("the start law", weights)
    return law / (law.sum() or 1)


def _behaves_as_listed(env: Env, problem: Tabular) -> bool:
    """Step the environment for a while, and see that nothing happens which the tables rule out."""
    mdp, features, rng = problem.tables, problem.features, np.random.default_rng(0)
    step = state = 0
    for probe in range(_PROBE_STEPS):
        if step == 0:
            state = features.state_numbers.number(env.reset(seed=probe)[0])
            if not mdp.start[state]:
                return False
        at_random = rng.random() < _PROBE_RANDOMNESS
        action = int(rng.integers(features.actions) if at_random else problem.best[step, state])
        row = state * features.actions + action
        observed, reward, terminated, truncated, _ = env.step(features.action_numbers.value(action))
        state = features.state_numbers.number(observed)
        cut_early = truncated and step + 1 < problem.horizon
        if cut_early or not any(
            (mdp.successors[outcome], mdp.ends[outcome]) == (state, terminated)
            and math.isclose(mdp.rewards[outcome], float(reward), rel_tol=1e-6)
            for outcome in range(mdp.rows[row], mdp.rows[row + 1])
        ):
            return False
        step = 0 if terminated or truncated else step + 1
    return True
