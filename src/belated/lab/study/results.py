"""What `belated.run` returns."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Self

import polars as pl

from belated.core.files import StrPath
from belated.core.options import checked
from belated.display.warning import warn
from belated.lab.folder import reader
from belated.lab.runs.cell import Cell
from belated.lab.study.summary import table

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_MAY_BE_NULL = {"optimum": pl.Float64(), "regret": pl.Float64(), "regret_ci": pl.Float64()}
_FAILURES_SHOWN = 10


class Results:
    """The runs of a comparison. Printed, it is the table that `belated run` shows.

    `belated.run` and `Results.load` make one. `failures` has a line for each cause that kept runs
    out of it.
    """

    def __init__(self, cells: Sequence[Cell], libraries: Mapping[str, str]) -> None:
        self._cells = tuple(cell for cell in cells if cell.traces)
        self._libraries, self._lacking = libraries, sum(len(cell.failures) for cell in cells)
        self.failures = [line for cell in cells for line in cell.failed()]

    @classmethod
    @checked
    def load(cls, folder: StrPath) -> Self:
        """Read what `--out` or `out=` wrote. An unfinished study loads, with a warning."""
        results = cls(*reader.read(Path(folder)))
        results._warn_of_failures()
        return results

    def summary(self) -> pl.DataFrame:
        """Return one row for each problem, then agent, then delay, with the keys of `--json`."""
        types = _MAY_BE_NULL | {"regrets": pl.List(pl.Float64)}
        rows = [cell.row() for cell in self._cells]
        return pl.DataFrame(rows, schema_overrides=types, infer_schema_length=None)

    def curves(self) -> pl.DataFrame:
        """Return about 200 points of each run.

        `step` counts episodes, rounds or steps. `value` is the mean since the point before, and
        `regret` is cumulative.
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
        """Draw value and regret with 95% bands. `path` saves them as `.png`, `.pdf` or `.svg`."""
        from belated.lab.report.overview import overview  # Matplotlib is slow to import

        return overview(self._cells, path)

    @checked
    def report(self, path: StrPath) -> Path:
        """Write an HTML page, with its figures and tables as files, and return where it is.

        `path` is the page, if it ends in `.html`, and otherwise a folder for it.
        """
        from belated.lab import report

        return report.write(self._cells, path, facts=self._libraries, failures=self.failures)

    def _warn_of_failures(self) -> None:
        if not self.failures:
            return
        lines = self.failures[:_FAILURES_SHOWN] + ["..."] * (len(self.failures) > _FAILURES_SHOWN)
        runs = (
            "1 run failed or is" if self._lacking == 1 else f"{self._lacking:,} runs failed or are"
        )
        warn("\n  ".join([f"{runs} missing from the results:", *lines]))

    def __repr__(self) -> str:
        return table(self._cells)
