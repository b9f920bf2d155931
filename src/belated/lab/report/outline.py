"""A study's cells, grouped as the report shows them."""

import re
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import TypeVar

from belated.core.errors import BelatedError
from belated.lab.runs.cell import Cell

_Key = TypeVar("_Key", bound=Hashable)
_CONTROLS = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028-\u202e\ud800-\udfff]")


@dataclass(frozen=True)
class Problem:
    """The cells that can be compared: those of one problem, at one length."""

    number: int
    name: str
    unit: str
    length: int
    cells: list[Cell]

    @property
    def exact(self) -> bool:
        """Whether the optimum is known, and so regret."""
        return all(trace.bests is not None for cell in self.cells for trace in cell.traces)

    @property
    def has_cpu_time(self) -> bool:
        """Whether every run recorded its CPU time, which those of release 0.1.0 did not."""
        return all(cell.cpu_seconds is not None for cell in self.cells)

    @property
    def delays(self) -> dict[str, list[Cell]]:
        """The cells under each delay."""
        return grouped(self.cells, lambda cell: cell.delay)

    @property
    def agents(self) -> dict[str, list[Cell]]:
        """The cells of each agent."""
        return grouped(self.cells, lambda cell: cell.agent)


def group_by_problem(cells: Sequence[Cell]) -> list[Problem]:
    """Group the cells that have a finished run by problem and length, in the order given."""
    finished = [
        replace(
            one,
            problem=escape_controls(one.problem),
            agent=escape_controls(one.agent),
            delay=escape_controls(one.delay),
        )
        for one in cells
        if one.traces
    ]
    if not finished:
        raise BelatedError(
            "no run has finished, so there is nothing to report; run the study first"
        )
    groups = grouped(finished, lambda cell: (cell.problem, cell.unit, int(cell.traces[0].ends[-1])))
    return [Problem(number, *key, groups[key]) for number, key in enumerate(groups, 1)]


def grouped(cells: Iterable[Cell], key: Callable[[Cell], _Key]) -> dict[_Key, list[Cell]]:
    """Gather the cells that share a key, in order of first appearance."""
    groups: dict[_Key, list[Cell]] = {}
    for cell in cells:
        groups.setdefault(key(cell), []).append(cell)
    return groups


def escape_controls(name: str) -> str:
    """Escape the characters that would break a line, reverse its direction or fail to encode."""
    return _CONTROLS.sub(lambda match: ascii(match[0])[1:-1], name)
