"""Snapshots, which spare a process from reading the whole log. They are only a cache."""

import zlib
from contextlib import suppress
from typing import Any

from pydantic_core import from_json, to_json

from belated.live.store.backend import Transaction

TALLIES, SAMPLE = "tallies-1", "sample-1"  # a part whose form changes takes a new name


def load(transaction: Transaction, learner: int, part: str) -> Any:
    """Return a part, or None if it is missing or damaged."""
    wanted = "SELECT content FROM snapshots WHERE learner = ? AND part = ?"
    for (content,) in transaction.run(wanted, learner, part):
        with suppress(zlib.error, TypeError):
            return from_json(zlib.decompress(content))
    return None


def packed(state: Any) -> bytes:
    """Return plain values as they are stored."""
    return zlib.compress(to_json(state), 1)


def store(transaction: Transaction, learner: int, part: str, content: bytes | None) -> None:
    """Replace or remove a part, under the learner's lock."""
    transaction.run("DELETE FROM snapshots WHERE learner = ? AND part = ?", learner, part)
    if content:
        transaction.run("INSERT INTO snapshots VALUES (?, ?, ?)", learner, part, content)
