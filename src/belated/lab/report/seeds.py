"""Each run's own numbers, from which the report's means and intervals can be worked out again."""

from collections.abc import Sequence

import numpy as np

from belated.core.csv import to_csv
from belated.display.table import estimate
from belated.lab.report.suite import Scale
from belated.lab.report.tables import Columns, Row
from belated.lab.runs.cell import Cell

_SEEDS = Columns(
    "",
    ("problem", "agent", "delay"),
    ("length", "seed"),
    ("final", "score", "regret", "seconds", "cpu_seconds"),
)


def files(scales: Sequence[Scale]) -> dict[str, bytes]:
    """Return a row for each run as CSV."""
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
    return {"seeds.csv": to_csv(_SEEDS.frame(rows))}


def finals(cell: Cell) -> dict[int, str]:
    """Return each seed's `final` as text, with digits enough to show how the seeds differ."""
    spread = float(np.std([trace.final for trace in cell.traces]))
    half = min(spread, cell.final_ci or 0)
    return {trace.seed: estimate(trace.final, half).partition(" ±")[0] for trace in cell.traces}
