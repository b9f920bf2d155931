"""Gymnasium wrappers whose observations or actions arrive late, as a teleoperated robot's do."""

import copy
import math
import numbers
from collections import deque
from functools import partial
from typing import Any, SupportsFloat

import gymnasium
import numpy as np
from gymnasium import spaces
from gymnasium.utils import RecordConstructorArgs
from gymnasium.wrappers.utils import create_zero_array

from belated.core import seeds
from belated.core.buffer import Buffer
from belated.core.errors import BelatedError, not_an_environment, quote, refuse_vector_environment
from belated.core.options import checked
from belated.delays.laws import Law
from belated.delays.registry import make_delay, stream

_MAX_ACTIONS = 1000  # in an augmented state
_MAX_OVERFLOW = 1e-4  # the share of steps at which a message may be older than `max_age`

Info = dict[str, Any]


class _Channel:
    """Carries one message a step, and keeps the newest that has arrived.

    Message k, sent with delay τ, can be read from the moment that message k + τ is sent.

    Attributes:
        message: The newest message that has arrived, or the first argument of `reset`.
        age: How many messages have been sent since that one.
        has_arrived: Whether any message has arrived.
    """

    def __init__(self, delay: Any, purpose: str) -> None:
        is_count = isinstance(delay, numbers.Integral) and not isinstance(delay, bool)
        self._delay = make_delay(f"constant:{delay}" if is_count else delay)
        self._purpose = purpose
        self._seed(np.random.default_rng())
        self.reset(None, None)

    @property
    def constant(self) -> int | None:
        """The delay, if it is always the same."""
        if isinstance(law := self._delay, Law) and law.distribution.support()[0] == law.longest:
            return int(law.longest)
        return None

    def max_age(self) -> int:
        """Return the largest possible `age` or, if it is unbounded, one that is seldom exceeded."""
        if not isinstance(law := self._delay, Law):
            raise BelatedError(
                "augment needs to know how long a delay can be, and a function does not say; "
                "give a spec, such as 'uniform:1,4'"
            )
        if law.longest <= _MAX_ACTIONS:
            return int(law.longest)
        arrived = np.r_[law.spread(), np.zeros(_MAX_ACTIONS)][: _MAX_ACTIONS + 1].cumsum()
        older = np.cumprod(1 - arrived)  # the chance that all of the latest messages are late
        if older[-1] > _MAX_OVERFLOW:
            raise BelatedError(
                f"augment would put over {_MAX_ACTIONS:,} actions in a state; "
                "shorten the delay, or leave augment out"
            )
        return int(np.argmax(older <= _MAX_OVERFLOW))

    def reset(self, message: Any, seed: int | None) -> None:
        """Drop the messages in flight. A seed fixes the delays from here on."""
        if seed is not None:
            self._seed(seeds.stream(seed, self._purpose))
        self.message, self.age, self.has_arrived = message, 0, False
        self._sent, self._by_arrival = 0, dict[float, tuple[int, Any]]()

    def send(self, message: Any) -> None:
        """Put a copy of a message in flight, and receive any that arrives now."""
        now, self._sent = self._sent, self._sent + 1
        if isinstance(self._delay, Law):
            delay = self._draws.take(1).item()
        else:
            delay = stream(self._delay, self._rng)(now, message)
        if delay < math.inf:
            self._by_arrival[now + delay] = now, copy.deepcopy(message)
        self.age += 1
        if (arrival := self._by_arrival.pop(now, None)) and now - arrival[0] < self.age:
            self.message, self.age, self.has_arrived = arrival[1], now - arrival[0], True

    def _seed(self, rng: np.random.Generator) -> None:
        self._rng = rng
        if isinstance(self._delay, Law):
            self._draws = Buffer(partial(self._delay.draw, rng))


class _Delayed(gymnasium.Wrapper[Any, Any, Any, Any], RecordConstructorArgs):
    """A wrapper with a channel, whose states may be augmented with `_memory` actions."""

    def __init__(self, env: Any, delay: Any, augment: bool, purpose: str) -> None:
        refuse_vector_environment(env)
        if not isinstance(env, gymnasium.Env):
            raise not_an_environment(env)
        RecordConstructorArgs.__init__(self, delay=delay, augment=augment)
        super().__init__(env)
        self._channel = _Channel(delay, purpose)
        self._memory = self._channel.max_age() if augment else 0
        self._actions = deque[Any](maxlen=self._memory)
        self._idle = _zero(env.action_space) if self._memory else None

    def _augment_space(self, *extras: spaces.Space[Any]) -> None:
        """Add parts to the observation space. The tuple stays flat, so its states can be listed."""
        own = self.env.observation_space
        parts = own.spaces if isinstance(own, spaces.Tuple) else [own]
        self.observation_space = spaces.Tuple([*map(copy.deepcopy, [*parts, *extras])])

    def _augmented(self, state: Any, *extras: Any) -> tuple[Any, ...]:
        parts = state if isinstance(self.env.observation_space, spaces.Tuple) else [state]
        return tuple(map(copy.deepcopy, (*parts, *extras)))

    def _remember(self, action: Any) -> None:
        if self._memory:
            self._actions.append(_as_member(self.action_space, action))

    def _latest_actions(self, count: int) -> list[Any]:
        """Return the last `count` actions, oldest first, padded with idle ones to `_memory`."""
        latest = list(self._actions)[max(len(self._actions) - count, 0) :]
        return latest + [self._idle] * (self._memory - len(latest))


def constant_delay(wrapper: _Delayed) -> int | None:
    """Return a wrapper's delay in steps, or None if it is random."""
    return wrapper._channel.constant


def is_augmented(wrapper: _Delayed) -> bool:
    """Return whether a wrapper's states hold the actions in flight."""
    return bool(wrapper._memory)


class DelayedObservation(_Delayed):
    """A Gymnasium wrapper whose observations arrive late.

    Each step shows the newest observation that has arrived, and zeros before the first does.
    Rewards, the end of an episode and `info` are not delayed.

    Args:
        env: Any Gymnasium environment. For a vector environment, wrap each copy.
        delay: A number of steps, a delay spec, or a function of (step, observation, rng).
        augment: Whether to make the state Markov again. It is then a tuple of the observation, the
            actions taken since it was made, and how many those are. Under a random delay, it ends
            with whether any observation has arrived.
    """

    @checked
    def __init__(self, env: Any, delay: Any, augment: bool = False) -> None:
        super().__init__(env, delay, augment, "observation delays")
        self._zero_observation = _zero(env.observation_space)
        self._is_random = self._channel.constant is None
        if self._memory:
            counts = [self._memory + 1] + [2] * self._is_random
            self._augment_space(*[env.action_space] * self._memory, *map(spaces.Discrete, counts))

    def reset(self, *, seed: int | None = None, options: Info | None = None) -> tuple[Any, Info]:
        """Start an episode with nothing in flight. A seed fixes the delays too."""
        state, info = super().reset(seed=seed, options=options)
        self._channel.reset(self._zero_observation, seed)
        self._actions.clear()
        return self._observation(state), info

    def step(self, action: Any) -> tuple[Any, SupportsFloat, bool, bool, Info]:
        """Take a step, and show what has arrived."""
        self._remember(action)
        state, reward, terminated, truncated, info = super().step(action)
        return self._observation(state), reward, terminated, truncated, info

    def _observation(self, state: Any) -> Any:
        channel = self._channel
        channel.send(state)
        if not self._memory:
            return copy.deepcopy(channel.message)
        age = min(channel.age, len(self._actions))
        counts = [age] + [channel.has_arrived] * self._is_random
        return self._augmented(channel.message, *self._latest_actions(age), *map(np.int64, counts))


class DelayedAction(_Delayed):
    """A Gymnasium wrapper whose actions arrive late.

    Each step takes the newest action that has arrived. Before the first does, it takes the idle
    action: the first of a `Discrete` space, or a `Box`'s nearest to 0. `info` loses its
    `action_mask`, which is not the mask of the state in which an action will be taken.

    Args:
        env: Any Gymnasium environment. For a vector environment, wrap each copy.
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
            self._augment_space(*[env.action_space] * self._memory, *more)

    def reset(self, *, seed: int | None = None, options: Info | None = None) -> tuple[Any, Info]:
        """Start an episode with nothing in flight. A seed fixes the delays too."""
        state, info = super().reset(seed=seed, options=options)
        self._channel.reset(self._idle, seed)
        self._actions.clear()
        if self._constant:  # it is as if idle actions were in flight
            self._actions.extend([self._idle] * self._memory)
        return self._observation(state), self._without_mask(info)

    def step(self, action: Any) -> tuple[Any, SupportsFloat, bool, bool, Info]:
        """Send an action, and take a step with the one that has arrived."""
        self._remember(action)
        self._channel.send(action)
        taken = copy.deepcopy(self._channel.message)  # an environment may clip it in place
        state, reward, terminated, truncated, info = super().step(taken)
        return self._observation(state), reward, terminated, truncated, self._without_mask(info)

    def _observation(self, state: Any) -> Any:
        if not self._memory:
            return state
        if self._constant:
            return self._augmented(state, *self._actions)
        count = min(self._channel.age, self._memory)
        taken = _as_member(self.action_space, self._channel.message)
        return self._augmented(state, *self._latest_actions(count), np.int64(count), taken)

    def _without_mask(self, info: Info) -> Info:
        if self._constant == 0:
            return info
        return {key: value for key, value in info.items() if key != "action_mask"}


def _zero(space: spaces.Space[Any]) -> Any:
    try:
        return _as_member(space, create_zero_array(space))
    except (TypeError, NotImplementedError, gymnasium.error.Error):
        raise BelatedError(
            f"{quote(space)} has no zero to stand in until the first arrives; "
            "convert it to a Box with gymnasium.wrappers.TransformObservation or TransformAction"
        ) from None


def _as_member(space: spaces.Space[Any], value: Any) -> Any:
    """Return a copy of an action, of the type and within the bounds that its space gives."""
    if isinstance(space, spaces.Box):
        return np.asarray(
            np.clip(np.reshape(value, space.shape), space.low, space.high), space.dtype
        )
    return np.int64(value) if isinstance(space, spaces.Discrete) else copy.deepcopy(value)
