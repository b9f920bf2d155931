"""The numbers of one finished run."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from belated.core.arrays import Floats, Ints


class Point(NamedTuple):
    """A run after `step` steps: the mean value since the point before, and the regret so far."""

    step: int
    value: float
    regret: float | None


@dataclass(frozen=True)
class Trace:
    """What a run leaves: the summed value of each stretch, and where the stretch ends."""

    seed: int
    ends: Ints
    values: Floats
    bests: Floats | None  # the most that each value could be, if that is known
    seconds: float
    realised_regret: float | None
    delays: Floats  # evenly spaced quantiles, where ∞ is feedback that was lost
    mean_delay: float | None  # of the feedback that arrives, if any does
    cpu_seconds: float | None = None  # which a run of release 0.1.0 lacks
    warnings: tuple[str, ...] = ()  # that Belated gave while it was played

    @property
    def lengths(self) -> Ints:
        """The length of each stretch."""
        return np.diff(self.ends, prepend=0)

    @property
    def means(self) -> Floats:
        """The mean value of an episode, round or step in each stretch."""
        return self.values / self.lengths

    @property
    def optimum(self) -> float | None:
        """The best value of an episode, round or step, averaged over the run."""
        return None if self.bests is None else math.fsum(self.bests) / int(self.ends[-1])

    @property
    def regret(self) -> Floats | None:
        """The cumulative regret at the end of each stretch."""
        return None if self.bests is None else np.cumsum(self.bests - self.values)

    @property
    def points(self) -> list[Point]:
        """The end of each stretch."""
        regrets = [None] * len(self.ends) if self.regret is None else self.regret.tolist()
        return list(map(Point, self.ends.tolist(), self.means.tolist(), regrets))

    @property
    def final(self) -> float:
        """The mean value over the last tenth of the run."""
        last = self.ends > last_tenth(self.ends[-1])
        return float(self.values[last].sum() / self.lengths[last].sum())


def last_tenth(length: int) -> int:
    """Return where the last tenth of a run begins."""
    return length - math.ceil(length / 10)
