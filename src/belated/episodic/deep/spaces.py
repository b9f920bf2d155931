"""Gymnasium's spaces as a network sees them: states as rows of numbers, actions as its outputs."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray

from belated.core.archive import Snapshot
from belated.core.arrays import finite
from belated.core.errors import BelatedError, quote

Space = spaces.Space[Any]
MOST_INPUTS = 64 * 64 * 3  # the first layer is dense, so larger images are too slow to learn from
MOST_ACTIONS = 1000  # to choose among, or numbers in one
_LARGEST = 1e30  # Gymnasium's environments write "unbounded" as ∞, or as the largest float


def describe(space: Space) -> Snapshot:
    """Return a space as plain values and arrays, or refuse one that is not of a fixed size."""
    if isinstance(space, spaces.Box):
        return {"kind": "Box", "low": space.low, "high": space.high}
    if isinstance(space, spaces.Discrete):
        return {"kind": "Discrete", "n": int(space.n), "start": int(space.start)}
    if isinstance(space, spaces.MultiDiscrete):
        return {"kind": "MultiDiscrete", "nvec": space.nvec, "start": space.start}
    if isinstance(space, spaces.MultiBinary):
        return {"kind": "MultiBinary", "n": space.shape}
    if isinstance(space, spaces.Tuple):
        return {"kind": "Tuple", "spaces": [*map(describe, space)]}
    if isinstance(space, spaces.Dict):
        return {"kind": "Dict", "spaces": [[key, describe(part)] for key, part in space.items()]}
    raise BelatedError(
        f"the states hold {quote(space)}, and a network needs a fixed number of numbers; "
        "turn it into a Box with gymnasium.wrappers.TransformObservation"
    )


def restore(described: Snapshot) -> Space:
    """Return the space that `describe` was given."""
    arguments = dict(described)
    kind = arguments.pop("kind")
    if kind == "Box":
        arguments["dtype"] = arguments["low"].dtype
    elif kind == "Tuple":
        arguments["spaces"] = [*map(restore, arguments["spaces"])]
    elif kind == "Dict":
        arguments["spaces"] = [  # JSON has turned a key that was a tuple into a list
            (tuple(key) if isinstance(key, list) else key, restore(part))
            for key, part in arguments["spaces"]
        ]
    space: Space = getattr(spaces, kind)(**arguments)
    return space


def row_of(space: Space) -> tuple[int, type]:
    """Return the width of a state's row, and a type that holds it: bytes, if those will do."""
    describe(space)
    if not 0 < (width := spaces.flatdim(space)) <= MOST_INPUTS:
        raise BelatedError(
            f"a state is {width:,} numbers, counting one for each value of a discrete part, and "
            f"deep-lpsvi takes 1 to {MOST_INPUTS:,}, as in a colour image of 64 × 64; shrink it "
            "with gymnasium.wrappers.ResizeObservation or TransformObservation"
        )
    flat = spaces.flatten_space(space)
    assert isinstance(flat, spaces.Box)
    is_small = flat.low.dtype.kind != "f" and flat.low.min() >= 0 and flat.high.max() <= 255
    return width, np.uint8 if is_small else np.float32


def flatten(space: Space, states: Sequence[Any]) -> NDArray[Any]:
    """Return a checked row for each state. A discrete part becomes a 1 among zeros."""
    if isinstance(space, spaces.Tuple | spaces.Dict):
        parts = space.items() if isinstance(space, spaces.Dict) else enumerate(space)
        try:
            return np.hstack([flatten(part, [one[key] for one in states]) for key, part in parts])
        except (IndexError, KeyError, TypeError):
            raise BelatedError(f"a state lacks a part; give all those of {quote(space)}") from None
    rows = _rows("state", space, states)
    if isinstance(space, spaces.Box | spaces.MultiBinary):
        return rows
    codes, sizes = _codes("state", space, rows)
    flags = np.zeros((len(rows), sizes.sum()), np.uint8)
    np.put_along_axis(flags, codes + sizes.cumsum() - sizes, 1, axis=1)
    return flags


def count_outputs(space: Space) -> int:
    """Return how many actions there are, or how many numbers one has."""
    if not isinstance(space, spaces.Discrete | spaces.Box):
        raise BelatedError(
            f"the actions are {quote(space)}, and deep-lpsvi needs Discrete or Box; "
            "convert them with gymnasium.wrappers.TransformAction"
        )
    if isinstance(space, spaces.Box):
        if space.low.dtype.kind != "f":
            raise BelatedError(
                f"the actions are whole numbers in {quote(space)}; list them as Discrete, "
                "or use a Box of floats"
            )
        if not np.abs([space.low, space.high]).astype(float).max(initial=0) < _LARGEST:
            raise BelatedError(
                f"the actions are unbounded, {quote(space)}; give the Box finite bounds, "
                "such as with gymnasium.wrappers.TransformAction"
            )
    if not 0 < (count := spaces.flatdim(space)) <= MOST_ACTIONS:
        raise BelatedError(
            f"deep-lpsvi takes 1 to {MOST_ACTIONS:,} actions, or numbers in one, and the "
            f"environment has {count:,}; group them with gymnasium.wrappers.TransformAction"
        )
    return count


def to_outputs(space: Space, actions: Any) -> NDArray[np.float32]:
    """Return a checked row for each action: its index, or its numbers scaled to [−1, 1]."""
    rows = _rows("action", space, actions)
    if isinstance(space, spaces.Box):
        low, high = space.low.ravel().astype(float), space.high.ravel().astype(float)
        rows = np.clip((2 * rows - low - high) / np.where(high > low, high - low, 1), -1, 1)
    else:
        rows = _codes("action", space, rows)[0]
    return rows.astype(np.float32)


def to_action(space: spaces.Box, outputs: NDArray[Any]) -> NDArray[Any]:
    """Return the action for numbers in [−1, 1]."""
    share = (outputs.reshape(space.shape) + 1) / 2
    action = ((1 - share) * space.low + share * space.high).astype(space.dtype)
    return np.asarray(np.minimum(np.maximum(action, space.low), space.high))


def _rows(name: str, space: Space, values: Any) -> NDArray[Any]:
    array = finite(f"{name}s", values)
    if array.ndim == 0 or (array.shape[1:] != space.shape and array.size):
        raise BelatedError(
            f"each {name} should have the shape {space.shape} of {quote(space)}, and the "
            f"{name}s together have {array.shape}; check the environment's spaces"
        )
    return array.reshape(len(array), math.prod(space.shape or ()))


def _codes(name: str, space: Any, rows: NDArray[Any]) -> tuple[NDArray[Any], NDArray[Any]]:
    """Return the values of a discrete space as counted from 0, and how many each part has."""
    sizes = np.ravel(space.n if isinstance(space, spaces.Discrete) else space.nvec).astype(int)
    codes = rows - np.ravel(space.start)
    if (outside := (codes < 0) | (codes >= sizes) | (codes % 1 != 0)).any():
        raise BelatedError(
            f"the {name} {rows[outside][0]:g} is not in {quote(space)}; check the environment"
        )
    return codes.astype(int), sizes
