"""DPSRL's regressions of reward totals on visit counts, at several scales of reward.

A regression takes the range of its totals as the unit of its prior, noise and blur. That range can
be far wider than the differences that decide the policy. If every reward has a large constant base,
the zeros before the first reward arrives lie that far from the later totals. And a penalty stays in
the range long after the agent has learned to avoid it.

So the run is cut into segments. The widest regression learns from all of them. Each narrower one
learns only from segments that together span a small share of the range of the one above it. A
pair's reward is drawn from the narrowest regression that has seen most of the pair's visits. A pair
that causes extreme totals has its visits in the same segments, and so stays with a wide regression.
"""

import copy
import math
from typing import NamedTuple, Self

import numpy as np

from belated.continuing.planning import blocks, rewards
from belated.core import archive, ranges
from belated.core.arrays import Floats, Ints
from belated.core.compiled import kernel
from belated.core.errors import BelatedError

_REFIT_GROWTH = 1.2  # the rewards are refitted when the steps have grown by this factor

# A segment this many times narrower than a regression starts another. With 8, a base of 3 to 6
# ranges still has about twice the regret or more, and with 2, plain problems fare a little worse.
_START_RATIO = 3
_KEEP_RATIO = 2  # below `_START_RATIO`, since a range widens as rarer totals arrive
_SEGMENT_GROWTH = 1.2  # a segment ends when the run has grown by this factor: O(log T) in all
_MIN_SEGMENT = 32  # steps; the range of fewer totals is often narrow by chance
# A constant base is noise in each state's total, since it follows the delayed path, but is constant
# in their sum. With a base of this many ranges, the sum is more informative than the parts.
_LARGE_BASE = 4
_MAX_SUMMED_PAIRS = 256  # a fit to the sum costs the cube of the pairs, so more are too slow


class Regression:
    """The posterior of the pairs' mean rewards, from the steps that it is given.

    `channels` is 1 to regress the sum of the states' totals, or None to follow the first reward.
    """

    def __init__(self, pairs: int, channels: int | None = None) -> None:
        self.blocks = blocks.empty(channels, pairs // channels) if channels else None
        self.posterior = rewards.prior(pairs)
        self._steps = self._fitted_at = 0

    @property
    def channels(self) -> int | None:
        """The number of totals a step that are regressed apart, once that is known."""
        return self.blocks.waiting.shape[1] if self.blocks else None

    @property
    def extremes(self) -> Floats:
        """The least and the greatest total of a step."""
        return self.blocks.extremes if self.blocks else np.array([math.inf, -math.inf])

    @property
    def visits(self) -> Floats:
        """Each pair's count, (S·A,)."""
        if not self.blocks:
            return np.zeros(self.posterior.mean.size)
        return np.ravel(self.blocks.waiting[..., :-2].sum(axis=0))

    def add(self, pairs: Ints, arrived: Floats) -> None:
        """Learn from steps. If they are refused, nothing changes."""
        given = arrived.shape[1]
        sums = self.blocks or blocks.empty(given, self.posterior.mean.size // given)
        channels = sums.waiting.shape[1]
        if given < channels:
            raise BelatedError(
                "the agent has had a reward total for each state so far, and now has just one; "
                "go on giving a vector, or start an agent on single totals"
            )
        if given > channels:
            arrived = arrived.sum(axis=1, keepdims=True)
        self.blocks = blocks.with_room(sums, self._steps + len(pairs))
        blocks.add(*self.blocks, self._steps, pairs, arrived)
        self._steps += len(pairs)

    def draw(self, rng: np.random.Generator) -> Floats:
        """Draw the mean rewards (S·A,), with the greatest total as 0 and their range as 1."""
        if self.blocks and self._steps > _REFIT_GROWTH * self._fitted_at:
            self.posterior = rewards.fit(self.blocks, *top_and_range(*self.extremes))
            self._fitted_at = self._steps
        mean, root, _ = self.posterior
        drawn = np.empty(mean.size)
        rewards.draw(mean, root, rng.standard_normal(mean.size), drawn)
        return drawn

    def state_dict(self) -> archive.Snapshot:
        """Return what has been learned."""
        return {"blocks": self.blocks, "posterior": self.posterior, "fitted_at": self._fitted_at}

    @classmethod
    def from_state_dict(cls, state: archive.Snapshot) -> Self:
        """Return the regression that `state_dict` described."""
        model = cls(0)
        model.blocks = state["blocks"] and blocks.Blocks(**state["blocks"])
        model.posterior = rewards.Posterior(**state["posterior"])
        model._steps, model._fitted_at = int(model.visits.sum()), state["fitted_at"]
        return model


def top_and_range(lowest: float, highest: float) -> tuple[float, float]:
    """Return the zero and the unit in which rewards are drawn, from the extremes seen."""
    return (0.0, 1.0) if lowest > highest else (highest, ranges.unit(lowest, highest))


class Draw(NamedTuple):
    """Mean rewards from the posterior, and the scales of the regression that has most steps."""

    rewards: Floats  # (S·A,) measured from the top of the widest range, in that range
    resolution: float  # the regression's range, as a share of the widest
    spillover: float  # its κ


class MultiscaleRegression:
    """The regression of all steps, and those of the segments whose totals have a narrow range."""

    def __init__(self, pairs: int) -> None:
        self._pairs, self._widest = pairs, Regression(pairs)
        self._narrower: list[Regression] = []  # from wide to narrow, up to the last whole segment
        self._candidates: list[Regression] = []  # copies that also learn from the current segment
        self._extremes = np.array([math.inf, -math.inf])  # of the current segment's totals
        self._length = 0  # of the current segment

    def add(self, pairs: Ints, arrived: Floats) -> None:
        """Learn from steps. A pair is state·A + action, and `arrived` has 1 or S columns."""
        for model in (self._widest, *self._candidates):
            model.add(pairs, arrived)
        _widen(self._extremes, arrived)
        self._length += len(pairs)

    def draw(self, rng: np.random.Generator, steps: int) -> Draw:
        """Return a draw of the mean rewards, after `steps` steps in all."""
        if self._length >= _MIN_SEGMENT and steps > _SEGMENT_GROWTH * (steps - self._length):
            self._end_segment()
        widest = dominant = self._widest
        if not self._narrower:
            return Draw(widest.draw(rng), 1.0, widest.posterior.spillover)
        visits, (top, unit) = widest.visits, top_and_range(*widest.extremes)
        drawn, undrawn = np.empty(self._pairs), np.ones(self._pairs, bool)
        for model, candidate in zip(self._narrower[::-1], self._candidates[::-1], strict=True):
            seen, missed = model.visits, visits - candidate.visits  # neither counts this segment
            if (own := undrawn & (seen > missed)).any():
                own_top, own_unit = top_and_range(*model.extremes)
                drawn[own] = (own_top - top + own_unit * model.draw(rng)[own]) / unit
                undrawn &= ~own
            if dominant is widest and seen.sum() > missed.sum():
                dominant = model
        if undrawn.any():
            drawn[undrawn] = widest.draw(rng)[undrawn]
        if dominant is not widest:
            # A penalty widens the draws upwards as much as downwards, although no total has been
            # that high. Uncapped, the plan would pay the penalty again and again to explore.
            drawn = np.minimum(drawn, np.ptp(self._narrower[0].extremes) / unit)
        resolution = top_and_range(*dominant.extremes)[1] / unit
        return Draw(drawn, resolution, dominant.posterior.spillover)

    def _end_segment(self) -> None:
        """Keep the segment in each regression that stays narrow, and add one if it is narrower."""
        above, kept = self._widest, 0
        for candidate in self._candidates:
            if not _is_narrow(candidate.extremes, above.extremes, _KEEP_RATIO):
                break
            above = self._narrower[kept] = candidate
            kept += 1
        if _is_narrow(self._extremes, above.extremes, _START_RATIO):
            # Any narrower regression has just refused this segment, so it is out of date.
            has_large_base = abs(self._extremes).max() > _LARGE_BASE * np.ptp(self._extremes)
            channels = 1 if has_large_base and self._pairs <= _MAX_SUMMED_PAIRS else above.channels
            self._narrower[kept:] = [Regression(self._pairs, channels)]
        self._candidates = copy.deepcopy(self._narrower)
        self._extremes, self._length = np.array([math.inf, -math.inf]), 0

    def state_dict(self) -> archive.Snapshot:
        """Return the state of the widest regression, with the rest under `scales`."""
        scales = {
            "narrower": [model.state_dict() for model in self._narrower],
            "trials": [model.state_dict() for model in self._candidates],
            "extremes": self._extremes,
            "length": self._length,
        }
        return self._widest.state_dict() | {"scales": scales}

    def load_state_dict(self, state: archive.Snapshot) -> None:
        """Restore what `state_dict` gave. Format 1 has only the widest regression."""
        self._widest = Regression.from_state_dict(state)
        if scales := state.get("scales"):
            self._narrower = [Regression.from_state_dict(model) for model in scales["narrower"]]
            self._candidates = [Regression.from_state_dict(model) for model in scales["trials"]]
            self._extremes, self._length = scales["extremes"], scales["length"]


def _is_narrow(extremes: Floats, wider: Floats, factor: float) -> bool:
    """Return whether one range is `factor` times narrower than another, yet not a point."""
    return not ranges.are_equal(*extremes) and bool(factor * np.ptp(extremes) < np.ptp(wider))


@kernel
def _widen(extremes: Floats, arrived: Floats) -> None:
    for step in range(len(arrived)):
        total = 0.0
        for channel in range(arrived.shape[1]):
            total += arrived[step, channel]
        extremes[0], extremes[1] = min(extremes[0], total), max(extremes[1], total)
