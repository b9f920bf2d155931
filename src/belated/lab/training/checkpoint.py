"""A training's checkpoint: a saved agent, whose snapshot also holds the counts so far."""

import hashlib
import json
import os
import tempfile
import time
from pathlib import Path
from typing import Any

import numpy as np

from belated.core import archive
from belated.core.agent import BuiltInAgent
from belated.core.errors import BelatedError, quote
from belated.core.files import StrPath
from belated.lab.settings import load
from belated.lab.training.record import TrainingState, group_causes

VERSION = 1
_INTERVAL_SECONDS = 2.0  # of work that a kill can cost, unless writing is slow
_WRITING_SHARE = 0.05  # the most of its time that a training spends on writing


class Checkpoint:
    """A checkpoint file. A user's agent is stored in it as the bytes that its `save` wrote."""

    def __init__(self, path: StrPath, agent: Any) -> None:
        if not all(hasattr(agent, name) for name in ("save", "load")) and not _is_built_in(agent):
            raise BelatedError(
                f"{quote(agent)} cannot be kept in a checkpoint; give it the methods save(path) "
                "and load(path), or leave checkpoint= out"
            )
        self._path, self._agent = path, agent
        self._problem, self._due = "", 0.0
        _snapshot(agent)  # an agent that cannot be saved is found before a simulator starts

    def resume(self, problem: str) -> TrainingState | None:
        """Load the saved agent into the given one, and return the counts, if the file exists."""
        self._problem = problem
        if not os.path.exists(self._path):  # noqa: PTH110, since Path raises on some names
            return None
        kind, snapshot = archive.load(self._path)
        saved = snapshot.get("training")
        if saved is None:
            raise self._refusal("is a saved agent, and not a checkpoint")
        if saved["version"] > VERSION:
            raise BelatedError(f"{str(self._path)!r} is from a newer Belated; upgrade")
        own_kind, own = _snapshot(self._agent)
        if kind != own_kind:
            raise self._refusal(f"holds another agent ({kind}, not {own_kind})")
        if saved["problem"] != problem:
            raise self._refusal(f"is of the environment {saved['problem']}, not {problem}")
        loaded = (
            self._load_built_in(snapshot, own)
            if _is_built_in(self._agent)
            else self._load_users(snapshot)
        )
        if hasattr(loaded, "plan"):  # the caller holds the old object
            vars(self._agent).update(vars(loaded))
        returns, delays = saved["returns"].tolist(), saved["delays"].tolist()
        causes = group_causes(saved["causes"])
        return TrainingState(saved["first_seed"], saved["started"], returns, delays, causes)

    def write(self, state: TrainingState) -> None:
        """Replace the file atomically."""
        began = time.monotonic()
        kind, snapshot = _snapshot(self._agent)
        snapshot["training"] = {
            "version": VERSION,
            "problem": self._problem,
            "first_seed": state.first_seed,
            "started": state.started,
            "returns": np.array(state.returns),
            "delays": np.array(state.delays, np.int64),
            "causes": list(state.causes.items()),
        }
        archive.save(self._path, kind, snapshot)
        self._due = time.monotonic() + max(
            _INTERVAL_SECONDS, (time.monotonic() - began) / _WRITING_SHARE
        )

    def is_due(self) -> bool:
        """Return whether it is time to write again."""
        return time.monotonic() >= self._due

    def _load_built_in(self, saved: archive.Snapshot, own: archive.Snapshot) -> Any:
        """Return the saved agent, if it was built as the given one was.

        It is loaded and described afresh, so an option that is newer than the file has its default.
        """
        features = saved.get("features", {})
        if features.get("kind") == "function" and features != own["features"]:
            raise self._refusal("holds another agent, with other features")
        loaded = load(self._path, features=getattr(self._agent, "features", None))
        theirs, ours = _configuration(_snapshot(loaded)[1]), _configuration(own)
        for name in ours:
            if theirs[name] != ours[name]:
                nested = isinstance(own.get(name), dict | list | np.ndarray)
                unlike = f"other {name}" if nested else f"{name}={theirs[name]}"
                raise self._refusal(f"holds another agent, with {unlike}")
        return loaded

    def _load_users(self, snapshot: archive.Snapshot) -> Any:
        with tempfile.TemporaryDirectory() as folder:
            snapshot["file"].tofile(file := Path(folder, "agent.npz"))
            return self._agent.load(str(file))

    def _refusal(self, reason: str) -> BelatedError:
        return BelatedError(f"{str(self._path)!r} {reason}; give checkpoint= another path")


def _is_built_in(agent: object) -> bool:
    return isinstance(agent, BuiltInAgent)


def _snapshot(agent: Any) -> tuple[str, archive.Snapshot]:
    with tempfile.TemporaryDirectory() as folder:
        agent.save(str(file := Path(folder, "agent.npz")))
        if _is_built_in(agent):
            return archive.load(file)
        if not file.is_file():
            raise BelatedError("the agent's save(path) wrote no file at path; write one there")
        return f"own/{type(agent).__name__}", {"file": np.fromfile(file, np.uint8)}


def _configuration(snapshot: archive.Snapshot) -> dict[str, Any]:
    """Return how an agent was built, without what it has learned."""
    parts = {
        name: json.dumps(part, default=lambda array: hashlib.sha256(array.tobytes()).hexdigest())
        for name, part in snapshot.items()
        if name not in ("options", "rng", "learned")
    }
    return {**parts, **snapshot["options"]}
