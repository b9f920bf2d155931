"""`manifest.json`: what the folder's study is, and which file holds each of its runs."""

import json
import platform
from importlib import metadata
from pathlib import Path
from typing import Annotated, Any

from pydantic import BaseModel, Field, ValidationError

import belated
from belated.core.errors import BelatedError
from belated.core.files import atomically

NAME = "manifest.json"
FORMAT = "belated-results"
VERSION = 1
_LIBRARIES = ("numpy", "numba", "scipy", "gymnasium", "polars")


class Row(BaseModel):
    """One problem, agent and delay."""

    problem: str  # as typed, as are the next two
    agent: str
    delay: str
    unit: str
    length: int
    resolved: dict[str, dict[str, Any]]  # of the problem, the agent and the delay
    seeds: list[int]
    keys: list[Annotated[str, Field(pattern="^[0-9a-f]{32}$")]]  # of each seed's run
    failures: dict[int, str] = {}  # by seed
    tuning: dict[str, Any] | None = None  # how the agent's options were chosen


class Manifest(BaseModel):
    """The latest study that was run in a folder."""

    format: str = FORMAT
    version: int = VERSION
    libraries: dict[str, str]
    cells: list[Row]
    outputs: dict[str, list[str]] = {}  # the files that a spec names, and writes rather than reads


def libraries() -> dict[str, str]:
    """Return the versions that a run's numbers may depend on."""
    ours = {"belated": belated.__version__, "python": platform.python_version()}
    return ours | {name: metadata.version(name) for name in _LIBRARIES}


def write(folder: Path, manifest: Manifest) -> None:
    """Replace a folder's manifest."""
    with atomically(folder / NAME) as file:
        file.write(json.dumps(manifest.model_dump(), indent=1).encode())


def read(folder: Path) -> Manifest:
    """Return a folder's manifest, or say why the folder is not one of results."""
    path, fix = folder / NAME, "give a folder that 'belated run --out' wrote"
    try:
        content = json.loads(path.read_bytes())
    except OSError as error:
        cause = f"it has no {NAME}" if folder.is_dir() and not path.exists() else error.strerror
        raise BelatedError(f"cannot read results from {str(folder)!r} ({cause}); {fix}") from None
    except (ValueError, RecursionError):
        raise _damaged(path) from None
    if not isinstance(content, dict) or content.get("format") != FORMAT:
        raise BelatedError(f"{str(path)!r} is not Belated's; {fix}, or a new one")
    if isinstance(version := content.get("version"), int) and version > VERSION:
        raise BelatedError(
            f"{str(folder)!r} has format version {version}, newer than the {VERSION} "
            "that this Belated reads; upgrade Belated"
        )
    try:
        return Manifest.model_validate(content)
    except ValidationError:
        raise _damaged(path) from None


def _damaged(path: Path) -> BelatedError:
    return BelatedError(
        f"{str(path)!r} is damaged, or not Belated's; if it is Belated's, delete it and repeat "
        "the run's command, which reuses the finished runs"
    )
