"""The summary, differences and runs: in full for CSV, and rounded for the page and LaTeX."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from statistics import fmean
from typing import Any

import numpy as np
import polars as pl

from belated.core.csv import to_csv
from belated.display.table import estimate
from belated.lab.report import latex
from belated.lab.report.latex import Texts, arrange
from belated.lab.report.outline import Problem
from belated.lab.report.pairs import compare
from belated.lab.report.suite import Scale
from belated.lab.runs.cell import Cell, scores

Row = dict[str, Any]


@dataclass(frozen=True)
class Columns:
    """A table's columns, by type. One that ends in `_ci`, `_low` or `_high` holds an interval.

    `appended` come last in CSV, so that the columns of earlier releases keep their places.
    """

    legend: str
    names: tuple[str, ...]
    counts: tuple[str, ...]
    numbers: tuple[str, ...]
    verdicts: tuple[str, ...] = ()
    appended: tuple[str, ...] = ()

    @property
    def shown(self) -> dict[str, bool]:
        """Each column of the rounded table, and whether it holds numbers."""
        means = [key for key in self.numbers if not key.endswith(("_ci", "_low", "_high"))]
        keys = *self.names, *self.counts, *means, *self.verdicts
        return {key: key in self.counts or key in means for key in keys}

    def texts(self, row: Row) -> Texts:
        """Return a row of the rounded table. Its `texts` hold the entries already written."""
        return {key: row["texts"].get(key) or self._text(row, key) for key in self.shown}

    def _text(self, row: Row, key: str) -> str:
        if key == "lost" and row[key] is not None:
            return f"{row[key]:.0%}"
        if key in self.numbers:
            return estimate(row[key], row.get(f"{key}_ci"))
        return f"{row[key]:,}" if key in self.counts else row[key] or "–"

    def frame(self, rows: Sequence[Row]) -> pl.DataFrame:
        """Return the table in full."""
        kinds = (self.names, str), (self.counts, int), (self.numbers, float), (self.verdicts, str)
        schema = {key: kind for keys, kind in kinds for key in keys}
        frame = pl.DataFrame({key: [row[key] for row in rows] for key in schema}, schema=schema)
        return frame.select(pl.exclude(self.appended), *self.appended)


SUMMARY = Columns(
    "Means over seeds, with 95% intervals.",
    ("problem", "agent", "delay"),
    ("length", "seeds"),
    (
        *("regret", "regret_ci", "final", "final_ci", "optimum"),
        *("seconds", "cpu_seconds", "mean_delay", "lost"),
    ),
    appended=("cpu_seconds",),
)
DIFFERENCES = Columns(
    "Each difference is agent minus versus, paired by seed, with its 95% interval.",
    ("problem", "delay", "agent", "versus", "measure"),
    ("seeds",),
    ("difference", "difference_ci"),
    ("better",),
)
_RUNS = Columns(
    "",
    ("problem", "agent", "delay"),
    ("length", "seed"),
    ("final", "score", "regret", "seconds", "cpu_seconds"),
)


def summary(problem: Problem) -> list[Row]:
    """Return a row for each cell."""
    return [
        cell.row() | {"mean_delay": mean_delay([cell]), "lost": _lost(cell), "texts": texts}
        for cell, texts in zip(problem.cells, scores(problem.cells), strict=True)
    ]


def differences(problem: Problem) -> list[Row]:
    """Return a row for each pair of agents that is compared."""
    return [
        asdict(pair)
        | {"problem": problem.name, "better": pair.better, "texts": {"better": pair.verdict}}
        for cells in problem.delays.values()
        for pair in compare(cells, problem.exact)
    ]


def files(problems: Sequence[Problem], notes: Sequence[str] = ()) -> dict[str, bytes]:
    """Return both tables as CSV and as LaTeX, where `notes` follow the legend."""
    made = {}
    for columns, rows_of in (SUMMARY, summary), (DIFFERENCES, differences):
        rows = [rows_of(problem) for problem in problems]
        layout = arrange([[columns.texts(row) for row in its] for its in rows], columns.shown)
        made[f"{rows_of.__name__}.csv"] = to_csv(
            columns.frame([row for its in rows for row in its])
        )
        legend = " ".join([columns.legend, *notes])
        made[f"{rows_of.__name__}.tex"] = latex.table(layout, legend).encode()
    return made


def runs_file(scales: Sequence[Scale]) -> dict[str, bytes]:
    """Return `seeds.csv`, with a row for each run, from which every mean can be recomputed."""
    rows: list[Row] = [
        {
            "problem": cell.problem,
            "agent": cell.agent,
            "delay": cell.delay,
            "length": scale.problem.length,
            "seed": trace.seed,
            "final": trace.final,
            "score": None if scale.flat else float(scale.scores(np.array(trace.final))),
            "regret": None if trace.regret is None else float(trace.regret[-1]),
            "seconds": trace.seconds,
            "cpu_seconds": trace.cpu_seconds,
        }
        for scale in scales
        for cell in scale.problem.cells
        for trace in cell.traces
    ]
    return {"seeds.csv": to_csv(_RUNS.frame(rows))}


def final_texts(cell: Cell) -> dict[int, str]:
    """Return each seed's `final` as text, with digits enough to show how the seeds differ."""
    spread = float(np.std([trace.final for trace in cell.traces]))
    half = min(spread, cell.final_ci or 0)
    return {trace.seed: estimate(trace.final, half).partition(" ±")[0] for trace in cell.traces}


def mean_delay(cells: Sequence[Cell]) -> float | None:
    """Return the mean delay of the feedback that arrives, if any does."""
    means = [one.mean_delay for cell in cells for one in cell.traces if one.mean_delay is not None]
    return fmean(means) if means else None


def _lost(cell: Cell) -> float | None:
    delays = np.concatenate([trace.delays for trace in cell.traces])
    return float(np.isinf(delays).mean()) if len(delays) else None
