"""One run: one problem, agent, delay and seed."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from belated.core import seeds
from belated.delays.registry import Delay
from belated.delays.watch import Watch
from belated.display.warning import withheld
from belated.lab.runs.stopwatch import Stopwatch
from belated.lab.runs.trace import Point, Trace, last_tenth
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

    def run(self, reached: Callable[[Point], None] = lambda point: None) -> Trace:
        """Play the run, and tell `reached` of each point of its curve."""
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
            watch, stopwatch, warnings = Watch(self.delay), Stopwatch(), dict[str, None]()
            optimum, regret, done = getattr(problem, "optimum", None), 0.0, []
            stretches = setting.play(agent, problem, watch.delay, self.seed, lengths)
            for end, length in zip(ends.tolist(), lengths, strict=True):
                with withheld() as messages, stopwatch.running():
                    stretch = next(stretches)
                warnings |= dict.fromkeys(messages)
                if stretch.best is None and optimum is not None:
                    stretch = stretch._replace(best=optimum * length)
                done.append(stretch)
                value = float(stretch.value)
                regret += 0 if stretch.best is None else float(stretch.best) - value
                reached(Point(end, value / length, None if stretch.best is None else regret))
        finally:
            release(problem)
        bests = None if done[0].best is None else np.array([one.best for one in done], np.float64)
        rewards = [stretch.reward for stretch in done if stretch.reward is not None]
        realised = self.length * problem.optimum - sum(rewards) if rewards else None
        values = np.array([stretch.value for stretch in done], np.float64)
        delays = watch.describe(seeds.stream(self.seed, "delays"), self.length)
        seconds, cpu = stopwatch.seconds, stopwatch.cpu_seconds
        return Trace(
            self.seed, ends, values, bests, seconds, realised, *delays, cpu, tuple(warnings)
        )
