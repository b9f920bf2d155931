"""Figures with a line for each agent: regret, value, the cost of delay, performance profiles."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import EngFormatter, MaxNLocator

from belated.core.intervals import half_width
from belated.display.figures import band
from belated.lab.report.canvas import GREY, Canvas
from belated.lab.report.outline import Problem, grouped
from belated.lab.report.suite import THRESHOLDS, Suite
from belated.lab.report.tables import mean_delay
from belated.lab.runs.cell import Cell

_MARKS = 5  # on a line: enough to follow it in grey print
_SHADE = 0.5  # shared by a figure's bands, so that lines show where all of them overlap
_WIDE = 30  # a ratio of mean delays past which a linear axis crowds the short ones


Drawing = Callable[[Axes, Canvas, Problem, Sequence[Cell]], list[Line2D]]
"""Draws the cells of one delay, and returns any other lines for the legend, such as the optimum."""


def regret(axes: Axes, canvas: Canvas, problem: Problem, cells: Sequence[Cell]) -> list[Line2D]:
    """Draw cumulative regret."""
    _over_time(axes, canvas, problem, cells, _regrets)
    _share_scale(axes, [_band_limits(_regrets(cell)) for cell in problem.cells])
    axes.set(ylabel="cumulative regret")
    return []


def value(axes: Axes, canvas: Canvas, problem: Problem, cells: Sequence[Cell]) -> list[Line2D]:
    """Draw the value of each episode, round or step, and the optimum if it is known."""
    _over_time(axes, canvas, problem, cells, _values)
    # With few seeds a band can reach far past any value that was seen, and flatten the lines.
    _share_scale(axes, [_values(cell) for cell in problem.cells])
    axes.set(ylabel=f"value per {problem.unit}")
    traces = max(cells, key=lambda cell: len(cell.traces)).traces
    if bests := [trace.bests / trace.lengths for trace in traces if trace.bests is not None]:
        style: dict[str, Any] = {"color": GREY, "lw": 0.7, "dashes": (4, 2), "zorder": 1.5}
        return axes.plot(traces[0].ends, np.mean(bests, axis=0), label="optimum", **style)
    return []


def single_figure(
    drawing: Drawing, canvas: Canvas, problem: Problem, cells: Sequence[Cell]
) -> Figure:
    """Return a figure with one drawing and its legend."""
    figure = canvas.figure([problem.name, f"delay {cells[0].delay}"])
    others = drawing(figure.subplots(), canvas, problem, cells)
    canvas.legend(figure, [cell.agent for cell in cells], others)
    return figure


def delay_cost(canvas: Canvas, problem: Problem, cells: Sequence[Cell]) -> Figure:
    """Draw each agent's regret at the end of the run against the mean delay."""
    figure = canvas.figure([problem.name])
    axes, agents = figure.subplots(), grouped(cells, lambda cell: cell.agent)
    for agent, its in agents.items():
        points = [(mean_delay([cell]), cell.row()) for cell in its]
        drawn = [(x, row["regret"], row["regret_ci"] or 0) for x, row in points if x is not None]
        x, y, half = np.reshape(sorted(drawn), (-1, 3)).T
        axes.errorbar(x, y, half, elinewidth=0.7, **canvas.line_style(agent))
    means = [mean for cell in problem.cells if (mean := mean_delay([cell]))]
    wide = bool(means) and max(means) > _WIDE * min(means)
    if wide:
        axes.set_xscale("symlog", linthresh=10 ** np.floor(np.log10(min(means))), linscale=0.5)
        axes.xaxis.set_major_formatter("{x:g}")
        axes.locator_params(axis="x", numticks=7)
    _share_scale(axes, [_band_limits(_regrets(cell)[:, -1:]) for cell in problem.cells])
    axes.set(xlabel=f"mean delay in {problem.unit}s{' (log scale)' * wide}")
    axes.set(ylabel="cumulative regret")
    canvas.legend(figure, list(agents))
    return figure


def profiles(canvas: Canvas, suite: Suite, agents: Sequence[str]) -> Figure:
    """Draw the share of each agent's runs that score above a threshold, in its pointwise band."""
    figure = canvas.figure(suite.titles)
    axes, shade = figure.subplots(), _SHADE / max(len(agents), 3)
    for place, agent in enumerate(agents):
        (shares, ends), style = suite.profiles[agent], canvas.line_style(agent)
        if ends is not None:
            axes.fill_between(THRESHOLDS, *ends, color=style["color"], alpha=shade, linewidth=0)
        markers = _marker_spacing(len(shares), place, len(agents))
        axes.plot(THRESHOLDS, shares, markevery=markers, **style)
    axes.set(xlabel="normalised score τ", ylabel="share of runs above τ")
    axes.set(xlim=(0, 1.02), ylim=(-0.03, 1.03))
    canvas.legend(figure, agents)
    return figure


def _marker_spacing(points: int, place: int, lines: int) -> tuple[int, int]:
    """Return a line's `markevery`, offset so that the lines' markers do not overlap."""
    gap = max(points // _MARKS, 1)
    return gap * (2 * place + 1) // (2 * lines), gap


def _over_time(
    axes: Axes,
    canvas: Canvas,
    problem: Problem,
    cells: Sequence[Cell],
    curves: Callable[[Cell], Any],
) -> None:
    shade = _SHADE / max(len(cells), 3)
    for place, cell in enumerate(cells):
        ends, style = cell.traces[0].ends, canvas.line_style(cell.agent)
        markers = _marker_spacing(len(ends), place, len(cells))
        band(axes, ends, curves(cell), shade=shade, markevery=markers, **style)
    axes.set(xlabel=f"{problem.unit}s", xlim=(0, problem.length * 1.02))
    axes.xaxis.set_major_locator(MaxNLocator(5, integer=True, steps=[1, 2, 2.5, 5, 10]))
    if problem.length >= 10_000:
        axes.xaxis.set_major_formatter(EngFormatter(sep=""))


def _share_scale(axes: Axes, heights: Sequence[Any]) -> None:
    """Fit the y axis to all of a problem's cells, so that its figures can be compared."""
    axes.dataLim.intervaly = np.array([min(map(np.min, heights)), max(map(np.max, heights))])
    axes.autoscale_view()


def _band_limits(curves: Any) -> Any:
    """Return zero, and the ends of the 95% band."""
    mean, half = curves.mean(axis=0), half_width(curves)
    half = 0 if half is None else half
    return [0, (mean - half).min(), (mean + half).max()]


def _regrets(cell: Cell) -> Any:
    return np.array([trace.regret for trace in cell.traces])


def _values(cell: Cell) -> Any:
    return np.array([trace.means for trace in cell.traces])
