"""The files of a result folder.

`manifest.json` describes the latest study, and gives the key of each of its runs.
`runs/KEY.parquet` holds one finished run: a row for each point, and the rest as metadata.
"""

import io
import json
import math
import platform
from importlib import metadata
from pathlib import Path
from typing import Annotated, Any

import numpy as np
import polars as pl
from pydantic import BaseModel, Field, ValidationError

import belated
from belated.core.errors import BelatedError
from belated.core.files import atomically
from belated.lab.runs.cell import Cell
from belated.lab.runs.trace import Trace

MANIFEST = "manifest.json"
FORMAT = "belated-results"
VERSION = 1
_LIBRARIES = ("numpy", "numba", "scipy", "gymnasium", "polars")
RUNS = "runs"
RUN_FILES = "[0-9a-f]" * 32 + ".parquet"
_UNFINISHED = "not run yet, or its file is damaged; repeat the run's command"


class ManifestCell(BaseModel):
    """The manifest's record of one problem, agent and delay. The field names are the format's."""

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
    cells: list[ManifestCell]
    outputs: dict[str, list[str]] = {}  # the files that a spec names, and writes rather than reads


def library_versions() -> dict[str, str]:
    """Return the versions that a run's numbers may depend on."""
    ours = {"belated": belated.__version__, "python": platform.python_version()}
    return ours | {name: metadata.version(name) for name in _LIBRARIES}


def write_manifest(folder: Path, manifest: Manifest) -> None:
    """Replace a folder's manifest."""
    with atomically(folder / MANIFEST) as file:
        file.write(json.dumps(manifest.model_dump(), indent=1).encode())


def read_manifest(folder: Path) -> Manifest:
    """Return a folder's manifest. Raise if it is missing, damaged or from a newer Belated."""
    path, fix = folder / MANIFEST, "give a folder that 'belated run --out' wrote"
    try:
        content = json.loads(path.read_bytes())
    except OSError as error:
        cause = f"it has no {MANIFEST}" if folder.is_dir() and not path.exists() else error.strerror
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


def _run_path(folder: Path, key: str) -> Path:
    """Return the path of a run's file."""
    return folder / RUNS / f"{key}.parquet"


def write_run(folder: Path, key: str, trace: Trace, libraries: dict[str, str]) -> None:
    """Save a run atomically. The names here are the format's, and never change."""
    frame = pl.DataFrame(
        {"step": trace.ends, "value_sum": trace.values, "best_sum": trace.bests},
        schema_overrides={"best_sum": pl.Float64},
    )
    run = {
        "seed": trace.seed,
        "seconds": trace.seconds,
        "cpu_seconds": trace.cpu_seconds,
        "realised_regret": trace.realised_regret,
        "delays": [None if math.isinf(one) else one for one in trace.delays.tolist()],
        "mean_delay": trace.mean_delay,
        "warnings": trace.warnings,
    }
    extra = {"key": key, "run": json.dumps(run), "libraries": json.dumps(libraries)}
    write_frame(_run_path(folder, key), frame, extra)


def read_run(folder: Path, key: str) -> Trace | None:
    """Return a run, or None if it is missing or damaged, and so has to be played."""
    try:
        content = _run_path(folder, key).read_bytes()
        extra, frame = pl.read_parquet_metadata(io.BytesIO(content)), pl.read_parquet(content)
        run = json.loads(extra["run"])
        trace = Trace(
            seed=run["seed"],
            ends=frame["step"].to_numpy(),
            values=frame["value_sum"].to_numpy(),
            bests=None if frame["best_sum"].has_nulls() else frame["best_sum"].to_numpy(),
            seconds=run["seconds"],
            realised_regret=run["realised_regret"],
            delays=np.array([math.inf if one is None else one for one in run["delays"]], float),
            mean_delay=run["mean_delay"],
            cpu_seconds=run.get("cpu_seconds"),
            warnings=tuple(run.get("warnings", ())),
        )
    except (OSError, KeyError, TypeError, ValueError, pl.exceptions.PolarsError):
        return None
    return trace if extra.get("key") == key else None


def write_frame(target: Path, frame: pl.DataFrame, extra: dict[str, str] | None = None) -> None:
    """Write Parquet through memory, so that a full disk is reported as one."""
    content = io.BytesIO()
    frame.write_parquet(content, metadata=extra, statistics=False)
    with atomically(target) as file:
        file.write(content.getbuffer())


def read_study(folder: Path) -> tuple[list[Cell], dict[str, str]]:
    """Return the cells of a folder's study as far as it has come, and its library versions."""
    study, cells = read_manifest(folder), []
    for row in study.cells:
        found = {
            seed: read_run(folder, key) for seed, key in zip(row.seeds, row.keys, strict=False)
        }
        cell = Cell(
            row.problem,
            row.agent,
            row.delay,
            row.unit,
            tuple(trace for trace in found.values() if trace),
            row.resolved.get("agent", {}).get("options", {}),
            {seed: row.failures.get(seed, _UNFINISHED) for seed in found if not found[seed]},
            row.tuning,
        )
        cells.append(cell)
    if not any(cell.traces for cell in cells):
        raise BelatedError(f"{str(folder)!r} has no finished run; repeat the run's command")
    return cells, study.libraries
