"""Packs a call with the user's modules and data files, and unpacks and runs it on a worker.

Ray's `runtime_env` cannot do this: it uploads local files only when the driver connects, before
any call has named them.
"""

import hashlib
import importlib
import io
import os
import pickle
import re
import sys
import tempfile
import traceback
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import cache
from pathlib import Path, PurePath
from typing import Any, NamedTuple

import cloudpickle

from belated.core.errors import BelatedError
from belated.parallel import dependencies

Call = tuple[Callable[..., object], tuple[object, ...], dict[str, object]]

LARGEST_BUNDLE = 2**30  # bytes: each worker holds a bundle in memory, and keeps a copy on disk

_unpacked: set[int] = set()  # on a worker, which Ray never shares between drivers


class Bundle(NamedTuple):
    """One of the user's modules or data files, by the paths that it takes in a worker's folder."""

    number: int
    files: dict[str, bytes]


class _CallerPaths(NamedTuple):
    """The working folder, import path and home that a `local` worker takes from the caller."""

    folder: str
    path: list[str]
    home: dict[str, str]


def pack_for_local(call: Call) -> tuple[bytes, list[int]]:
    """Pack a call for a worker on this machine, which finds files where the caller does."""
    home = {}
    with suppress(RuntimeError):  # the caller has none
        home = dict.fromkeys(("HOME", "USERPROFILE"), str(Path.home()))
    return _pickled_call(_CallerPaths(str(Path.cwd()), import_path(), home), call, {}), []


def import_path() -> list[str]:
    """Return `sys.path` as a process in another folder needs it."""
    return [str(Path(entry).absolute()) for entry in sys.path]


class Packer:
    """Packs calls for workers that share no disk with us, and sends each file once."""

    def __init__(self, send: Callable[[Bundle], None]) -> None:
        self._send = send
        self._numbers: dict[tuple[str, Path], int] = {}

    def pack(self, call: Call) -> tuple[bytes, list[int]]:
        """Return the pickled call, and the numbers of the bundles that it needs."""
        pickled = _pickled_call(None, call, {})
        function, args, kwargs = call
        needs = dependencies.find(function, *args, *kwargs.values())
        moved = {typed: _path_on_worker(typed) for typed in needs.files if _is_outside(typed)}
        places = [(moved.get(typed, typed), path) for typed, path in needs.files.items()]
        places += [
            (name if path.is_dir() else name + path.suffix, path)
            for name, path in needs.modules.items()
        ]
        for place in places:
            if place not in self._numbers:
                self._send(Bundle(len(self._numbers), _read(*place)))
                self._numbers[place] = len(self._numbers)
        numbers = [self._numbers[place] for place in places]
        return _pickled_call(None, call, moved) if moved else pickled, numbers


def _is_outside(typed: str) -> bool:
    """Return whether a path leads out of the working folder, where a worker must not write."""
    path = PurePath(typed)
    return bool(path.anchor) or ".." in path.parts or typed.startswith("~")


def _path_on_worker(typed: str) -> str:
    return f"sent-{hashlib.sha256(os.fsencode(typed)).hexdigest()[:12]}/{PurePath(typed).name}"


def _read(place: str, path: Path) -> dict[str, bytes]:
    try:
        files = {place: path}
        if path.is_dir():
            files = {
                f"{place}/{one.relative_to(path).as_posix()}": one for one in _visible_files(path)
            }
        if (size := sum(one.stat().st_size for one in files.values())) > LARGEST_BUNDLE:
            raise BelatedError(
                f"{path} holds {size / 2**30:.1f} GiB, and at most {LARGEST_BUNDLE / 2**30:g} GiB "
                "is sent to Ray workers; make it smaller, or install it on every node"
            )
        return {name: one.read_bytes() for name, one in files.items()}
    except OSError as error:
        raise BelatedError(
            f"cannot send {error.filename} to the Ray workers ({error.strerror}); make it readable"
        ) from None


def _visible_files(folder: Path) -> Iterable[Path]:
    for entry in folder.iterdir():
        if entry.name.startswith(".") or entry.name == "__pycache__":
            continue
        if entry.is_dir():
            yield from _visible_files(entry)
        elif entry.is_file():
            yield entry


def _pickled_call(caller: _CallerPaths | None, call: Call, moved: dict[str, str]) -> bytes:
    stream = io.BytesIO()
    pickle.dump(caller, stream)
    try:
        (_Redirector(stream, moved) if moved else cloudpickle.Pickler(stream)).dump(call)
    except (TypeError, pickle.PicklingError) as error:
        raise BelatedError(
            f"the task cannot be sent to Ray ({error}); give a function that builds the object"
        ) from None
    return stream.getvalue()


class _Redirector(cloudpickle.Pickler):  # type: ignore[misc]
    """Pickles each spec or path that names a moved file with the file's path on the worker."""

    def __init__(self, stream: io.BytesIO, moved: dict[str, str]) -> None:
        super().__init__(stream)
        self._moved = moved
        paths = "|".join(map(re.escape, sorted(moved, key=len, reverse=True)))
        self._whole_part = re.compile(rf"(?<![^:,=])\s*({paths})(?=\s*([:,]|$))")

    def persistent_id(self, value: object) -> object:
        if not isinstance(value, str | PurePath):
            return None
        text, count = self._whole_part.subn(lambda found: self._moved[found[1]], str(value))
        return type(value)(text) if count else None


class _Unpickler(pickle.Unpickler):
    def persistent_load(self, moved: Any) -> Any:
        """Return a spec or path that was rewritten to name its file's copy."""
        return moved


def run_packed(
    call: bytes, bundles: dict[int, Any], fetch: Callable[[Any], dict[str, bytes]], prefix: str
) -> tuple[bool, bytes]:
    """Run a packed call on a worker. Return whether it raised, and its pickled error or result.

    `fetch` gets a bundle's files from its reference in `bundles`. `prefix` starts the name of the
    worker's temporary folder.
    """
    try:
        stream = io.BytesIO(call)
        if caller := pickle.load(stream):
            _enter(caller)
        else:
            os.chdir(_worker_folder(prefix))
            _unpack(bundles, fetch)
        try:
            function, args, kwargs = _Unpickler(stream).load()
        except ImportError as error:
            raise BelatedError(
                f"a Ray worker cannot load the task ({error}); install that on every node"
            ) from None
        return False, cloudpickle.dumps(function(*args, **kwargs))
    except BaseException as error:
        return True, _pickled_error(error)


def _enter(caller: _CallerPaths) -> None:
    os.chdir(caller.folder)
    os.environ.update(caller.home)
    sys.path.extend(entry for entry in caller.path if entry not in sys.path)


def _unpack(bundles: dict[int, Any], fetch: Callable[[Any], dict[str, bytes]]) -> None:
    for number in bundles.keys() - _unpacked:
        for name, content in fetch(bundles[number]).items():
            Path(name).parent.mkdir(parents=True, exist_ok=True)
            Path(name).write_bytes(content)
        _unpacked.add(number)
        importlib.invalidate_caches()


@cache
def _worker_folder(prefix: str) -> str:
    folder = tempfile.mkdtemp(prefix=prefix)
    sys.path.insert(0, folder)
    return folder


def _pickled_error(error: BaseException) -> bytes:
    """Pickle an exception, with the traceback that pickling drops as a note."""
    note = "On the Ray worker:\n" + "".join(traceback.format_exception(error)).rstrip()
    try:
        error = pickle.loads(cloudpickle.dumps(error))
    except Exception:  # it holds a lock, say, or its class takes other arguments than it keeps
        error = RuntimeError(f"{type(error).__name__}: {error}")
    if not isinstance(error, BelatedError):
        error.add_note(note)
    pickled: bytes = cloudpickle.dumps(error)
    return pickled
