"""Decisions in columns. Keys and text are kept as hashes, so that every column is numeric."""

import hashlib
from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache
from itertools import accumulate, chain
from typing import Any, NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from belated.core.arrays import Floats, Ints

# A key's id, modulo 4, is the kind of its values. An action has one NAME.
NUMBER, TEXT, EMBEDDING, NAME = range(4)
# A ranking's slot is put in its context under the empty key, with this name.
POSITION = "slot"
_MOST_REWARDS = 16  # a decision's further rewards are merged, which bounds its size in the sample
# A shorter list of numbers has no more places than an embedding has principal components, so each
# place is a key of its own.
SHORTEST_EMBEDDING = 17


class Ragged(NamedTuple):
    """Rows of different lengths: row i is `data[starts[i]:starts[i + 1]]`."""

    starts: Ints
    data: NDArray[Any]

    @classmethod
    def of(cls, rows: Sequence[Sequence[Any]], *shape: int, dtype: type = np.float64) -> "Ragged":
        """Return the rows of some lists, whose items have this shape."""
        starts = np.array([0, *accumulate(map(len, rows))])
        return cls(starts, np.array([*chain.from_iterable(rows)], dtype).reshape(-1, *shape))

    @classmethod
    def joined(cls, parts: Sequence["Ragged"]) -> "Ragged":
        """Return the rows of all the parts."""
        starts = np.concatenate([[0], *(part.lengths for part in parts)]).cumsum()
        return cls(starts, np.concatenate([part.data for part in parts]))

    @property
    def lengths(self) -> Ints:
        """The length of each row."""
        return self.starts[1:] - self.starts[:-1]

    @property
    def rows(self) -> Ints:
        """The row of each item."""
        return np.arange(len(self.starts) - 1).repeat(self.lengths)

    def take(self, rows: Ints) -> "Ragged":
        """Return some rows, in that order."""
        lengths = self.lengths[rows]
        starts = np.append(0, lengths.cumsum())
        places = np.arange(starts[-1]) + (self.starts[rows] - starts[:-1]).repeat(lengths)
        return Ragged(starts, self.data.take(places, axis=0))


class Values(NamedTuple):
    """Rows of named values: contexts, or actions."""

    entries: Ragged  # of (key's id, number or text's hash or embedding's length)
    embeddings: Ragged  # the numbers of a row's embeddings, end to end
    keys: Mapping[int, str]  # by id

    @classmethod
    def joined(cls, parts: Sequence["Values"]) -> "Values":
        """Return the rows of all the parts."""
        entries, embeddings, keys = zip(*parts, strict=True)
        named = {id: key for some in keys for id, key in some.items()}
        return cls(Ragged.joined(entries), Ragged.joined(embeddings), named)

    @property
    def size(self) -> int:
        """The number of rows."""
        return len(self.entries.starts) - 1

    @property
    def names(self) -> Floats:
        """The hash of each row's name, where the rows are actions."""
        return np.asarray(self.entries.data[self.entries.starts[:-1], 1])

    def key(self, id: int) -> str:
        """Return a key's path, as in `user.age`. That of a tag is its list's."""
        return self.keys[id].replace("\0", ".")

    def take(self, rows: Ints) -> "Values":
        """Return some rows, in that order."""
        return Values(self.entries.take(rows), self.embeddings.take(rows), self.keys)

    def beside(self, other: "Values") -> "Values":
        """Return each row with the values of the same row of another, whose keys differ."""
        pairs = np.arange(2 * self.size).reshape(2, -1).T.ravel()
        *parts, keys = Values.joined([self, other]).take(pairs)
        entries, embeddings = (Ragged(part.starts[::2].copy(), part.data) for part in parts)
        return Values(entries, embeddings, keys)

    def trimmed(self) -> "Values":
        """Return the rows without the names of keys that none of them has."""
        ids = np.unique(self.entries.data[:, 0]).astype(np.int64).tolist()
        return self._replace(keys={id: self.keys[id] for id in ids})


class Decisions(NamedTuple):
    """What was known, what was chosen, when, and what that has earned so far."""

    contexts: Values
    actions: Values
    times: Floats
    rewards: Ragged  # of (delay, amount), inside the window
    weights: Floats  # how many decisions each row stands for

    @classmethod
    def of(
        cls,
        contexts: Iterable[Mapping[str, Any]],
        actions: Iterable[str | Mapping[str, Any]],
        times: Sequence[float],
        rewards: Sequence[Sequence[tuple[float, float]]],
    ) -> "Decisions":
        """Return the columns of some decisions, each of which stands for itself."""
        named, earned = (of_contexts(contexts), of_actions(actions)), [*map(_merged, rewards)]
        return cls(*named, np.array(times, np.float64), Ragged.of(earned, 2), np.ones(len(times)))

    @classmethod
    def joined(cls, parts: Sequence["Decisions"]) -> "Decisions":
        """Return the rows of all the parts."""
        contexts, actions, times, rewards, weights = zip(*parts, strict=True)
        return cls(
            Values.joined(contexts),
            Values.joined(actions),
            np.concatenate(times),
            Ragged.joined(rewards),
            np.concatenate(weights),
        )

    def take(self, rows: Ints) -> "Decisions":
        """Return some rows, in that order."""
        contexts, actions, times, rewards, weights = self
        named = contexts.take(rows), actions.take(rows)
        return Decisions(*named, times[rows], rewards.take(rows), weights[rows])

    def trimmed(self) -> "Decisions":
        """Return the rows without the names of keys that none of them has."""
        return self._replace(contexts=self.contexts.trimmed(), actions=self.actions.trimmed())


def of_contexts(contexts: Iterable[Mapping[str, Any]]) -> Values:
    """Return the columns of some dictionaries of numbers, text, lists and dictionaries."""
    builder = _Builder()
    for context in contexts:
        builder.add_row(context)
    return builder.values()


def of_table(table: pl.DataFrame, rows: int) -> Values:
    """Return the same as `of_contexts`, for a frame of numbers, booleans and text."""
    cells, keys = np.empty((rows, table.width, 2)), {NAME: "actions"}
    for place, column in enumerate(table):
        kind, numbers = NUMBER, column
        if column.dtype == pl.String:
            texts = column.unique().drop_nulls()
            hashes = pl.Series([*map(_hash, texts)], dtype=pl.Float64)
            kind, numbers = TEXT, column.replace_strict(texts, hashes, default=None)
        keys[id := 4 * _hash(column.name) + kind] = column.name
        cells[:, place, 0], cells[:, place, 1] = id, numbers.cast(pl.Float64).to_numpy()
    given = ~np.isnan(cells[..., 1])
    starts = np.append(0, given.sum(axis=1).cumsum())
    entries = Ragged(starts, cells.reshape(-1, 2) if given.all() else cells[given])
    return Values(entries, Ragged(np.zeros_like(starts), np.zeros(0, np.float32)), keys)


def of_actions(actions: Iterable[str | Mapping[str, Any]]) -> Values:
    """Return the columns of some names, or `{"id": name, "features": {...}}`."""
    builder = _Builder()
    for action in actions:
        if isinstance(action, str):
            builder.add_row({}, (NAME, _hash(action)))
        else:
            builder.add_row(action["features"], (NAME, _hash(action["id"])))
    return builder.values()


def _merged(rewards: Sequence[tuple[float, float]]) -> Sequence[tuple[float, float]]:
    """Return a decision's rewards. If they are many, runs of those after the first are added up."""
    if len(rewards) <= _MOST_REWARDS:
        return rewards
    first, *further = sorted(rewards)
    runs = np.array_split(np.array(further), _MOST_REWARDS - 1)
    return [first, *((np.median(run[:, 0]), run[:, 1].sum()) for run in runs)]


class _Builder:
    """Flattens nested values. A NUL joins the parts of a key's path, since no key holds one."""

    def __init__(self) -> None:
        self._entries: list[list[tuple[int, float]]] = []
        self._embeddings: list[list[float]] = []
        self._keys = {NAME: "actions"}

    def add_row(self, values: Mapping[str, Any], *entries: tuple[int, float]) -> None:
        self._entries.append([*entries])
        self._embeddings.append([])
        for key, value in values.items():
            self._add(key, value)

    def values(self) -> Values:
        embeddings = Ragged.of(self._embeddings, dtype=np.float32)
        return Values(Ragged.of(self._entries, 2), embeddings, self._keys)

    def _add(self, path: str, value: Any) -> None:
        if isinstance(value, str):
            self._enter(path, TEXT, _hash(value))
        elif isinstance(value, dict):
            for key, part in value.items():
                self._add(f"{path}\0{key}", part)
        elif isinstance(value, list):
            self._add_list(path, value)
        elif value is not None:
            self._enter(path, NUMBER, value)

    def _add_list(self, path: str, items: list[Any]) -> None:
        if len(items) >= SHORTEST_EMBEDDING and {*map(type, items)} <= {int, float, type(None)}:
            self._enter(path, EMBEDDING, len(items))
            self._embeddings[-1] += items  # NumPy reads None as NaN
            return
        for tag in {item: None for item in items if isinstance(item, str)}:
            self._enter(path, NUMBER, 1, f"\0\0{tag}")
        for place, item in enumerate(items):
            if not isinstance(item, str):
                self._add(f"{path}\0{place}", item)

    def _enter(self, path: str, kind: int, value: float, tag: str = "") -> None:
        self._keys[id := 4 * _hash(path + tag) + kind] = path
        self._entries[-1].append((id, value))


@lru_cache(maxsize=8192)
def _hash(text: str) -> int:
    """Return a hash of 48 bits, which a float holds exactly."""
    return int.from_bytes(hashlib.blake2b(text.encode(), digest_size=6).digest())


POSITION_ID = 4 * _hash(f"\0{POSITION}") + TEXT
