"""The continuing loop."""

from collections.abc import Iterator, Sequence

import numpy as np

from belated.continuing.agents.agent import ContinuingAgent, InEpochs
from belated.continuing.arrivals import InFlight
from belated.continuing.problems.tabular import Tabular
from belated.continuing.types import Agent, Epoch, Steps
from belated.core.arrays import Floats, Ints
from belated.core.buffer import Buffer
from belated.core.compiled import kernel
from belated.core.errors import BelatedError
from belated.core.setting import Stretch
from belated.features.numbering import Numbering


def play(
    agent: Agent,
    problem: Tabular,
    in_flight: InFlight,
    rng: np.random.Generator,
    lengths: Sequence[int],
) -> Iterator[Stretch]:
    """Yield the value and the reward of each stretch of steps, while the rewards arrive late."""
    pieces = _play_pieces(_driver(agent, problem), problem, in_flight, rng, sum(lengths))
    steps, used = next(pieces), 0
    for left in lengths:
        value = reward = 0.0
        while left:
            if used == len(steps.actions):
                steps, used = next(pieces), 0
            count = min(left, len(steps.actions) - used)
            worth, paid = _sums(steps.worth, steps.rewards, used, used + count)
            value, reward, used, left = value + worth, reward + paid, used + count, left - count
        yield Stretch(value, reward)


def _play_pieces(
    learner: "InEpochs | _InSteps",
    problem: Tabular,
    in_flight: InFlight,
    rng: np.random.Generator,
    left: int,
) -> Iterator[Steps]:
    """Yield the path in pieces, each of which ends with an epoch or a block of random draws."""
    state, uniforms = problem.start(rng), Buffer(lambda count: rng.random((count, 2)))
    while left:
        steps = problem.play(learner.current_epoch(state), state, uniforms.peek(left))
        states, actions, rewards, _ = steps
        channels = states if problem.feedback == "per-state" else np.zeros(len(actions), np.int64)
        learner.learn(states, actions, in_flight.advance(channels, rewards))
        uniforms.drop(len(actions))
        state, left = states.item(-1), left - len(actions)
        yield steps


@kernel
def _sums(worth: Floats, rewards: Floats, begin: int, end: int) -> tuple[float, float]:
    value = reward = 0.0
    for step in range(np.uint64(begin), np.uint64(end)):
        value, reward = value + worth[step], reward + rewards[step]
    return value, reward


class _InSteps:
    """An agent with only `act` and `observe`, driven as one whose epochs last one step."""

    def __init__(self, agent: Agent, problem: Tabular) -> None:
        self._agent, self._per_state = agent, problem.feedback == "per-state"
        self._actions = Numbering("action", (problem.actions,))
        self._epoch = Epoch(
            np.zeros((1, problem.states), np.int64), np.ones(problem.states, int), 1
        )

    def current_epoch(self, state: int) -> Epoch:
        self._epoch.policy[0, state] = self._actions.encode(self._agent.act(state))
        return self._epoch

    def learn(self, states: Ints, actions: Ints, arrived: Floats) -> None:
        self._agent.observe(arrived[0] if self._per_state else arrived.item(), int(states[1]))


def _driver(agent: Agent, problem: Tabular) -> InEpochs | _InSteps:
    """Drive a built-in agent an epoch at a time, unless it overrides `act` or `observe`."""
    kind, ours = type(agent), (ContinuingAgent.act, ContinuingAgent.observe)
    if not isinstance(agent, ContinuingAgent) or (kind.act, kind.observe) != ours:
        return _InSteps(agent, problem)
    if (agent.states, agent.actions) != (problem.states, problem.actions):
        raise BelatedError(
            f"the agent has {agent.states} states and {agent.actions} actions; "
            f"build it for this problem's {problem.states} and {problem.actions}"
        )
    return InEpochs(agent)
