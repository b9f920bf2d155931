"""What the report's figures share: their size, fonts, titles, legends and line styles."""

import math
from collections.abc import Sequence
from contextlib import AbstractContextManager
from typing import Any

import matplotlib.style
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from belated.display.figures import COLOURS, DASHES, STYLE
from belated.lab.report.fonts import Fonts, wrap
from belated.lab.runs.cell import Cell

PALETTE = COLOURS[:7]  # the yellow is too faint for a line
WIDTH = 3.3  # inches: one column of a two-column paper
HEIGHT = 2.2  # of a figure's axes, with their labels
LINE = 0.125  # the height of a line of text
DPI = 300
GREY = "0.35"
_MARKERS = "os^DvPX<>"  # nine, which with 7 colours and 4 dashes gives 252 line styles
_LETTERS = 48  # across a figure
_LEGEND_LETTERS = 56  # across a legend, whose type is smaller
_HANDLE = 8  # the width in letters of a legend's line, and of the gaps round it
_PAPER = STYLE | {
    "font.size": 8,
    "axes.titlesize": 8,
    "xtick.labelsize": 7,
    "ytick.labelsize": 7,
    "legend.fontsize": 7,
    "legend.frameon": False,
    "legend.labelspacing": 0.3,
    "legend.columnspacing": 1.2,
    "legend.handlelength": 2.6,
    "legend.handletextpad": 0.5,
    "axes.linewidth": 0.6,
    "axes.axisbelow": True,
    "axes.formatter.useoffset": False,
    "grid.linewidth": 0.5,
    "lines.linewidth": 1.1,
    "lines.markersize": 3.5,
}


class Canvas:
    """Makes the figures of one study."""

    def __init__(self, cells: Sequence[Cell]) -> None:
        agents = dict.fromkeys(cell.agent for cell in cells)
        self.numbers = {agent: number for number, agent in enumerate(agents, 1)}
        self._fonts = Fonts(cell.problem + cell.agent + cell.delay for cell in cells)

    def style(self) -> AbstractContextManager[None]:
        """Return the context to draw and save in, which ignores the user's Matplotlib settings."""
        fonts = {"font.family": self._fonts.families}
        return matplotlib.style.context(["default", _PAPER, fonts])

    def line_style(self, agent: str) -> dict[str, Any]:
        """Return an agent's colour, dashes and marker."""
        place = self.numbers[agent] - 1
        turn, colour = divmod(place, len(PALETTE))
        return {
            "color": PALETTE[colour],
            "linestyle": DASHES[turn % len(DASHES)],
            "marker": _MARKERS[place % len(_MARKERS)],
        }

    def label(self, agent: str, width: int = _LETTERS, lines: int = 2) -> str:
        """Return an agent's wrapped name. A shortened name ends in the agent's number."""
        return wrap(self._fonts.printable(agent), width, lines, f" #{self.numbers[agent]}")

    def title(self, parts: Sequence[str], inches: float = WIDTH) -> str:
        """Return a title of this width, on one line if it fits, and otherwise part by part."""
        letters, joined = round(_LETTERS * inches / WIDTH), ", ".join(parts)
        parts = [joined] if len(joined) <= letters else parts
        return "\n".join(wrap(self._fonts.printable(part), letters, 3) for part in parts)

    def figure(self, titles: Sequence[str], height: float = HEIGHT) -> Figure:
        """Return an empty figure, with `height` inches left under its titles."""
        title = self.title(titles)
        figure = Figure((WIDTH, height + LINE * title.count("\n")), dpi=DPI, layout="constrained")
        figure.suptitle(title, fontsize=8)
        return figure

    def legend(self, figure: Figure, agents: Sequence[str], others: Sequence[Line2D] = ()) -> None:
        """Put a legend below the axes, and make the figure taller by as much."""
        lines = [*(Line2D([], [], **self.line_style(agent)) for agent in agents), *others]
        labels = [*map(self.label, agents), *(str(line.get_label()) for line in others)]
        widest = max(len(part) for label in labels for part in label.split("\n"))
        letters = round(_LEGEND_LETTERS * figure.get_figwidth() / WIDTH)
        most = max(letters // (widest + _HANDLE), 1)
        columns = math.ceil(len(labels) / math.ceil(len(labels) / most))  # rows evenly filled
        # Labels are set afterwards, since some versions drop those that start with an underscore.
        legend = figure.legend(lines, ["x"] * len(lines), loc="outside lower center", ncols=columns)
        for text, label in zip(legend.get_texts(), labels, strict=True):
            text.set_text(label)
        rows = math.ceil(sum(label.count("\n") + 1 for label in labels) / columns)
        figure.set_figheight(figure.get_figheight() + LINE * (rows + 1))
