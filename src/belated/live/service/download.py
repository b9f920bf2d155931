"""A learner's export, written to a temporary file and sent from there."""

import asyncio
import os
import tempfile
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO

from fastapi import Request, Response
from starlette.types import Receive, Scope, Send

from belated.core.errors import quote
from belated.live.background import long_job
from belated.live.engine import Engine
from belated.live.errors import RefusalError
from belated.live.service.waiting import in_write_pool

MEDIA_TYPES = {"parquet": "application/vnd.apache.parquet", "csv": "text/csv"}
AT_ONCE = 2  # downloads, since each has a whole export on disk
_CHUNK = 1 << 18  # bytes
_CHUNK_TIMEOUT = 60  # seconds for a caller to take a chunk, or else it loses its turn


class Download(Response):
    """The response that streams an export. It holds one of the `turns` until it has been sent."""

    def __init__(self, engine: Engine, name: str, format: str, turns: asyncio.Semaphore) -> None:
        if format not in MEDIA_TYPES:
            raise RefusalError(f"format should be parquet or csv, not {quote(format)}")
        super().__init__(media_type=MEDIA_TYPES[format])
        self._engine, self._name, self._format, self._turns = engine, name, format, turns

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        has_gone = Request(scope, receive).is_disconnected
        async with self._turns:
            if await has_gone():
                return
            file, rows = await in_write_pool(_exported, self._engine, self._name, self._format)
            with file, suppress(TimeoutError):
                self.headers["Belated-Rows"] = str(rows)
                self.headers["Content-Length"] = str(os.fstat(file.fileno()).st_size)
                self.headers["Content-Disposition"] = (
                    f'attachment; filename="{self._name}.{self._format}"'
                )
                await send(
                    {"type": "http.response.start", "status": 200, "headers": self.headers.raw}
                )
                more = True
                while more and not await has_gone():
                    more = bool(chunk := await in_write_pool(file.read, _CHUNK))
                    async with asyncio.timeout(_CHUNK_TIMEOUT):
                        await send({"type": "http.response.body", "body": chunk, "more_body": more})


def _exported(engine: Engine, name: str, format: str) -> tuple[BinaryIO, int]:
    """Return an open file, which is gone once it is closed, and its number of rows."""
    with long_job():
        from belated.live.transfer.export import export  # Polars is slow to import

        engine.retire(name)
        descriptor, path = tempfile.mkstemp(f".{format}", "belated-export-")  # for this user only
        os.close(descriptor)
        try:
            rows = export(engine.database, name, path, now=engine.time())
            return open(path, "rb", opener=_temporary), rows
        finally:
            with suppress(OSError):
                Path(path).unlink()


def _temporary(path: str, flags: int) -> int:
    """Windows cannot unlink an open file, but can be told to delete it when it is closed."""
    return os.open(path, flags | getattr(os, "O_TEMPORARY", 0))
