"""Tables and estimates as text."""

import io
import math
from collections.abc import Iterable, Sequence

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

_UNBOUNDED = 100_000  # columns: a table is never cut to fit
_DIGITS = 4


def render(header: Sequence[str], rows: Iterable[Sequence[str]], *, left: int) -> str:
    """Lay out text that is never read as markup. The first `left` columns are aligned left."""
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    for place, name in enumerate(header):
        table.add_column(Text(name), justify="left" if place < left else "right")
    for row in rows:
        table.add_row(*(Text(cell if cell.isprintable() else repr(cell)) for cell in row))
    page = io.StringIO()
    Console(file=page, width=_UNBOUNDED, color_system=None, force_jupyter=False).print(table)
    return "\n".join(line.rstrip() for line in page.getvalue().splitlines())


def estimate(value: float | None, interval: float | None = None) -> str:
    """Write a number to four digits, and its interval to the same place.

    >>> estimate(11.96, 0.004), estimate(70755.2, 812.7), estimate(None)
    ('11.96 ± 0.00', '70,755 ± 813', '–')
    """
    if value is None:
        return "–"
    size = math.floor(math.log10(abs(value) or 1))
    style = f",.{max(_DIGITS - 1 - size, 0)}f" if -5 < size < 12 else f".{_DIGITS - 1}e"
    return f"{value:{style}}" + ("" if interval is None else f" ± {interval:{style}}")
