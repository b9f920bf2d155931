"""A line that carries one message a step, whose receiver keeps the newest that has arrived."""

import copy
import math
import numbers
from functools import partial
from typing import Any

import numpy as np

from belated.core import seeds
from belated.core.buffer import Buffer
from belated.core.errors import BelatedError
from belated.delays.laws import Law
from belated.delays.registry import make_delay, stream

MOST_REMEMBERED = 1000  # actions in a state
_SELDOM = 1e-4  # the share of steps at which a message may be older than `memory`


class Channel:
    """Message number k, sent with delay τ, can be read from the moment that k + τ is sent.

    Attributes:
        message: The newest that has arrived, or the first argument of `reset`.
        age: How many have been sent since that one.
        has_arrived: Whether any has.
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

    def memory(self) -> int:
        """Return the largest `age`. If there is none, return one that is seldom passed."""
        if not isinstance(law := self._delay, Law):
            raise BelatedError(
                "augment needs to know how long a delay can be, and a function does not say; "
                "give a spec, such as 'uniform:1,4'"
            )
        if law.longest <= MOST_REMEMBERED:
            return int(law.longest)
        arrived = np.r_[law.spread(), np.zeros(MOST_REMEMBERED)][: MOST_REMEMBERED + 1].cumsum()
        older = np.cumprod(1 - arrived)  # the chance that all of the latest messages are late
        if older[-1] > _SELDOM:
            raise BelatedError(
                f"augment would put over {MOST_REMEMBERED:,} actions in a state; "
                "shorten the delay, or leave augment out"
            )
        return int(np.argmax(older <= _SELDOM))

    def reset(self, message: Any, seed: int | None) -> None:
        """Empty the line. A seed fixes the delays from here on."""
        if seed is not None:
            self._seed(seeds.stream(seed, self._purpose))
        self.message, self.age, self.has_arrived = message, 0, False
        self._sent, self._by_arrival = 0, dict[float, tuple[int, Any]]()

    def send(self, message: Any) -> None:
        """Put a copy of a message in flight, and take in what arrives now."""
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
