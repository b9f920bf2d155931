"""What passes round the continuing loop: epochs go out, and steps come back."""

from typing import Any, Literal, NamedTuple, Protocol

from belated.core.arrays import Floats, Ints

Feedback = Literal["per-state", "total"]
Arrival = Literal["spread", "lump"]


class Epoch(NamedTuple):
    """A policy, and how much longer it holds. It ends before the step that would break a limit."""

    policy: Ints  # (K, S) actions. The row is the steps left modulo K, and K is 1 if stationary.
    visits: Ints  # (S,) left for each state
    steps: int  # left in all


class Steps(NamedTuple):
    """A piece of the path. `states` has one more entry than `actions`."""

    states: Ints
    actions: Ints
    rewards: Floats  # as generated, which no agent sees
    worth: Floats  # the optimal gain minus each step's optimality gap


class Agent(Protocol):
    """All that the loop asks of an agent."""

    def act(self, state: int) -> int:
        """Return the action to take."""

    def observe(self, reward: Any, next_state: int) -> None:
        """Take in what arrived at this step: one total, or one for each state."""
