"""A study's problems on one scale, and each agent's statistics across them.

Delays are never pooled. A seed's runs under two delays are not independent, and pooling would hide
what the delay costs. All delays share a problem's scale, so their statistics can be compared.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np

from belated.core.arrays import Floats
from belated.lab.report import bootstrap
from belated.lab.report.outline import Problem, grouped
from belated.lab.report.pairs import pairings
from belated.lab.runs.cell import Cell, shared_finals

# With normal scores on three problems, the 95% interval of the interquartile mean holds the truth
# in 82% of studies of 3 seeds, 90% of 5, and 93% of 10.
MIN_SEEDS = 5
ENOUGH_SEEDS = 10
THRESHOLDS = np.arange(101) / 100
_DIGITS = 10  # a gap past these comes from floating point, and must not break a tie


@dataclass(frozen=True)
class Scale:
    """The final values that score 0 and 1 on a problem. `top` says what scores 1."""

    problem: Problem
    zero: float
    one: float
    top: str

    @property
    def flat(self) -> bool:
        """Whether all runs ended alike, and no optimum lies above them."""
        return _close(self.zero, self.one)

    def scores(self, finals: Floats) -> Floats:
        """Return the normalised scores."""
        return np.round((finals - self.zero) / (self.one - self.zero), _DIGITS)


class Statistic(NamedTuple):
    """A value, and the ends of its 95% interval if there are seeds enough."""

    value: Floats
    ends: Floats | None


@dataclass(frozen=True)
class Suite:
    """The problems under one delay. `scores` has each agent's, with shape (seeds, problems).

    `incomplete` names the agents that finished some seeds, or all, on only some of the problems.
    """

    number: int
    delay: str
    problems: int
    scores: dict[str, Floats]
    incomplete: list[str]

    @property
    def titles(self) -> list[str]:
        """The title of a figure, which must stand alone when it is copied out of the report."""
        few = any(len(its) < MIN_SEEDS for its in self.scores.values())
        warning = [f"no interval with fewer than {MIN_SEEDS} seeds"] * few
        return [f"{self.problems} problems", f"delay {self.delay}", *warning]

    @cached_property
    def means(self) -> dict[str, Statistic]:
        """Each agent's interquartile mean."""
        mean = bootstrap.interquartile_mean
        return {agent: _estimated(mean, its) for agent, its in self.scores.items()}

    @cached_property
    def profiles(self) -> dict[str, Statistic]:
        """Each agent's share of runs above each of `THRESHOLDS`."""
        profile = partial(bootstrap.performance_profile, thresholds=THRESHOLDS)
        return {agent: _estimated(profile, its) for agent, its in self.scores.items()}

    @cached_property
    def improvements(self) -> dict[tuple[str, str], Statistic]:
        """The probability that the first agent of each pair improves on the second."""
        chance = bootstrap.probability_of_improvement
        return {
            (agent, versus): _estimated(chance, self.scores[agent], self.scores[versus])
            for agent, versus in pairings(list(self.scores))
        }


@dataclass(frozen=True)
class CrossProblem:
    """Each problem's scale, a suite for each delay that has statistics, and any caveats."""

    scales: list[Scale]
    suites: list[Suite]
    notes: list[str]


def across(problems: Sequence[Problem]) -> CrossProblem:
    """Normalise the scores, and gather them under each delay."""
    scales = [_scale(problem) for problem in problems]
    if len(problems) < 2:
        return CrossProblem(scales, [], ["Statistics across problems take two problems or more."])
    notes = [
        f"Problem {scale.problem.name} is left out: every run ended at the same value."
        for scale in scales
        if scale.flat
    ]
    suites = []
    delays = dict.fromkeys(cell.delay for problem in problems for cell in problem.cells)
    for number, delay in enumerate(delays, 1):
        suite = _suite(number, delay, [scale for scale in scales if not scale.flat])
        notes += _notes_on_missing_runs(suite)
        if suite.problems > 1 and suite.scores:
            suites.append(suite)
    return CrossProblem(scales, suites, notes + _notes_on_few_seeds(suites))


def _scale(problem: Problem) -> Scale:
    """Return the scale from the lowest final value to the optimum, or else the highest value.

    Seeds can differ in their optimum, so the highest is taken, and no score is above 1.
    """
    traces = [trace for cell in problem.cells for trace in cell.traces]
    finals = [trace.final for trace in traces]
    optima = [trace.optimum for trace in traces if problem.exact and trace.optimum is not None]
    one = max(finals + optima)
    optimal = [_close(optimum, one) for optimum in optima]
    top = "best run" if not any(optimal) else "optimum" if all(optimal) else "highest optimum"
    return Scale(problem, min(finals), one, top)


def _close(first: float, second: float) -> bool:
    return math.isclose(first, second, rel_tol=10.0**-_DIGITS)


def _suite(number: int, delay: str, scales: Sequence[Scale]) -> Suite:
    scales = [scale for scale in scales if delay in scale.problem.delays]
    cells: list[Cell] = [cell for scale in scales for cell in scale.problem.delays[delay]]
    scores, incomplete = {}, []
    for agent, its in grouped(cells, lambda cell: cell.agent).items():
        finals = shared_finals(its) if len(its) == len(scales) else np.empty((0, len(scales)))
        if len(finals):
            scores[agent] = np.column_stack(list(map(Scale.scores, scales, finals.T)))
        if len(finals) < max(len(cell.traces) for cell in its):
            incomplete.append(agent)
    return Suite(number, delay, len(scales), scores, incomplete)


def _estimated(statistic: Callable[..., Floats], *scores: Floats) -> Statistic:
    enough = min(map(len, scores)) >= MIN_SEEDS
    return Statistic(statistic(*scores), bootstrap.interval(statistic, *scores) if enough else None)


def _notes_on_missing_runs(suite: Suite) -> list[str]:
    start = f"With delay {suite.delay},"
    if suite.problems < 2:
        return [f"{start} fewer than two problems have scores, so there are no statistics."]
    if not suite.scores:
        return [f"{start} no agent finished a seed on every problem, so there are no statistics."]
    return [
        f"{start} {agent} counts only the seeds that it finished on every problem."
        if agent in suite.scores
        else f"{start} {agent} is left out: it finished no seed on every problem."
        for agent in suite.incomplete
    ]


def _notes_on_few_seeds(suites: Sequence[Suite]) -> list[str]:
    counts = {len(its) for suite in suites for its in suite.scores.values()}
    notes = []
    if any(count < MIN_SEEDS for count in counts):
        notes.append(
            f"An agent with fewer than {MIN_SEEDS} seeds has no interval, "
            "since the bootstrap's would be far too narrow."
        )
    if any(MIN_SEEDS <= count < ENOUGH_SEEDS for count in counts):
        notes.append(
            f"With fewer than {ENOUGH_SEEDS} seeds, the intervals are somewhat too narrow."
        )
    return notes
