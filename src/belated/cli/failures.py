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
_INTERRUPTED = 130  # 128 + SIGINT, as shells report it


@contextmanager
def concise_errors() -> Iterator[None]:
    """Print errors and warnings as single lines, and exit quietly on Ctrl-C."""
    interrupts = []

    def interrupt(*_: Any) -> None:
        interrupts.append(True)
        raise KeyboardInterrupt

    def swallowed(event: Any) -> None:
        if interrupts:  # Ctrl-C came inside a compiler callback, which cannot raise
            os._exit(_INTERRUPTED)
        sys.__unraisablehook__(event)

    signal.signal(signal.SIGINT, interrupt)
    sys.unraisablehook = swallowed
    warnings.showwarning = lambda message, *_, **__: print(f"Warning: {message}", file=sys.stderr)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")  # not every encoding has ±
    try:
        yield
    except BaseException as error:
        if interrupts:  # compiled code and imports turn Ctrl-C into other errors
            sys.exit(_INTERRUPTED)
        if isinstance(error, MemoryError):
            error = BelatedError("memory ran out; use a smaller problem, or fewer jobs")
        if not isinstance(error, BelatedError):
            raise
        print(f"Error: {error}", file=sys.stderr)
        sys.exit(_USAGE_ERROR)
