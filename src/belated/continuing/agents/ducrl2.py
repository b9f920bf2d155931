"""DUCRL2: Algorithm 1 of Mondal and Aggarwal. "Line n" is its line."""

import math

import numpy as np

from belated.continuing.agents.agent import ContinuingAgent
from belated.continuing.planning import extended
from belated.continuing.types import Epoch
from belated.core import archive
from belated.core.arrays import Floats, Ints
from belated.core.compiled import kernel
from belated.core.errors import BelatedError
from belated.core.options import Count, Fraction, NonNegative, Positive, Reward, Seed, checked

_ROUNDING = 1e-6  # the share by which a sum of parts in single precision may miss the whole
_SPILLOVER_TOLERANCE = 10  # a d that is too low by less than this factor does not stop a run
NEEDS_STATES = "ducrl2 needs a reward total for each state; use feedback=per-state, or dpsrl"


class DUCRL2(ContinuingAgent):
    """Delayed UCRL2: optimism, with radii widened by the reward that spills between epochs.

    It needs a reward total for each state, and refuses totals that rewards from `low` to `high`
    could not explain.

    Args:
        states: S, the number of states.
        actions: A, the number of actions.
        spillover: d of the paper's Assumption 2, in units of the largest reward.
        seed: Unused, since the agent draws nothing.
        delta: δ, the chance that the regret bound fails.
        low: The least reward of a step.
        high: The greatest reward of a step.
        radius_scale: A multiplier on the radii (5) and (6). Below 1, the regret bound is void.
    """

    name = "ducrl2"

    @checked
    def __init__(
        self,
        states: Count,
        actions: Count,
        spillover: NonNegative | None = 2.0,
        seed: Seed | None = None,
        *,
        delta: Fraction = 0.05,
        low: Reward = 0.0,
        high: Reward = 1.0,
        radius_scale: Positive = 1.0,
    ) -> None:
        if spillover is None:
            raise BelatedError(
                "this delay has no finite spillover d, since it is unbounded or loses rewards; "
                "give one, as in ducrl2:spillover=100, or use dpsrl"
            )
        if low >= high:
            raise BelatedError(f"low should be below high, which is {high}, not {low}")
        super().__init__(states, actions, seed)
        self._options = {"spillover": spillover, "delta": delta, "low": low, "high": high}
        self._options["radius_scale"] = radius_scale
        self._spillover, self._radius_scale = spillover, radius_scale
        self._credited = np.zeros((states, actions))  # the numerator of r̂
        self._appearances = np.zeros((states, actions))  # E: the epochs in which a pair appeared
        self._this_epoch = np.zeros((2, states))  # each state's visits, and its Σx
        # The least and the most that can be in flight.
        self._in_flight_bounds = np.zeros((2, states))

    def _plan(self) -> Epoch:
        _close_epoch(self._this_epoch, self._epoch.policy, self._appearances, self._credited)
        rewards, transitions, reward_radii, transition_radii = self._confidence_set()
        policy, epsilon = np.zeros(self.states, np.int64), 1 / math.sqrt(self._steps + 1)
        optimistic = np.minimum(rewards + reward_radii, 1)  # an MDP's rewards are at most 1
        extended.iterate(transitions, transition_radii, optimistic, epsilon, policy)
        return self._epoch_until_doubled(policy)  # lines 17 and 18

    def _confidence_set(self) -> tuple[Floats, Floats, Floats, Floats]:
        """Return r̂, p̂, and their radii (5) and (6), for rewards mapped to [0, 1]."""
        delta, low, high = self._options["delta"], self._options["low"], self._options["high"]
        spillover = self._spillover * max(-low, high) / (high - low)
        learned = self._transitions, self._credited, self._appearances
        by_pair, laws = np.empty((3, self.states, self.actions)), np.empty(self._transitions.shape)
        _estimate(*learned, (self._steps + 1) / delta, spillover, low, high, by_pair, laws)
        return by_pair[0], laws, self._radius_scale * by_pair[1], self._radius_scale * by_pair[2]

    def _learn_rewards(self, states: Ints, actions: Ints, arrived: Floats) -> None:
        if arrived.shape[1] < self.states and self._spillover:
            raise BelatedError(NEEDS_STATES)
        low, high = self._options["low"], self._options["high"]
        bounds, this_epoch = self._in_flight_bounds.copy(), self._this_epoch.copy()
        # With d = 0 the delay is ignored, not absent, so nothing bounds what is in flight.
        in_flight = _SPILLOVER_TOLERANCE * self._spillover * max(-low, high) or math.inf
        step, channel = _add_steps(states, arrived, low, high, in_flight, bounds, this_epoch)
        if step >= 0:
            whose = f" for state {channel}" if arrived.shape[1] > 1 else ""
            raise BelatedError(
                f"a total of {arrived[step, channel]:g} arrived{whose}, which rewards from {low:g} "
                f"to {high:g} cannot explain; give their real range as low= and high=, "
                "or a larger spillover"
            )
        self._in_flight_bounds, self._this_epoch = bounds, this_epoch

    def _state_dict(self) -> archive.Snapshot:
        return super()._state_dict() | {
            "credited": self._credited,
            "appearances": self._appearances,
            "this_epoch": self._this_epoch,
            "room": self._in_flight_bounds,
        }

    def _load_state_dict(self, learned: archive.Snapshot) -> None:
        super()._load_state_dict(learned)
        self._credited, self._appearances = learned["credited"], learned["appearances"]
        self._this_epoch, self._in_flight_bounds = learned["this_epoch"], learned["room"]


class UCRL2(DUCRL2):
    """UCRL2 of Jaksch, Ortner and Auer: DUCRL2 with d = 0, which ignores the delay.

    Given one total, it credits the latest step.
    """

    name = "ucrl2"

    @checked
    def __init__(
        self,
        states: Count,
        actions: Count,
        seed: Seed | None = None,
        *,
        delta: Fraction = 0.05,
        low: Reward = 0.0,
        high: Reward = 1.0,
    ) -> None:
        super().__init__(states, actions, 0.0, seed, delta=delta, low=low, high=high)
        del self._options["spillover"], self._options["radius_scale"]


@kernel
def _close_epoch(this_epoch: Floats, policy: Ints, appearances: Floats, credited: Floats) -> None:
    """Lines 7 to 10: the epoch's totals go to the action held, in the states that it visited."""
    for state in range(len(credited)):
        if this_epoch[0, state]:
            appearances[state, policy[0, state]] += 1
            credited[state, policy[0, state]] += this_epoch[1, state]
        this_epoch[0, state] = this_epoch[1, state] = 0.0


@kernel
def _estimate(
    transitions: Floats,
    credited: Floats,
    appearances: Floats,
    t_over_delta: float,
    spillover: float,
    low: float,
    high: float,
    by_pair: Floats,
    laws: Floats,
) -> None:
    """Write r̂ and the radii (5) and (6) into `by_pair`, and p̂ into `laws`."""
    states, actions = credited.shape
    for_rewards = 7 * math.log(2 * states * actions * t_over_delta) / 2
    for_laws = 14 * states * math.log(2 * actions * t_over_delta)
    for state in range(states):
        for action in range(actions):
            visits = 0.0
            for successor in range(states):
                visits += transitions[state, action, successor]
            count = max(visits, 1.0)
            for successor in range(states):
                laws[state, action, successor] = transitions[state, action, successor] / count
            spilt = spillover * appearances[state, action] / count
            total = credited[state, action] - low * visits
            by_pair[0, state, action] = total / count / (high - low)
            by_pair[1, state, action] = math.sqrt(for_rewards / count) + spilt
            by_pair[2, state, action] = math.sqrt(for_laws / count)


@kernel
def _add_steps(
    states: Ints,
    arrived: Floats,
    low: float,
    high: float,
    in_flight: float,
    bounds: Floats,
    this_epoch: Floats,
) -> tuple[int, int]:
    """Add steps to the epoch. Return the first (step, channel) whose total is impossible, or −1.

    `bounds` holds the least and the most reward that can be in flight in each channel. That reward
    was earned and has not arrived, so it has the rewards' sign, and is at most `in_flight` in size.
    """
    channels, slack = arrived.shape[1], _ROUNDING * (high - low)
    least, most = -in_flight if low < 0 else 0.0, in_flight if high > 0 else 0.0
    for step in range(len(arrived)):
        state = states[step]
        own = state if channels > 1 else 0
        this_epoch[0, state] += 1
        bounds[0, own] += low - slack
        bounds[1, own] += high + slack
        for channel in range(channels):
            total = arrived[step, channel]
            this_epoch[1, channel if channels > 1 else state] += total
            bounds[0, channel] = max(bounds[0, channel] - total, least - slack)
            bounds[1, channel] = min(bounds[1, channel] - total, most + slack)
            wrong_sign = (total < -slack and low >= 0) | (total > slack and high <= 0)
            if wrong_sign | (bounds[0, channel] > bounds[1, channel]):
                return step, channel
    return -1, -1
