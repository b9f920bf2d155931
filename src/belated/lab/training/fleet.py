"""The rollouts that are out on an executor."""

import secrets
import time
from collections.abc import Callable, Iterator
from concurrent import futures
from concurrent.futures import BrokenExecutor, Executor, Future, ProcessPoolExecutor
from contextlib import suppress
from queue import Empty, SimpleQueue
from typing import Any

from belated.core.errors import BelatedError, describe
from belated.episodic.checks import check_policy
from belated.episodic.types import AnyPolicy, Episode
from belated.lab.cluster import RayExecutor
from belated.lab.training import worker
from belated.lab.training.parcel import Parcel
from belated.lab.training.worker import Report

_PATIENCE = 0.1  # seconds: once Polars is imported, Ctrl-C no longer ends an endless wait
_RELEASES = 3  # rounds of them, since an executor cannot be told which worker to use


class Fleet:
    """Sends no more tasks than there are workers, so that no policy grows old in a queue.

    A worker times its own rollout. Only one that is frozen whole, by native code that holds the
    GIL for instance, is timed here, and its place stays taken until it answers.
    """

    def __init__(
        self, executor: Executor, places: int, make_env: Callable[[], Any], timeout: float | None
    ) -> None:
        self._executor, self._places = executor, places
        # Ray pickles functions itself, and points them to the files that it sends along.
        maker = make_env if isinstance(executor, RayExecutor) else self._wrap(make_env)
        self._order = worker.Order(secrets.token_hex(8), maker, timeout)
        self._frozen_after = timeout and 2 * timeout + worker.TO_BUILD + worker.TO_CLOSE
        self._out: dict[Future[Report], int] = {}
        self._running_since: dict[Future[Report], float] = {}
        self._frozen: set[Future[Report]] = set()
        self._done = SimpleQueue[Future[Report]]()
        self._processes: set[str | None] = set()
        self._policy: Parcel | None = None
        self._any_episode = False

    @property
    def out(self) -> int:
        """The number of tasks that are awaited."""
        return len(self._out)

    def has_room(self) -> bool:
        """Say whether a worker is free."""
        if len(self._frozen) >= self._places:
            raise BelatedError("every worker is frozen in a rollout; give a new executor")
        return self.out + len(self._frozen) < self._places

    def send(self, number: int, policy: AnyPolicy, seed: int, horizon: int | None) -> None:
        """Start a rollout."""
        # Our policies never change. A user's may be one object whose answers do.
        ours = type(policy).__module__.startswith("belated.")
        if not (ours and self._policy and self._policy() is policy):
            check_policy(policy)
            self._policy = self._wrap(policy)
        self._submit(number, worker.play, self._policy, seed, horizon)

    def identify(self) -> str:
        """Return the environment's description, from a worker that then keeps the environment."""
        self._submit(0, worker.identify)
        while True:
            for _, report in self.arrivals():
                if report.cause:
                    raise BelatedError(f"make_env failed: {report.cause}")
                return str(report.value)

    def arrivals(self) -> Iterator[tuple[int, Report]]:
        """Wait a moment, and yield the number and report of each task that has ended."""
        with suppress(Empty):
            future = self._done.get(timeout=_PATIENCE)
            while True:
                self._frozen.discard(future)
                self._running_since.pop(future, None)
                if future in self._out:
                    yield self._out.pop(future), self._report(future)
                future = self._done.get_nowait()
        if self._frozen_after:
            now = time.monotonic()
            for future in [one for one in self._out if one.running()]:
                if now - self._running_since.setdefault(future, now) > self._frozen_after:
                    self._frozen.add(future)
                    yield self._out.pop(future), Report(None, "its worker froze past the timeout")

    def close(self) -> None:
        """Drop the tasks that are out, and close every environment that can be reached."""
        for future in self._out:
            future.cancel()
        training = self._order.training
        left = self._processes - {None, worker.release(training)}
        free = self._places - sum(not one.done() for one in (*self._out, *self._frozen))
        with suppress(Exception):  # the executor is broken, and its workers are gone
            for _ in range(_RELEASES):
                asked = [
                    self._executor.submit(worker.release, training, linger=True)
                    for _ in range(free if left else 0)
                ]
                done, late = futures.wait(asked, worker.TO_CLOSE)
                left = set() if late else left - {one.result() for one in done}

    def _wrap(self, value: object) -> Parcel:
        parcel = Parcel(value)
        if isinstance(self._executor, ProcessPoolExecutor):
            parcel.seal()  # the pool would do it later, while the agent learns
        return parcel

    def _submit(self, number: int, task: Callable[..., Report], *arguments: object) -> None:
        try:
            future = self._executor.submit(task, self._order, *arguments)
        except RuntimeError as error:
            raise _broken(error) from None
        self._out[future] = number
        future.add_done_callback(self._done.put)

    def _report(self, future: Future[Report]) -> Report:
        try:
            report = future.result()
        except worker.SharedError:
            raise
        except BrokenExecutor as error:
            raise _broken(error) from None
        except Exception as error:  # the executor lost the task's worker
            # Each such loss has filled a node's memory several times, so a streak is not awaited.
            if isinstance(error, MemoryError) and not self._any_episode:
                raise BelatedError(f"no rollout fits in memory: {describe(error)}") from None
            return Report(None, describe(error))
        self._processes.add(report.process)
        self._any_episode |= isinstance(report.value, Episode)
        return report


def _broken(error: Exception) -> BelatedError:
    return BelatedError(
        f"the executor takes no more rollouts ({describe(error)}); give a new one, and in a "
        "script start processes under `if __name__ == '__main__':`"
    )
