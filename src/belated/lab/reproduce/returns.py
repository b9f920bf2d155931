"""Table 2 and Figures 1 and 2 of Kuang et al.: the return reached under three laws of delay."""

from collections.abc import Mapping

import numpy as np
from matplotlib.figure import Figure

from belated.core.seeds import stream
from belated.delays.laws import Law
from belated.delays.registry import make_delay
from belated.display.figures import COLOURS, band
from belated.lab.reproduce.agents import LPSVI, PSVI, TUNED_UCBVI, UCBVI, Agent
from belated.lab.reproduce.finding import Entry, Finding, Table, panels, span, verdict
from belated.lab.reproduce.measures import Traces, exceeds, regret_at, traces

PROBLEM = "synthetic:actions=20"
DELAYS = {
    "Multinomial (10, 20, 30)": "multinomial:10,20,30",
    "Poisson (mean 50)": "poisson:50",
    "Pareto (shape 1, scale 500)": "pareto:shape=1,scale=500",
}
PAPER: dict[Agent, tuple[float | None, ...]] = {
    PSVI: (11.53, 11.48, 11.53),
    LPSVI: (11.56, 11.37, 10.98),
    UCBVI: (10.61, 10.54, 7.20),
    TUNED_UCBVI: (None, None, None),
}
_DRAWS = 10_000  # delays in a histogram
_BARS = 40
_LONG_TAIL = 100  # times the median: past this, a linear axis would show one bar

Runs = Mapping[tuple[Agent, str], Traces]


def run(jobs: int, seeds: int = 10, length: int = 5000) -> Finding:
    """Run each agent under each delay."""
    found = traces([PROBLEM], [one.spec for one in PAPER], [*DELAYS.values()], length, seeds, jobs)
    runs = {
        (agent, column): found[PROBLEM, agent.spec, delay]
        for agent in PAPER
        for column, delay in DELAYS.items()
    }
    entries = [
        Entry.mean(agent.name, column, _finals(runs[agent, column]), paper)
        for agent, row in PAPER.items()
        for column, paper in zip(DELAYS, row, strict=True)
    ]
    caption = (
        f"Kuang et al., Table 2: the return over the last tenth of {length:,} episodes. "
        f"Means of {seeds} seeds ± 95% intervals [the paper's]."
    )
    figures = {"returns-figure-1": _curves(runs), "returns-figure-2": _histograms()}
    return Finding([Table(caption, entries)], _verdicts(entries, runs, length), figures)


def _finals(runs: Traces) -> list[float]:
    return [one.final for one in runs]


def _verdicts(entries: list[Entry], runs: Runs, length: int) -> list[str]:
    samplers = [one for one in entries if one.row in (PSVI.name, LPSVI.name)]
    reached = [one.ours >= one.paper for one in samplers if one.paper is not None]
    verdicts = [verdict("PSVI and LPSVI reach the paper's returns", reached)]
    for rival in (UCBVI, TUNED_UCBVI):
        pairs = [
            (runs[own, delay], runs[rival, delay]) for own in (PSVI, LPSVI) for delay in DELAYS
        ]
        ahead = [exceeds(_finals(ours), _finals(theirs)) for ours, theirs in pairs]
        ratios = [regret_at(a, length).mean() / regret_at(b, length).mean() for a, b in pairs]
        detail = f"Their regret is {span(ratios)} times its regret."
        verdicts.append(verdict(f"They end above {rival.name}", ahead, detail))
    return verdicts


def _curves(runs: Runs) -> Figure:
    with panels([*DELAYS]) as (figure, row):
        for axes, column in zip(row, DELAYS, strict=True):
            for agent in PAPER:
                seeds = runs[agent, column]
                values = [one.means for one in seeds]
                band(axes, seeds[0].ends, values, agent.colour, label=agent.name, ls=agent.dashes)
            axes.axhline(seeds[0].optimum or 0, color="0.4", lw=0.8, zorder=1, label="optimum")
            axes.set(xlabel="episodes", ylabel="return", ylim=(0, None))
    return figure


def _histograms() -> Figure:
    with panels([*DELAYS]) as (figure, row):
        for axes, spec in zip(row, DELAYS.values(), strict=True):
            law = make_delay(spec)
            assert isinstance(law, Law)
            delays = law.draw(stream(0, "delays"), _DRAWS)
            low, high = delays.min(), delays.max()
            long_tail = high > _LONG_TAIL * np.median(delays)
            edges = np.geomspace(low, high, _BARS) if long_tail else np.arange(low - 0.5, high + 1)
            axes.hist(delays, edges.tolist(), weights=np.full(_DRAWS, 1 / _DRAWS), color=COLOURS[0])
            axes.set(xlabel="delay, in episodes", ylabel="share of episodes")
            axes.set_xscale("log" if long_tail else "linear")
    return figure
