"""Where a report goes. It replaces the last report there, and changes no other file."""

import os
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from belated.core.errors import BelatedError, quote
from belated.core.files import StrPath, atomically
from belated.lab import report_page

_MANIFEST = ".belated-report"  # the names of the files that a report wrote, one a line


@dataclass(frozen=True)
class Destination:
    """A page, and the folder of its other files."""

    page: Path
    folder: Path

    @classmethod
    def at(cls, path: StrPath) -> "Destination":
        """Make the folder now, so that a bad path is refused before the drawing and not after."""
        if not isinstance(path, str | os.PathLike) or not str(path) or "\0" in str(path):
            raise BelatedError(f"cannot write a report to {quote(path)}; name a page or a folder")
        path = Path(path)
        is_page = path.suffix.lower() == ".html"
        made = cls(path, path.parent / path.stem) if is_page else cls(path / report_page.NAME, path)
        with made._explain_errors():
            if report_page.is_foreign(made.page):
                raise _in_the_way(made.page)
            made.folder.mkdir(parents=True, exist_ok=True)
        return made

    def replace(self, page: bytes, files: Mapping[str, bytes]) -> None:
        """Write the report, and remove what is left of the last one."""
        with self._explain_errors():
            manifest = self.folder / _MANIFEST
            listed = (
                manifest.read_text("ascii", "replace").splitlines() if manifest.exists() else []
            )
            present = {path.name for path in self.folder.iterdir()}
            ours = present.intersection(listed)
            if foreign := present.intersection(files) - ours:
                raise _in_the_way(self.folder / min(foreign))
            self._record(ours.union(files))  # first, so that a crash leaves no file unclaimed
            for name, contents in files.items():
                _write(self.folder / name, contents)
            _write(self.page, page)
            for name in ours.difference(files):
                (self.folder / name).unlink(missing_ok=True)
            self._record(files)

    def _record(self, names: Iterable[str]) -> None:
        _write(self.folder / _MANIFEST, "".join(f"{name}\n" for name in sorted(names)).encode())

    @contextmanager
    def _explain_errors(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise BelatedError(
                f"cannot write the report at {str(error.filename or self.page)!r} "
                f"({error.strerror}); choose another path"
            ) from None


def _write(path: Path, contents: bytes) -> None:
    with atomically(path) as file:
        file.write(contents)


def _in_the_way(path: Path) -> BelatedError:
    return BelatedError(
        f"{str(path)!r} is in the way, and no report wrote it; move it, or choose another path"
    )
