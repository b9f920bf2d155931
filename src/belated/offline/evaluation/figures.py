"""The figures of an evaluation: the policies' intervals, and the drivers and segments."""

import textwrap
from collections.abc import Sequence
from functools import partial

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from belated.core.errors import quote
from belated.display.figures import COLOURS
from belated.offline.evaluation.conclusion import winners
from belated.offline.evaluation.estimator import Interval
from belated.offline.evaluation.findings import Findings, PolicyValue
from belated.offline.report import Figures

_BETTER, _WORSE, _UNCLEAR, _UNJUDGED = COLOURS[2], COLOURS[3], COLOURS[0], "0.65"
_LONGEST_LABEL, _MOST_DRIVERS = 34, 8
_ROW, _MARGIN = 0.4, 1.4  # inches


def figures(found: Findings, shown: Sequence[PolicyValue], unit: str) -> Figures:
    """Return a function that draws each figure, by file name. One with no content is left out."""
    drawn = {"policies.png": partial(_policies, shown, winners(found), unit)}
    return drawn | ({"context.png": partial(_context, found)} if found.drivers else {})


def _policies(shown: Sequence[PolicyValue], better: list[PolicyValue], unit: str) -> Figure:
    figure = Figure((10, _MARGIN + _ROW * len(shown)), dpi=150, layout="constrained")
    values, gains = figure.subplots(1, 2, sharey=True)
    colours = [_BETTER if one in better else _colour(one) for one in shown]
    _intervals(values, [one.value for one in shown], colours, shown[0].value.value)
    _intervals(gains, [one.gain for one in shown], colours, 0.0)
    _name(values, [one.name + " (no verdict)" * bool(one.obstacle) for one in shown])
    values.set(title="Value, with its 95% interval", xlabel=textwrap.fill(unit, 60))
    gains.set(
        title="Gain over the logged policy", xlabel="green is clearly better, and orange worse"
    )
    return figure


def _context(found: Findings) -> Figure:
    keys, segments = [*found.drivers][:_MOST_DRIVERS], found.segments
    heights = [_MARGIN + _ROW * len(keys), *[_MARGIN + 1.5 * _ROW * len(segments)] * bool(segments)]
    figure = Figure((8, sum(heights)), dpi=150, layout="constrained")
    [drivers, *rest] = figure.subplots(len(heights), height_ratios=heights, squeeze=False)[:, 0]
    drivers.barh(range(len(keys)), [found.drivers[key] for key in keys], 0.6, color=_UNCLEAR)
    _name(drivers, keys)
    drivers.set(title="Keys that drive the learned choice", xlabel="share of the importance")
    drivers.xaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    if segments and found.best:
        _intervals(rest[0], [one.gain for one in segments], [_BETTER] * len(segments), 0.0)
        _name(
            rest[0],
            [f"{quote(one.action)} where {one.label} ({one.share:.0%})" for one in segments],
            3,
        )
        usual = quote(found.best.name.partition(":")[2])
        rest[0].set(title="Segments whose best action differs", xlabel=f"gain over {usual}")
    return figure


def _colour(policy: PolicyValue) -> str:
    return _UNJUDGED if policy.obstacle else _WORSE if policy.gain.high < 0 else _UNCLEAR


def _intervals(
    axes: Axes, intervals: Sequence[Interval], colours: Sequence[str], reference: float
) -> None:
    axes.axvline(reference, color="0.4", linewidth=1, linestyle="--")
    for place, ((value, low, high), colour) in enumerate(zip(intervals, colours, strict=True)):
        axes.plot([low, high], [place, place], "|-", [value], [place], "o", color=colour)
    axes.locator_params(axis="x", nbins=6)


def _name(axes: Axes, names: Sequence[str], lines: int = 2) -> None:
    labels = [
        textwrap.fill(name, _LONGEST_LABEL, max_lines=lines, placeholder="…") for name in names
    ]
    axes.set_yticks(range(len(labels)), labels)
    axes.set_ylim(len(labels) - 0.5, -0.5)
