"""Reading a folder back."""

from pathlib import Path

from belated.core.errors import BelatedError
from belated.lab.folder import manifest, runs
from belated.lab.runs.cell import Cell

_UNFINISHED = "not run yet, or its file is damaged; repeat the run's command"


def read(folder: Path) -> tuple[list[Cell], dict[str, str]]:
    """Return the cells of a folder's study as far as it has come, and its library versions."""
    study, cells = manifest.read(folder), []
    for row in study.cells:
        found = {
            seed: runs.read(folder, key) for seed, key in zip(row.seeds, row.keys, strict=False)
        }
        cell = Cell(
            row.problem,
            row.agent,
            row.delay,
            row.unit,
            tuple(trace for trace in found.values() if trace),
            row.resolved.get("agent", {}).get("options", {}),
            {seed: row.failures.get(seed, _UNFINISHED) for seed in found if not found[seed]},
            row.tuning,
        )
        cells.append(cell)
    if not any(cell.traces for cell in cells):
        raise BelatedError(f"{str(folder)!r} has no finished run; repeat the run's command")
    return cells, study.libraries
