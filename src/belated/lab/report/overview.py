"""A whole study's learning curves in one figure, as wide as a paper's page."""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from matplotlib.figure import Figure

from belated.core.errors import BelatedError
from belated.core.files import StrPath
from belated.display.figures import save
from belated.lab.report import curves
from belated.lab.report.canvas import DPI, LINE, Canvas
from belated.lab.report.outline import Problem, group_by_problem
from belated.lab.runs.cell import Cell

_WIDTH = 6.9  # inches: both columns of a two-column paper
_HEIGHT = 1.9  # of a row of panels, with one line of titles
_MAX_COLUMNS = 4  # panels, which are then about square
_MAX_ROWS = 50  # a PNG of these takes about 250 MB to draw


class _Panel(NamedTuple):
    drawing: curves.Drawing
    problem: Problem
    cells: list[Cell]


def overview(cells: Sequence[Cell], path: StrPath | None) -> Figure:
    """Draw value and regret, with a panel for each problem and delay and a line for each agent."""
    problems = group_by_problem(cells)
    canvas, rows = Canvas([one for each in problems for one in each.cells]), list(_rows(problems))
    if len(rows) > _MAX_ROWS:
        raise BelatedError(
            f"the figure would have {len(rows):,} rows of panels, over the limit of {_MAX_ROWS}; "
            "write a report, which splits its figures"
        )
    across, optimum = max(map(len, rows)), []
    with canvas.style():
        figure = Figure((_WIDTH, _HEIGHT * len(rows)), dpi=DPI, layout="constrained")
        places = figure.add_gridspec(len(rows), across)
        for down, row in enumerate(rows):
            lines = 0
            for place, (drawing, problem, some) in enumerate(row):
                title = canvas.title([problem.name, f"delay {some[0].delay}"], _WIDTH / across)
                axes = figure.add_subplot(places[down, place], title=title)
                optimum += drawing(axes, canvas, problem, some)
                if place and drawing is row[0].drawing:  # they share a scale
                    axes.set(ylabel="")
                    axes.tick_params(labelleft=False)
                lines = max(lines, title.count("\n"))
            figure.set_figheight(figure.get_figheight() + LINE * lines)
        canvas.legend(figure, list(canvas.numbers), optimum[:1])
        if path is not None:
            save(figure, path)
    return figure


def _rows(problems: Sequence[Problem]) -> Iterator[list[_Panel]]:
    """Under one delay, regret stands beside value. Under several, it has a row below."""
    one_delay = all(len(problem.delays) == 1 for problem in problems)
    for problem in problems:
        drawings = [curves.value, curves.regret] if problem.exact else [curves.value]
        delays = list(problem.delays.values())
        if one_delay:
            yield [_Panel(drawing, problem, problem.cells) for drawing in drawings]
            continue
        # Rows evenly filled.
        across = math.ceil(len(delays) / math.ceil(len(delays) / _MAX_COLUMNS))
        for drawing in drawings:
            for start in range(0, len(delays), across):
                yield [_Panel(drawing, problem, some) for some in delays[start : start + across]]
