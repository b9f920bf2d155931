"""Differences between agents, paired by seed, and the findings that the page states from them.

Two agents on one seed face the same problem and delays, so that luck cancels in their difference.
Nothing is inferred across pairs: an agent beats another only if their own interval says so.
"""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import TypeVar

from belated.core.intervals import half_width
from belated.display.table import estimate
from belated.lab.report.outline import Problem
from belated.lab.runs.cell import Cell

MAX_PAIRED = 6  # agents: their 15 pairs are as many as a reader will go through
_ROUNDING = 1e-12  # of the values summed: a smaller gap comes from floating point, and is a tie
UNCLEAR, SAME, TOO_FEW = "unclear", "same score", "too few seeds"
_Agent = TypeVar("_Agent")


@dataclass(frozen=True)
class Pair:
    """One agent's score minus another's, over the seeds that both finished."""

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
    count = len(agents) - 1 if len(agents) > MAX_PAIRED else None
    pairs = itertools.islice(itertools.combinations(agents, 2), count)
    return [(later, earlier) for earlier, later in pairs]


def compare(cells: Sequence[Cell], exact: bool) -> list[Pair]:
    """Compare the agents under one delay."""
    pairs = []
    for (cell, ours), (other, theirs) in pairings([(one, _scores(one, exact)) for one in cells]):
        noise = _rounding_error(cell, exact)
        gaps = [ours[seed] - theirs[seed] for seed in ours if seed in theirs]
        gaps = [gap if abs(gap) > noise else 0.0 for gap in gaps]
        mean = fmean(gaps) if gaps else None
        names = cell.delay, cell.agent, other.agent, "regret" if exact else "final"
        half = half_width(gaps)
        pairs.append(Pair(*names, len(gaps), mean, None if half is None else float(half)))
    return pairs


def _rounding_error(cell: Cell, exact: bool) -> float:
    """Return the error that rounding could leave in one of the cell's scores."""
    sizes = (abs(one.values).sum() if exact else abs(one.means).max() for one in cell.traces)
    return _ROUNDING * float(max(sizes, default=0))


def _scores(cell: Cell, exact: bool) -> dict[int, float]:
    return {
        trace.seed: float(trace.regret[-1]) if exact and trace.regret is not None else trace.final
        for trace in cell.traces
    }


@dataclass(frozen=True)
class Win:
    """A pair whose interval leaves out zero. `margin` is the winner's lead, with its interval."""

    winner: str
    loser: str
    margin: str
    seeds: int


@dataclass(frozen=True)
class Finding:
    """The comparisons on one problem under one delay. `undecided` has the rest, by verdict."""

    problem: Problem
    delay: str
    agents: int
    wins: list[Win]
    undecided: dict[str, list[Pair]]

    @property
    def best(self) -> str | None:
        """The agent that beat every other, if there are several others."""
        winners = [win.winner for win in self.wins]
        return next((one for one in winners if winners.count(one) == self.agents - 1 > 1), None)


def findings(problems: Sequence[Problem]) -> list[Finding]:
    """Return a finding for each problem and delay that has two agents or more."""
    return [
        _finding(problem, delay, len(cells), compare(cells, problem.exact))
        for problem in problems
        for delay, cells in problem.delays.items()
        if len(cells) > 1
    ]


def _finding(problem: Problem, delay: str, agents: int, pairs: Sequence[Pair]) -> Finding:
    wins, undecided = [], dict[str, list[Pair]]()
    for pair in pairs:
        if pair.better is None or pair.difference is None:
            undecided.setdefault(pair.verdict, []).append(pair)
        else:
            loser = pair.versus if pair.better == pair.agent else pair.agent
            margin = estimate(abs(pair.difference), pair.difference_ci)
            wins.append(Win(pair.better, loser, margin, pair.seeds))
    return Finding(problem, delay, agents, wins, undecided)
