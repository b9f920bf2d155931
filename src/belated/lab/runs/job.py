"""One run: one problem, agent, delay and seed."""

import time
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from belated.core import seeds
from belated.delays.registry import Delay
from belated.delays.watch import Watch
from belated.display.warning import withheld
from belated.lab.runs.trace import Trace, last_tenth
from belated.lab.specs.agents import make_agent, view_of
from belated.lab.specs.problems import make_problem, release

POINTS = 200  # on a curve: as many as a figure can show


@dataclass(frozen=True)
class Job:
    """All that decides a run's numbers."""

    problem: object
    agent: object
    delay: Delay
    length: int
    seed: int
    points: int = POINTS
    features: object = None

    def run(self, advance: Callable[[float], None] = lambda share: None) -> Trace:
        """Play the run, and tell `advance` each share of it that is done."""
        marks = (
            np.linspace(0, self.length, min(self.points, self.length) + 1).round().astype(np.int64)
        )
        ends = np.setdiff1d([*marks, last_tenth(self.length)], [0])
        lengths = np.diff(ends, prepend=0).tolist()
        setting, problem = make_problem(self.problem, self.seed)
        try:
            view = view_of(setting, problem, self.features)
            with withheld():  # the study has warned already, when it checked its cells
                agent = make_agent(self.agent, setting, view, self.delay, self.seed)
            setting.warm_up()
            watch = Watch(self.delay)
            done, started, cpu = [], time.perf_counter(), time.process_time()
            stretches = setting.play(agent, problem, watch.delay, self.seed, lengths)
            for length, stretch in zip(lengths, stretches, strict=True):
                done.append(stretch)
                advance(length / self.length)
            seconds, cpu = time.perf_counter() - started, time.process_time() - cpu
        finally:
            release(problem)
        optimum = getattr(problem, "optimum", None)
        bests = None if optimum is None else optimum * np.array(lengths)
        if done[0].best is not None:
            bests = np.array([stretch.best for stretch in done], np.float64)
        rewards = [stretch.reward for stretch in done if stretch.reward is not None]
        realised = self.length * problem.optimum - sum(rewards) if rewards else None
        values = np.array([stretch.value for stretch in done], np.float64)
        delays = watch.describe(seeds.stream(self.seed, "delays"), self.length)
        return Trace(self.seed, ends, values, bests, seconds, realised, *delays, cpu)
