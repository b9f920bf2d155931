"""The tables that some environments publish, used only where they tell the truth.

Gymnasium's own list their outcomes in `P`. ICU-Sepsis has arrays, in `dynamics`.

A table is played whole, with no action masks, so it is used only if they keep its optimum.
Taxi's do: they rule out moves into walls, and the like.
"""

import math
import warnings
from collections import Counter
from pkgutil import resolve_name
from typing import Any, TypeVar

import gymnasium
import numpy as np
from gymnasium import wrappers

from belated.core.arrays import Floats, finite
from belated.core.mdp import tables
from belated.delays.wrappers import DelayedAction, DelayedObservation, constant_delay, is_augmented
from belated.episodic import solver
from belated.episodic.masks import Mask, check_mask
from belated.episodic.problems.delayed import MOST_HIDDEN, Delayed
from belated.episodic.problems.tabular import Tabular
from belated.episodic.rollout import mask_in, scalar_reward
from belated.features.feature_map import domain
from belated.features.finite import FiniteFeatures
from belated.features.spaces import one_hot

Env = gymnasium.Env[Any, Any]
_Delay = TypeVar("_Delay", DelayedObservation, DelayedAction)

# Any other wrapper may change states, actions or rewards, and `P` would not show it.
_TRANSPARENT = (
    wrappers.TimeLimit,
    wrappers.OrderEnforcing,
    wrappers.PassiveEnvChecker,
    wrappers.RecordEpisodeStatistics,
)
_SEPSIS_NUMBERING = ("icu_sepsis", "FlattenActionWrapper")  # numbers actions as its arrays do
_PROBE_STEPS = 1000  # enough to catch Taxi's fickle passenger, whom `P` leaves out
_PROBE_RANDOMNESS = 0.3  # otherwise the probe acts optimally, so that it reaches the rewards
_DEVIATIONS = 6  # by which an outcome's count may miss: chance alone never does
_BARRED = 1e100  # the cost of a masked action: finite, since it is multiplied by chances of 0
_RESETS = 2000  # to estimate a start law that is not published; exact if it is one state


def published(env: Env, horizon: int) -> Tabular | Delayed | None:
    """Return the problem that the tables describe, or None if the environment must be stepped."""
    inner, observations = _unwrap(env, DelayedObservation)
    inner, actions = _unwrap(inner, DelayedAction)
    if (plain := _undelayed(inner, horizon)) is None or inner is env:
        return plain
    wrapped = [one for one in (observations, actions) if one and constant_delay(one) != 0]
    steps = [constant_delay(one) if one else 0 for one in (observations, actions)]
    if steps[0] is None or steps[1] is None:
        return _reject("a delay is random")
    if len({is_augmented(one) for one in wrapped}) > 1:
        return _reject("only one of its two delays is augmented")
    queues = plain.features.actions ** min(steps[0] + steps[1], MOST_HIDDEN.bit_length())
    fits = steps[0] + steps[1] < horizon and plain.features.states * queues <= MOST_HIDDEN
    if not (fits and (features := one_hot(env))):
        return _reject("the delay is too long to list the actions in flight")
    return Delayed(plain, steps[0], steps[1], env, features)


def _unwrap(env: Env, kind: type[_Delay]) -> tuple[Env, _Delay | None]:
    """Return what is inside a wrapper of this kind, and the wrapper, if that is the outermost."""
    layer = env
    while isinstance(layer, _TRANSPARENT) and type(layer) in _TRANSPARENT:
        layer = layer.env
    return (layer.env, layer) if type(layer) is kind else (env, None)


def _undelayed(env: Env, horizon: int) -> Tabular | None:
    is_sepsis = _class_of(env.unwrapped) == ("icu_sepsis", "ICUSepsisEnv")
    if not (is_sepsis or hasattr(env.unwrapped, "P")) or not (features := one_hot(env)):
        return None
    layer = env
    while isinstance(layer, gymnasium.Wrapper):
        if type(layer) not in _TRANSPARENT and _class_of(layer) != _SEPSIS_NUMBERING:
            return _reject(f"the wrapper {type(layer).__name__} may change what it lists")
        layer = layer.env
    try:
        mdp = _read_sepsis(env.unwrapped) if is_sepsis else _read(env, features)
    except (AttributeError, LookupError, TypeError, ValueError):
        return _reject("it is not P[s][a] = [(chance, next state, reward, terminated), ...]")
    if not np.allclose(np.add.reduceat(mdp.chances, mdp.rows[:-1]), 1) or not mdp.start.any():
        return _reject("its chances do not sum to 1")
    problem = Tabular(mdp, horizon, features, env)
    masked = np.zeros((features.states, features.actions), np.bool_)
    if not _behaves_as_listed(env, problem, masked):
        return _reject("its steps contradict it")
    if masked.any():
        lawful = mdp._replace(means=mdp.means - _BARRED * masked)
        if not np.isclose(solver.solve(lawful, np.empty_like(problem.best)), problem.optimum or 0):
            return _reject("its best policy takes actions that action_mask rules out")
    return problem


def _reject(reason: str) -> Tabular | None:
    """Warn that the table is not used, and return None."""
    message = f"regret is unknown: the environment's table is not used, since {reason}"
    warnings.warn(message, stacklevel=1)
    return None


def _read(env: Env, features: FiniteFeatures) -> tables.Tables:
    states, actions = domain(features)
    listed = env.get_wrapper_attr("P")
    outcomes = [
        (state * actions.count + action, chance, states.encode(successor), reward, ends)
        for state in range(states.count)
        for action in range(actions.count)
        for chance, successor, reward, ends in listed[states.decode(state)][actions.decode(action)]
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


def _read_sepsis(env: Any) -> tables.Tables:
    dynamics = env.dynamics
    chances, rewards = dynamics["tx_mat"], dynamics["r_mat"]  # (S, A, S)
    states, actions, successors = outcomes = np.nonzero(chances)
    terminal = [*resolve_name("icu_sepsis.utils.constants:STATES_TERMINAL")]
    return tables.from_outcomes(
        (1, *chances.shape[:2]),
        states * chances.shape[1] + actions,
        chances[outcomes],
        successors,
        finite("rewards", rewards[outcomes]),
        ends=np.isin(successors, terminal),
        start=dynamics["d_0"],
    )


def _class_of(thing: object) -> tuple[str, str]:
    """Return a class's package and name, so that an optional package need not be imported."""
    return type(thing).__module__.partition(".")[0], type(thing).__name__


def _start(env: Env, features: FiniteFeatures) -> Floats:
    weights = getattr(env.unwrapped, "initial_state_distrib", None)
    if np.shape(weights) != (features.states,):  # type: ignore[arg-type]
        starts = [env.reset(seed=seed)[0] for seed in range(_RESETS)]
        weights = np.bincount(domain(features).states.encode_all(starts), minlength=features.states)
    law = finite("the start law", weights)
    return law / (law.sum() or 1)


def _behaves_as_listed(env: Env, problem: Tabular, masked: Mask) -> bool:
    """Step the environment for a while, and see that all happens about as often as listed.

    `masked` (S, A) receives the actions that were ruled out on the way, none of which is taken.
    """
    mdp, features, rng = problem.tables, problem.features, np.random.default_rng(0)
    step = state = 0
    tries, outcomes = Counter[int](), Counter[tuple[int, tuple[int, ...]]]()
    for probe in range(_PROBE_STEPS):
        if step == 0:
            observed, info = env.reset(seed=probe)
            state = problem.domain.states.encode(observed)
            if not mdp.start[state]:
                return False
        at_random = rng.random() < _PROBE_RANDOMNESS
        action = int(rng.integers(features.actions) if at_random else problem.best[step, state])
        if (mask := mask_in(env, info)) is not None:
            masked[state] |= ~check_mask(mask)
            action = action if mask[action] else int(rng.choice(np.flatnonzero(mask)))
        row = state * features.actions + action
        observed, reward, terminated, truncated, info = env.step(
            problem.domain.actions.decode(action)
        )
        state = problem.domain.states.encode(observed)
        listed = tuple(
            outcome
            for outcome in range(mdp.rows[row], mdp.rows[row + 1])
            if (mdp.successors[outcome], mdp.ends[outcome]) == (state, terminated)
            and math.isclose(mdp.rewards[outcome], scalar_reward(reward), rel_tol=1e-6)
        )
        if not listed or (truncated and step + 1 < problem.horizon):
            return False
        tries[row] += 1
        outcomes[row, listed] += 1
        step = 0 if terminated or truncated else (step + 1) % problem.horizon
    for (row, listed), count in outcomes.items():
        expected = tries[row] * mdp.chances[list(listed)].sum()
        if abs(count - expected) > _DEVIATIONS * (1 + math.sqrt(expected)):
            return False
    return True
