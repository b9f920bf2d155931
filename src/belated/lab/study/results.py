"""What `belated.run` returns."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Self

import polars as pl

from belated.core.arrays import Floats
from belated.core.errors import BelatedError, quote
from belated.core.files import StrPath
from belated.core.options import checked
from belated.display.warning import warn
from belated.lab.folder.storage import read_study
from belated.lab.runs.cell import Cell, shared_finals
from belated.lab.study.summary import table

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_MAY_BE_NULL = dict.fromkeys(
    ["optimum", "regret", "regret_ci", "final_ci", "cpu_seconds"], pl.Float64()
)
_FAILURES_SHOWN = 10


class Results:
    """The runs of a comparison. Printed, it is the table that `belated run` shows.

    `belated.run` and `Results.load` return one.

    Attributes:
        failures: A line for each cause that kept runs out of the results.
    """

    def __init__(self, cells: Sequence[Cell], libraries: Mapping[str, str]) -> None:
        self._all_cells = tuple(cells)
        self._cells = tuple(cell for cell in cells if cell.traces)
        self._libraries = libraries
        self.failures = [line for cell in cells for line in cell.failed()]

    @classmethod
    @checked
    def load(cls, folder: StrPath) -> Self:
        """Return the results in a folder that `--out` or `out=` wrote.

        An unfinished study loads with a warning.

        Raises:
            BelatedError: The folder is not a result folder, or holds no finished run.
        """
        results = cls(*read_study(Path(folder)))
        warn_of(results)
        return results

    def summary(self) -> pl.DataFrame:
        """Return a Polars frame with the keys of `--json`, by problem, then agent, then delay."""
        types = _MAY_BE_NULL | {"regrets": pl.List(pl.Float64)}
        rows = [cell.row() for cell in self._cells]
        return pl.DataFrame(rows, schema_overrides=types, infer_schema_length=None)

    @checked
    def scores(self, delay: str | None = None) -> dict[str, Floats]:
        """Return `{agent: array}` of `final`, with shape (seeds, problems), as rliable takes it.

        There is a column for each problem, then delay, in the order given. An agent's rows are the
        seeds that it finished in every column, and an agent with no such seed is left out. A
        warning names what is left out. Scores are not normalised.

        Args:
            delay: The one delay to keep, as it was typed. By default, all are kept.
        """
        cells = [cell for cell in self._all_cells if delay in (None, cell.delay)]
        if not cells:
            known = ", ".join(map(quote, dict.fromkeys(cell.delay for cell in self._all_cells)))
            raise BelatedError(f"the study has no delay {quote(delay)}; choose from {known}")
        columns = dict.fromkeys((cell.problem, cell.delay) for cell in cells)
        played = {(cell.agent, cell.problem, cell.delay): cell for cell in cells}
        scores, gaps = {}, []
        for agent in dict.fromkeys(cell.agent for cell in cells):
            its = [played.get((agent, *key), Cell(key[0], agent, key[1], "")) for key in columns]
            finals = shared_finals(its)
            if len(finals):
                scores[agent] = finals
            if gap := _missing_seeds(its, len(finals)):
                gaps.append(f"{agent} {gap}")
        if not scores:
            raise BelatedError(
                f"no agent finished a seed on every problem and delay ({gaps[0]}); "
                "run the same agents on every problem, or read `finals` in summary()"
            )
        if gaps:
            warn("\n  ".join(["The scores leave out incomplete seeds:", *_first(gaps)]))
        return scores

    def curves(self) -> pl.DataFrame:
        """Return a Polars frame of the learning curves, by default with about 200 points a run.

        The columns are `problem`, `agent`, `delay`, `seed`, `step`, `value` and `regret`. `step`
        counts episodes, rounds or steps. `value` is the mean since the point before, and `regret`
        is cumulative.
        """
        return pl.concat(
            pl.DataFrame(
                {
                    "problem": cell.problem,
                    "agent": cell.agent,
                    "delay": cell.delay,
                    "seed": trace.seed,
                    "step": trace.ends,
                    "value": trace.means,
                    "regret": trace.regret,
                },
                schema_overrides={"regret": pl.Float64},
            )
            for cell in self._cells
            for trace in cell.traces
        )

    def plot(self, path: StrPath | None = None) -> "Figure":
        """Return a Matplotlib figure of value and regret, with 95% bands.

        Args:
            path: A `.png`, `.pdf` or `.svg` file to save the figure to.
        """
        from belated.lab.report.overview import overview  # Matplotlib is slow to import

        return overview(self._cells, path)

    @checked
    def report(self, path: StrPath) -> Path:
        """Write an HTML report, with its figures and tables as files, and return the page's path.

        Args:
            path: The page, if it ends in `.html`, and otherwise a folder for the page.
        """
        from belated.lab import report

        return report.write(self._cells, path, facts=self._libraries, failures=self.failures)

    def __repr__(self) -> str:
        return table(self._cells)


def _missing_seeds(cells: Sequence[Cell], complete: int) -> str | None:
    """Describe what one agent's scores lack. It finished `complete` seeds in all its cells."""
    for cell in cells:
        if not cell.traces:
            return f"has no finished run on {cell.problem} with delay {cell.delay}"
    seeds = {trace.seed for cell in cells for trace in cell.traces}
    seeds.update(seed for cell in cells for seed in cell.failures)
    if complete < len(seeds):
        return f"finished {complete:,} of {len(seeds):,} seeds on every problem and delay"
    return None


def _first(lines: list[str]) -> list[str]:
    return lines[:_FAILURES_SHOWN] + ["..."] * (len(lines) > _FAILURES_SHOWN)


def cells_of(results: Results) -> tuple[Cell, ...]:
    """Return every cell of a study, including those whose runs all failed."""
    return results._all_cells


def warn_of(results: Results) -> None:
    """Give the runs' own warnings, and name those that failed."""
    cells = cells_of(results)
    if lines := [line for cell in cells for line in cell.warned()]:
        warn("\n  ".join(_first(lines)))
    if not (missing := sum(len(cell.failures) for cell in cells)):
        return
    runs = "1 run failed or is" if missing == 1 else f"{missing:,} runs failed or are"
    warn("\n  ".join([f"{runs} missing from the results:", *_first(results.failures)]))
