"""How a command ends when all is not well: with one line, and no traceback."""

import io
import os
import signal
import sys
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from belated.core.errors import BelatedError

_MISTAKE, _INTERRUPTED = 2, 130  # exit statuses


@contextmanager
def plainly() -> Iterator[None]:
    """Turn mistakes, warnings and Ctrl-C into what a person at a terminal expects."""
    interrupts = []

    def interrupt(*_: Any) -> None:
        interrupts.append(True)
        raise KeyboardInterrupt

    def swallowed(event: Any) -> None:
        if interrupts:  # it landed in one of the compiler's callbacks, which cannot raise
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
        if interrupts:  # compiled code and imports pass it on as errors of other kinds
            sys.exit(_INTERRUPTED)
        if isinstance(error, MemoryError):
            error = BelatedError("memory ran out; use a smaller problem, or fewer jobs")
        if not isinstance(error, BelatedError):
            raise
        print(f"Error: {error}", file=sys.stderr)
        sys.exit(_MISTAKE)
