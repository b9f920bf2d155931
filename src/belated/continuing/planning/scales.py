"""Regressions at ever finer scales of reward, so that a few extreme totals do not drown the rest.

A regression takes the range of its totals as the unit of its prior, noise and blur. That range can
be far wider than the differences that decide the policy: the silence before the first reward lies
a whole base away from the later totals, and a penalty stays in the range long after it is avoided.

So the run is cut into stretches. The widest regression learns from all of them. Each narrower one
learns only from stretches that together span a small share of the range of the one above it. A
pair's reward is drawn from the narrowest regression that has seen most of the pair's visits. A pair
that causes extreme totals has its visits in their stretches, and so stays with a wide one.
"""

import copy
import math
from typing import NamedTuple

import numpy as np

from belated.continuing.planning.regression import Regression, top_and_range
from belated.core import archive, ranges
from belated.core.arrays import Floats, Ints
from belated.core.compiled import kernel

# A stretch this many times narrower than a regression starts another. With 8, a base of 3 to 6
# ranges still has about twice the regret or more, and with 2, plain problems fare a little worse.
_START = 3
_KEEP = 2  # below `_START`, since a regression's range widens as it meets rarer totals
_GROWTH = 1.2  # a stretch lasts until the run has grown by this factor, so fits stay O(log T)
_SHORTEST = 32  # steps; the range of fewer totals is often narrow by chance
# A base moves between the states' totals with the delayed path, and so is noise in each, but it is
# constant in their sum. From this many ranges on, the sum teaches more than the parts.
_LARGE_BASE = 4
_MOST_SUMMED = 256  # pairs; a fit to the sum costs their cube, and beyond this is too slow


class Draw(NamedTuple):
    """Mean rewards from the posterior, and what the regression of most of the steps says."""

    rewards: Floats  # (S·A,) measured from the top of the widest range, in that range
    resolution: float  # the regression's range, as a share of the widest
    spillover: float  # its κ


class Scales:
    """The regression of all steps, and those of the stretches whose totals have a narrow range."""

    def __init__(self, pairs: int) -> None:
        self._pairs, self._widest = pairs, Regression(pairs)
        self._narrower: list[Regression] = []  # from wide to narrow, as of the last whole stretch
        self._trials: list[Regression] = []  # the same with this stretch, which may prove too wide
        self._extremes = np.array([math.inf, -math.inf])  # of this stretch's totals
        self._length = 0  # of this stretch

    def add(self, pairs: Ints, arrived: Floats) -> None:
        """Learn from steps. A pair is state·A + action, and `arrived` has 1 or S columns."""
        for model in (self._widest, *self._trials):
            model.add(pairs, arrived)
        _widen(self._extremes, arrived)
        self._length += len(pairs)

    def draw(self, rng: np.random.Generator, steps: int) -> Draw:
        """Return a draw of the mean rewards, after `steps` steps in all."""
        if self._length >= _SHORTEST and steps > _GROWTH * (steps - self._length):
            self._end_stretch()
        widest = leading = self._widest
        if not self._narrower:
            return Draw(widest.draw(rng), 1.0, widest.posterior.spillover)
        visits, (top, unit) = widest.visits, top_and_range(*widest.extremes)
        drawn, left = np.empty(self._pairs), np.ones(self._pairs, bool)
        for model, trial in zip(self._narrower[::-1], self._trials[::-1], strict=True):
            seen, missed = model.visits, visits - trial.visits  # neither counts this stretch
            if (own := left & (seen > missed)).any():
                own_top, own_unit = top_and_range(*model.extremes)
                drawn[own] = (own_top - top + own_unit * model.draw(rng)[own]) / unit
                left &= ~own
            if leading is widest and seen.sum() > missed.sum():
                leading = model
        if left.any():
            drawn[left] = widest.draw(rng)[left]
        if leading is not widest:
            # A penalty makes the wide draws as unsure upwards as downwards, but no total has been
            # that high, and the plan would pay the penalty again and again to look.
            drawn = np.minimum(drawn, np.ptp(self._narrower[0].extremes) / unit)
        return Draw(drawn, top_and_range(*leading.extremes)[1] / unit, leading.posterior.spillover)

    def _end_stretch(self) -> None:
        """Keep the stretch in the regressions that it leaves narrow, and start one if narrower."""
        above, kept = self._widest, 0
        for trial in self._trials:
            if not _is_narrow(trial.extremes, above.extremes, _KEEP):
                break
            above = self._narrower[kept] = trial
            kept += 1
        if _is_narrow(self._extremes, above.extremes, _START):
            # Any regression below has refused a narrow stretch, so the totals have moved from it.
            based = abs(self._extremes).max() > _LARGE_BASE * np.ptp(self._extremes)
            channels = 1 if based and self._pairs <= _MOST_SUMMED else above.channels
            self._narrower[kept:] = [Regression(self._pairs, channels)]
        self._trials = copy.deepcopy(self._narrower)
        self._extremes, self._length = np.array([math.inf, -math.inf]), 0

    def state_dict(self) -> archive.Snapshot:
        """Return the state of the widest regression, with the rest under `scales`."""
        scales = {
            "narrower": [model.state_dict() for model in self._narrower],
            "trials": [model.state_dict() for model in self._trials],
            "extremes": self._extremes,
            "length": self._length,
        }
        return self._widest.state_dict() | {"scales": scales}

    def load_state_dict(self, state: archive.Snapshot) -> None:
        """Take back what `state_dict` gave. Format 1 has only the widest regression."""
        self._widest = Regression.from_state_dict(state)
        if scales := state.get("scales"):
            self._narrower = [Regression.from_state_dict(model) for model in scales["narrower"]]
            self._trials = [Regression.from_state_dict(model) for model in scales["trials"]]
            self._extremes, self._length = scales["extremes"], scales["length"]


def _is_narrow(extremes: Floats, wider: Floats, factor: float) -> bool:
    """Say whether one range is a small share of another. Equal totals have no scale to offer."""
    return not ranges.are_equal(*extremes) and bool(factor * np.ptp(extremes) < np.ptp(wider))


@kernel
def _widen(extremes: Floats, arrived: Floats) -> None:
    for step in range(len(arrived)):
        total = 0.0
        for channel in range(arrived.shape[1]):
            total += arrived[step, channel]
        extremes[0], extremes[1] = min(extremes[0], total), max(extremes[1], total)
