"""A folder while a study writes to it."""

from bisect import bisect_left
from collections.abc import Sequence
from pathlib import Path

import polars as pl

from belated.core.registry import label
from belated.display.warning import warn
from belated.lab.folder import manifest, outdated, runs
from belated.lab.folder.keys import Keys
from belated.lab.folder.manifest import Manifest, Row
from belated.lab.folder.outputs import Outputs
from belated.lab.runs.cell import Cell
from belated.lab.runs.grid import Entry
from belated.lab.runs.trace import Trace

_TABLES = ("summary", "curves")


class Writer:
    """Keeps the runs of one study, each known by its entry's number and its seed."""

    def __init__(
        self, folder: Path, entries: Sequence[Entry], seeds: list[int], outputs: Outputs
    ) -> None:
        earlier = manifest.read(folder) if (folder / manifest.NAME).exists() else None
        written = earlier.outputs if earlier else {}
        outputs.note(written)
        self._folder, self._outputs, self._keys = folder, outputs, Keys(folder, written)
        self._specs = [[*map(label, entry.given.values())] for entry in entries]
        rows = [_row(entry, seeds, self._keys.of(entry, seeds)) for entry in entries]
        self._manifest = Manifest(libraries=manifest.libraries(), cells=rows, outputs=written)
        if earlier:
            _warn_of_changes(folder, earlier, self._manifest)
        same = earlier is not None and _contents(earlier) == _contents(self._manifest)
        self._report_is_old = not same and outdated.mark(folder)
        manifest.write(folder, self._manifest)
        for name in _TABLES:  # they would describe the earlier study
            (folder / f"{name}.parquet").unlink(missing_ok=True)

    def finished(self) -> dict[tuple[int, int], Trace]:
        """Return the runs that the folder already holds."""
        return {
            (number, seed): trace
            for number, row in enumerate(self._manifest.cells)
            for seed, key in zip(row.seeds, row.keys, strict=True)
            if (trace := runs.read(self._folder, key))
        }

    def keep(self, number: int, trace: Trace) -> None:
        """Save a run."""
        row = self._manifest.cells[number]
        if self._outputs.note(self._manifest.outputs, self._specs[number]):
            manifest.write(self._folder, self._manifest)
        self._report_is_old = outdated.mark(self._folder)  # one may be written mid-study
        key = row.keys[bisect_left(row.seeds, trace.seed)]
        runs.write(self._folder, key, trace, self._manifest.libraries)

    def conclude(self, cells: Sequence[Cell], tables: Sequence[pl.DataFrame]) -> None:
        """Record why runs failed, and write the summary and curves for other tools to read."""
        for row, cell in zip(self._manifest.cells, cells, strict=True):
            row.failures = cell.failures
        manifest.write(self._folder, self._manifest)
        for name, table in zip(_TABLES, tables, strict=False):
            runs.write_frame(self._folder / f"{name}.parquet", table)
        if self._report_is_old:
            warn(
                f"{str(self._folder / outdated.PAGE)!r} is now older than its study; "
                "run 'belated report' on the folder to write it again"
            )
        if changed := self._keys.changed():
            warn(
                f"{str(changed[0])!r} changed during the study, so its runs will be played again; "
                "if the runs write it, as a log, delete it before the next study"
            )


def _warn_of_changes(folder: Path, earlier: Manifest, now: Manifest) -> None:
    version = earlier.libraries.get("belated")
    if version != now.libraries["belated"]:
        warn(
            f"{str(folder)!r} was written by Belated {version}, whose numbers may differ, so its "
            "runs are played again; they are kept, and that version reuses them"
        )
    elif _named_runs(earlier) - _named_runs(now):
        warn(
            f"{str(folder)!r} has runs that this study does not name; they are kept for reuse, "
            "and are in its results only when a study names them again"
        )


def _contents(study: Manifest) -> list[tuple[str, str, str, list[str]]]:
    return [(row.problem, row.agent, row.delay, row.keys) for row in study.cells]


def _named_runs(study: Manifest) -> set[tuple[str, str, str, int]]:
    return {(row.problem, row.agent, row.delay, seed) for row in study.cells for seed in row.seeds}


def _row(entry: Entry, seeds: list[int], keys: list[str]) -> Row:
    cell = entry.cell
    return Row(
        problem=cell.problem,
        agent=cell.agent,
        delay=cell.delay,
        unit=cell.unit,
        length=entry.job.length,
        resolved=entry.resolved,
        seeds=seeds,
        keys=keys,
        tuning=cell.tuning,
    )
