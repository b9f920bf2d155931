"""Playing runs. A run is one problem, agent, delay and seed."""

import traceback
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from functools import cache

import numpy as np
from threadpoolctl import ThreadpoolController

from belated.core import seeds
from belated.core.errors import describe
from belated.core.stopwatch import Stopwatch
from belated.delays.recorder import DelayRecorder
from belated.delays.registry import Delay
from belated.display.warning import collected_warnings
from belated.lab.runs.trace import Point, Trace, last_tenth
from belated.lab.specs.agents import make_agent, view_of
from belated.lab.specs.problems import make_problem, release

POINTS = 200  # on a curve: as many as a figure can show


@dataclass(frozen=True)
class Job:
    """Everything that determines one run's numbers."""

    problem: object
    agent: object
    delay: Delay
    length: int
    seed: int
    points: int = POINTS
    features: object = None

    def run(self, on_point: Callable[[Point], None] = lambda point: None) -> Trace:
        """Play the run, and call `on_point` with each point of its curve."""
        marks = (
            np.linspace(0, self.length, min(self.points, self.length) + 1).round().astype(np.int64)
        )
        ends = np.setdiff1d([*marks, last_tenth(self.length)], [0])
        lengths = np.diff(ends, prepend=0).tolist()
        setting, problem = make_problem(self.problem, self.seed)
        try:
            view = view_of(setting, problem, self.features)
            with collected_warnings():  # the study has warned already, when it checked its cells
                agent = make_agent(self.agent, setting, view, self.delay, self.seed)
            setting.warm_up()
            recorder, stopwatch = DelayRecorder(self.delay), Stopwatch()
            warnings = dict[str, None]()
            optimum, regret, done = getattr(problem, "optimum", None), 0.0, []
            stretches = setting.play(agent, problem, recorder.delay, self.seed, lengths)
            for end, length in zip(ends.tolist(), lengths, strict=True):
                with collected_warnings() as messages, stopwatch.running():
                    stretch = next(stretches)
                warnings |= dict.fromkeys(messages)
                if stretch.best is None and optimum is not None:
                    stretch = stretch._replace(best=optimum * length)
                done.append(stretch)
                value = float(stretch.value)
                regret += 0 if stretch.best is None else float(stretch.best) - value
                on_point(Point(end, value / length, None if stretch.best is None else regret))
        finally:
            release(problem)
        bests = None if done[0].best is None else np.array([one.best for one in done], np.float64)
        rewards = [stretch.reward for stretch in done if stretch.reward is not None]
        realised = self.length * problem.optimum - sum(rewards) if rewards else None
        values = np.array([stretch.value for stretch in done], np.float64)
        delays = recorder.describe(seeds.stream(self.seed, "delays"), self.length)
        seconds, cpu = stopwatch.seconds, stopwatch.cpu_seconds
        return Trace(
            self.seed, ends, values, bests, seconds, realised, *delays, cpu, tuple(warnings)
        )


@dataclass(frozen=True)
class Failure:
    """Why a run did not finish."""

    message: str
    traceback: str = ""


Outcome = Trace | Failure


def play_batch(
    jobs: Sequence[Job], on_point: Callable[[Point], None] = lambda _: None
) -> list[Outcome]:
    """Play each job, and return its trace or its failure. Only Ctrl-C is raised."""
    with _one_blas_thread():
        return [_attempt(job, on_point) for job in jobs]


def _one_blas_thread() -> AbstractContextManager[object]:
    """Keep linear algebra to one thread.

    Workers' threads would compete for the cores, and a sum's rounding depends on their number.
    """
    limits: AbstractContextManager[object] = _threadpools().limit(limits=1, user_api="blas")
    return limits


@cache
def _threadpools() -> ThreadpoolController:
    return ThreadpoolController()  # finding them takes as long as a short run


def _attempt(job: Job, on_point: Callable[[Point], None]) -> Outcome:
    try:
        return job.run(on_point)
    except (Exception, SystemExit) as error:
        if _is_interrupt(error):
            raise KeyboardInterrupt from None
        return Failure(describe(error), traceback.format_exc())


def _is_interrupt(error: BaseException | None) -> bool:
    """Return whether an error is Ctrl-C, which compiled code wraps in another error."""
    return error is not None and (
        isinstance(error, KeyboardInterrupt) or _is_interrupt(error.__cause__ or error.__context__)
    )
