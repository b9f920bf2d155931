"""What the continuing agents share: epochs, counts of transitions, `act` and `observe`."""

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
    """An agent that holds a policy for an epoch. A subclass plans it, and learns the rewards.

    A call that is refused leaves the agent unchanged.

    Attributes:
        states: S, the number of states.
        actions: A, the number of actions.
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
        """Return the action to take in a state. Both are numbered from 0."""
        state = self._state_numbers.encode(state)
        policy, _, steps = self._current_epoch(state)
        self._acted = [state, int(policy[steps % len(policy), state])]
        return self._acted[1]

    def observe(self, reward: Any, next_state: int) -> None:
        """Learn from the outcome of the last `act`.

        Args:
            reward: What arrived at this step, from this or any earlier step. It is one total, or a
                vector with a total for each state that earned it.
            next_state: The state that the action led to.

        Raises:
            BelatedError: If no `act` came before, or the state or the reward is not one that the
                agent can take.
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
        states = np.array([state, self._state_numbers.encode(next_state)])
        self._learn(states, np.array([action]), arrived.reshape(1, -1))
        self._acted = None

    def _current_epoch(self, state: int) -> Epoch:
        """Return the current epoch, after planning a new one if it allows no step from `state`."""
        if not (self._epoch.steps and self._epoch.visits[state]):
            self._epoch = self._plan()
            self._epochs += 1
        return self._epoch

    def _learn(self, states: Ints, actions: Ints, arrived: Floats) -> None:
        """Learn from steps of this epoch. `arrived` has a row a step, and 1 or S columns."""
        self._learn_rewards(states, actions, arrived)
        policy, visits, steps = self._epoch
        _count(self._transitions, visits, states, actions)
        self._epoch = Epoch(policy, visits, steps - len(actions))
        self._steps += len(actions)

    def _epoch_until_doubled(self, policy: Ints, steps: int = UNLIMITED) -> Epoch:
        """Return the epoch that ends when the count of a pair has doubled, or after `steps`."""
        visits = np.empty(self.states, np.int64)
        _visits(self._transitions, policy, visits)
        return Epoch(policy[None], visits, steps)

    def _plan(self) -> Epoch:
        raise NotImplementedError

    def _learn_rewards(self, states: Ints, actions: Ints, arrived: Floats) -> None:
        """Learn from the rewards that arrived. If they are refused, nothing changes."""

    def _describe_problem(self) -> archive.Snapshot:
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


class InEpochs:
    """An agent as the loop drives it, many steps at a time.

    `act` and `observe` call the same two methods with one step, so both ways decide alike.
    """

    def __init__(self, agent: ContinuingAgent) -> None:
        self.current_epoch, self.learn = agent._current_epoch, agent._learn


@kernel
def _count(transitions: Floats, visits: Ints, states: Ints, actions: Ints) -> None:
    for step in range(len(actions)):
        transitions[states[step], actions[step], states[step + 1]] += 1
        visits[states[step]] -= 1


@kernel
def _visits(transitions: Floats, policy: Ints, visits: Ints) -> None:
    """Write how many more visits to each state would double the count of the policy's pair."""
    for state in range(len(policy)):
        count = 0.0
        for successor in range(len(policy)):
            count += transitions[state, policy[state], successor]
        visits[state] = max(count, 1.0)
