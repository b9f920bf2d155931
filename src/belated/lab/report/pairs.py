"""Differences between agents, seed by seed.

Two agents on one seed face the same problem and delays, so that luck cancels in their difference.
"""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import TypeVar

from belated.core.intervals import half_width
from belated.lab.runs.cell import Cell

MOST_PAIRED = 6  # agents: their 15 pairs are as many as a reader will go through
_NOISE = 1e-12  # of the values summed: a smaller gap comes from floating point, and is a tie
UNCLEAR, SAME, TOO_FEW = "unclear", "same score", "too few seeds"
_Agent = TypeVar("_Agent")


@dataclass(frozen=True)
class Pair:
    """One agent's score less another's, over the seeds that both finished."""

    delay: str
    agent: str
    versus: str
    measure: str  # "regret", or "final" where there is no optimum
    seeds: int
    difference: float | None
    difference_ci: float | None

    @property
    def names(self) -> tuple[str, str]:
        """The two agents."""
        return self.agent, self.versus

    @property
    def better(self) -> str | None:
        """The better agent, if the interval leaves out zero."""
        if self.difference is None or self.difference_ci is None:
            return None
        if abs(self.difference) <= self.difference_ci:
            return None
        return self.agent if (self.difference < 0) == (self.measure == "regret") else self.versus

    @property
    def verdict(self) -> str:
        """The better agent's name, or why none is named."""
        if self.difference_ci is None:
            return TOO_FEW
        return self.better or (SAME if self.difference == self.difference_ci == 0 else UNCLEAR)


def pairings(agents: Sequence[_Agent]) -> list[tuple[_Agent, _Agent]]:
    """Pair each agent with every earlier one, or with the first only if they are many.

    The first is used and not the best, since an agent picked for its score is flattered by it.
    """
    count = len(agents) - 1 if len(agents) > MOST_PAIRED else None
    pairs = itertools.islice(itertools.combinations(agents, 2), count)
    return [(later, earlier) for earlier, later in pairs]


def compare(cells: Sequence[Cell], exact: bool) -> list[Pair]:
    """Compare the agents under one delay."""
    pairs = []
    for (cell, ours), (other, theirs) in pairings([(one, _scores(one, exact)) for one in cells]):
        noise = _noise(cell, exact)
        gaps = [ours[seed] - theirs[seed] for seed in ours if seed in theirs]
        gaps = [gap if abs(gap) > noise else 0.0 for gap in gaps]
        mean = fmean(gaps) if gaps else None
        names = cell.delay, cell.agent, other.agent, "regret" if exact else "final"
        half = half_width(gaps)
        pairs.append(Pair(*names, len(gaps), mean, None if half is None else float(half)))
    return pairs


def _noise(cell: Cell, exact: bool) -> float:
    """Return the error that rounding could leave in one of the cell's scores."""
    sizes = (abs(one.values).sum() if exact else abs(one.means).max() for one in cell.traces)
    return _NOISE * float(max(sizes, default=0))


def _scores(cell: Cell, exact: bool) -> dict[int, float]:
    return {
        trace.seed: float(trace.regret[-1]) if exact and trace.regret is not None else trace.final
        for trace in cell.traces
    }
