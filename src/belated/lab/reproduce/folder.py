"""`--out`: an experiment's numbers as CSV, and its figures as PNG and PDF."""

import tempfile
from pathlib import Path

import polars as pl

from belated.core.errors import BelatedError
from belated.core.files import atomically
from belated.display.figures import save
from belated.lab.reproduce.finding import Finding


def prepare(folder: Path) -> None:
    """Make the folder, and refuse one that cannot be written to."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except OSError as error:
        raise BelatedError(
            f"cannot write to the folder {str(folder)!r} ({error.strerror or error}); "
            "give --out a folder that is writable, or that can be made"
        ) from None


def write(folder: Path, name: str, finding: Finding) -> None:
    """Write one experiment's files, in place of any that an earlier run left."""
    numbers = pl.DataFrame(finding.records(name), infer_schema_length=None).with_columns(
        interval=pl.Series([entry.interval for entry in finding.entries], dtype=pl.Float64)
    )
    with atomically(folder / f"{name}.csv") as file:
        file.write(numbers.write_csv(include_bom=True).encode())  # or Excel garbles the Greek
    for stem, figure in finding.figures.items():
        for suffix in ("png", "pdf"):
            save(figure, folder / f"{stem}.{suffix}")
