"""The tasks that a worker runs for a training. Its process keeps environments between rollouts."""

import os
import secrets
import threading
import time
from collections.abc import Callable, Mapping
from multiprocessing.util import Finalize
from typing import Any, NamedTuple

import cloudpickle
import numpy as np

from belated.core.arrays import finite
from belated.core.errors import BelatedError, describe, quote
from belated.episodic.policies import without_warnings
from belated.episodic.rollout import rollout
from belated.episodic.types import Episode
from belated.lab.training.simulator import CallTimeoutError, Simulator, env_identity

BUILD_SECONDS = 60.0  # beyond the timeout: starting a simulator is often its slowest part
CLOSE_SECONDS = 5.0  # for which the end of a training waits on `env.close`
_LINGER_SECONDS = 0.05  # keeps a worker from also taking the `release` meant for another
_HOST_ID = secrets.token_hex(8)  # process ids repeat across a cluster


class LazyPickle:
    """Wraps a value that is pickled at most once, and only if it leaves this process.

    It uses cloudpickle, so lambdas and closures pass through executors that would refuse them.
    """

    def __init__(self, value: object) -> None:
        self.__wrapped__ = value  # `dependencies.find` follows this attribute of a callable
        self._pickled: bytes | None = None

    def __call__(self) -> Any:
        """Return the value."""
        if "__wrapped__" in vars(self):
            return self.__wrapped__
        return cloudpickle.loads(self._pickled)

    def pickle_now(self) -> None:
        """Pickle the value as it is now."""
        try:
            self._pickled = self._pickled or cloudpickle.dumps(self.__wrapped__)
        except Exception as error:
            raise BelatedError(
                f"{quote(self.__wrapped__)} cannot be sent to a worker process "
                f"({describe(error)}); open files and connections inside make_env, or use threads"
            ) from None

    def __getstate__(self) -> dict[str, Any]:
        self.pickle_now()
        return {"_pickled": self._pickled}


class Config(NamedTuple):
    """What all the rollouts of a training share."""

    training_id: str
    make_env: Callable[[], Any]
    timeout: float | None


class TaskResult(NamedTuple):
    """A task's value, or the cause of its loss, with the id of the process that ran it."""

    value: Any
    cause: str | None = None
    process: str | None = None


class SharedEnvError(BelatedError):
    """Two workers were given one environment."""


class _Simulators:
    """One training's simulators in this process: one for each task that has run concurrently."""

    def __init__(self) -> None:
        self.lock, self.closed = threading.Lock(), False
        self.idle: list[Simulator] = []
        self.open: list[Simulator] = []

    def take(self, timeout: float | None) -> Simulator:
        with self.lock:
            if self.closed:
                raise BelatedError("the training is over")
            if self.idle:
                return self.idle.pop()
            # Some simulators work only on a main thread, so they keep it where they can.
            on_main = threading.current_thread() is threading.main_thread()
            simulator = Simulator(threaded=timeout is not None or not on_main)
            self.open = [one for one in self.open if not one.closed.is_set()] + [simulator]
            return simulator

    def build(self, simulator: Simulator, make_env: Callable[[], Any]) -> None:
        env = (make_env() if isinstance(make_env, LazyPickle) else make_env)()
        if not (hasattr(env, "reset") and hasattr(env, "step")):
            raise BelatedError(f"make_env returned {quote(env)}; return a Gymnasium environment")
        with self.lock:
            in_use = [_unwrapped(one.env) for one in self.open if not one.closed.is_set()]
            if any(other is _unwrapped(env) for other in in_use):
                raise SharedEnvError(
                    "make_env returned one environment twice; build a new one in it"
                )
            simulator.env = env

    def close(self) -> None:
        with self.lock:
            self.closed, idle, opened = True, self.idle, self.open
            self.idle, self.open = [], []
        for simulator in opened:
            simulator.close()
        deadline = time.monotonic() + CLOSE_SECONDS
        for simulator in idle:
            simulator.closed.wait(max(deadline - time.monotonic(), 0))


_by_training: dict[str, _Simulators] = {}


def play(config: Config, policy: LazyPickle, seed: int, horizon: int | None) -> TaskResult:
    """Play one episode. It is lost if a reward is not finite or a state holds NaN."""

    def checked_rollout(env: Any) -> Episode:
        episode = rollout(env, without_warnings(policy()), seed, horizon=horizon)
        finite("rewards", episode.rewards)
        if _holds_nan(episode.states):
            raise BelatedError("a state holds NaN; return numbers from reset and step")
        return episode

    return _with_env(config, checked_rollout)


def identify(config: Config) -> TaskResult:
    """Return the text by which a checkpoint identifies the environment."""
    return _with_env(config, env_identity)


def release(training_id: str, *, linger: bool = False) -> str:
    """Close a training's environments in this process, and return the process's id."""
    _by_training.setdefault(training_id, _Simulators()).close()
    time.sleep(_LINGER_SECONDS * linger)
    return _process_id()


def _with_env(config: Config, use: Callable[[Any], object]) -> TaskResult:
    """Call `use` with an idle environment or a new one, within the timeout."""
    simulators = _by_training.setdefault(config.training_id, fresh := _Simulators())
    if simulators is fresh:  # `release` may never reach a pool's process, which skips `atexit`
        Finalize(None, simulators.close, exitpriority=0)
    simulator, timeout = simulators.take(config.timeout), config.timeout
    try:
        if simulator.env is None:
            limit = timeout and timeout + BUILD_SECONDS
            timeout_cause = f"make_env outlasted the timeout by {BUILD_SECONDS:g} s"
            simulator.call(lambda: simulators.build(simulator, config.make_env), limit)
        timeout_cause = f"it outlasted the timeout of {timeout or 0:g} s"
        value = simulator.call(lambda: use(simulator.env), timeout)
    except BaseException as error:
        simulator.close()  # it may be broken for good, so the next rollout builds another
        if isinstance(error, KeyboardInterrupt | SharedEnvError):
            raise
        if isinstance(error, CallTimeoutError):
            return TaskResult(None, timeout_cause, _process_id())
        simulator.closed.wait(CLOSE_SECONDS)  # the next may need its port or licence
        return TaskResult(None, describe(error), _process_id())
    with simulators.lock:
        simulators.idle.append(simulator)
    return TaskResult(value, None, _process_id())


def _process_id() -> str:
    return f"{_HOST_ID}-{os.getpid()}"


def _unwrapped(env: Any) -> Any:
    return getattr(env, "unwrapped", env)


def _holds_nan(value: object) -> bool:
    if isinstance(value, Mapping):
        value = list(value.values())
    if isinstance(value, list | tuple):
        return any(map(_holds_nan, value))
    if isinstance(value, np.ndarray):
        return value.dtype.kind == "f" and bool(np.isnan(value).any())
    return isinstance(value, float | np.floating) and bool(np.isnan(value))
