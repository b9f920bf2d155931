"""Writing a file so that a crash leaves either the old one or the new one."""

import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from belated.core.errors import BelatedError, quote

StrPath = str | os.PathLike[str]
DRAFTS = ".belated-*.part"
_DESCRIPTORS = "/proc/self/fd"


@contextmanager
def atomically(path: StrPath) -> Iterator[BinaryIO]:
    """Open a file for writing that takes the place of `path` only once it is whole.

    Where the system allows, it has no name until then, so that a kill leaves nothing behind.
    """
    if not isinstance(path, str | os.PathLike):
        raise BelatedError(f"cannot write to {quote(path)}; give the path of a file")
    target = Path(path).resolve()
    draft = target.parent / DRAFTS.replace("*", secrets.token_hex(8))
    try:
        with (unnamed := _unnamed(target.parent)) or draft.open("xb") as file:
            place = Path(f"{_DESCRIPTORS}/{file.fileno()}") if unnamed else draft
            with suppress(OSError):  # a file that is replaced keeps its permissions
                place.chmod(target.stat().st_mode)
            yield file
            file.flush()
            os.fsync(file.fileno())
            if unnamed:  # with a descriptor, Python calls linkat, which follows the link
                os.link(place, draft, src_dir_fd=file.fileno())
        draft.replace(target)
    except OSError as error:
        raise BelatedError(
            f"cannot write {str(path)!r} ({error.strerror or error}); "
            "choose a file in a folder that exists, is writable and has room"
        ) from None
    finally:
        with suppress(OSError):
            draft.unlink()


def _unnamed(folder: Path) -> BinaryIO | None:
    if hasattr(os, "O_TMPFILE") and Path(_DESCRIPTORS).is_dir():
        with suppress(OSError):  # not every file system has them
            return os.fdopen(os.open(folder, os.O_TMPFILE | os.O_WRONLY, 0o666), "wb")
    return None
