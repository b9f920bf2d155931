"""Choose a file's reader by its first bytes, since extensions are often wrong."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import IO, Any, Protocol, TypeAlias

from belated.core.errors import BelatedError, quote
from belated.tables import archive
from belated.tables.encoding import check_decoded, check_encoding, decoded
from belated.tables.frames import read_frame
from belated.tables.jsonl import is_json_lines, read_json_lines
from belated.tables.parquet import read_parquet
from belated.tables.sheet import MAX_BYTES, Sheet, check_size
from belated.tables.text import read_text
from belated.tables.workbook import is_workbook, read_workbook

_PARQUET = b"PAR1"
_MOST_LAYERS = 2  # a gzip file in a zip archive; an archive can be made to hold itself


class Frame(Protocol):
    """A Polars or pandas frame. Belated does not depend on pandas, so cannot name its type."""

    @property
    def columns(self) -> Any: ...


Source: TypeAlias = str | os.PathLike[str] | Frame | Sequence[Mapping[str, Any]]


def read_sheet(
    source: Source,
    wanted: Sequence[str] = (),
    encoding: str | None = None,
    *,
    summaries: bool = False,
) -> Sheet:
    """Read the table in a file or frame, keeping only the `wanted` columns if any are named.

    A path is literal: never a pattern or a URL. `encoding` is that of a text file, and is detected
    if it is left out. Any fault in the source is a `BelatedError`. So is a row such as "Total",
    unless the caller will deal with the sheet's `summaries`.
    """
    sheet = _read_source(source, wanted, encoding)
    if sheet.summaries and not summaries:
        row, label = min(sheet.summaries.items())
        raise BelatedError(
            f"{sheet.path}, row {row}: {quote(label)} looks like a summary of other rows; "
            "delete the row or, if it is data, reword that cell"
        )
    return sheet


def _read_source(source: Source, wanted: Sequence[str], encoding: str | None) -> Sheet:
    check_encoding(encoding)
    if not isinstance(source, str | os.PathLike):
        return read_frame(source, wanted)
    path = os.fsdecode(source)
    file = Path(path)
    try:
        if not file.exists():
            raise BelatedError(f"there is no file {quote(path)}; check its name and folder")
        if not file.is_file():
            kind = "a folder" if file.is_dir() else "a pipe or device"
            raise BelatedError(f"{path} is {kind}; name a CSV, Excel or Parquet file")
        check_size(path, file.stat().st_size, MAX_BYTES, "bytes")
        with file.open("rb") as stream:
            return _read(path, stream, wanted, encoding, _MOST_LAYERS)
    except OSError as error:
        raise BelatedError(
            f"cannot read {quote(path)}: {error.strerror or error}; "
            "check its name and permissions, and close any program that has it open"
        ) from error


def _read(
    path: str, stream: IO[bytes], wanted: Sequence[str], encoding: str | None, layers: int
) -> Sheet:
    signature = stream.read(len(_PARQUET))
    stream.seek(0)
    if signature == _PARQUET:
        return read_parquet(path, stream, wanted)
    if is_workbook(signature, stream):
        return read_workbook(path, stream, wanted)
    if signature.startswith(archive.SIGNATURES):
        if not layers:
            raise BelatedError(f"{path} holds archives within archives; unpack the table")
        with archive.unpacked(path, signature, stream) as inner:
            return _read(path, inner, wanted, encoding, layers - 1)
    with decoded(path, stream, encoding) as text:
        sheet = (read_json_lines if is_json_lines(text) else read_text)(path, text, wanted)
    check_decoded(sheet, wanted)
    return sheet
