"""The table that `belated run` prints."""

from collections.abc import Sequence

from belated.display.table import render
from belated.lab.runs.cell import Cell, scores


def table(cells: Sequence[Cell]) -> str:
    """Return one row for each cell."""
    rows = []
    for cell, texts in zip(cells, scores(cells), strict=True):
        row = cell.row()
        rows.append(
            [
                *(row[key] for key in ("problem", "agent", "delay")),
                f"{row['length']:,}",
                *(texts[key] for key in ("optimum", "final", "regret")),
                f"{row['seconds']:.2f}",
            ]
        )
    header = ["problem", "agent", "delay", "length", "optimum", "final", "regret", "seconds"]
    fewest, most = (pick(len(cell.traces) for cell in cells) for pick in (min, max))
    seeds = most if fewest == most else f"{fewest} to {most}"
    method = f"Means of {seeds} seeds ± 95% intervals." if most > 1 else "One seed."
    return f"{render(header, rows, left=3)}\n{method} Final is the mean value over the last tenth."
