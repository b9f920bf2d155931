"""One regression of totals on visit counts: its sums, and its latest fit."""

import math
from typing import Self

import numpy as np

from belated.continuing.planning import blocks, rewards
from belated.core import archive, ranges
from belated.core.arrays import Floats, Ints
from belated.core.errors import BelatedError

_REFIT_GROWTH = 1.2  # the rewards are refitted when the steps have grown by this factor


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
        """Learn from steps, or refuse them before anything has changed."""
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
        """Return mean rewards (S·A,), measured from the top of the range, in ranges."""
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
