"""One finished run as a Parquet file: a row for each point, and the rest in its metadata."""

import io
import json
import math
from pathlib import Path

import numpy as np
import polars as pl

from belated.core.files import atomically
from belated.lab.runs.trace import Trace

FOLDER = "runs"
PATTERN = "[0-9a-f]" * 32 + ".parquet"


def path(folder: Path, key: str) -> Path:
    """Return where a run is kept."""
    return folder / FOLDER / f"{key}.parquet"


def write(folder: Path, key: str, trace: Trace, libraries: dict[str, str]) -> None:
    """Save a run, whole or not at all. The names here are the format's, and never change."""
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
    facts = {"key": key, "run": json.dumps(run), "libraries": json.dumps(libraries)}
    write_frame(path(folder, key), frame, facts)


def read(folder: Path, key: str) -> Trace | None:
    """Return a run, or None if it is missing or damaged, and so has to be played."""
    try:
        content = path(folder, key).read_bytes()
        facts, frame = pl.read_parquet_metadata(io.BytesIO(content)), pl.read_parquet(content)
        run = json.loads(facts["run"])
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
    return trace if facts.get("key") == key else None


def write_frame(target: Path, frame: pl.DataFrame, facts: dict[str, str] | None = None) -> None:
    """Write Parquet through memory, so that a full disk is reported as one."""
    content = io.BytesIO()
    frame.write_parquet(content, metadata=facts, statistics=False)
    with atomically(target) as file:
        file.write(content.getbuffer())
