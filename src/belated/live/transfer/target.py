"""The file that an export goes to, whether a learner writes it or a client downloads it."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, BinaryIO

from belated.core.errors import BelatedError, quote
from belated.core.files import StrPath, atomically

_SQLITE = b"SQLite format 3\0"  # how every SQLite file starts


@contextmanager
def opened(path: StrPath) -> Iterator[BinaryIO]:
    """Yield a file that replaces the path once it is complete. It never replaces a database."""
    with atomically(path) as file:
        if Path(path).exists() and (is_database(path) or not Path(path).is_file()):
            raise BelatedError(f"{str(path)!r} is a database or not a file; export to another")
        yield file


def suffix_of(path: Any) -> str:
    """Return the suffix that says which format to write."""
    suffix = (
        Path(path).suffix.lower() if isinstance(path, str) or hasattr(path, "__fspath__") else ""
    )
    if suffix not in (".parquet", ".csv"):
        raise BelatedError(f"cannot export to {quote(str(path))}; end its name in .parquet or .csv")
    return suffix


def is_database(path: StrPath) -> bool:
    """Say whether a path is that of a SQLite file."""
    if not Path(path).is_file():
        return False
    with Path(path).open("rb") as file:
        return file.read(len(_SQLITE)) == _SQLITE
