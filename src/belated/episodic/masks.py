"""Action masks, which say what is allowed in a state: Gymnasium's `info["action_mask"]`."""

from contextlib import suppress
from typing import Any

import numpy as np
from numpy.typing import NDArray

from belated.core.errors import BelatedError, quote

Mask = NDArray[np.bool_]
"""Whether each action is allowed, in the order of their numbers: (A,), or (states, A)."""
NO_MASK: Mask = np.zeros(0, np.bool_)
"""Stands for None in a kernel, which would otherwise be compiled a second time."""


def booleans(given: Any) -> Mask:
    """Return a copy of one mask or many as booleans. Gymnasium writes them as 0 and 1."""
    with suppress(TypeError, ValueError):
        array = np.asarray(given)
        if array.dtype.kind in "biuf" and ((allowed := array.astype(bool)) == array).all():
            return allowed
    raise BelatedError(
        f"{quote(given)} is not an action mask; give 1 or True for each action that is allowed, "
        "and 0 or False for each other"
    )


def check_mask(given: Any, actions: int | None = None) -> Mask:
    """Return the mask of a state in which one of `actions` actions has to be chosen."""
    mask = booleans(given)
    if mask.ndim != 1 or actions not in (None, len(mask)):
        count = "" if actions is None else f" of the {actions} actions"
        raise BelatedError(
            f"the action mask has shape {mask.shape}; give one entry for each{count or ' action'}"
        )
    if not mask.any():
        raise BelatedError(
            "the action mask allows no action; allow at least one, or end the episode there"
        )
    return mask
