"""What has come of a training's rollouts."""

from collections import Counter
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from belated.core.arrays import Floats, Ints
from belated.lab.training.causes import add

_SEEDS = 2**31  # every simulator takes a seed below this
_STREAK = 20  # times the usual wait for an episode: by chance, once in e²⁰


@dataclass(frozen=True, eq=False)
class Training:
    """What `train` returns. After a resume it covers the earlier calls too.

    Attributes:
        agent: The agent that was given, now trained.
        returns: The total reward of each episode that the agent learned from, in order of arrival.
        delays: For each of those episodes, how many other rollouts started while it ran.
        causes: How many rollouts were lost to each cause. Messages that differ only in numbers,
            arrays or quoted text count under the first of them. More than 20 wordings of one error
            from one line count as one cause.
    """

    agent: Any
    returns: Floats
    delays: Ints
    causes: dict[str, int]

    @property
    def lost(self) -> int:
        """The number of rollouts that failed, held NaN or ran out of time."""
        return sum(self.causes.values())

    def __repr__(self) -> str:
        return (
            f"<Training: {len(self.returns):,} episodes learned and {self.lost:,} lost, "
            f"mean return {self.returns[-max(len(self.returns) // 10, 1) :].mean():.4g} "
            f"over the last tenth, mean delay {self.delays.mean():.1f}>"
        )


@dataclass
class Tally:
    """The counts of a training in progress."""

    first_seed: int
    started: int = 0
    returns: list[float] = field(default_factory=list)
    delays: list[int] = field(default_factory=list)
    causes: Counter[str] = field(default_factory=Counter)
    # Losses since the last episode. A checkpoint leaves them out, so an outage is played again.
    streak: list[str] = field(default_factory=list)

    @property
    def ended(self) -> int:
        """The number of rollouts that were learned from or lost."""
        return len(self.returns) + self.causes.total() + len(self.streak)

    @property
    def hopeless(self) -> bool:
        """Whether too many rollouts in a row were lost for chance to explain."""
        usual_wait = 1 + self.causes.total() / max(len(self.returns), 1)
        return len(self.streak) >= _STREAK * usual_wait

    def wants(self, rollouts: int) -> bool:
        """Say whether to go on, towards this many rollouts."""
        return self.ended < rollouts and not self.hopeless

    def start(self) -> tuple[int, int]:
        """Return the next rollout's number, and a seed that no other has."""
        self.started += 1
        return self.started, (self.first_seed + self.started) % _SEEDS

    def learned(self, number: int, total: float) -> None:
        """Count an episode."""
        self.end_streak()
        self.returns.append(total)
        self.delays.append(self.started - number)

    def end_streak(self) -> None:
        """Count the latest losses for good."""
        for cause in self.streak:
            add(self.causes, cause)
        self.streak.clear()

    def result(self, agent: object) -> Training:
        """Return the record for the user."""
        returns, delays = np.array(self.returns), np.array(self.delays, np.int64)
        return Training(agent, returns, delays, dict(self.causes.most_common()))
