"""Playing a policy in a Gymnasium environment."""

import copy
import itertools
from contextlib import suppress
from typing import Any

import numpy as np
from gymnasium import Env
from gymnasium.spaces import Discrete

from belated.core.errors import (
    BelatedError,
    describe,
    not_an_environment,
    quote,
    refuse_vector_environment,
)
from belated.episodic.checks import LONGEST_HORIZON, check_policy
from belated.episodic.masks import Mask, booleans
from belated.episodic.types import AnyPolicy, Episode

_NUMBER = int | float | np.generic


def rollout(
    env: Env[Any, Any],
    policy: AnyPolicy,
    seed: int | None = None,
    *,
    horizon: int | None = None,
    rng: np.random.Generator | None = None,
) -> Episode:
    """Play one episode, until the environment ends it or the policy's horizon is reached.

    Args:
        env: Reset, and then stepped.
        policy: From an agent's `plan`, or any function of (step, state, rng). One that declares
            `mask` also gets `info["action_mask"]` as booleans, or None where there is none.
        seed: Passed to `env.reset`. Give it for the first episode alone.
        horizon: The most steps to take, if not the policy's own horizon.
        rng: For a policy that draws its actions. By default, the environment's.
    """
    act = check_policy(policy)
    if not hasattr(env, "reset"):
        raise not_an_environment(env)
    refuse_vector_environment(env)
    horizon = horizon or getattr(policy, "horizon", None)
    state, info = env.reset(seed=None if seed is None else int(seed))
    rng = rng or env.np_random
    states, actions, rewards, masks = [_kept(state)], [], [], [mask_in(env, info)]
    for step in itertools.count():
        action = act(step, state, rng, masks[-1])
        actions.append(_kept(action))  # first, since an environment may clip it in place
        state, reward, terminated, truncated, info = _step(env, action, masks[-1])
        states.append(_kept(state))
        masks.append(mask_in(env, info))
        rewards.append(scalar_reward(reward))
        if terminated or truncated or step + 1 == horizon:
            break
        if step == LONGEST_HORIZON:
            raise BelatedError(f"the episode has not ended in {step:,} steps; give horizon=")
    return Episode(
        _stacked(states),
        np.array(actions),
        np.array(rewards),
        bool(terminated),
        getattr(policy, "id", None),
        _stacked_masks(masks),
    )


def _step(env: Env[Any, Any], action: Any, mask: Mask | None) -> tuple[Any, ...]:
    try:
        return env.step(action)
    except Exception as error:
        if mask is None or action not in np.flatnonzero(~mask) + getattr(
            env.action_space, "start", 0
        ):
            raise
        raise BelatedError(
            f"the environment rejected the action {action}, which its action_mask rules out "
            f"({describe(error)}); let the policy take (step, state, rng, mask), and obey the mask"
        ) from error


def scalar_reward(reward: Any) -> float:
    """Return a step's reward, which may be an array of one number."""
    if isinstance(reward, float | int):
        return float(reward)
    try:
        return float(reward.item() if hasattr(reward, "item") else np.asarray(reward).item())
    except (TypeError, ValueError, RuntimeError):  # the last is PyTorch's
        raise BelatedError(
            f"the reward {quote(reward)} is not one number; return one from step, or combine "
            "a vector's parts with gymnasium.wrappers.TransformReward(env, numpy.sum)"
        ) from None


def mask_in(env: Env[Any, Any], info: Any) -> Mask | None:
    """Return the mask that came with a state. Only a `Discrete` space's is one flat array."""
    given = info.get("action_mask") if isinstance(info, dict) else None
    if given is None or not isinstance(space := env.action_space, Discrete):
        return None
    if (mask := booleans(given)).shape != (space.n,):
        raise BelatedError(
            f'info["action_mask"] has shape {mask.shape}; '
            f"give one entry for each of the {space.n} actions"
        )
    return mask


def _stacked_masks(masks: list[Mask | None]) -> Mask | None:
    """Return a row for each state, in which a state that had no mask allows every action."""
    some = next((mask for mask in masks if mask is not None), None)
    if some is None:
        return None
    return np.array([np.ones_like(some) if mask is None else mask for mask in masks])


def _kept(state: Any) -> Any:
    """Some environments and policies return one array, which they overwrite at each step."""
    if isinstance(state, np.ndarray):
        return state.copy()
    if isinstance(state, tuple) and all(isinstance(part, _NUMBER) for part in state):
        return state
    return state if isinstance(state, _NUMBER) else copy.deepcopy(state)


def _stacked(states: list[Any]) -> Any:
    """Return one array if that keeps the states' types. A tuple, for one, has to stay hashable."""
    if isinstance(states[0], _NUMBER | np.ndarray):
        with suppress(ValueError):  # their shapes differ
            return np.array(states)
    return states
