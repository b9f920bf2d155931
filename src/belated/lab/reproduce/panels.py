"""The look that the experiments' figures share."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import matplotlib as mpl
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from belated.display.figures import STYLE


@contextmanager
def panels(titles: Sequence[str]) -> Iterator[tuple[Figure, list[Axes]]]:
    """Yield a row of titled panels, and afterwards put one legend under them all."""
    with mpl.rc_context(STYLE | {"lines.linewidth": 1.4}):
        figure = Figure((max(4.0 * len(titles), 7.5), 4.0), dpi=150, layout="constrained")
        row = [
            figure.add_subplot(1, len(titles), place, title=title)
            for place, title in enumerate(titles, 1)
        ]
        yield figure, row
        named: dict[str, Any] = {}
        for axes in row:
            lines, names = axes.get_legend_handles_labels()
            named |= zip(names, lines, strict=True)
        if named:
            figure.legend(named.values(), named, loc="outside lower center", ncols=3, frameon=False)
