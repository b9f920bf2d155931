"""What passes round the bandit loop: choices go out, and rewards come back."""

from collections.abc import Iterator
from typing import Literal, NamedTuple, Protocol

import numpy as np

from belated.core.arrays import Floats

Pending = Literal["model", "wait", "zero"]
Status = Literal["counted", "late"]


class Choice(NamedTuple):
    """What a bandit agent's `choose` returns.

    Attributes:
        id: The id under which to report the reward to `learn`.
        arm: The row of `arms` that was picked.
    """

    id: int
    arm: int


class Round(NamedTuple):
    """The arms on offer, and what each would pay. An agent is shown only `arms`."""

    arms: Floats  # (n, dim)
    means: list[float]  # by arm, as are the next two
    rewards: list[float]
    lags: list[float]  # until the reward is reported; infinite if it never is


class Agent(Protocol):
    """All that the loop asks of an agent."""

    def choose(self, arms: Floats) -> Choice:
        """Pick a row of `arms`."""

    def learn(self, id: int, reward: float) -> object:
        """Take in a reward that has arrived."""


class Problem(Protocol):
    """All that the loop asks of a problem. An agent is given the dim and window alone."""

    dim: int
    window: float | None

    def rounds(self, rng: np.random.Generator) -> Iterator[Round]:
        """Yield rounds without end. They do not depend on what is chosen."""
