"""Warnings that point at the user's own line."""

import inspect
import itertools
import traceback
import warnings

_BETWEEN = ("belated", "pydantic", "contextlib")  # the packages between that line and a warning


def warn(message: str) -> None:
    """Warn, from however deep in the lab."""
    frames = traceback.walk_stack(inspect.currentframe())
    modules = (frame.f_globals.get("__name__", "") for frame, _ in frames)
    ours = itertools.takewhile(lambda name: name.partition(".")[0] in _BETWEEN, modules)
    warnings.warn(message, stacklevel=len(list(ours)) + 1)
