"""The episodic delay, for a training loop of the user's own."""

from typing import Any

import numpy as np

from belated.core import seeds
from belated.core.options import Seed, checked
from belated.delays.queue import DelayQueue
from belated.delays.registry import make_delay, stream


class DelayedEpisodes:
    """A study's queue of delayed episodes, for a training loop of your own.

    Episode k, with delay τ, is due before episode k + max(τ, 1) is played.

    Args:
        delay: A delay spec, or a function of (index, episode, rng).
        seed: With it, the delays are those that `run` gives to that seed.

    Examples:
        >>> queue = DelayedEpisodes("constant:2")
        >>> [queue.send(episode) or queue.due() for episode in "abc"]
        [[], ['a'], ['b']]
    """

    @checked
    def __init__(self, delay: Any, seed: Seed | None = None) -> None:
        rng = np.random.default_rng() if seed is None else seeds.stream(seed, "delays")
        self._delays, self._in_flight = stream(make_delay(delay), rng), DelayQueue[Any]()
        self._sent, self._arrived = 0, list[Any]()

    def send(self, episode: Any) -> None:
        """Put any object in flight, without copying it. Each call counts as one episode of time."""
        self._in_flight.send(episode, self._sent, self._delays(self._sent, episode))
        self._sent += 1
        self._arrived += self._in_flight.due(self._sent)

    def due(self) -> list[Any]:
        """Return the episodes that have arrived since the last call, in order of arrival."""
        arrived, self._arrived = self._arrived, []
        return arrived
