"""Open the one table in a gzip or zip file. It is unpacked as it is read, and never to disk."""

import gzip
import lzma
import re
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import IO, cast

from belated.core.errors import BelatedError
from belated.tables.names import listed
from belated.tables.sheet import MAX_BYTES, check_size

_GZIP = b"\x1f\x8b"
SIGNATURES = (_GZIP, b"PK\x03\x04", b"PK\x05\x06")  # the last is an empty zip archive's
_BLOCK_BYTES = 1 << 20
_ENCRYPTED = 0x1  # among a member's flags
# Files that operating systems add to a folder, and that publishers add to a data set.
_NOT_DATA = re.compile(
    r"(?i)(?:^|/)(?:__MACOSX/|\.[^./]|~\$|(?:thumbs\.db|desktop\.ini|_SUCCESS)$"
    r"|(?:readme|licen[cs]e)(?:\.\w+)?$)|/$"
)
# Each codec has its own error, and that of bzip2 and gzip is an `OSError`.
_DAMAGE = (zipfile.BadZipFile, zlib.error, lzma.LZMAError, EOFError, OSError, UnicodeDecodeError)


@contextmanager
def unpacked(path: str, signature: bytes, stream: IO[bytes]) -> Iterator[IO[bytes]]:
    """Yield the stream of an archive's table, after checking its size and checksum."""
    with ExitStack() as stack:
        try:
            if signature.startswith(_GZIP):
                inner = cast(IO[bytes], stack.enter_context(gzip.open(stream)))
            else:
                archive = stack.enter_context(zipfile.ZipFile(stream))
                inner = stack.enter_context(archive.open(_only_table(path, archive)))
            # A gzip file does not state its size, and counting is far quicker than parsing.
            while inner.read(_BLOCK_BYTES):
                check_size(path, inner.tell(), MAX_BYTES, "bytes when unpacked")
            inner.seek(0)
        except NotImplementedError as error:
            raise BelatedError(
                f"{path} is compressed by a method that Python lacks; unpack the table"
            ) from error
        except _DAMAGE as error:
            raise BelatedError(
                f"{path} is a damaged or unfinished archive or workbook; copy or save it again"
            ) from error
        yield inner


def _only_table(path: str, archive: zipfile.ZipFile) -> zipfile.ZipInfo:
    members = [one for one in archive.infolist() if not _NOT_DATA.search(one.filename)]
    if not members:
        raise BelatedError(f"{path} is an archive with no table in it; name another file")
    if len(members) > 1:
        raise BelatedError(
            f"{path} holds {len(members):,} files, {listed([one.filename for one in members])}; "
            "unpack it, and name one table"
        )
    [member] = members
    if member.flag_bits & _ENCRYPTED:
        raise BelatedError(f"{path} has a password; unpack it, and name the table")
    check_size(path, member.file_size, MAX_BYTES, "bytes when unpacked")
    return member
