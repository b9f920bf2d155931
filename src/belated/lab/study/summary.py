"""The table that `belated run` prints."""

from collections.abc import Sequence

from belated.display.table import estimate, render
from belated.lab.runs.cell import Cell


def table(cells: Sequence[Cell]) -> str:
    """Return one row for each cell."""
    rows = []
    for cell in cells:
        row = cell.row()
        rows.append(
            [
                *(row[key] for key in ("problem", "agent", "delay")),
                f"{row['length']:,}",
                estimate(row["optimum"]),
                estimate(row["final"], cell.final_ci),
                estimate(row["regret"], row["regret_ci"]),
                f"{row['seconds']:.2f}",
            ]
        )
    header = ["problem", "agent", "delay", "length", "optimum", "final", "regret", "seconds"]
    fewest, most = (pick(len(cell.traces) for cell in cells) for pick in (min, max))
    seeds = most if fewest == most else f"{fewest} to {most}"
    method = f"Means of {seeds} seeds ± 95% intervals." if most > 1 else "One seed."
    return f"{render(header, rows, left=3)}\n{method} Final is the mean value over the last tenth."
