"""Table 3 of Kuang et al.: the episodes needed to converge, on problems of four sizes."""

import itertools
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np
from matplotlib.figure import Figure

from belated.core.arrays import Floats
from belated.display.figures import band
from belated.lab.reproduce.agents import (
    LPSVI,
    PRINTED,
    PSVI,
    PSVI_02,
    PSVI_03,
    TUNED_UCBVI,
    UCBVI,
    Agent,
)
from belated.lab.reproduce.finding import Entry, Finding, Table, panels, span, verdict
from belated.lab.reproduce.measures import exceeds, traces

DELAY = "poisson:50"
SIZES = (20, 40, 100, 200)  # |S||A|, with two states
WINDOW, SHARE = 50, 0.99
PAPER: dict[Agent, tuple[int | None, ...]] = {
    PSVI_03: (1418, 1290, 1669, 2633),
    PSVI_02: (531, 1114, 1323, 826),
    PSVI: (391, 571, 650, 709),
    LPSVI: (293, 246, 517, 566),
    PRINTED: (None, None, None, None),
    UCBVI: (3205, 2713, 3351, 3694),
    TUNED_UCBVI: (None, None, None, None),
}
# What follows convergence does not count, so a quick agent's runs can be short.
LENGTHS = {600: [PSVI_03, PSVI_02, PSVI, LPSVI, PRINTED, TUNED_UCBVI], 10_000: [UCBVI]}

Runs = Mapping[tuple[Agent, int], Sequence[tuple[int, bool]]]  # `converged_at` for each seed


def converged_at(values: Floats, optimum: float) -> tuple[int, bool]:
    """Return the first episode, from 1, that starts `WINDOW` averaging `SHARE` of the optimum.

    If there is none, return the first that the run is too short to rule out, and False.
    """
    sums = np.r_[0.0, np.cumsum(values)]
    good = sums[WINDOW:] - sums[:-WINDOW] >= WINDOW * SHARE * optimum
    return (int(good.argmax()) + 1, True) if good.any() else (len(good) + 1, False)


def run(jobs: int, seeds: int = 10, lengths: Mapping[int, list[Agent]] = LENGTHS) -> Finding:
    """Run each agent on each size."""
    problems = {size: f"synthetic:actions={size // 2}" for size in SIZES}
    runs = {}
    for length, agents in lengths.items():
        specs = [agent.spec for agent in agents]
        found = traces([*problems.values()], specs, [DELAY], length, seeds, jobs, points=length)
        for agent, size in itertools.product(agents, SIZES):
            cell = found[problems[size], agent.spec, DELAY]
            runs[agent, size] = [converged_at(one.values, one.optimum or 0) for one in cell]
    return judge(runs)


def judge(runs: Runs) -> Finding:
    """Tabulate the runs. A seed that never converged makes its mean a lower bound."""
    episodes = {key: [episode for episode, _ in seeds] for key, seeds in runs.items()}
    entries, missed = {}, []
    for agent, row in PAPER.items():
        for size, paper in zip(SIZES, row, strict=True):
            entry = Entry.mean(agent.name, f"|S||A| = {size}", episodes[agent, size], paper)
            if never := sum(not converged for _, converged in runs[agent, size]):
                entry = replace(entry, interval=None, at_least=True)
                missed.append(Entry(f"{agent.name}, seeds not converged", entry.column, never))
            entries[agent, size] = entry
    caption = (
        f"Kuang et al., Table 3: the first episode from which the next {WINDOW} average "
        f"{SHARE:.0%} of the optimum. Means of {len(runs[PSVI, SIZES[0]])} seeds ± 95% intervals "
        "[the paper's]."
    ) + (" A seed that had not converged when its run ended counts from there." if missed else "")

    def sooner(claim: str, *pairs: tuple[Agent, Agent]) -> str:
        keys = [((quick, size), (slow, size)) for quick, slow in pairs for size in SIZES]
        cases = [not entries[a].at_least and exceeds(episodes[b], episodes[a]) for a, b in keys]
        ratios = [entries[a].ours / entries[b].ours for a, b in keys]
        return verdict(claim, cases, f"The ratio of episodes is {span(ratios)}.")

    def within(agent: Agent, published: Agent) -> list[bool]:
        cells = zip((entries[agent, size] for size in SIZES), PAPER[published], strict=True)
        return [not entry.at_least and entry.ours <= (paper or 0) for entry, paper in cells]

    verdicts = [
        verdict(
            "PSVI (σ = 0.1) and LPSVI need no more episodes than the paper's",
            within(PSVI, PSVI) + within(LPSVI, LPSVI),
        ),
        verdict("With its chain as printed, LPSVI needs no more", within(PRINTED, LPSVI)),
        sooner("A smaller σ converges sooner", (PSVI, PSVI_02), (PSVI_02, PSVI_03)),
        sooner("LPSVI converges sooner than PSVI (σ = 0.1)", (LPSVI, PSVI)),
        *(
            sooner(f"Both converge sooner than {rival.name}", (PSVI, rival), (LPSVI, rival))
            for rival in (UCBVI, TUNED_UCBVI)
        ),
    ]
    table = Table(caption, [*entries.values(), *missed])
    return Finding([table], verdicts, {"convergence": _figure(entries, episodes)})


def _figure(
    entries: Mapping[tuple[Agent, int], Entry], episodes: Mapping[tuple[Agent, int], list[int]]
) -> Figure:
    with panels(["Ours", "The paper's"]) as (figure, (ours, theirs)):
        theirs.sharey(ours)
        for agent, paper in PAPER.items():
            curves = np.transpose([episodes[agent, size] for size in SIZES])
            band(ours, SIZES, curves, agent.colour, label=agent.name, ls=agent.dashes, marker=".")
            theirs.plot(SIZES, np.array(paper, float), ".", color=agent.colour, ls=agent.dashes)
            for size in SIZES:
                if (entry := entries[agent, size]).at_least:
                    ours.plot(size, entry.ours, "k^", fillstyle="none", label="a lower bound")
        for axes in (ours, theirs):
            axes.set(xlabel="|S||A|", ylabel="episodes to converge", yscale="log", xticks=SIZES)
    return figure
