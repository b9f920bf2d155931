"""The reward model as a Gymnasium wrapper, for agents of other libraries."""

from typing import Any, SupportsFloat

import gymnasium
import numpy as np
from gymnasium.utils import RecordConstructorArgs

from belated.continuing.arrivals import in_flight
from belated.continuing.types import Arrival
from belated.core import seeds
from belated.core.arrays import finite
from belated.core.errors import not_an_environment
from belated.core.options import checked
from belated.delays.registry import make_delay
from belated.display.warning import warn


class DelayedReward(gymnasium.Wrapper[Any, Any, Any, Any], RecordConstructorArgs):
    """A Gymnasium wrapper whose rewards arrive late, and summed.

    A step's own reward is in `info["true_reward"]`, as a float. What is still in flight is paid on
    the last step of an episode, so returns are unchanged unless the delay loses feedback. Put any
    `TimeLimit` inside this wrapper, which cannot see an episode that is ended from outside. `reset`
    drops what is still in flight, and warns the first time.

    Args:
        env: Any Gymnasium environment.
        delay: A delay spec or, with `arrival="lump"`, a function of (step, reward, rng).
        arrival: `"spread"` pays a reward in parts, in proportion to the delay's probabilities.
            `"lump"` pays it whole, after one random delay.
    """

    @checked
    def __init__(self, env: Any, delay: Any, arrival: Arrival = "spread") -> None:
        if not isinstance(env, gymnasium.Env):
            raise not_an_environment(env)
        RecordConstructorArgs.__init__(self, delay=delay, arrival=arrival)
        super().__init__(env)
        self._model = (make_delay(delay), arrival, 1)
        self._in_flight = in_flight(*self._model, np.random.default_rng())
        self._warned = False

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Any, dict[str, Any]]:
        """Start an episode with nothing in flight. A seed fixes the delays too."""
        if (unpaid := self._in_flight.flush()) and not self._warned:
            self._warned = True
            warn(
                f"reset dropped a reward of {unpaid:g} that was still in flight, since "
                "DelayedReward did not see the episode end; if a TimeLimit or another wrapper ends "
                "episodes, put it inside: DelayedReward(TimeLimit(env, steps), delay)"
            )
        if seed is not None:
            self._in_flight = in_flight(*self._model, seeds.stream(seed, "delays"))
        return super().reset(seed=seed, options=options)

    def step(self, action: Any) -> tuple[Any, SupportsFloat, bool, bool, dict[str, Any]]:
        """Take a step, and pay what has arrived."""
        state, reward, terminated, truncated, info = super().step(action)
        sent = finite("the reward", reward).reshape(1)
        arrived = self._in_flight.advance(np.zeros(1, np.int64), sent).item()
        if terminated or truncated:
            arrived += self._in_flight.flush()
        # Always a float: a vector environment casts every copy's value to the type of the first.
        return state, arrived, terminated, truncated, info | {"true_reward": sent.item()}
