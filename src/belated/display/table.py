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


def rounded(value: float, width: float, *, signed: bool = False) -> str:
    """Write a number to no more places than an interval of this width can bear.

    >>> rounded(0.18276, 0.0104), rounded(1234.5, 90.0, signed=True), rounded(2e-9, 1e-9)
    ('0.1828', '+1,234', '2.00e-09')
    """
    sign = "+" if signed else ""
    if not 1e-6 < (half := width / 2 or abs(value) / 100 or 1) < 1e12:
        return f"{value:{sign}.2e}"
    return f"{value:{sign}z,.{max(1 - math.floor(math.log10(half)), 0)}f}"
