"""The record of a training: its returns and delays, and its lost rollouts by cause."""

import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any

import numpy as np

from belated.core.arrays import Floats, Ints

_SEED_LIMIT = 2**31  # every simulator takes a seed below this
_STREAK_LIMIT = 20  # times the mean rollouts per episode; such a streak has probability e⁻²⁰
_MOST_WORDINGS = 20  # a line that raises more wordings than this counts as one cause
_VARIOUS = "various messages, such as "
_PLACE = re.compile(r" \([^()]*, line \d+\)$")  # as `describe` ends a message
# What is quoted or bracketed, and any word with a digit: a number, an address, an id or a path.
_VALUE = re.compile(r"(?<!\w)'[^']*'|\"[^\"]*\"|\[.*\]|(?<!\S)\S*\d\S*")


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
class TrainingState:
    """The counts of a training in progress, which a checkpoint stores."""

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
    def too_many_losses(self) -> bool:
        """Whether too many rollouts in a row were lost for chance to explain."""
        usual_wait = 1 + self.causes.total() / max(len(self.returns), 1)
        return len(self.streak) >= _STREAK_LIMIT * usual_wait

    def should_start(self, rollouts: int) -> bool:
        """Return whether to start another rollout, if `rollouts` are wanted in all."""
        return self.ended < rollouts and not self.too_many_losses

    def start(self) -> tuple[int, int]:
        """Return the next rollout's number and seed. No two rollouts share a seed."""
        self.started += 1
        return self.started, (self.first_seed + self.started) % _SEED_LIMIT

    def add_episode(self, number: int, total: float) -> None:
        """Record the return of the rollout with this number, and its delay."""
        self.end_streak()
        self.returns.append(total)
        self.delays.append(self.started - number)

    def end_streak(self) -> None:
        """Move the losses since the last episode into `causes`."""
        for cause in self.streak:
            _count_cause(self.causes, cause)
        self.streak.clear()

    def result(self, agent: object) -> Training:
        """Return the record for the user."""
        returns, delays = np.array(self.returns), np.array(self.delays, np.int64)
        return Training(agent, returns, delays, dict(self.causes.most_common()))


def _count_cause(causes: Counter[str], message: str, count: int = 1) -> None:
    """Count a message under the first message that differs from it only in its values.

    Messages with other differences become one cause if a single line raises many of them.
    """
    origin, wording = _origin_and_wording(message)
    siblings = [known for known in causes if _origin_and_wording(known)[0] == origin]
    for known in siblings:
        if known.startswith(_VARIOUS) or _origin_and_wording(known)[1] == wording:
            causes[known] += count
            return
    causes[message] = count
    if len(siblings) >= _MOST_WORDINGS:
        example = max(siblings, key=causes.__getitem__)
        causes[_VARIOUS + example] = sum(map(causes.pop, [*siblings, message]))


def group_causes(messages: Iterable[tuple[str, int]]) -> Counter[str]:
    """Return the count of each cause, from the count of each message."""
    causes = Counter[str]()
    for message, count in messages:
        _count_cause(causes, message, count)
    return causes


@lru_cache(1024)
def _origin_and_wording(message: str) -> tuple[tuple[str, str], str]:
    """Return an error's type and line of code, and its message with the values removed."""
    text = message.removeprefix(_VARIOUS)
    place = found[0] if (found := _PLACE.search(text)) else ""
    wording = _VALUE.sub("#", text.removesuffix(place))
    return (wording.partition(" ")[0], place), wording
