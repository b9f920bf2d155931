"""Writing a study to a result folder, which one study at a time may do."""

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import filelock
import polars as pl

from belated.core.errors import BelatedError
from belated.core.files import DRAFTS
from belated.core.registry import label
from belated.display.warning import warn
from belated.lab import report_page
from belated.lab.folder.keys import OutputFiles, RunKeys
from belated.lab.folder.storage import (
    MANIFEST,
    RUN_FILES,
    RUNS,
    Manifest,
    ManifestCell,
    library_versions,
    read_manifest,
    read_run,
    write_frame,
    write_manifest,
    write_run,
)
from belated.lab.runs.cell import Cell
from belated.lab.runs.grid import PlannedCell
from belated.lab.runs.trace import Trace

_TABLES = ("summary", "curves")
TUNING = "tuning"  # the subfolder for the runs of an experiment file's [tune]
_LOCK = ".belated-lock"
_IGNORED = {".DS_Store", "Thumbs.db", "desktop.ini", "lost+found", ".gitkeep", ".gitignore"}


class FolderWriter:
    """Saves the runs of one study. A run is identified by its cell's number and its seed."""

    def __init__(
        self, folder: Path, entries: Sequence[PlannedCell], seeds: list[int], outputs: OutputFiles
    ) -> None:
        earlier = read_manifest(folder) if (folder / MANIFEST).exists() else None
        written = earlier.outputs if earlier else {}
        outputs.record(written)
        self._folder, self._outputs, self._keys = folder, outputs, RunKeys(folder, written)
        self._specs = [[*map(label, entry.given.values())] for entry in entries]
        rows = [
            _manifest_cell(entry, seeds, self._keys.for_seeds(entry, seeds)) for entry in entries
        ]
        self._manifest = Manifest(libraries=library_versions(), cells=rows, outputs=written)
        if earlier:
            _warn_of_changes(folder, earlier, self._manifest)
        same = earlier is not None and _keys_by_cell(earlier) == _keys_by_cell(self._manifest)
        self._report_is_old = not same and report_page.mark_outdated(folder)
        write_manifest(folder, self._manifest)
        for name in _TABLES:  # they would describe the earlier study
            (folder / f"{name}.parquet").unlink(missing_ok=True)

    def saved_runs(self) -> dict[tuple[int, int], Trace]:
        """Return the runs that the folder already holds."""
        return {
            (number, seed): trace
            for number, row in enumerate(self._manifest.cells)
            for seed, key in zip(row.seeds, row.keys, strict=True)
            if (trace := read_run(self._folder, key))
        }

    def count_saved(self) -> int:
        """Return how many of the study's runs have a file, without reading any."""
        stored = {path.stem for path in (self._folder / RUNS).glob(RUN_FILES)}
        return sum(key in stored for row in self._manifest.cells for key in row.keys)

    def save(self, number: int, trace: Trace) -> None:
        """Save a run."""
        row = self._manifest.cells[number]
        if self._outputs.record(self._manifest.outputs, self._specs[number]):
            write_manifest(self._folder, self._manifest)
        # A report may have been written while the study runs.
        self._report_is_old = report_page.mark_outdated(self._folder)
        key = row.keys[bisect_left(row.seeds, trace.seed)]
        write_run(self._folder, key, trace, self._manifest.libraries)

    def finish(self, cells: Sequence[Cell], tables: Sequence[pl.DataFrame]) -> None:
        """Record why runs failed, and write the summary and curves for other tools to read."""
        for row, cell in zip(self._manifest.cells, cells, strict=True):
            row.failures = cell.failures
        write_manifest(self._folder, self._manifest)
        for name, table in zip(_TABLES, tables, strict=False):
            write_frame(self._folder / f"{name}.parquet", table)
        if self._report_is_old:
            warn(
                f"{str(self._folder / report_page.NAME)!r} is now older than its study; "
                "run 'belated report' on the folder to write it again"
            )
        if changed := self._keys.changed_files():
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


def _keys_by_cell(study: Manifest) -> list[tuple[str, str, str, list[str]]]:
    return [(row.problem, row.agent, row.delay, row.keys) for row in study.cells]


def _named_runs(study: Manifest) -> set[tuple[str, str, str, int]]:
    return {(row.problem, row.agent, row.delay, seed) for row in study.cells for seed in row.seeds}


def _manifest_cell(entry: PlannedCell, seeds: list[int], keys: list[str]) -> ManifestCell:
    cell = entry.cell
    return ManifestCell(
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


def check_folder(folder: Path) -> None:
    """Raise unless a folder is new, is empty, or holds results."""
    with _os_errors_explained(folder):
        names = {path.name for path in folder.iterdir()} if folder.exists() else set()
        has_runs = any((folder / RUNS).glob(RUN_FILES))
        has_runs |= (folder / TUNING / _LOCK).exists() or (folder / TUNING / MANIFEST).exists()
    if MANIFEST in names:
        read_manifest(folder)
    elif (others := names - _IGNORED) and _LOCK not in names and not has_runs:
        raise BelatedError(
            f"{str(folder)!r} holds something else, such as {min(others)!r}; "
            "give a new or empty folder, or one of results"
        )


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    """Keep other studies out of a folder. The system lifts the lock if this process is killed."""
    with _os_errors_explained(folder):
        folder.mkdir(parents=True, exist_ok=True)
        try:
            held = filelock.FileLock(folder / _LOCK).acquire(blocking=False)
        except filelock.Timeout:
            raise BelatedError(
                f"another run is writing to {str(folder)!r}; wait for it, or give another folder"
            ) from None
    with held:
        with _os_errors_explained(folder):
            (folder / RUNS).mkdir(exist_ok=True)
            for draft in (folder / RUNS).glob(DRAFTS):  # left by a kill
                draft.unlink()
        yield


@contextmanager
def _os_errors_explained(folder: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise BelatedError(
            f"cannot keep results in {str(folder)!r} ({error.strerror}); "
            "give a folder that is writable and has room"
        ) from None
