"""The figures of a rehearsal: the actions' delays, and the policies' earnings."""

import textwrap
from functools import partial

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from belated.display.figures import COLOURS
from belated.history.spans import span
from belated.offline.rehearsal.result import Rehearsal, spread
from belated.offline.report import Figures

_DASHES = ["-", "--"]
_MOST_DRAWN = len(_DASHES) * 7  # the palette's yellow is too faint for a line
_POINTS = 600  # about one for each pixel
_LONGEST_LABEL = 30
_POLICY_COLOURS = {"logged": "0.5", "even": COLOURS[4], "wait": COLOURS[1], "zero": COLOURS[3]}
_POLICY_COLOURS |= {"model": COLOURS[0], "best": COLOURS[2]}


def figures(result: Rehearsal) -> Figures:
    """Return a function that draws each figure, by file name. One with no content is left out."""
    drawn = {"earnings.png": partial(earnings, result)}
    return drawn | ({"delays.png": partial(delays, result)} if result.log.timed else {})


def delays(result: Rehearsal) -> Figure:
    """Draw how the commonest actions' outcomes build up with age."""
    figure = Figure((8, 4.2), dpi=150, layout="constrained")
    axes, curves, window = figure.subplots(), result.estimates.curves, result.estimates.window
    names = sorted(curves, key=lambda name: -curves[name].rows)[:_MOST_DRAWN]
    names.sort(key=lambda name: -curves[name].rate)
    lines = []
    for place, name in enumerate(names):
        curve, (dash, colour) = curves[name], divmod(place, _MOST_DRAWN // len(_DASHES))
        ages = np.linspace(0, curve.days[-1], _POINTS)
        shares = np.append(0.0, curve.arrived)[np.searchsorted(curve.days, ages, side="right")]
        lines += axes.step(ages, shares, _DASHES[dash], where="post", color=COLOURS[colour])
    some = f", for the {len(names)} commonest actions" if len(names) < len(curves) else ""
    what = "event" if result.event_is_bad else "outcome"
    axes.set(title=f"How {what}s arrive within {span(window)}{some}", xlim=(0, window))
    axes.set(xlabel="days since the decision", ylabel=f"decisions with an {what}", ylim=(0, None))
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    labels = [textwrap.fill(name, _LONGEST_LABEL, max_lines=2, placeholder="…") for name in names]
    figure.legend(lines, labels, loc="outside right upper", frameon=False)
    return figure


def earnings(result: Rehearsal) -> Figure:
    """Draw each policy's total, and how its gain over the logged mix builds up."""
    figure = Figure((10, 4.2), dpi=150, layout="constrained")
    totals, gains = figure.subplots(1, 2, width_ratios=(2, 3))
    dated = result.log.timed or "decided" in result.log.decisions
    steps = result.days if dated else np.linspace(1, len(result.log.decisions), len(result.days))
    for policy, colour in _POLICY_COLOURS.items():
        if policy in ("wait", "zero") and not result.log.timed:
            continue
        value, half = result.value(policy)
        totals.errorbar([value], [policy], xerr=half, fmt="o", color=colour, capsize=3)
        mean, band = spread(result.earned[policy] - result.earned["logged"])
        gains.plot(steps, mean, color=colour, label=policy)
        if policy == "model":  # six bands would hide each other
            gains.fill_between(steps, mean - band, mean + band, color=colour, alpha=0.15, lw=0)
    totals.invert_yaxis()
    totals.locator_params(axis="x", nbins=5)
    totals.set(title="Totals, with 95% intervals", xlabel=result.unit)
    gains.set(title="Gain over the logged mix, with model's interval", ylabel=result.unit)
    gains.set(xlabel="days since the first decision" if dated else "decisions")
    figure.legend(loc="outside right upper", frameon=False)
    return figure
