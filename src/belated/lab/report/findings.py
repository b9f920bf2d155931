"""What the paired differences show, sorted for the page to say in words.

Nothing is inferred across pairs: an agent beats another only if their own interval says so.
"""

from collections.abc import Sequence
from dataclasses import dataclass

from belated.display.table import estimate
from belated.lab.report.outline import Problem
from belated.lab.report.pairs import Pair, compare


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
