"""Gymnasium wrappers whose observations or actions arrive late, as a teleoperated robot's do."""

import copy
from collections import deque
from typing import Any, SupportsFloat

import gymnasium
import numpy as np
from gymnasium import spaces
from gymnasium.utils import RecordConstructorArgs
from gymnasium.wrappers.utils import create_zero_array

from belated.core.errors import BelatedError, not_an_environment, quote, refuse_vector_environment
from belated.core.options import checked
from belated.delays.channel import Channel

Info = dict[str, Any]


class _Delayed(gymnasium.Wrapper[Any, Any, Any, Any], RecordConstructorArgs):
    """A wrapper with a channel, whose states may also hold the latest actions."""

    def __init__(self, env: Any, delay: Any, augment: bool, purpose: str) -> None:
        refuse_vector_environment(env)
        if not isinstance(env, gymnasium.Env):
            raise not_an_environment(env)
        RecordConstructorArgs.__init__(self, delay=delay, augment=augment)
        super().__init__(env)
        self._channel = Channel(delay, purpose)
        self._memory = self._channel.memory() if augment else 0
        self._actions = deque[Any](maxlen=self._memory)
        self._idle = _zero(env.action_space) if self._memory else None

    def _widen(self, *extras: spaces.Space[Any]) -> None:
        """Make the state a flat tuple, which stays one that can be listed."""
        own = self.env.observation_space
        parts = own.spaces if isinstance(own, spaces.Tuple) else [own]
        self.observation_space = spaces.Tuple([*map(copy.deepcopy, [*parts, *extras])])

    def _widened(self, state: Any, *extras: Any) -> tuple[Any, ...]:
        parts = state if isinstance(self.env.observation_space, spaces.Tuple) else [state]
        return tuple(map(copy.deepcopy, (*parts, *extras)))

    def _remember(self, action: Any) -> None:
        if self._memory:
            self._actions.append(_member(self.action_space, action))

    def _latest(self, count: int) -> list[Any]:
        """Return that many of the latest actions, oldest first, and idle ones up to `_memory`."""
        latest = list(self._actions)[max(len(self._actions) - count, 0) :]
        return latest + [self._idle] * (self._memory - len(latest))


class DelayedObservation(_Delayed):
    """An environment that shows the newest observation to have arrived, and zeros before the first.

    Rewards, the end of an episode and `info` are not delayed.

    Args:
        env: Any environment.
        delay: A number of steps, a delay spec, or a function of (step, observation, rng).
        augment: Whether to make the state Markov again. It is then a tuple of the observation, the
            actions taken since it was made, and how many those are. Under a random delay, it ends
            with whether any observation has arrived.
    """

    @checked
    def __init__(self, env: Any, delay: Any, augment: bool = False) -> None:
        super().__init__(env, delay, augment, "observation delays")
        self._blank = _zero(env.observation_space)
        self._is_random = self._channel.constant is None
        if self._memory:
            counts = [self._memory + 1] + [2] * self._is_random
            self._widen(*[env.action_space] * self._memory, *map(spaces.Discrete, counts))

    def reset(self, *, seed: int | None = None, options: Info | None = None) -> tuple[Any, Info]:
        """Start an episode with nothing in flight. A seed fixes the delays too."""
        state, info = super().reset(seed=seed, options=options)
        self._channel.reset(self._blank, seed)
        self._actions.clear()
        return self._shown(state), info

    def step(self, action: Any) -> tuple[Any, SupportsFloat, bool, bool, Info]:
        """Take a step, and show what has arrived."""
        self._remember(action)
        state, reward, terminated, truncated, info = super().step(action)
        return self._shown(state), reward, terminated, truncated, info

    def _shown(self, state: Any) -> Any:
        channel = self._channel
        channel.send(state)
        if not self._memory:
            return copy.deepcopy(channel.message)
        age = min(channel.age, len(self._actions))
        counts = [age] + [channel.has_arrived] * self._is_random
        return self._widened(channel.message, *self._latest(age), *map(np.int64, counts))


class DelayedAction(_Delayed):
    """An environment that takes the newest action to have arrived, again and again until the next.

    Before the first it takes the idle action: the first of a `Discrete` space, or a `Box`'s nearest
    to 0. `info` loses its `action_mask`, which is not that of the state in which an action lands.

    Args:
        env: Any environment.
        delay: A number of steps, a delay spec, or a function of (step, action, rng).
        augment: Whether to make the state Markov again. It is then a tuple of the observation and
            the actions in flight, oldest first. Under a random delay, it ends with how many those
            are, and the action that was last taken.
    """

    @checked
    def __init__(self, env: Any, delay: Any, augment: bool = False) -> None:
        super().__init__(env, delay, augment, "action delays")
        self._idle, self._constant = _zero(env.action_space), self._channel.constant
        if self._memory:
            more = [spaces.Discrete(self._memory + 1), env.action_space] * (self._constant is None)
            self._widen(*[env.action_space] * self._memory, *more)

    def reset(self, *, seed: int | None = None, options: Info | None = None) -> tuple[Any, Info]:
        """Start an episode with nothing in flight. A seed fixes the delays too."""
        state, info = super().reset(seed=seed, options=options)
        self._channel.reset(self._idle, seed)
        self._actions.clear()
        if self._constant:  # it is as if idle actions were in flight
            self._actions.extend([self._idle] * self._memory)
        return self._shown(state), self._unmasked(info)

    def step(self, action: Any) -> tuple[Any, SupportsFloat, bool, bool, Info]:
        """Send an action, and take a step with the one that has arrived."""
        self._remember(action)
        self._channel.send(action)
        taken = copy.deepcopy(self._channel.message)  # an environment may clip it in place
        state, reward, terminated, truncated, info = super().step(taken)
        return self._shown(state), reward, terminated, truncated, self._unmasked(info)

    def _shown(self, state: Any) -> Any:
        if not self._memory:
            return state
        if self._constant:
            return self._widened(state, *self._actions)
        count = min(self._channel.age, self._memory)
        taken = _member(self.action_space, self._channel.message)
        return self._widened(state, *self._latest(count), np.int64(count), taken)

    def _unmasked(self, info: Info) -> Info:
        if self._constant == 0:
            return info
        return {key: value for key, value in info.items() if key != "action_mask"}


def _zero(space: spaces.Space[Any]) -> Any:
    try:
        return _member(space, create_zero_array(space))
    except (TypeError, NotImplementedError, gymnasium.error.Error):
        raise BelatedError(
            f"{quote(space)} has no zero to stand in until the first arrives; "
            "convert it to a Box with gymnasium.wrappers.TransformObservation or TransformAction"
        ) from None


def _member(space: spaces.Space[Any], value: Any) -> Any:
    """Return a copy of an action, of the type and within the bounds that its space gives."""
    if isinstance(space, spaces.Box):
        return np.asarray(
            np.clip(np.reshape(value, space.shape), space.low, space.high), space.dtype
        )
    return np.int64(value) if isinstance(space, spaces.Discrete) else copy.deepcopy(value)
