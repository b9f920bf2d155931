"""Choose a file's reader by its first bytes, since extensions are often wrong."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, TypeAlias

from belated.core.errors import BelatedError, quote
from belated.tables.limits import MAX_BYTES, check_size
from belated.tables.parquet import read_parquet
from belated.tables.sheet import Sheet
from belated.tables.text import read_text
from belated.tables.workbook import read_workbook

Source: TypeAlias = Any

_PARQUET = b"PAR1"
_WORKBOOKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")  # .xlsx and .ods; .xls


def read_sheet(source: Source, wanted: Sequence[str] = (), encoding: str | None = None) -> Sheet:
    """Read the table in a file, keeping only the `wanted` columns if any are named.

    The path is literal: never a pattern or a URL. Any fault in the file is a `BelatedError`.
    """
    path = str(source)
    file = Path(path)
    try:
        if not file.exists():
            raise BelatedError(f"there is no file {quote(str(path))}; check its name and folder")
        if not file.is_file():
            kind = "a folder" if file.is_dir() else "a pipe or device"
            raise BelatedError(f"{path} is {kind}; name a CSV, Excel or Parquet file")
        check_size(str(path), file.stat().st_size, MAX_BYTES, "bytes")
        with file.open("rb") as stream:
            signature = stream.read(len(_PARQUET))
        if signature == _PARQUET:
            return read_parquet(str(path), wanted)
        if signature in _WORKBOOKS:
            return read_workbook(str(path), wanted)
        return read_text(str(path), wanted)
    except OSError as error:
        raise BelatedError(
            f"cannot read {quote(str(path))}: {error.strerror or error}; "
            "check its name and permissions, and close any program that has it open"
        ) from error
