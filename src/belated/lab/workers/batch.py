"""What a worker does: it plays a batch of runs, and lets none of them spoil the others."""

import traceback
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from functools import cache

from threadpoolctl import ThreadpoolController

from belated.core.errors import describe
from belated.lab.runs.job import Job
from belated.lab.runs.trace import Point, Trace


@dataclass(frozen=True)
class Failure:
    """Why a run did not finish."""

    message: str
    traceback: str = ""


Outcome = Trace | Failure


def play(jobs: Sequence[Job], reached: Callable[[Point], None] = lambda _: None) -> list[Outcome]:
    """Return what came of each job."""
    with one_thread():
        return [_attempt(job, reached) for job in jobs]


def one_thread() -> AbstractContextManager[object]:
    """Keep linear algebra to one thread.

    Workers' threads would fight over the cores, and a sum's rounding depends on their number.
    """
    limits: AbstractContextManager[object] = _libraries().limit(limits=1, user_api="blas")
    return limits


@cache
def _libraries() -> ThreadpoolController:
    return ThreadpoolController()  # finding them takes as long as a short run


def _attempt(job: Job, reached: Callable[[Point], None]) -> Outcome:
    try:
        return job.run(reached)
    except (Exception, SystemExit) as error:
        if _interrupted(error):
            raise KeyboardInterrupt from None
        return Failure(describe(error), traceback.format_exc())


def _interrupted(error: BaseException | None) -> bool:
    """Compiled code passes Ctrl-C on as the cause of another error."""
    return error is not None and (
        isinstance(error, KeyboardInterrupt) or _interrupted(error.__cause__ or error.__context__)
    )
