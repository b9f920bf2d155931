"""The checks that a horizon, a policy and an episode pass before anything uses them."""

import inspect
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from belated.core.arrays import Floats, Ints, finite
from belated.core.compiled import kernel
from belated.core.errors import BelatedError, quote
from belated.core.options import LARGEST_VALUE
from belated.episodic.masks import Mask, booleans
from belated.episodic.types import AnyPolicy, Episode, Policy
from belated.features.feature_map import Domain

LONGEST_HORIZON = 1_000_000  # steps; Gymnasium's longest time limit is 2,000
_PLAIN_TYPES = (np.dtype(np.int64), np.dtype(np.int64), np.dtype(np.float64))


class CheckedEpisode(NamedTuple):
    """An episode that has passed its checks."""

    states: Any  # as the feature map encodes them
    actions: Ints
    rewards: Floats
    terminated: bool
    policy_id: int | None = None
    masks: Mask | None = None


def check_policy(policy: AnyPolicy) -> AnyPolicy:
    """Return a policy as a function of (step, state, rng, mask), or refuse what is not one.

    A user's policy is given `mask` only if it has a parameter of that name, after the other three.
    """
    if type(policy).__call__ is Policy.__call__:
        return policy
    try:
        signature = inspect.signature(policy)
        bound = signature.bind_partial("step", "state", "rng").arguments
        declared = "mask" in signature.parameters and "mask" not in bound
        signature.bind("step", "state", "rng", **({"mask": None} if declared else {}))
    except TypeError:
        raise BelatedError(
            f"{quote(policy)} is not a policy; give a function of (step, state, rng), "
            "as agent.plan() returns"
        ) from None
    if declared:
        return lambda step, state, rng, mask: policy(step, state, rng, mask=mask)
    return lambda step, state, rng, mask: policy(step, state, rng)


def check_horizon(horizon: int | None) -> int:
    """Return a horizon that was given and is within the limit."""
    if horizon is None:
        raise BelatedError("the horizon is missing; give the most steps in an episode, horizon=100")
    if horizon > LONGEST_HORIZON:
        raise BelatedError(f"horizon should be at most {LONGEST_HORIZON:,}, not {horizon:,}")
    return horizon


def check_episode(episode: Episode, domain: Domain[Any], horizon: int) -> CheckedEpisode:
    """Return an episode as a feature map encodes it, or say what is wrong with it."""

    def read(episode: Episode) -> tuple[Any, Any, Floats]:
        return _plain_arrays(episode, domain) or (
            domain.states.encode_all(episode.states),
            domain.actions.encode_all(episode.actions),
            finite("rewards", episode.rewards),
        )

    return read_episode(episode, read, horizon, domain.actions.count)


def read_episode(
    episode: Episode, read: Callable[[Episode], tuple[Any, Any, Floats]], horizon: int, choices: int
) -> CheckedEpisode:
    """Check an episode, whose states, actions and rewards `read` checks and converts."""
    if not isinstance(episode, Episode):
        raise BelatedError(
            f"learn takes an Episode(states, actions, rewards), not {quote(episode)}"
        )
    if not isinstance(episode.terminated, (int, np.bool_, np.integer)):
        raise BelatedError(f"terminated should be True or False, not {quote(episode.terminated)}")
    states, actions, rewards = read(episode)
    steps = len(actions)
    if len(states) != steps + 1 or rewards.shape != (steps,):
        raise BelatedError(
            f"the episode has {len(states)} states, {steps} actions and rewards of shape "
            f"{rewards.shape}; give one reward for each action, and one more state"
        )
    if steps > horizon:
        raise BelatedError(
            f"the episode has {steps} steps, over the horizon of {horizon}; "
            "cut it short, or give the agent a longer horizon"
        )
    origin = episode.policy_id if isinstance(episode.policy_id, (int, np.integer)) else None
    masks = check_masks(episode.masks, steps, choices)
    return CheckedEpisode(states, actions, rewards, bool(episode.terminated), origin, masks)


def check_masks(masks: Any, steps: int, actions: int) -> Mask | None:
    """Return an episode's masks as (steps + 1, actions) booleans, with a True in every row.

    Nothing is chosen in the last state, so an empty mask is taken there, and read as a full one.
    An action that was taken need not be allowed: any policy may have played the episode.
    """
    if masks is None:
        return None
    allowed = booleans(masks)
    if allowed.shape != (steps + 1, actions):
        raise BelatedError(
            f"the episode's masks have shape {allowed.shape}; give {(steps + 1, actions)}, "
            "a row for each state with an entry for each action"
        )
    allowed[-1] |= not allowed[-1].any()
    if not (some := allowed.any(axis=1)).all():
        raise BelatedError(
            f"the mask of step {some.argmin()} allows no action; only the last state's may be empty"
        )
    return allowed


def _plain_arrays(episode: Episode, domain: Domain[Any]) -> tuple[Ints, Ints, Floats] | None:
    """Pass the usual episode in one call. NumPy's checks would take a fifth of its whole time."""
    if not (domain.states.count and domain.states.is_identity and domain.actions.is_identity):
        return None
    try:
        states, actions = np.array(episode.states), np.array(episode.actions)
        rewards = np.array(episode.rewards)
    except (TypeError, ValueError):
        return None
    plain = (
        states.ndim == actions.ndim == rewards.ndim == 1
        and (states.dtype, actions.dtype, rewards.dtype) == _PLAIN_TYPES
        and _in_range(states, domain.states.count, actions, domain.actions.count, rewards)
    )
    return (states, actions, rewards) if plain else None


@kernel
def _in_range(states: Ints, n_states: int, actions: Ints, n_actions: int, rewards: Floats) -> bool:
    fine = True
    for state in states:
        fine &= 0 <= state < n_states
    for action in actions:
        fine &= 0 <= action < n_actions
    for reward in rewards:
        fine &= abs(reward) <= LARGEST_VALUE
    return fine
