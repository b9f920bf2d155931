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

MOST_PER_KIND = 16  # figures: each takes nearly half a second, and 100 kB of the page
_Item = TypeVar("_Item")


@dataclass(frozen=True)
class FigureSpec:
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
class RenderedFigure:
    """A figure that was drawn. Its size is in inches."""

    plan: FigureSpec
    png: bytes
    pdf: bytes
    size: tuple[float, float]


@dataclass(frozen=True)
class Gallery:
    """The figures that were drawn, and how many were not."""

    canvas: Canvas
    pictures: list[RenderedFigure]
    left_out: int

    def files(self) -> dict[str, bytes]:
        """Return each figure as PDF and as PNG."""
        pdfs = {f"{one.plan.name}.pdf": one.pdf for one in self.pictures}
        return pdfs | {f"{one.plan.name}.png": one.png for one in self.pictures}


def draw(problems: Sequence[Problem], suites: Sequence[Suite]) -> Gallery:
    """Draw the figures. Past the limit, every problem gets its first before any gets a second."""
    canvas = Canvas([cell for problem in problems for cell in problem.cells])
    every = list(plans(canvas, problems, suites))
    pictures: list[RenderedFigure] = []
    with canvas.style():
        for kind in dict.fromkeys(plan.kind for plan in every):
            alike = sorted((plan for plan in every if plan.kind == kind), key=lambda one: one.place)
            pictures += map(_render, alike[:MOST_PER_KIND])
    return Gallery(canvas, pictures, len(every) - len(pictures))


def plans(
    canvas: Canvas, problems: Sequence[Problem], suites: Sequence[Suite] = ()
) -> Iterator[FigureSpec]:
    """Yield every figure that the study could have."""
    for suite in suites:
        yield from _across_problems(canvas, suite)
    for problem in problems:
        yield from _under_each_delay(canvas, problem)
        yield from _across_delays(canvas, problem)
    delays = grouped((cell for one in problems for cell in one.cells), lambda cell: cell.delay)
    for number, (delay, cells) in enumerate(delays.items(), 1):
        yield FigureSpec("delays", 0, (number,), delay, partial(histogram, canvas, cells))


def _across_problems(canvas: Canvas, suite: Suite) -> Iterator[FigureSpec]:
    kinds = ("iqm", dots.iqm, dots.MAX_ROWS), ("profiles", curves.profiles, len(PALETTE))
    for kind, drawing, most in kinds:
        for part, agents in _split(list(suite.scores), most):
            figure = partial(drawing, canvas, suite, agents)
            yield FigureSpec(kind, 0, (suite.number, part), suite.delay, figure)
    pairs = list(suite.improvements)
    for part, rows in _split(pairs, dots.max_rows(pairs)):
        figure = partial(dots.improvement, canvas, suite, rows)
        yield FigureSpec("improvement", 0, (suite.number, part), suite.delay, figure)


def _under_each_delay(canvas: Canvas, problem: Problem) -> Iterator[FigureSpec]:
    kinds = {"regret": curves.regret} if problem.exact else {}
    for number, (delay, cells) in enumerate(problem.delays.items(), 1):
        for kind, drawing in (kinds | {"value": curves.value}).items():
            for part, some in _split(cells, len(PALETTE)):
                figure = partial(curves.single_figure, drawing, canvas, problem, some)
                yield FigureSpec(kind, problem.number, (number, part), delay, figure)
        for part, some in _split(cells, dots.MAX_ROWS):
            figure = partial(dots.finals, canvas, problem, some)
            yield FigureSpec("finals", problem.number, (number, part), delay, figure)
        pairs = [pair for pair in compare(cells, problem.exact) if pair.seeds]
        for part, rows in _split(pairs, dots.max_rows([pair.names for pair in pairs])):
            figure = partial(dots.differences, canvas, problem, rows, pairs)
            yield FigureSpec("differences", problem.number, (number, part), delay, figure)


def _across_delays(canvas: Canvas, problem: Problem) -> Iterator[FigureSpec]:
    kinds = [("time", dots.time, dots.MAX_ROWS)]
    if problem.exact and sum(mean_delay(one) is not None for one in problem.delays.values()) > 1:
        kinds.append(("delay-cost", curves.delay_cost, len(PALETTE)))
    for kind, drawing, most in kinds:
        for part, agents in _split(list(problem.agents.values()), most):
            figure = partial(drawing, canvas, problem, list(itertools.chain(*agents)))
            yield FigureSpec(kind, problem.number, (part,), "all delays", figure)


def _split(items: Sequence[_Item], most: int) -> Iterator[tuple[int, Sequence[_Item]]]:
    """Split evenly into parts of at most `most`, numbered from 1. A single part is number 0."""
    count = math.ceil(len(items) / most)
    for part in range(count):
        start, stop = (len(items) * edge // count for edge in (part, part + 1))
        yield part + 1 if count > 1 else 0, items[start:stop]


def _render(plan: FigureSpec) -> RenderedFigure:
    figure = plan.draw()
    if layout := figure.get_layout_engine():  # once, since saving would lay it out for each format
        layout.execute(figure)
        figure.set_layout_engine(None)
    size = figure.get_figwidth(), figure.get_figheight()
    return RenderedFigure(plan, encode(figure, "png"), encode(figure, "pdf"), size)
