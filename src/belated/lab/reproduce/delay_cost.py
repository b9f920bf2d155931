"""Theorems 1 and 2 of Kuang et al.: delay adds regret in proportion to E[τ], whatever T is."""

from collections.abc import Mapping

import numpy as np
from matplotlib.figure import Figure

from belated.core.arrays import Floats
from belated.core.intervals import half_width
from belated.display.figures import COLOURS, band
from belated.lab.reproduce.agents import DEFAULT_PSVI, LPSVI, PSVI, Agent
from belated.lab.reproduce.finding import Entry, Finding, Table, panels, span, verdict
from belated.lab.reproduce.measures import exponent, regret_at, traces

MEANS = (25, 50, 100, 200)  # of Poisson delays
# `synthetic` has no noise, so its regret soon stops growing. `random-linear` is the harder test.
AGENTS = {"synthetic": [PSVI, LPSVI], "random-linear": [DEFAULT_PSVI]}
_EXPONENT_TOLERANCE = 0.2  # either side of 1, which leaves √E[τ] and E[τ]² well outside
_MAX_GROWTH = 1.2  # of the slope in a run three times as long, where √T would give 1.73

# By problem and agent, then length: the extra regret of each seed (rows) at each mean (columns).
Extras = Mapping[tuple[str, Agent], Mapping[int, Floats]]


def run(jobs: int, seeds: int = 5, lengths: tuple[int, int] = (600, 1800)) -> Finding:
    """Measure each run's regret beyond that of the same seed with no delay."""
    delays = ["none", *(f"poisson:{mean}" for mean in MEANS)]
    extras: dict[tuple[str, Agent], dict[int, Floats]] = {}
    for problem, agents in AGENTS.items():
        specs = [agent.spec for agent in agents]
        found = traces([problem], specs, delays, lengths[-1], seeds, jobs, points=lengths[-1] // 10)
        for agent in agents:
            for length in lengths:
                base, *late = (regret_at(found[problem, agent.spec, one], length) for one in delays)
                extras.setdefault((problem, agent), {})[length] = np.transpose(late - base)
    return judge(extras)


def slope(extra: Floats) -> float:
    """Return the regret that one episode of mean delay adds: the best line through the origin."""
    return float(extra.mean(axis=0) @ MEANS / np.dot(MEANS, MEANS))


def judge(extras: Extras) -> Finding:
    """Tabulate the extra regret, and test how it grows with the delay and with the run."""
    entries, powers, growths, on_line = [], [], [], []
    for (problem, agent), by_length in extras.items():
        for length, extra in by_length.items():
            row = f"{agent.name}, {problem}, {length:,} episodes"
            columns = zip(MEANS, extra.T, strict=True)
            entries += [Entry.mean(row, f"E[τ] = {mean}", seeds) for mean, seeds in columns]
            entries.append(Entry(row, "slope", slope(extra)))
        short, long = by_length.values()
        powers.append(exponent(MEANS, long.mean(axis=0)))
        off_line = abs(long.mean(axis=0) - np.multiply(slope(long), MEANS))
        on_line += list(off_line <= half_width(long))
        growths.append(slope(long) / slope(short))
    caption = (
        "Kuang et al., Theorems 1 and 2: regret beyond that with no delay, under Poisson delays. "
        f"Means of {len(long)} seeds ± 95% intervals. The slope is per episode of mean delay."
    )
    verdicts = [
        verdict(
            "Extra regret grows about linearly with the mean delay",
            (abs(power - 1) <= _EXPONENT_TOLERANCE for power in powers),
            f"The exponent of E[τ] is {span(powers)}. In the longer runs, the slope's line passes "
            f"through {sum(on_line)} of {len(on_line)} intervals.",
        ),
        verdict(
            "It does not grow with the run's length",
            (growth <= _MAX_GROWTH for growth in growths),
            f"The longer run's slope is {span(growths)} times the shorter's.",
        ),
    ]
    return Finding([Table(caption, entries)], verdicts, {"delay-cost": _figure(extras)})


def _figure(extras: Extras) -> Figure:
    with panels([f"{agent.name}, {problem}" for problem, agent in extras]) as (figure, row):
        for axes, by_length in zip(row, extras.values(), strict=True):
            looks = zip(by_length.items(), COLOURS, ("-", "--"), strict=False)
            for (length, extra), colour, dashes in looks:
                band(
                    axes, MEANS, extra, colour, label=f"{length:,} episodes", ls=dashes, marker="."
                )
            axes.set(xlabel="mean delay, in episodes", ylabel="extra regret")
            axes.set(xlim=(0, None), ylim=(0, None))
    return figure
