"""The feature map for a Gymnasium environment."""

import math
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from gymnasium import Env, spaces

from belated.core.errors import BelatedError, not_an_environment, quote, refuse_vector_environment
from belated.features.feature_map import with_domain
from belated.features.finite import OneHot
from belated.features.grid import MOST_AXES, Grid, for_spaces
from belated.features.numbering import Numbering

_MOST_LISTED = 1_000_000  # states of a space with several parts; more are put on a grid
_FEW = 32  # whole numbers: an axis with no more than this has a node for each


class _Part(NamedTuple):
    path: list[Any]
    low: Any
    high: Any
    whole: Any


def for_env(env: Env[Any, Any]) -> OneHot | Grid:
    """Return features for an environment, from its observation and action spaces alone."""
    if not hasattr(env, "observation_space") or not hasattr(env, "action_space"):
        raise not_an_environment(env)
    refuse_vector_environment(env)
    if not isinstance(env.action_space, spaces.Discrete):
        continuous = isinstance(env.action_space, spaces.Box)
        kind = "continuous" if continuous else "not one choice"
        raise BelatedError(
            f"the actions are {kind}, {quote(env.action_space)}, and features need a Discrete "
            f"action space; {'use the agent deep-lpsvi, or ' * continuous}list some with "
            "gymnasium.wrappers.DiscretizeAction or TransformAction"
        )
    if listed := one_hot(env):
        return listed
    actions = _actions(env.action_space)
    parts = list(_parts(env.observation_space, []))
    low, high, whole = (
        np.concatenate([np.ravel(part[field]) for part in parts] or [np.zeros(0)])
        for field in (1, 2, 3)
    )
    paths = [part.path for part in parts if part.path]
    return for_spaces(Grid(low, high, actions.count), actions, whole, paths)


def one_hot(env: Env[Any, Any]) -> OneHot | None:
    """Return the tabular features of an environment, if its states and actions can be listed."""
    states = _numbering(env.observation_space)
    if not states or not isinstance(env.action_space, spaces.Discrete):
        return None
    actions = _actions(env.action_space)
    return with_domain(OneHot(states.count, actions.count), states, actions)


def _actions(space: "spaces.Discrete[Any]") -> Numbering:
    return Numbering("action", (int(space.n),), (int(space.start),))


def _numbering(space: spaces.Space[Any]) -> Numbering | None:
    if isinstance(space, spaces.Discrete):
        return Numbering("state", (int(space.n),), (int(space.start),))
    if isinstance(space, spaces.MultiDiscrete) and space.nvec.ndim == 1:
        sizes, starts = space.nvec.tolist(), space.start.tolist()
    elif isinstance(space, spaces.MultiBinary) and len(space.shape) == 1:
        sizes, starts = [2] * space.shape[0], [0] * space.shape[0]
    elif isinstance(space, spaces.Tuple) and all(isinstance(s, spaces.Discrete) for s in space):
        parts = [part for part in space if isinstance(part, spaces.Discrete)]
        sizes, starts = [int(part.n) for part in parts], [int(part.start) for part in parts]
    else:
        return None
    listed = Numbering("state", tuple(sizes), tuple(starts), scalar=False)
    return listed if sizes and math.prod(sizes) <= _MOST_LISTED else None


def _parts(space: spaces.Space[Any], path: list[Any]) -> Iterator[_Part]:
    if isinstance(space, spaces.Tuple | spaces.Dict):
        inner = space.spaces.items() if isinstance(space, spaces.Dict) else enumerate(space.spaces)
        for key, part in inner:
            yield from _parts(part, [*path, key])
    elif isinstance(space, spaces.Discrete):
        yield _Part(path, space.start, space.start + space.n - 1, True)
    elif isinstance(space, spaces.MultiDiscrete):
        yield _Part(path, space.start, space.start + space.nvec - 1, space.nvec <= _FEW)
    elif isinstance(space, spaces.MultiBinary):
        yield _Part(path, np.zeros(space.shape), np.ones(space.shape), np.ones(space.shape, bool))
    elif isinstance(space, spaces.Box):
        if len(space.shape) > 1 and space.low.size > MOST_AXES:
            raise BelatedError(
                f"the states are images of shape {space.shape}, which are too large for a grid; "
                "use the agent deep-lpsvi, give features.Function a function that returns a few "
                "numbers for each, or reduce them with gymnasium.wrappers.TransformObservation"
            )
        few = space.high.astype(np.float64) - space.low < _FEW
        yield _Part(path, space.low, space.high, few & (space.low.dtype.kind != "f"))
    else:
        raise BelatedError(
            f"the states hold {quote(space)}, which Belated has no features for; "
            "write your own with features.Function"
        )
