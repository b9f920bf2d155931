"""Write a learner's decisions, or its periods, to Parquet or CSV, a part at a time."""

import codecs
import io
import json
import math
import shutil
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any, BinaryIO

import polars as pl
from polars.io.plugins import register_io_source

from belated.core.csv import to_csv
from belated.core.errors import BelatedError
from belated.core.files import StrPath
from belated.live.store.database import Database
from belated.live.store.log import EventLog, learner_names
from belated.live.store.rows import Record
from belated.live.transfer import target
from belated.live.transfer.periods.stored import Stored
from belated.tables.names import listed

FORMAT = 1  # rises when a column changes its meaning or goes
_PART = 10_000  # rows that are held in memory at once
_PART_SIZE = 16_000_000  # characters of those rows, since contexts can be large
_COLUMNS: dict[str, Any] = {
    "id": pl.String,
    "at": pl.Datetime("us", "UTC"),
    "action": pl.String,
    "probability": pl.Float64,
    "reward": pl.Float64,
    "context": pl.String,
    "actions": pl.String,
    "pending": pl.Boolean,
    "rewards": pl.Int64,
    "delay": pl.Float64,
    "late_reward": pl.Float64,
    "held_out": pl.Boolean,
    "holdout": pl.Float64,
    "default": pl.String,
    "journey": pl.String,
    "subject": pl.String,
    "cost": pl.Float64,
    "slot": pl.Int64,
    "active": pl.Boolean,
}
_json = json.JSONEncoder(ensure_ascii=False, separators=(",", ":")).encode


def export(database: Database, name: str, path: StrPath, *, now: float | None = None) -> int:
    """Write a row for each decision or slot of a ranking, by time, and return how many.

    A decision is pending if its window is open at `now`. A learner with a period has a row for each
    period, state and action.
    """
    write = _parquet if target.suffix_of(path) == ".parquet" else _csv
    log = EventLog.find(database, name)
    closed = (time.time() if now is None else now) - log.settings.window
    with target.opened(path) as file:
        folder = Path(path).resolve().parent
        if log.settings.period:
            rows = Stored.of(log).spreadsheet(log.settings.calendar)
            return write(rows.iter_slices(_PART), rows.schema, file, folder)
        return write(_parts(log, closed), pl.Schema(_COLUMNS), file, folder)


def only_learner(database: Database) -> str:
    """Return the name of a database's one learner."""
    names = learner_names(database)
    if not names:
        raise BelatedError("the database has no learners, so no decisions; check its address")
    if len(names) > 1:
        raise BelatedError(f"the database has the learners {listed(names)}; choose one with --name")
    return names[0]


def _parts(log: EventLog, closed: float) -> Iterator[pl.DataFrame]:
    rows, size = list[tuple[Any, ...]](), 0
    for page in log.pages():
        for record in (slot for one in page for slot in one.split()):
            rows.append(_row(record, closed))
            size += record.row.size
            if len(rows) >= _PART or size >= _PART_SIZE:
                yield pl.DataFrame(rows, _COLUMNS, orient="row")
                rows, size = [], 0
    yield pl.DataFrame(rows, _COLUMNS, orient="row")


def _row(record: Record, closed: float) -> tuple[Any, ...]:
    row, request, counted = record.row, record.request, record.counted
    return (
        row.decision,
        round(row.at * 1e6),
        row.action,
        row.probability,
        math.fsum(value for _, value in counted),
        _json(request.get("context", {})),
        record.offered.content,
        row.at >= closed,
        len(counted),
        min((age for age, _ in counted), default=None),
        math.fsum(value for _, value in record.late),
        bool(row.held_out),
        row.holdout,
        default[record.slot] if isinstance(default := request.get("default"), list) else default,
        row.journey,
        row.subject,
        record.cost,
        record.slot,
        record.active,
    )


class _Relay(io.RawIOBase):
    """Passes frames to Polars and its bytes to a file, and keeps any error from either side.

    Polars would replace such an error with one of its own.
    """

    def __init__(self, frames: Iterator[pl.DataFrame], file: BinaryIO) -> None:
        self._frames, self._file, self.rows = frames, file, 0
        self.failure: BaseException | None = None

    def frames(self, *_: object) -> Iterator[pl.DataFrame]:
        try:
            for frame in self._frames:
                self.rows += len(frame)
                yield frame
        except Exception as error:
            self.failure = error

    def write(self, content: Any) -> int:
        try:
            return self._file.write(content)
        except OSError as error:
            self.failure = error
            raise


def _parquet(frames: Iterator[pl.DataFrame], schema: pl.Schema, file: BinaryIO, _: Path) -> int:
    """Stream the frames into one file. Polars marks `register_io_source` as unstable."""
    relay: Any = _Relay(frames, file)
    try:
        whole = register_io_source(relay.frames, schema=schema)
        whole.sink_parquet(relay, row_group_size=_PART, metadata={"belated.export": str(FORMAT)})
    except (pl.exceptions.PolarsError, OSError):
        if not relay.failure:
            raise
    if relay.failure:
        raise relay.failure
    return int(relay.rows)


def _csv(frames: Iterator[pl.DataFrame], schema: pl.Schema, file: BinaryIO, folder: Path) -> int:
    """Write the rows to a temporary file first, since any of them may need a byte-order mark."""
    rows, plain = 0, True
    at = pl.col(_COLUMNS["at"]).dt.to_string("%Y-%m-%dT%H:%M:%S%.6fZ")
    # Beside the file, since the system's temporary folder is often small, or held in memory.
    with tempfile.TemporaryFile(dir=folder) as body:
        for frame in frames:
            body.write(text := to_csv(frame.with_columns(at), header=False))
            rows, plain = rows + len(frame), plain and text.isascii()
        file.write((b"" if plain else codecs.BOM_UTF8) + to_csv(schema.to_frame()))
        body.seek(0)
        shutil.copyfileobj(body, file)
    return rows
