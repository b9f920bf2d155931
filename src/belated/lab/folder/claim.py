"""Taking a folder for one study's results."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import filelock

from belated.core.errors import BelatedError
from belated.core.files import DRAFTS
from belated.lab.folder import manifest, runs

TUNING = "tuning"  # the folder, within a study's, of the runs that its file's [tune] plays first
_LOCK = ".belated-lock"
_LITTER = {".DS_Store", "Thumbs.db", "desktop.ini", "lost+found", ".gitkeep", ".gitignore"}


def check(folder: Path) -> None:
    """Refuse a folder that holds something else."""
    with _explained(folder):
        names = {path.name for path in folder.iterdir()} if folder.exists() else set()
        has_runs = any((folder / runs.FOLDER).glob(runs.PATTERN))
        has_runs |= (folder / TUNING / _LOCK).exists() or (folder / TUNING / manifest.NAME).exists()
    if manifest.NAME in names:
        manifest.read(folder)
    elif (others := names - _LITTER) and _LOCK not in names and not has_runs:
        raise BelatedError(
            f"{str(folder)!r} holds something else, such as {min(others)!r}; "
            "give a new or empty folder, or one of results"
        )


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    """Keep other studies out of a folder. The system lifts the lock if this process is killed."""
    with _explained(folder):
        folder.mkdir(parents=True, exist_ok=True)
        try:
            held = filelock.FileLock(folder / _LOCK).acquire(blocking=False)
        except filelock.Timeout:
            raise BelatedError(
                f"another run is writing to {str(folder)!r}; wait for it, or give another folder"
            ) from None
    with held:
        with _explained(folder):
            (folder / runs.FOLDER).mkdir(exist_ok=True)
            for draft in (folder / runs.FOLDER).glob(DRAFTS):  # left by a kill
                draft.unlink()
        yield


@contextmanager
def _explained(folder: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise BelatedError(
            f"cannot keep results in {str(folder)!r} ({error.strerror}); "
            "give a folder that is writable and has room"
        ) from None
