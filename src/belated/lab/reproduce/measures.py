"""Runs of the lab, and the measures that the experiments share."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from belated.core.arrays import Floats
from belated.core.errors import BelatedError
from belated.core.intervals import half_width
from belated.lab.runs.job import POINTS
from belated.lab.runs.trace import Trace
from belated.lab.study.results import cells_of
from belated.lab.study.run import run

Traces = Sequence[Trace]  # one for each seed


def traces(
    problems: Sequence[str],
    agents: Sequence[str],
    delays: Sequence[str],
    length: int,
    seeds: int,
    jobs: int,
    points: int = POINTS,
) -> dict[tuple[str, str, str], Traces]:
    """Return the traces of each problem, agent and delay."""
    results = run(problems, agents, delays, length, seeds, jobs, points=points)
    for cell in cells_of(results):
        for seed, why in cell.failures.items():  # leaving it out would flatter the agent
            raise BelatedError(f"seed {seed} of {cell.agent} failed, so no table is given: {why}")
    return {(cell.problem, cell.agent, cell.delay): cell.traces for cell in cells_of(results)}


def regret_at(runs: Traces, moment: int) -> Floats:
    """Return each seed's regret after that many episodes or steps."""
    known = [(run.ends, run.regret) for run in runs if run.regret is not None]
    return np.array([np.interp(moment, np.r_[0, ends], np.r_[0, sums]) for ends, sums in known])


def exceeds(first: ArrayLike, second: ArrayLike) -> bool:
    """Return whether the 95% interval of first − second, paired by seed, lies above 0."""
    differences = np.round(np.subtract(first, second), 9)  # rounding errors are not evidence
    return bool(differences.mean() > half_width(differences))


def exponent(x: ArrayLike, y: ArrayLike) -> float:
    """Return the p of the best fit y ∝ xᵖ on logarithmic axes; NaN if some y is not positive."""
    return float(np.polyfit(np.log(x), np.log(y), 1)[0]) if np.asarray(y).min() > 0 else np.nan
