"""The histogram of a delay, with the share that was lost beside it."""

import math
from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from belated.core.arrays import Floats
from belated.lab.report.canvas import Canvas
from belated.lab.report.tables import mean_delay
from belated.lab.runs.cell import Cell

_BINS = 24
_HEAVY = 20  # the longest delay over the median, past which most would fall in the first bin
_HUGE = 1e9  # past which the ticks of a linear axis do not fit
_FILL = "#8494A3"  # no agent's colour


def histogram(canvas: Canvas, cells: Sequence[Cell]) -> Figure:
    """Draw the delays of all the runs under one delay."""
    delays = np.concatenate([trace.delays for cell in cells for trace in cell.traces])
    arrived, mean = delays[delays < math.inf], mean_delay(cells)
    figure = canvas.figure([f"delay {cells[0].delay}"])
    if lost := len(delays) - len(arrived):
        axes, aside = figure.subplots(1, 2, sharey=True, width_ratios=(8, 1))
        bars = aside.bar(["lost"], [lost / len(delays)], color="white", ec="0.2", hatch="////")
        aside.bar_label(bars, fmt="{:.0%}", fontsize=7, padding=1)
        aside.set(xlim=(-0.7, 0.7), ymargin=0.12)
        aside.tick_params(axis="y", length=0)
        aside.spines["left"].set_visible(False)
        aside.grid(False)
    else:
        axes = figure.subplots()
    label = "delay in " + " or ".join(dict.fromkeys(f"{cell.unit}s" for cell in cells))
    if not len(arrived):
        axes.text(0.5, 0.5, "nothing arrived", ha="center", transform=axes.transAxes)
        axes.set(xticks=[])
    elif arrived.max() > min(_HEAVY * (np.median(arrived) + 1), _HUGE):
        _logarithmic(axes, arrived, len(delays))
        label += " (log)"
    else:
        _linear(axes, arrived, len(delays))
    if mean is not None:
        axes.set_title(f"mean {mean:.4g}", loc="right", fontsize=7, pad=2)
    axes.set(xlabel=label, ylabel="share of feedback")
    axes.yaxis.set_major_formatter(lambda share, _: f"{100 * share:g}%")
    axes.grid(False, axis="x")
    return figure


def _linear(axes: Axes, delays: Floats, total: int) -> None:
    """Use bins of equally many integers, since uneven bins would make alternate bars taller."""
    low, high = delays.min(), delays.max()
    step = math.ceil((high - low + 1) / _BINS)
    _bars(axes, (delays - low) // step, low - 0.5, step, total)
    left, right = max(low - 3 * step, 0), high + 3 * step
    ticks = MaxNLocator(6 if high < 1000 else 4, integer=True, steps=[1, 2, 5, 10]).tick_values(
        left, right
    )
    axes.set_xticks([tick for tick in ticks if tick >= 0])
    axes.set(xlim=(left - 0.7 * step, right))


def _logarithmic(axes: Axes, delays: Floats, total: int) -> None:
    """Bin by powers of ten, with a bar of its own for zero."""
    powers = np.log10(delays[delays > 0])
    first, last = math.floor(powers.min()), math.floor(powers.max()) + 1
    step = max((last - first) / _BINS, 1 / 3 if first == 0 else 0)  # no bin without a whole number
    _bars(axes, np.floor((powers - first) / step + 1e-9), first, step, total)
    ticks: dict[float, str] = {
        power: f"{10**power:,}" if last < 7 else f"1e{power}"
        for power in range(first, last + 1, math.ceil((last - first) / 4))
    }
    if zeros := len(delays) - len(powers):
        _bars(axes, np.zeros(zeros), first - 2.5 * step, step, total)
        ticks[first - 2 * step] = "0"
    axes.set_xticks(list(ticks), list(ticks.values()))


def _bars(axes: Axes, bins: Floats, start: float, step: float, total: int) -> None:
    filled, counts = np.unique(bins, return_counts=True)
    axes.bar(start + (filled + 0.5) * step, counts / total, 0.9 * step, color=_FILL)
