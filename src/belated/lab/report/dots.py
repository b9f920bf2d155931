"""Dot plots, with a row for each estimate and its interval."""

from collections.abc import Sequence
from statistics import fmean
from typing import NamedTuple

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, NullFormatter

from belated.lab.report.canvas import GREY, LINE, Canvas
from belated.lab.report.outline import Problem, grouped
from belated.lab.report.pairs import Pair
from belated.lab.report.suite import Statistic, Suite
from belated.lab.runs.cell import Cell
from belated.lab.runs.trace import Trace

MAX_ROWS = 15  # which fill a page's column when names are long
_LETTERS = 28  # of a row's label, which leaves half of the width for the axes
_FRAME = 0.75  # inches for a title and an axis
_WIDE = 30  # a ratio of times past which a linear axis crowds the short ones
_UNITS = {"s": 1.0, "ms": 1e-3, "µs": 1e-6}
_SHARE = (-0.04, 1.04)  # an axis from 0 to 1, with room for a marker at either end

Names = tuple[str, str]  # an agent, and the one that it is compared with


class _Dot(NamedTuple):
    label: str
    agent: str
    middle: float
    low: float
    high: float


def max_rows(pairs: Sequence[Names]) -> int:
    """Return how many pairs fit on a page. Two long names a row take twice the height."""
    long = any(len(agent + versus) > 3 * _LETTERS for agent, versus in pairs)
    return MAX_ROWS // 2 + 1 if long and not _share_a_baseline(pairs) else MAX_ROWS


def differences(
    canvas: Canvas, problem: Problem, pairs: Sequence[Pair], every: Sequence[Pair]
) -> Figure:
    """Draw differences with their 95% intervals, on a scale that fits `every` pair."""
    titles = [problem.name, f"delay {pairs[0].delay}"]
    if common := _share_a_baseline([pair.names for pair in every]):
        titles.append(f"each agent minus {pairs[0].versus}")
    dots = [
        _Dot(_label(canvas, pair.names, None if common else "−"), pair.agent, *_interval(pair))
        for pair in pairs
    ]
    figure, axes = _dot_plot(canvas, titles, dots)
    axes.update_datalim([(x, 0) for pair in every for x in (0, *_interval(pair))])
    axes.autoscale_view()
    axes.axvline(0, color=GREY, linewidth=0.7, zorder=1.5)
    axes.set(xlabel=f"difference in {'regret' if problem.exact else 'final value'}")
    return figure


def finals(canvas: Canvas, problem: Problem, cells: Sequence[Cell]) -> Figure:
    """Draw each seed's final value, above the mean and its 95% interval."""
    dots = [_final(canvas, cell) for cell in cells]
    figure, axes = _dot_plot(canvas, [problem.name, f"delay {cells[0].delay}"], dots, 2)
    for row, cell in enumerate(cells):
        values = [trace.final for trace in cell.traces]
        colour = canvas.line_style(cell.agent)["color"]
        axes.plot(values, [row - 0.27] * len(values), "|", color=colour, markeredgewidth=0.7)
    every = [trace.final for cell in problem.cells for trace in cell.traces]
    every += [end for cell in problem.cells for end in _final(canvas, cell)[-2:]]
    axes.update_datalim([(x, 0) for x in every])
    axes.autoscale_view()
    axes.set(xlabel=f"final value per {problem.unit}")
    return figure


def iqm(canvas: Canvas, suite: Suite, agents: Sequence[str]) -> Figure:
    """Draw each agent's interquartile mean, with its bootstrap interval."""
    dots = [
        _Dot(canvas.label(agent, _LETTERS, 3), agent, *_ends(suite.means[agent]))
        for agent in agents
    ]
    figure, axes = _dot_plot(canvas, suite.titles, dots)
    axes.set(xlabel="IQM of normalised score", xlim=_SHARE, xticks=[0, 0.25, 0.5, 0.75, 1])
    axes.xaxis.set_major_formatter("{x:g}")
    return figure


def improvement(canvas: Canvas, suite: Suite, pairs: Sequence[Names]) -> Figure:
    """Draw the probability that one agent improves on another, with its bootstrap interval."""
    common = _share_a_baseline(list(suite.improvements))
    dots = [
        _Dot(
            _label(canvas, pair, None if common else ">"), pair[0], *_ends(suite.improvements[pair])
        )
        for pair in pairs
    ]
    figure, axes = _dot_plot(
        canvas, suite.titles + [f"each agent against {pairs[0][1]}"] * common, dots
    )
    axes.axvline(0.5, color=GREY, linewidth=0.7, zorder=1.5)
    axes.set(xlabel="P(improvement)", xlim=_SHARE, xticks=[0, 0.25, 0.5, 0.75, 1])
    axes.xaxis.set_major_formatter("{x:g}")
    return figure


def time(canvas: Canvas, problem: Problem, cells: Sequence[Cell]) -> Figure:
    """Draw the mean time of an episode, round or step, from the fastest run to the slowest.

    It is CPU time if every run has that, and otherwise wall time for all: the two are never mixed.
    """
    cpu = problem.has_cpu_time

    def seconds(trace: Trace) -> float:
        return ((trace.cpu_seconds or 0) if cpu else trace.seconds) / problem.length

    everyone = [seconds(trace) for cell in problem.cells for trace in cell.traces]
    unit = next((name for name, size in _UNITS.items() if max(everyone) >= size), "µs")
    dots = []
    for agent, its in grouped(cells, lambda cell: cell.agent).items():
        times = [seconds(one) / _UNITS[unit] for cell in its for one in cell.traces]
        label = canvas.label(agent, _LETTERS, 3)
        dots.append(_Dot(label, agent, fmean(times), min(times), max(times)))
    figure, axes = _dot_plot(canvas, [problem.name], dots)
    low, high = min(everyone) / _UNITS[unit], max(everyone) / _UNITS[unit]
    wide = 0 < _WIDE * low < high
    if wide:
        axes.set(xscale="log", xlim=(low / 1.5, high * 1.5))
        axes.xaxis.set(major_locator=LogLocator(numticks=5), minor_formatter=NullFormatter())
        axes.xaxis.set_major_formatter("{x:g}")
    else:
        axes.set(xlim=(0, high * 1.08 or 1))
    axes.set(xlabel=f"{'CPU' if cpu else 'wall'} {unit} per {problem.unit}{' (log)' * wide}")
    return figure


def _share_a_baseline(pairs: Sequence[Names]) -> bool:
    return len(pairs) > 1 and len({versus for _, versus in pairs}) == 1


def _label(canvas: Canvas, pair: Names, sign: str | None) -> str:
    """Name both agents with a sign between them, or without a sign only the first."""
    label = canvas.label(pair[0], _LETTERS, 3)
    if sign is None:
        return label
    other = canvas.label(pair[1], _LETTERS - 2, 3)
    return label + (" " if len(label + other) < _LETTERS - 2 else "\n") + f"{sign} {other}"


def _final(canvas: Canvas, cell: Cell) -> _Dot:
    mean, half = fmean(trace.final for trace in cell.traces), cell.final_ci or 0
    return _Dot(canvas.label(cell.agent, _LETTERS, 3), cell.agent, mean, mean - half, mean + half)


def _ends(statistic: Statistic) -> tuple[float, float, float]:
    value = float(statistic.value)
    low, high = (value, value) if statistic.ends is None else statistic.ends
    return value, low, high


def _interval(pair: Pair) -> tuple[float, float, float]:
    assert pair.difference is not None
    half = pair.difference_ci or 0
    return pair.difference, pair.difference - half, pair.difference + half


def _dot_plot(
    canvas: Canvas, titles: Sequence[str], dots: Sequence[_Dot], fewest_lines: int = 1
) -> tuple[Figure, Axes]:
    lines = max(fewest_lines, *(dot.label.count("\n") + 1 for dot in dots))
    figure = canvas.figure(titles, _FRAME + LINE * (lines + 0.5) * len(dots))
    axes = figure.subplots()
    for row, dot in enumerate(dots):
        style = canvas.line_style(dot.agent)
        axes.plot([dot.low, dot.high], [row, row], color=style["color"])
        axes.plot([dot.middle], [row], markersize=4.5, **style)
    axes.set_yticks(range(len(dots)), [dot.label for dot in dots])
    axes.set(ylim=(len(dots) - 0.5, -0.5))
    axes.tick_params(axis="y", length=0)
    axes.spines["left"].set_visible(False)
    axes.locator_params(axis="x", nbins=4)
    return figure, axes
