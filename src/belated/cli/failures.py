"""How a command ends on an error: with one line, and no traceback."""

import io
import os
import signal
import sys
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from belated.core.errors import BelatedError

_USAGE_ERROR = 2  # the exit status for a mistake, as in argparse and Click
_SIGNALLED = 128  # plus a signal's number is the exit status, as shells report it


@contextmanager
def concise_errors() -> Iterator[None]:
    """Print errors and warnings as single lines, and exit quietly on Ctrl-C or SIGTERM."""
    interrupts: list[int] = []

    def interrupt(number: int, _: object) -> None:
        if interrupts and number == signal.SIGTERM:  # `timeout` sends two; let the clean-up finish
            return
        interrupts.append(number)
        raise KeyboardInterrupt

    def swallowed(event: Any) -> None:
        if interrupts:  # the signal came inside a compiler callback, which cannot raise
            os._exit(_SIGNALLED + interrupts[0])
        sys.__unraisablehook__(event)

    signal.signal(signal.SIGINT, interrupt)
    before = signal.signal(signal.SIGTERM, interrupt)
    if hasattr(os, "register_at_fork"):  # a user's simulator may fork, and terminate its children
        os.register_at_fork(after_in_child=lambda: signal.signal(signal.SIGTERM, before))
    sys.unraisablehook = swallowed
    warnings.showwarning = lambda message, *_, **__: print(f"Warning: {message}", file=sys.stderr)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")  # not every encoding has ±
    try:
        yield
    except BaseException as error:
        if interrupts:  # compiled code and imports turn Ctrl-C into other errors
            sys.exit(_SIGNALLED + interrupts[0])
        if isinstance(error, MemoryError):
            error = BelatedError("memory ran out; use a smaller problem, or fewer jobs")
        if not isinstance(error, BelatedError):
            raise
        print(f"Error: {error}", file=sys.stderr)
        sys.exit(_USAGE_ERROR)
