"""Gymnasium environments as problems: through their tables where they have them, or stepped."""

import copy
import inspect
import sys
import traceback
import warnings
from contextlib import suppress
from functools import cached_property
from typing import Any

import gymnasium
import numpy as np
from gymnasium.envs.registration import load_env_creator

from belated.core import registry
from belated.core.arrays import finite
from belated.core.errors import BelatedError, describe, not_an_environment, quote
from belated.core.options import Count, checked
from belated.delays.wrappers import DelayedAction, DelayedObservation
from belated.episodic.checks import check_horizon
from belated.episodic.masks import Mask, check_mask
from belated.episodic.problems.delayed import Delayed
from belated.episodic.problems.published import published
from belated.episodic.problems.tabular import Tabular
from belated.episodic.rollout import rollout
from belated.episodic.types import AnyFeatures, AnyPolicy, Episode
from belated.features.spaces import for_env

Env = gymnasium.Env[Any, Any]

# The modules that call reset and step. An error that starts there is about their form.
_READERS = ("belated.", "gymnasium.core", "gymnasium.utils.", "gymnasium.wrappers.")
_DELAY_OPTIONS = {"observation_delay", "action_delay", "augment"}


class Stepped:
    """An environment whose tables are unknown. A policy's value is the return that it got."""

    optimum: float | None = None

    def __init__(self, env: Env, horizon: int) -> None:
        self.env = env
        self.horizon = check_horizon(horizon)
        self._seeded = False

    @cached_property
    def features(self) -> AnyFeatures:
        """The map for the environment's spaces, which is built only if an agent needs one."""
        return for_env(self.env)

    def play(self, policy: AnyPolicy, rng: np.random.Generator) -> tuple[Episode, float]:
        """Return an episode, and its return."""
        seed, self._seeded = None if self._seeded else int(rng.integers(2**32)), True
        episode = rollout(self.env, policy, seed, horizon=self.horizon, rng=rng)
        return episode, float(finite("rewards", episode.rewards).sum())

    def close(self) -> None:
        """Release the environment."""
        self.env.close()


def from_env(env: Env) -> Tabular | Delayed | Stepped:
    """Return an environment as a problem, whose horizon is its time limit."""
    if not hasattr(env, "observation_space") or not hasattr(env, "action_space"):
        raise not_an_environment(env)
    stepped = Stepped(env, time_limit(env))
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", ".*The infos returned by")  # nothing here reads them
        _try_a_step(env)
        tabular = published(env, stepped.horizon)
    if tabular is None:
        return stepped
    env.close()
    return tabular


@checked
def from_id(
    name: str,
    /,
    *,
    horizon: Count | None = None,
    module: str | None = None,
    **options: Any,
) -> Tabular | Delayed | Stepped:
    """Make a registered environment. `module` is imported first, to register it."""
    if module:
        # A module that also registers with the old Gym would print Gym's plea to leave it.
        sys.modules.setdefault("gym_notices.notices", None)  # type: ignore[arg-type]
        registry.import_module(module)
    if options.setdefault("max_episode_steps", horizon) != horizon and horizon:
        raise BelatedError("horizon and max_episode_steps differ; give only horizon")
    ours = _DELAY_OPTIONS.intersection(options)
    delays = {key: options.pop(key) for key in ours and ours - _own_options(name)}
    try:
        env = gymnasium.make(name, **options)
    except Exception as error:  # an environment refuses its options in any way that it likes
        cause = str(error).split(" was raised from the environment creator")[0]
        raise BelatedError(
            f"gymnasium.make failed with {type(error).__name__}: {cause}; check the id and options"
        ) from None
    return from_env(_delayed(env, **delays))


def _own_options(name: str) -> set[str]:
    """Return the options that an environment declares, which stay its own."""
    with suppress(Exception):  # gymnasium.make will say what is wrong
        spec = gymnasium.spec(name)
        maker: Any = spec.entry_point
        maker = load_env_creator(maker) if isinstance(maker, str) else maker
        return {*spec.kwargs, *inspect.signature(maker).parameters}
    return set()


@checked
def _delayed(
    env: Any, observation_delay: Any = None, action_delay: Any = None, augment: bool = False
) -> Any:
    if augment and observation_delay is None and action_delay is None:
        raise BelatedError("augment needs a delay; add observation_delay= or action_delay=")
    for wrapper, delay in ((DelayedAction, action_delay), (DelayedObservation, observation_delay)):
        if isinstance(delay, str) and not delay.startswith("log:"):
            values, weights, shares = delay.partition("weights=")
            delay = values.replace("/", ",") + weights + shares  # a comma would end the option
        env = env if delay is None else wrapper(env, delay, augment)
    return env


def _try_a_step(env: Env) -> None:
    """Find out now, rather than in every run, whether the environment can be played."""
    tried = []

    def any_action(step: int, state: Any, rng: np.random.Generator, mask: Mask | None) -> Any:
        if isinstance(space := env.action_space, gymnasium.spaces.Discrete):
            tried.append(int(space.start + (0 if mask is None else check_mask(mask).argmax())))
        else:
            space = copy.deepcopy(space)
            space.seed(0)
            tried.append(space.sample())
        return tried[0]

    try:
        rollout(env, any_action, 0, horizon=1)
    except BelatedError:
        raise
    except Exception as error:
        *_, (frame, _) = traceback.walk_tb(error.__traceback__)
        if frame.f_globals.get("__name__", "").startswith(_READERS):
            raise BelatedError(
                f"its first step failed with {type(error).__name__}: {error}; in Gymnasium, "
                "reset(seed=) returns (state, info), and step returns five values"
            ) from error
        if not tried:
            raise BelatedError(f"its reset failed with {describe(error)}") from error
        raise BelatedError(
            f"its first step, with the action {quote(tried[0])}, failed with {describe(error)}; "
            "let step take any action of its space, or mark the Discrete ones that are allowed "
            'in info["action_mask"], from reset and from step'
        ) from error


def time_limit(env: Env) -> int:
    """Return the most steps that an environment's wrappers allow in an episode."""
    limits, layer = [], env
    while isinstance(layer, gymnasium.Wrapper):
        if isinstance(layer, gymnasium.wrappers.TimeLimit):
            limits.append(layer._max_episode_steps)
        layer = layer.env
    if not limits:
        fix = f"write {env.spec.id}:horizon=100" if env.spec else "add horizon=100 to its spec"
        raise BelatedError(
            f"it has no time limit, so it needs a horizon; {fix}, "
            "or wrap it in gymnasium.wrappers.TimeLimit"
        )
    return int(min(limits))
