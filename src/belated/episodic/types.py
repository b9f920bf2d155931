"""What passes round the episodic loop: policies go out, and episodes come back."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np
from numpy.typing import ArrayLike, NDArray

from belated.core.errors import BelatedError, quote
from belated.episodic.masks import Mask, check_mask
from belated.features.feature_map import Domain, FeatureMap
from belated.features.numbering import Numbering

Actions = NDArray[np.int32]
AnyFeatures = FeatureMap[Any]
AnyPolicy = Callable[..., Any]
"""Any function of (step, state, rng) that returns an action. It may also declare `mask`."""


@dataclass(frozen=True, slots=True, eq=False)
class Episode:
    """One trajectory. `states` has one more entry than `actions` and `rewards`.

    Attributes:
        states: The states, from the first to the one after the last action.
        actions: The action taken in each state but the last.
        rewards: The reward of each action.
        terminated: Whether the last state ends the task, so that nothing more could be earned.
            Leave it false for an episode that was only cut short, by a time limit for instance.
        policy_id: The `id` of the policy that played it, if that is known.
        masks: A row for each state, with a boolean for each action: whether it is allowed there.
    """

    states: Any
    actions: ArrayLike
    rewards: ArrayLike
    terminated: bool = False
    policy_id: int | None = None
    masks: ArrayLike | None = None


@dataclass(frozen=True, slots=True, eq=False)
class Policy:
    """An action for every step and state, as `plan` returns it.

    It never changes, and can be sent to other processes. Over listed states it also has `table`,
    which holds the action numbers by step and state.

    Attributes:
        id: The number of the agent's policies before this one.
        horizon: The number of steps that it covers.
    """

    id: int
    horizon: int

    def __call__(
        self,
        step: int,
        state: Any,
        rng: np.random.Generator | None = None,
        mask: ArrayLike | None = None,
    ) -> Any:
        """Return the action for a state at a step, counted from 0. No `rng` is needed.

        `mask` has a boolean for each action, and the action returned is one that it allows.
        """
        if not isinstance(step, int | np.integer) or not 0 <= step < self.horizon:
            raise BelatedError(
                f"step {quote(step)} is outside the horizon; steps run from 0 to {self.horizon - 1}"
            )
        return self._action(int(step), state, rng, None if mask is None else check_mask(mask))

    def _action(
        self, step: int, state: Any, rng: np.random.Generator | None, mask: Mask | None
    ) -> Any:
        """Choose an action. Only the subclass knows how long `mask` should be: see `check_mask`."""
        raise NotImplementedError

    def _tabulate(
        self, domain: Domain[Numbering], horizon: int, rng: np.random.Generator
    ) -> Actions | None:
        """Return the action numbers (H, S) for these listed states, if all can be had at once."""
        return None


def tabulate(
    policy: AnyPolicy, domain: Domain[Numbering], horizon: int, rng: np.random.Generator
) -> Actions | None:
    """Return a policy's action numbers (H, S), or None if it must be asked state by state."""
    return policy._tabulate(domain, horizon, rng) if isinstance(policy, Policy) else None


class Agent(Protocol):
    """All that the loop asks of an agent."""

    def plan(self) -> AnyPolicy:
        """Return the policy for the next episode."""

    def learn(self, episode: Episode) -> None:
        """Take in an episode that has arrived."""


class Problem(Protocol):
    """All that the loop asks of a problem. An agent is given only a `View` of it."""

    horizon: int
    optimum: float | None

    @property
    def env(self) -> Any:
        """The environment or, for a problem that is only tables, its spaces."""

    @property
    def features(self) -> AnyFeatures:
        """The problem's own feature map. Some problems have none, and raise `BelatedError`."""

    def play(self, policy: AnyPolicy, rng: np.random.Generator) -> tuple[Episode, float]:
        """Return an episode, and the policy's exact value or, if that is unknown, the return."""
