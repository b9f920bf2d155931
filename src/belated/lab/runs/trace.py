"""The numbers of one finished run."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from belated.core.arrays import Floats, Ints


class Point(NamedTuple):
    """A point of a curve: the mean value since the point before, and the cumulative regret."""

    step: int
    value: float
    regret: float | None


@dataclass(frozen=True)
class Trace:
    """A finished run, which is divided into consecutive stretches of episodes, rounds or steps.

    Attributes:
        seed: The run's seed.
        ends: The cumulative length at the end of each stretch.
        values: The summed value of each stretch.
        bests: The optimal summed value of each stretch, if that is known.
        seconds: The wall time.
        realised_regret: The regret of the rewards that were drawn, where a setting reports those.
        delays: Evenly spaced quantiles of the delays, in which ∞ is feedback that was lost.
        mean_delay: The mean delay of the feedback that arrives, if any does.
        cpu_seconds: The CPU time, which a run that release 0.1.0 saved lacks.
        warnings: The warnings that Belated gave during the run.
    """

    seed: int
    ends: Ints
    values: Floats
    bests: Floats | None
    seconds: float
    realised_regret: float | None
    delays: Floats
    mean_delay: float | None
    cpu_seconds: float | None = None
    warnings: tuple[str, ...] = ()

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
        """The curve, with a point at the end of each stretch."""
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
