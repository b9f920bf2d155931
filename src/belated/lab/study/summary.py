"""The table that `belated run` prints."""

from collections.abc import Sequence

from belated.display.table import render
from belated.lab.runs.cell import Cell, scores, tunings

_HEADER = ["problem", "agent", "delay", "length", "optimum", "final", "regret", "seconds", "cpu"]


def table(cells: Sequence[Cell]) -> str:
    """Return one row for each cell, then notes on the columns and a line for each tuned agent."""
    rows = []
    for cell, texts in zip(cells, scores(cells), strict=True):
        row = cell.row()
        rows.append(
            [
                *(row[key] for key in ("problem", "agent", "delay")),
                f"{row['length']:,}",
                *(texts[key] for key in ("optimum", "final", "regret")),
                f"{row['seconds']:.2f}",
                "–" if row["cpu_seconds"] is None else f"{row['cpu_seconds']:.2f}",
            ]
        )
    fewest, most = (pick(len(cell.traces) for cell in cells) for pick in (min, max))
    seeds = most if fewest == most else f"{fewest} to {most}"
    method = f"Means of {seeds} seeds ± 95% intervals." if most > 1 else "One seed."
    lines = [
        render(_HEADER, rows, left=3),
        f"{method} Final is the mean value over the last tenth.",
        "Regret is the total shortfall from the optimum, so lower is better.",
    ]
    return "\n".join([*lines, *(_tuned(*one) for one in tunings(cells).items())])


def _tuned(agent: str, tuning: dict[str, str]) -> str:
    line = (
        f"{agent} was tuned over {tuning['options']} on {tuning['seeds']} ({tuning['budget']}): "
        f"{tuning['chosen']} had the {tuning['criterion']}."
    )
    return "".join(letter if letter.isprintable() else repr(letter)[1:-1] for letter in line)
