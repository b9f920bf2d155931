"""The reward model of Mondal and Aggarwal, Section 2: rewards arrive late, in parts, and summed.

Rewards are summed within a channel. There is one channel for each state, or one for all states.
"""

import math
import warnings
from functools import partial

import numpy as np

from belated.continuing.types import Arrival
from belated.core import memory
from belated.core.arrays import Floats, Ints
from belated.core.buffer import Buffer
from belated.core.compiled import kernel
from belated.core.errors import BelatedError
from belated.delays.laws import LONGEST_SPREAD, Law
from belated.delays.registry import Delay, stream

_MAX_QUIET_CUT = 0.01  # the share of a reward whose delay may be cut short with no warning


class Spread:
    """Each reward arrives in parts, in proportion to the delay law's probabilities."""

    def __init__(self, delay: Delay, channels: int) -> None:
        shares = _shares(delay)
        memory.require(channels * len(shares), "the rewards in flight", "use feedback=total")
        self._first = int(np.argmax(shares > 0))
        self._shares = shares[self._first :]
        self._ring = np.zeros((channels, len(shares)))  # by channel, and time modulo its length
        self._now = 0

    def advance(self, channels: Ints, rewards: Floats) -> Floats:
        """Send each step's reward, and return what arrives at each step, by channel."""
        arrived = np.empty((len(rewards), len(self._ring)))
        _spread(self._ring, self._shares, self._first, self._now, channels, rewards, arrived)
        self._now += len(rewards)
        return arrived

    def flush(self) -> float:
        """Return the sum of the rewards in flight, and remove them."""
        total = float(self._ring.sum())
        self._ring.fill(0.0)
        return total


class Lump:
    """Each reward arrives whole, after a delay of its own."""

    def __init__(self, delay: Delay, channels: int, rng: np.random.Generator) -> None:
        self._channels = channels
        self._drawn = Buffer(partial(delay.draw, rng)) if isinstance(delay, Law) else None
        self._delay, self._rng = delay, rng
        self._heap = np.zeros((0, 3))  # a binary heap of (time due, channel, reward)
        self._held = self._now = 0

    def advance(self, channels: Ints, rewards: Floats) -> Floats:
        """Send each step's reward, and return what arrives at each step, by channel."""
        if self._drawn:
            delays = self._drawn.take(len(rewards))
        else:
            asked = stream(self._delay, self._rng)
            delays = np.array([asked(*step) for step in enumerate(rewards.tolist(), self._now)])
        if (needed := self._held + len(rewards)) > len(self._heap):
            self._heap = np.pad(self._heap, ((0, needed), (0, 0)))
        arrived = np.zeros((len(rewards), self._channels))
        self._held = _lump(self._heap, self._held, self._now, delays, channels, rewards, arrived)
        self._now += len(rewards)
        return arrived

    def flush(self) -> float:
        """Return the sum of the rewards in flight, and remove them."""
        total, self._held = float(self._heap[: self._held, 2].sum()), 0
        return total


InFlight = Spread | Lump


def in_flight(delay: Delay, arrival: Arrival, channels: int, rng: np.random.Generator) -> InFlight:
    """Return the model with nothing yet in flight."""
    return Spread(delay, channels) if arrival == "spread" else Lump(delay, channels, rng)


def spillover(delay: Delay, arrival: Arrival) -> float:
    """Return d of Assumption 2, in units of the largest reward. It is infinite if none holds."""
    if not isinstance(delay, Law) or delay.lost:
        return math.inf
    if arrival == "lump":
        return 1 + delay.longest
    shares = delay.spread()
    return 1 + float(shares @ np.arange(len(shares)))


def _shares(delay: Delay) -> Floats:
    if not isinstance(delay, Law):
        raise BelatedError(
            "a delay function has no probabilities to spread a reward by; use arrival=lump"
        )
    shares = delay.spread()
    if len(shares) > LONGEST_SPREAD and shares[-1] > _MAX_QUIET_CUT:
        warnings.warn(
            f"{shares[-1]:.0%} of each reward is due at lag {LONGEST_SPREAD:,} or later, and "
            "arrives at that lag; use arrival=lump for longer delays",
            stacklevel=1,
        )
    return shares


@kernel
def _spread(
    ring: Floats,
    shares: Floats,
    first: int,
    now: int,
    channels: Ints,
    rewards: Floats,
    arrived: Floats,
) -> None:
    size = ring.shape[1]
    slot = now % size
    for step in range(len(rewards)):
        reward, channel = rewards[step], channels[step]
        if reward != 0:
            start = slot + first if slot + first < size else slot + first - size
            unwrapped = min(len(shares), size - start)
            # Slices would cost reference counts, and signed indices would not vectorise.
            for lag in range(unwrapped):
                ring[channel, np.uint64(start + lag)] += reward * shares[lag]
            for lag in range(len(shares) - unwrapped):
                ring[channel, lag] += reward * shares[np.uint64(unwrapped + lag)]
        for channel in range(len(ring)):
            arrived[step, channel], ring[channel, slot] = ring[channel, slot], 0.0
        slot = slot + 1 if slot + 1 < size else 0


@kernel
def _lump(
    heap: Floats,
    held: int,
    now: int,
    delays: Floats,
    channels: Ints,
    rewards: Floats,
    arrived: Floats,
) -> int:
    for step in range(len(rewards)):
        if rewards[step] != 0 and delays[step] < math.inf:
            place, held = held, held + 1
            heap[place, 0] = now + step + delays[step]
            heap[place, 1], heap[place, 2] = channels[step], rewards[step]
            while place and heap[place, 0] < heap[(place - 1) // 2, 0]:
                place = _swap(heap, place, (place - 1) // 2)
        while held and heap[0, 0] <= now + step:
            arrived[step, int(heap[0, 1])] += heap[0, 2]
            held -= 1
            place = _swap(heap, held, 0)
            while 2 * place + 1 < held:
                child = 2 * place + 1
                child += child + 1 < held and heap[child + 1, 0] < heap[child, 0]
                if heap[place, 0] <= heap[child, 0]:
                    break
                place = _swap(heap, place, child)
    return held


@kernel
def _swap(heap: Floats, place: int, other: int) -> int:
    for column in range(3):
        heap[place, column], heap[other, column] = heap[other, column], heap[place, column]
    return other
