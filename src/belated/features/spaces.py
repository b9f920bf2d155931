"""The feature map for a Gymnasium environment."""

from typing import Any

from gymnasium import Env, spaces

from belated.core.errors import BelatedError, quote
from belated.features.maps import Features, one_hot
from belated.features.numbering import Numbering


def for_env(env: Env[Any, Any]) -> Features:
    """Return features for an environment, from its observation and action spaces alone."""
    if not hasattr(env, "observation_space") or not hasattr(env, "action_space"):
        raise BelatedError(f"{quote(env)} is not an environment; make one with gymnasium.make")
    if not isinstance(env.action_space, spaces.Discrete):
        kind = "continuous" if isinstance(env.action_space, spaces.Box) else "not one choice"
        raise BelatedError(
            f"the actions are {kind}, {quote(env.action_space)}, and Belated needs a Discrete "
            "action space; list some with gymnasium.wrappers.DiscretizeAction or TransformAction"
        )
    return one_hot(
        _numbering("state", env.observation_space), _numbering("action", env.action_space)
    )


def _numbering(noun: str, space: spaces.Space[Any]) -> Numbering:
    if isinstance(space, spaces.Discrete):
        return Numbering(noun, (int(space.n),), (int(space.start),))
    if isinstance(space, spaces.MultiDiscrete):
        sizes, starts = space.nvec.ravel().tolist(), space.start.ravel().tolist()
    elif isinstance(space, spaces.Tuple) and all(isinstance(s, spaces.Discrete) for s in space):
        parts = [part for part in space if isinstance(part, spaces.Discrete)]
        sizes, starts = [int(part.n) for part in parts], [int(part.start) for part in parts]
    else:
        raise BelatedError(
            f"the states are {quote(space)}, and Belated needs Discrete, MultiDiscrete or a Tuple "
            "of Discrete; bin them with gymnasium.wrappers.DiscretizeObservation"
        )
    return Numbering(noun, tuple(sizes), tuple(starts), scalar=False)
