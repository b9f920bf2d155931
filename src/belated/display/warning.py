"""Warnings that point at the user's own line."""

import inspect
import itertools
import traceback
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

_LIBRARY_PACKAGES = ("belated", "pydantic", "contextlib")  # whose frames a warning skips
_COLLECTED = ContextVar[list[str] | None]("collected", default=None)


def warn(message: str) -> None:
    """Give a warning that points at the first caller outside Belated."""
    if (messages := _COLLECTED.get()) is not None:
        messages.append(message)
        return
    frames = traceback.walk_stack(inspect.currentframe())
    modules = (frame.f_globals.get("__name__", "") for frame, _ in frames)
    ours = itertools.takewhile(lambda name: name.partition(".")[0] in _LIBRARY_PACKAGES, modules)
    warnings.warn(message, stacklevel=len(list(ours)) + 1)


@contextmanager
def collected_warnings() -> Iterator[list[str]]:
    """Collect the messages of `warn` in place of showing them. Other threads still show theirs."""
    messages: list[str] = []
    token = _COLLECTED.set(messages)
    try:
        yield messages
    finally:
        _COLLECTED.reset(token)
