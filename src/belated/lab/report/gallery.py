"""Which figures a study gets, and their files. Files are numbered, never named after a spec."""

import itertools
import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import TypeVar

from matplotlib.figure import Figure

from belated.display.figures import encode
from belated.lab.report import curves, dots
from belated.lab.report.canvas import PALETTE, Canvas
from belated.lab.report.histogram import histogram
from belated.lab.report.outline import Problem, grouped
from belated.lab.report.pairs import compare
from belated.lab.report.suite import Suite
from belated.lab.report.tables import mean_delay

MOST_OF_A_KIND = 16  # figures: each takes nearly half a second, and 100 kB of the page
_Item = TypeVar("_Item")


@dataclass(frozen=True)
class Plan:
    """A figure that could be drawn. `problem` is 0 for one that belongs to the whole study."""

    kind: str
    problem: int
    place: tuple[int, ...]
    caption: str
    draw: Callable[[], Figure]

    @property
    def name(self) -> str:
        """The name of its files."""
        numbers = filter(None, (self.problem, *self.place))
        return "-".join([self.kind, *map(str, numbers)])


@dataclass(frozen=True)
class Picture:
    """A figure that was drawn. Its size is in inches."""

    plan: Plan
    png: bytes
    pdf: bytes
    size: tuple[float, float]


@dataclass(frozen=True)
class Gallery:
    """The figures that were drawn, and how many were not."""

    canvas: Canvas
    pictures: list[Picture]
    left_out: int

    def files(self) -> dict[str, bytes]:
        """Return each figure as PDF and as PNG."""
        pdfs = {f"{one.plan.name}.pdf": one.pdf for one in self.pictures}
        return pdfs | {f"{one.plan.name}.png": one.png for one in self.pictures}


def draw(problems: Sequence[Problem], suites: Sequence[Suite]) -> Gallery:
    """Draw the figures. Past the limit, every problem gets its first before any gets a second."""
    canvas = Canvas([cell for problem in problems for cell in problem.cells])
    every = list(plans(canvas, problems, suites))
    pictures: list[Picture] = []
    with canvas.style():
        for kind in dict.fromkeys(plan.kind for plan in every):
            alike = sorted((plan for plan in every if plan.kind == kind), key=lambda one: one.place)
            pictures += map(_picture, alike[:MOST_OF_A_KIND])
    return Gallery(canvas, pictures, len(every) - len(pictures))


def plans(
    canvas: Canvas, problems: Sequence[Problem], suites: Sequence[Suite] = ()
) -> Iterator[Plan]:
    """Yield every figure that the study could have."""
    for suite in suites:
        yield from _across_problems(canvas, suite)
    for problem in problems:
        yield from _under_each_delay(canvas, problem)
        yield from _across_delays(canvas, problem)
    delays = grouped((cell for one in problems for cell in one.cells), lambda cell: cell.delay)
    for number, (delay, cells) in enumerate(delays.items(), 1):
        yield Plan("delays", 0, (number,), delay, partial(histogram, canvas, cells))


def _across_problems(canvas: Canvas, suite: Suite) -> Iterator[Plan]:
    kinds = ("iqm", dots.iqm, dots.MOST_ROWS), ("profiles", curves.profiles, len(PALETTE))
    for kind, drawing, most in kinds:
        for part, agents in _parts(list(suite.scores), most):
            figure = partial(drawing, canvas, suite, agents)
            yield Plan(kind, 0, (suite.number, part), suite.delay, figure)
    pairs = list(suite.improvements)
    for part, rows in _parts(pairs, dots.most_rows(pairs)):
        figure = partial(dots.improvement, canvas, suite, rows)
        yield Plan("improvement", 0, (suite.number, part), suite.delay, figure)


def _under_each_delay(canvas: Canvas, problem: Problem) -> Iterator[Plan]:
    kinds = {"regret": curves.regret} if problem.exact else {}
    for number, (delay, cells) in enumerate(problem.delays.items(), 1):
        for kind, drawing in (kinds | {"value": curves.value}).items():
            for part, some in _parts(cells, len(PALETTE)):
                figure = partial(curves.alone, drawing, canvas, problem, some)
                yield Plan(kind, problem.number, (number, part), delay, figure)
        for part, some in _parts(cells, dots.MOST_ROWS):
            figure = partial(dots.finals, canvas, problem, some)
            yield Plan("finals", problem.number, (number, part), delay, figure)
        pairs = [pair for pair in compare(cells, problem.exact) if pair.seeds]
        for part, rows in _parts(pairs, dots.most_rows([pair.names for pair in pairs])):
            figure = partial(dots.differences, canvas, problem, rows, pairs)
            yield Plan("differences", problem.number, (number, part), delay, figure)


def _across_delays(canvas: Canvas, problem: Problem) -> Iterator[Plan]:
    kinds = [("time", dots.time, dots.MOST_ROWS)]
    if problem.exact and sum(mean_delay(one) is not None for one in problem.delays.values()) > 1:
        kinds.append(("delay-cost", curves.delay_cost, len(PALETTE)))
    for kind, drawing, most in kinds:
        for part, agents in _parts(list(problem.agents.values()), most):
            figure = partial(drawing, canvas, problem, list(itertools.chain(*agents)))
            yield Plan(kind, problem.number, (part,), "all delays", figure)


def _parts(items: Sequence[_Item], most: int) -> Iterator[tuple[int, Sequence[_Item]]]:
    """Split evenly into parts numbered from 1. What fits in one figure is part 0."""
    count = math.ceil(len(items) / most)
    for part in range(count):
        start, stop = (len(items) * edge // count for edge in (part, part + 1))
        yield part + 1 if count > 1 else 0, items[start:stop]


def _picture(plan: Plan) -> Picture:
    figure = plan.draw()
    if layout := figure.get_layout_engine():  # once, since saving would lay it out for each format
        layout.execute(figure)
        figure.set_layout_engine(None)
    size = figure.get_figwidth(), figure.get_figheight()
    return Picture(plan, encode(figure, "png"), encode(figure, "pdf"), size)
