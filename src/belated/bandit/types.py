"""What passes round the bandit loop: choices go out, and rewards come back."""

from collections.abc import Iterator
from typing import Literal, NamedTuple, Protocol

import numpy as np

from belated.core.arrays import Floats

Pending = Literal["model", "wait", "zero"]
Status = Literal["counted", "late"]


class Choice(NamedTuple):
    """A decision. Report its reward under `id`."""

    id: int
    arm: int  # a row of the arms that were offered


class Round(NamedTuple):
    """What is on offer, and what each arm would bring. An agent is shown `arms` alone."""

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
