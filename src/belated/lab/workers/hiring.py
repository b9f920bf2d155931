"""The workers that `jobs`, `ray` and `executor` ask for."""

from collections.abc import Collection, Iterator, Sequence
from concurrent.futures import BrokenExecutor, Executor
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass
from typing import Annotated, NamedTuple

from pydantic import Field

from belated.core.cores import cores
from belated.core.errors import BelatedError, describe
from belated.core.options import Count
from belated.lab import sources
from belated.lab.runs.job import Job
from belated.lab.workers import batch, process
from belated.lab.workers.batch import Failure, Outcome
from belated.lab.workers.crew import Worker

MOST_JOBS = 4096
Jobs = Annotated[Count, Field(le=MOST_JOBS)]


class Where(NamedTuple):
    """What the user asked for."""

    jobs: int | None
    ray: str | None
    executor: Executor | None


@dataclass(frozen=True)
class Submitter:
    """One place on an executor."""

    executor: Executor

    def wait_until_ready(self) -> None:
        """An executor is ready when it is given."""

    def play(self, jobs: Sequence[Job]) -> list[Outcome]:
        """Return what came of each job."""
        try:
            return self.executor.submit(batch.play, jobs).result()
        except BelatedError:
            raise
        except BrokenExecutor as error:
            raise BelatedError(f"the executor broke ({describe(error)}); run again") from error
        except Exception as error:  # it lost the batch's worker, or could not send the batch
            if len(jobs) > 1:
                return [outcome for job in jobs for outcome in self.play([job])]
            return [Failure(describe(error))]


@contextmanager
def hired(
    where: Where, runs: int, things: Collection[object]
) -> Iterator[tuple[list[Worker], bool]]:
    """Yield workers for these problems, agents and delays, and whether this thread is one."""
    jobs, ray, executor = where
    with ExitStack() as stack:
        if ray is not None:
            from belated.lab.cluster import RayExecutor

            executor = stack.enter_context(RayExecutor(ray, jobs))
            stack.callback(executor.shutdown, wait=False, cancel_futures=True)
        if executor is not None:
            yield [Submitter(executor)] * min(jobs or places(executor), runs), False
        else:
            count = min(jobs or 1, runs)
            # This process needs no time to start, but the user's code could crash it.
            here = jobs in (None, 1) or _all_ours(things)
            yield [stack.enter_context(closing(process.take())) for _ in range(count - here)], here


def places(executor: Executor) -> int:
    """Return how many tasks an executor runs at once, which the interface does not say."""
    stated = getattr(executor, "_max_workers", None)
    return stated if isinstance(stated, int) else cores()


def _all_ours(things: Collection[object]) -> bool:
    found = sources.of(*things)  # which also refuses what cannot be sent to a worker
    return not (found.modules or found.installed) and all(isinstance(one, str) for one in things)
