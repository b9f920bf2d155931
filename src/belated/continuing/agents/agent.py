"""What our continuing agents share: epochs, counts of transitions, `act` and `observe`."""

from typing import Any

import numpy as np

from belated.continuing.problems.tabular import require_room
from belated.continuing.types import Epoch
from belated.core import archive
from belated.core.agent import BuiltInAgent
from belated.core.arrays import Floats, Ints, finite
from belated.core.compiled import kernel
from belated.core.errors import BelatedError
from belated.features.numbering import Numbering

UNLIMITED = 2**62  # steps or visits


class ContinuingAgent(BuiltInAgent):
    """An agent that holds a policy for an epoch. A subclass plans it, and takes in the rewards.

    The lab calls `_commit` and `_absorb` with many steps at once. `act` and `observe` call them
    with one, so the two ways decide alike.
    """

    _setting = "continuing"

    def __init__(self, states: int, actions: int, seed: int | None) -> None:
        require_room(states, actions)
        super().__init__(np.random.default_rng(seed))
        self.states, self.actions = states, actions
        self._state_numbers = Numbering("state", (states,))
        self._transitions = np.zeros((states, actions, states))  # counts
        self._epoch = Epoch(np.zeros((1, states), np.int64), np.zeros(states, np.int64), 0)
        self._steps = self._epochs = 0
        self._acted: list[int] | None = None  # the state and action that await `observe`

    def act(self, state: int) -> int:
        """Return the action to take in a state."""
        state = self._state_numbers.number(state)
        policy, _, steps = self._commit(state)
        self._acted = [state, int(policy[steps % len(policy), state])]
        return self._acted[1]

    def observe(self, reward: Any, next_state: int) -> None:
        """Take in the outcome of the last `act`. A refused one changes nothing.

        `reward` is what arrived at this step, from any earlier ones: one total, or a vector with
        a total for each state that earned it.
        """
        if self._acted is None:
            raise BelatedError("observe came before act; call act(state), then observe, in turn")
        arrived = finite("reward", reward)
        if arrived.shape not in ((), (self.states,)):
            raise BelatedError(
                f"reward has shape {arrived.shape}; give one number, "
                f"or one for each of the {self.states} states"
            )
        state, action = self._acted
        states = np.array([state, self._state_numbers.number(next_state)])
        self._absorb(states, np.array([action]), arrived.reshape(1, -1))
        self._acted = None

    def _commit(self, state: int) -> Epoch:
        """Return an epoch with room for a step from this state."""
        if not (self._epoch.steps and self._epoch.visits[state]):
            self._epoch = self._plan()
            self._epochs += 1
        return self._epoch

    def _absorb(self, states: Ints, actions: Ints, arrived: Floats) -> None:
        """Learn from steps of this epoch. `arrived` has a row a step, and 1 or S columns."""
        self._credit(states, actions, arrived)
        policy, visits, steps = self._epoch
        _count(self._transitions, visits, states, actions)
        self._epoch = Epoch(policy, visits, steps - len(actions))
        self._steps += len(actions)

    def _until_doubled(self, policy: Ints, steps: int = UNLIMITED) -> Epoch:
        """Return the epoch that ends when the count of a pair has doubled, or after `steps`."""
        visits = np.empty(self.states, np.int64)
        _visits(self._transitions, policy, visits)
        return Epoch(policy[None], visits, steps)

    def _plan(self) -> Epoch:
        raise NotImplementedError

    def _credit(self, states: Ints, actions: Ints, arrived: Floats) -> None:
        """Take in rewards, or refuse them before anything has changed."""

    def _told(self) -> archive.Snapshot:
        return {"states": self.states, "actions": self.actions}

    @classmethod
    def _arguments(cls, saved: archive.Snapshot, features: object) -> dict[str, Any]:
        return {"states": saved["states"], "actions": saved["actions"]}

    def _state_dict(self) -> archive.Snapshot:
        progress = {"steps": self._steps, "epochs": self._epochs, "acted": self._acted}
        return {"transitions": self._transitions, "epoch": self._epoch} | progress

    def _load_state_dict(self, learned: archive.Snapshot) -> None:
        self._transitions, self._epoch = learned["transitions"], Epoch(**learned["epoch"])
        self._steps, self._epochs = learned["steps"], learned["epochs"]
        self._acted = learned["acted"]


@kernel
def _count(transitions: Floats, visits: Ints, states: Ints, actions: Ints) -> None:
    for step in range(len(actions)):
        transitions[states[step], actions[step], states[step + 1]] += 1
        visits[states[step]] -= 1


@kernel
def _visits(transitions: Floats, policy: Ints, visits: Ints) -> None:
    for state in range(len(policy)):
        count = 0.0
        for successor in range(len(policy)):
            count += transitions[state, policy[state], successor]
        visits[state] = max(count, 1.0)
