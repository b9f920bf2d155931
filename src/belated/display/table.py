"""Tables and estimates as text."""

import io
import math
from collections.abc import Iterable, Sequence

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

_UNBOUNDED = 100_000  # columns: a table is never cut to fit
_DIGITS = 4  # of a number with no interval
_INTERVAL_DIGITS = 2
_ROUNDING = 1e-10  # an interval below this share of its value is floating-point error

Estimate = tuple[float | None, float | None]  # a value, and half of its interval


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
    """Write an interval to two digits and its value to the same place, or a value alone to four.

    >>> estimate(11.96, 0.004), estimate(70755.2, 812.7), estimate(6.18851), estimate(None)
    ('11.9600 ± 0.0040', '70,755 ± 813', '6.189', '–')
    """
    return estimates([(value, interval)])[0]


def estimates(numbers: Sequence[Estimate]) -> list[str]:
    """Write estimates that the reader will compare with each other.

    A value with no spread takes the places of any close neighbour that has more, since rounding
    could otherwise move it into or out of that neighbour's interval.

    >>> estimates([(6.188456, 0.000095), (6.18851, 0.0), (2.5, 0.0)])
    ['6.188456 ± 0.000095', '6.188510 ± 0', '2.500 ± 0']
    """
    spread = [
        (value, half)
        for value, half in numbers
        if value is not None and half is not None and half > _ROUNDING * abs(value)
    ]
    texts: dict[Estimate, str] = {one: _with_interval(*one) for one in spread}
    for value, half in set(numbers).difference(spread):
        zero = "" if half is None else " ± 0"
        texts[value, half] = "–" if value is None else _without_interval(value, spread) + zero
    return [texts[one] for one in numbers]


def _with_interval(value: float, half: float) -> str:
    if math.isinf(half):  # the squares of huge values overflow
        return f"{estimate(value)} ± inf"
    places, size = _places(half, _INTERVAL_DIGITS), max(abs(value), half)
    return f"{_format(value, places, size)} ± {_format(half, places, size)}"


def _without_interval(value: float, neighbours: Iterable[tuple[float, float]]) -> str:
    places = _places(value, _DIGITS)
    close = [half for other, half in neighbours if abs(other - value) <= half + 10.0**-places]
    return _format(value, max([places, *(_places(one, _INTERVAL_DIGITS) for one in close)]), value)


def _places(number: float, digits: int) -> int:
    """Return the decimal places that show this many significant digits."""
    return digits - 1 - _exponent(number)


def _exponent(number: float) -> int:
    return math.floor(math.log10(abs(number) or 1))


def _format(number: float, places: int, size: float) -> str:
    """Write a number to a decimal place, with an exponent if its estimate's size is extreme."""
    if -5 < _exponent(size) < 12:
        return f"{number:z,.{max(places, 0)}f}"
    number = round(number, places)
    return f"{number:.{max(_exponent(number) + places, 0)}e}" if number else "0"


def rounded(value: float, width: float, *, signed: bool = False) -> str:
    """Write a number to the decimal place that gives half of an interval's `width` two digits.

    >>> rounded(0.18276, 0.0104), rounded(1234.5, 90.0, signed=True), rounded(2e-9, 1e-9)
    ('0.1828', '+1,234', '2.00e-09')
    """
    sign = "+" if signed else ""
    if not 1e-6 < (half := width / 2 or abs(value) / 100 or 1) < 1e12:
        return f"{value:{sign}.2e}"
    return f"{value:{sign}z,.{max(1 - math.floor(math.log10(half)), 0)}f}"
