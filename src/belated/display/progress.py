"""Progress bars, and the notice that kernels are compiling, on standard error."""

import sys
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from functools import cache

from rich.console import Console
from rich.progress import BarColumn, Progress, SpinnerColumn, TaskProgressColumn, TimeElapsedColumn

from belated.core import compiled


def compiling_notice() -> AbstractContextManager[None]:
    """Return a context that prints a notice if any kernel has to be compiled in it."""
    return compiled.announcing(_say_compiling)


@contextmanager
def progress_bar(title: str, total: float, *, shown: bool) -> Iterator[Callable[[float], None]]:
    """Yield a function that advances a bar. The bar is drawn only on a terminal or in Jupyter."""
    console = Console(stderr=True)
    if not (shown and (console.is_terminal or console.is_jupyter)):
        yield lambda _: None  # in older versions of Rich even a disabled bar writes a blank line
        return
    columns = SpinnerColumn(), title, BarColumn(), TaskProgressColumn(), TimeElapsedColumn()
    with Progress(*columns, console=console, transient=True, redirect_stdout=False) as bar:
        task = bar.add_task(title, total=total)
        yield lambda done: bar.advance(task, done)


@cache  # once a process, however many studies it runs
def _say_compiling() -> None:
    notice = "Compiling kernels for this kind of task (up to half a minute). They are then cached."
    print(notice, file=sys.stderr, flush=True)
