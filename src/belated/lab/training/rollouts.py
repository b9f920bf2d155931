"""The pool of rollouts that a training has running on an executor."""

import secrets
from collections.abc import Callable, Iterator
from concurrent import futures
from concurrent.futures import BrokenExecutor, Executor, ProcessPoolExecutor
from contextlib import suppress
from typing import Any

from belated.core.errors import BelatedError, describe
from belated.core.registry import is_ours
from belated.episodic.checks import check_policy
from belated.episodic.types import AnyPolicy, Episode
from belated.lab.training import worker
from belated.lab.training.worker import LazyPickle, TaskResult
from belated.parallel.cluster import RayExecutor
from belated.parallel.scheduler import Call, FrozenWorkerError, Scheduler

_RELEASE_ROUNDS = 3  # an executor cannot be told which worker to use, so one round may miss some


class RolloutPool:
    """Starts rollouts on free workers, and yields their results.

    A worker times its own rollout. The scheduler times only a worker that is wholly frozen, as by
    native code that holds the GIL.
    """

    def __init__(
        self, executor: Executor, workers: int, make_env: Callable[[], Any], timeout: float | None
    ) -> None:
        self._executor = executor
        frozen_after = timeout and 2 * timeout + worker.BUILD_SECONDS + worker.CLOSE_SECONDS
        self._scheduler = Scheduler[int]([executor] * workers, frozen_after)
        # Ray pickles functions itself, and points them to the files that it sends along.
        maker = make_env if isinstance(executor, RayExecutor) else self._wrap(make_env)
        self._config = worker.Config(secrets.token_hex(8), maker, timeout)
        self._processes: set[str | None] = set()  # that hold an environment
        self._policy: LazyPickle | None = None
        self._any_episode = False

    @property
    def running(self) -> int:
        """The number of rollouts that have started and not yet returned."""
        return self._scheduler.awaited

    def has_free_worker(self) -> bool:
        """Return whether a rollout can start now. Raise if every worker is frozen."""
        if not (self._scheduler.free or self.running):
            raise BelatedError("every worker is frozen in a rollout; give a new executor")
        return self._scheduler.free > 0

    def start(self, number: int, policy: AnyPolicy, seed: int, horizon: int | None) -> None:
        """Start the rollout with this number."""
        # Belated's policies are immutable, so one is pickled once. A user's may change in place.
        if not (is_ours(type(policy)) and self._policy and self._policy() is policy):
            check_policy(policy)
            self._policy = self._wrap(policy)
        self._submit(number, worker.play, self._policy, seed, horizon)

    def describe_env(self) -> str:
        """Return the environment's description, from a worker that then keeps the environment."""
        self._submit(0, worker.identify)
        while True:
            for _, result in self.results():
                if result.cause:
                    raise BelatedError(f"make_env failed: {result.cause}")
                return str(result.value)

    def results(self) -> Iterator[tuple[int, TaskResult]]:
        """Wait briefly, and yield the number and result of each rollout that has ended."""
        return ((call.key, self._result(call)) for call in self._scheduler.completed())

    def close(self) -> None:
        """Abandon the rollouts that are running, and close each environment that can be reached."""
        idle, training = self._scheduler.cancel(), self._config.training_id
        left = self._processes - {None, worker.release(training)}
        with suppress(Exception):  # the executor is broken, and its workers are gone
            for _ in range(_RELEASE_ROUNDS):
                releases = [
                    self._executor.submit(worker.release, training, linger=True)
                    for _ in range(idle if left else 0)
                ]
                done, late = futures.wait(releases, worker.CLOSE_SECONDS)
                left = set() if late else left - {one.result() for one in done}

    def _wrap(self, value: object) -> LazyPickle:
        wrapped = LazyPickle(value)
        if isinstance(self._executor, ProcessPoolExecutor):
            wrapped.pickle_now()  # the pool would do so later, while the agent learns
        return wrapped

    def _submit(self, number: int, task: Callable[..., TaskResult], *arguments: object) -> None:
        try:
            self._scheduler.submit(number, task, self._config, *arguments)
        except RuntimeError as error:
            raise _broken(error) from None

    def _result(self, call: Call[int]) -> TaskResult:
        try:
            result: TaskResult = call.result()
        except worker.SharedEnvError:
            raise
        except BrokenExecutor as error:
            raise _broken(error) from None
        except FrozenWorkerError:
            return TaskResult(None, "its worker froze past the timeout")
        except Exception as error:  # the executor lost the task's worker
            # Each such loss has filled a node's memory several times, so one is enough to stop.
            if isinstance(error, MemoryError) and not self._any_episode:
                raise BelatedError(f"no rollout fits in memory: {describe(error)}") from None
            return TaskResult(None, describe(error))
        self._processes.add(result.process)
        self._any_episode |= isinstance(result.value, Episode)
        return result


def _broken(error: Exception) -> BelatedError:
    return BelatedError(
        f"the executor takes no more rollouts ({describe(error)}); give a new one, and in a "
        "script start processes under `if __name__ == '__main__':`"
    )
