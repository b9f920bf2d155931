"""An export, fetched into a file that appears only once it is whole."""

import os
from pathlib import Path

from belated.core.errors import BelatedError, quote
from belated.core.files import StrPath, atomically
from belated.live.client.connection import Connection

_SQLITE = b"SQLite format 3\0"  # how every SQLite file starts


def export(connection: Connection, path: StrPath) -> int:
    """Write the file, and return the number of rows."""
    suffix = Path(path).suffix.lower() if isinstance(path, str | os.PathLike) else ""
    if suffix not in (".parquet", ".csv"):
        raise BelatedError(f"cannot export to {quote(str(path))}; end its name in .parquet or .csv")
    with atomically(path) as file:
        if Path(path).exists() and not _replaceable(Path(path)):
            raise BelatedError(f"{str(path)!r} is a database or not a file; export to another")
        call = connection.call(is_long=True)
        reply = connection.send(call, "GET", f"/export?format={suffix[1:]}", sink=file)
        if not (rows := reply.headers.get("belated-rows", "")).isdecimal():
            raise reply.foreign()
        return int(rows)


def _replaceable(path: Path) -> bool:
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return file.read(len(_SQLITE)) != _SQLITE
