"""Theorem 1 of Mondal and Aggarwal: DUCRL2's regret against T and d, beside its bound."""

import itertools
import math
from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib.figure import Figure

from belated.core.arrays import Floats
from belated.display.figures import COLOURS, band
from belated.lab.reproduce.finding import Entry, Finding, Table, panels, span, verdict
from belated.lab.reproduce.measures import exceeds, exponent, regret_at, traces
from belated.lab.solution import solve

STATES, ACTIONS, DELTA = 10, 4, 0.05
PROBLEM = f"garnet:states={STATES},actions={ACTIONS}"
AGENT = f"ducrl2:delta={DELTA}"
DELAYS = ("none", "constant:10", "constant:30", "constant:100")
AWARE = "DUCRL2, a total for each state"
IGNORING = {
    "UCRL2, a total for each state": PROBLEM,
    "UCRL2, one total": f"{PROBLEM},feedback=total",
}
_MAX_EXPONENT_OF_T = 0.6  # 1/2, and a little for the logarithms
_MAX_EXPONENT_OF_D = 1.2  # linear, with the tolerance of `delay-cost`

Regrets = Mapping[tuple[int, int], Floats]  # each seed's, by d and T
Rivals = Mapping[str, Mapping[int, Floats]]  # each seed's regret, by agent and then d


def bound(diameter: float, states: int, actions: int, d: float, steps: int, delta: float) -> float:
    """Return equation 8: 34·D·S·√(A·T·log(T/δ)) + 2·d·(SA)³·log₂²(8T/SA)."""
    pairs = states * actions
    learning = 34 * diameter * states * math.sqrt(actions * steps * math.log(steps / delta))
    return learning + 2 * d * pairs**3 * math.log2(8 * steps / pairs) ** 2


def run(
    jobs: int, seeds: int = 5, lengths: Sequence[int] = (10**4, 10**5, 10**6, 10**7)
) -> Finding:
    """Run DUCRL2 for the last of the lengths, and UCRL2 for the one before."""
    delays = {round(solve(PROBLEM, delay).spillover): delay for delay in DELAYS}
    points = lengths[-1] // lengths[0]
    aware = traces([PROBLEM], [AGENT], DELAYS, lengths[-1], seeds, jobs, points)
    naive = traces([*IGNORING.values()], ["ucrl2"], DELAYS, lengths[-2], seeds, jobs)
    regrets = {
        (d, steps): regret_at(aware[PROBLEM, AGENT, delays[d]], steps)
        for d, steps in itertools.product(delays, lengths)
    }
    rivals = {
        name: {d: regret_at(naive[problem, "ucrl2", delays[d]], lengths[-2]) for d in delays}
        for name, problem in IGNORING.items()
    }
    return judge(regrets, rivals, [solve(PROBLEM, seed=seed).diameter for seed in range(seeds)])


def judge(regrets: Regrets, rivals: Rivals, diameters: Sequence[float]) -> Finding:
    """Tabulate the regrets beside the bound, and test the theorem's claims."""
    bounds = {
        key: np.array([bound(diameter, STATES, ACTIONS, *key, DELTA) for diameter in diameters])
        for key in regrets
    }
    spillovers, lengths = (sorted(set(part)) for part in zip(*regrets, strict=True))
    agents = {AWARE: {d: regrets[d, lengths[-2]] for d in spillovers}, **rivals}
    beside_bound = Table(
        f"Mondal and Aggarwal, Theorem 1: DUCRL2's regret on {PROBLEM}. "
        f"Means of {len(diameters)} seeds ± 95% intervals [the bound].",
        [
            Entry.mean(
                f"DUCRL2, T = {t:,}", f"d = {d}", regrets[d, t].tolist(), bounds[d, t].mean()
            )
            for t, d in itertools.product(lengths, spillovers)
        ],
    )
    beside_rivals = Table(
        f"Regret after {lengths[-2]:,} steps, beside that of UCRL2, which ignores the delay.",
        [
            Entry.mean(name, f"d = {d}", seeds.tolist())
            for name, row in agents.items()
            for d, seeds in row.items()
        ],
    )
    verdicts = _theorem(regrets, bounds, spillovers, lengths)
    for name, row in rivals.items():
        pairs = [(row[d], agents[AWARE][d]) for d in spillovers[1:]]
        ratios = [theirs.mean() / ours.mean() for theirs, ours in pairs]
        claim = f"Ignoring the delay costs more than DUCRL2 pays to allow for it ({name})"
        detail = f"UCRL2's regret is {span(ratios)} times DUCRL2's."
        verdicts.append(verdict(claim, itertools.starmap(exceeds, pairs), detail))
    figure = _figure(regrets, bounds, agents, lengths)
    return Finding([beside_bound, beside_rivals], verdicts, {"ducrl2": figure})


def _theorem(
    regrets: Regrets, bounds: Regrets, spillovers: list[int], lengths: list[int]
) -> list[str]:
    (undelayed, *delayed), last = spillovers, lengths[-2:]
    in_t = [exponent(last, [regrets[d, t].mean() for t in last]) for d in spillovers]
    extra = {
        t: np.array([(regrets[d, t] - regrets[undelayed, t]).mean() for d in delayed]) for t in last
    }
    in_d = exponent(np.subtract(delayed, undelayed), extra[last[1]])
    growths = extra[last[1]] / extra[last[0]]
    before, after = (bound(0, STATES, ACTIONS, 1, steps, DELTA) for steps in last)
    return [
        verdict("Every seed is within the bound", (all(regrets[k] <= bounds[k]) for k in bounds)),
        verdict(
            "The bound says something at these sizes, by being below T",
            (float(seeds.mean()) < steps for (_, steps), seeds in bounds.items()),
            f"It is {span((bounds[k].mean() / k[1] for k in bounds), ',.0f')} times T.",
        ),
        verdict(
            "Regret grows no faster than about √T",
            (power <= _MAX_EXPONENT_OF_T for power in in_t),
            f"From {last[0]:,} to {last[1]:,} steps the exponent of T is {span(in_t)}.",
        ),
        verdict(
            "Extra regret grows no faster than about linearly with d",
            [in_d <= _MAX_EXPONENT_OF_D],
            f"The exponent is {in_d:.2f}.",
        ),
        verdict(
            "Extra regret grows with T no faster than the bound's term for d",
            growths <= after / before,
            f"Over those steps it grows {span(growths)} times, and that term {after / before:.2f}.",
        ),
    ]


def _figure(regrets: Regrets, bounds: Regrets, agents: Rivals, lengths: list[int]) -> Figure:
    titles = ["DUCRL2, and its bound (dashed)", f"After {lengths[-2]:,} steps"]
    with panels(titles) as (figure, (by_length, by_delay)):
        colours = iter(COLOURS)
        for d, colour in zip(agents[AWARE], colours, strict=False):
            curves = np.transpose([regrets[d, t] for t in lengths])
            band(by_length, lengths, curves, colour, label=f"d = {d}", marker=".")
            by_length.plot(lengths, [bounds[d, t].mean() for t in lengths], "--", color=colour)
        by_length.plot(lengths, lengths, ":", color="0.4", label="T, the most it can be")
        by_length.set(xlabel="T, in steps", ylabel="regret", xscale="log", yscale="log")
        for (name, row), colour in zip(agents.items(), colours, strict=False):
            band(by_delay, [*row], np.transpose([*row.values()]), colour, label=name, marker=".")
        by_delay.set(xlabel="d", ylabel="regret", ylim=(0, None))
    return figure
