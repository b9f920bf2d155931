"""Saved agents: a nested dictionary of arrays and plain values, in a versioned `.npz` file."""

import hashlib
import json
import zipfile
from collections.abc import Mapping
from typing import Any

import numpy as np

from belated.core import memory
from belated.core.errors import BelatedError
from belated.core.files import StrPath, atomically

FORMAT = "belated-agent"
VERSION = 2  # 2 adds keys, and an agent starts any that a file lacks at its default

Snapshot = dict[str, Any]


def save(path: StrPath, kind: str, snapshot: Snapshot) -> None:
    """Write a snapshot atomically. Its arrays are members of the file, and the rest is JSON."""
    with atomically(path) as file:
        np.savez_compressed(file, **_members(kind, snapshot))


def _members(kind: str, snapshot: Snapshot) -> dict[str, Any]:
    arrays: dict[str, Any] = {}

    def set_aside(value: Any) -> Any:
        if isinstance(value, np.generic):
            return value.item()
        if np.asarray(value).dtype.hasobject:  # NumPy would pickle it
            raise TypeError(f"a snapshot cannot hold a {type(value).__name__} of objects")
        name = f"array{len(arrays)}"
        arrays[name] = value
        return {"$array": name}

    body = json.dumps({"kind": kind, "snapshot": snapshot}, default=set_aside)
    header = {"format": FORMAT, "version": VERSION, "body": body, "sha256": _digest(body, arrays)}
    text = np.frombuffer(json.dumps(header).encode(), dtype=np.uint8)
    return {"header": text} | arrays


def load(path: StrPath) -> tuple[str, Snapshot]:
    """Return the kind and the snapshot that `save` wrote."""
    return _unpacked(read_arrays(path), path)


def _unpacked(arrays: dict[str, Any], path: StrPath) -> tuple[str, Snapshot]:
    try:
        header = json.loads(arrays.pop("header").tobytes())
        ours, newer = header["format"] == FORMAT, header["version"] > VERSION
    except (KeyError, TypeError, ValueError):
        ours = newer = False
    if not ours:
        raise BelatedError(f"{str(path)!r} is not a saved agent; give a file that save() wrote")
    if newer:
        raise BelatedError(
            f"{str(path)!r} has format version {header['version']}, newer than the {VERSION} "
            "that this Belated reads; upgrade Belated"
        )
    # Kernels trust the shapes and indices that they are given, so no altered file may reach them.
    if header.get("sha256") != _digest(str(header.get("body")), arrays):
        raise BelatedError(f"{str(path)!r} is corrupt: it changed after saving; restore a copy")
    body = json.loads(
        header["body"], object_hook=lambda item: arrays.get(item.get("$array", ""), item)
    )
    return body["kind"], body["snapshot"]


def read_arrays(path: StrPath) -> dict[str, Any]:
    """Return every array of an `.npz` file. Nothing is unpickled."""
    try:
        with zipfile.ZipFile(path) as members:
            size = sum(member.file_size for member in members.infolist())
        memory.require(size / 8, f"the arrays of {str(path)!r}", "use a smaller file")
        with np.load(path, allow_pickle=False) as arrays:
            return {name: np.asarray(array) for name, array in arrays.items()}
    except BelatedError:
        raise
    except (FileNotFoundError, IsADirectoryError, PermissionError) as error:
        raise BelatedError(
            f"cannot read {str(path)!r} ({error.strerror}); check the path"
        ) from None
    except Exception as error:  # zipfile, zlib and NumPy each have errors of their own
        raise BelatedError(
            f"{str(path)!r} is corrupt, or not an .npz file of plain arrays ({error}); "
            "restore a copy, or write it again"
        ) from None


def _digest(body: str, arrays: Mapping[str, Any]) -> str:
    digest = hashlib.sha256(body.encode())
    for name, array in sorted(arrays.items()):
        digest.update(f"{name} {array.dtype.str} {array.shape}".encode())
        digest.update(np.ascontiguousarray(array).data)
    return digest.hexdigest()
