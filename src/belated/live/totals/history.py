"""The data that the model of totals is fitted to.

Periods are numbered, and the state `ALL` stands for all states.
"""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

ALL = ""
MOST_STATES = 100  # keeps a fit within seconds
MOST_ACTIONS = 40  # one total a period cannot tell more actions apart
MOST_LAGS = 400  # periods in a window, which allows a year of days
MEMORY = 1100  # the latest periods, which the model reads: three years of days

Offers = Mapping[str, Mapping[str, float]]


class Exposure(NamedTuple):
    """An action was used in a state during a period. A past log may not say how often."""

    period: int
    state: str
    action: str
    decisions: int | None


class Total(NamedTuple):
    """A period's amount, with its `first` reported value, and its `age` when last reported.

    The age is in periods from the period's end, so it is negative if the period was still running.
    """

    period: int
    state: str
    value: float
    first: float
    age: float


class Move(NamedTuple):
    """How `often` a subject who got an action in a state was next seen in the `successor`."""

    state: str
    action: str
    successor: str
    often: int


class History(NamedTuple):
    """Everything that has arrived, in any order.

    Attributes:
        offered: For each state, the actions that were last offered, with their costs a decision.
        now: The present period. It is unfinished, so it has exposures and no total.
        lags: The longest lag, in periods.
        week: The periods in a week, which may be under 1.
        half_life: The periods in which evidence loses half of its weight.
    """

    exposures: Sequence[Exposure]
    totals: Sequence[Total]
    moves: Sequence[Move]
    offered: Offers
    now: int
    lags: int
    week: float = 7.0
    half_life: float | None = None
