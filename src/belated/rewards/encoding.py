"""Encode named values as sparse features, by what a sample of rows shows of each key.

Features come in blocks, and a row has at most one feature of a block. Feature 0 is a constant.

    text, a name  an indicator for each value that recurs
    a number      its standard score, a bend, and indicators of coarse and of fine bands
    an embedding  each number's standard score, and those of its principal components
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from belated.core.arrays import Floats, Ints
from belated.core.compiled import kernel
from belated.rewards import columns
from belated.rewards.columns import Values

# The shapes of block, from the plainest to the most detailed.
CONSTANT, NAMES, LEVELS, SLOPE, BEND, COARSE, FINE, COORDINATE = range(8)

# These four limits bound the time and memory of a fit, and the rarest keys and values are left out
# first. Each tag counts as a key.
MOST_KEYS = 1024
MOST_VALUES = 2048  # the values of one key, or the names of actions
MOST_EMBEDDINGS = 8
MOST_COORDINATES = 1024  # numbers in all embeddings; past that, only principal components are kept
_SIGHTINGS = 3  # before a key or a value counts, so that an id adds nothing
_COARSE = 4  # quantile bands of a number, for a shape that shows with few rewards
_FINE = 16  # finer bands, for a shape that needs many rewards
# Up to this many actions, a feature with a different value for each is kept as a category. With
# more it is an identifier, such as a title, and is dropped.
_FEW_NAMES = 16
_NUMBER_FEATURES = 2 + _COARSE + _FINE  # the most that one number can have
# A number is clipped this many interquartile ranges past the quartiles of its distinct values, so
# that a stray one does no harm.
_TUKEY = 1.5

_COMPONENTS = 16  # few enough that a few rewards can show an effect along one
_PCA_ROWS = 2000  # the rows that the components are found from; they need not be exact
_POWER_STEPS = 3  # power iterations in the randomised SVD
_LARGEST_SCORE = 5.0  # an embedding's standard scores are clipped here


class Blocks(NamedTuple):
    """Block b has the features from `starts[b]` up to `starts[b + 1]`."""

    starts: Ints
    shapes: Ints
    keys: Ints  # the id of each one's key
    groups: Ints  # a number for each key, which all the blocks of that key share


class Rows(NamedTuple):
    """The parts of a CSR array, without SciPy's checks, which take longer than a decision may."""

    data: Floats
    indices: NDArray[np.int32]
    indptr: NDArray[np.int32]
    shape: tuple[int, int]


class _Keys(NamedTuple):
    """How to encode each key's values, in order of id."""

    ids: Floats
    features: Ints  # (keys, 4): the first of a text's, or of each block of a number; 0 for none
    # (keys, 6): a number's two clipping points, its mean and deviation, and those of its bend
    scales: Floats
    cuts: Floats  # (keys, 2, bands − 1): between its coarse bands, and its fine ones
    starts: Ints  # of each key's place in `hashes`
    hashes: Floats  # of the text that counts, in order within a key


class Encoder:
    """Encodes any rows by the keys and values of the given ones, in at most `room` features.

    Attributes:
        inputs: How many numbers and values of text it knows, apart from names.
        left_out: The ids of the keys that had no room, or no room for some value.
    """

    def __init__(self, values: Values, room: int) -> None:
        self._room, self._rows = room, values.size
        self._blocks = [(1, CONSTANT, 0, 0)]  # the end, shape, key and group of each
        self._embeddings: list[tuple[int, _Projection]] = []
        entries = values.entries.data
        order = entries[:, 0].argsort(kind="stable")
        ids, firsts, counts = np.unique(entries[order, 0], return_index=True, return_counts=True)
        # Names have the least id, so they come first among the commonest.
        ranked = _commonest(counts, np.where(ids == columns.NAME, 1, _SIGHTINGS))
        self.left_out = set[int](ids[ranked[MOST_KEYS:]].astype(np.int64).tolist())
        ranked, self.inputs = ranked[:MOST_KEYS], 0

        features, scales = np.zeros((len(ranked), 4), np.int64), np.ones((len(ranked), 6))
        cuts, hashes = np.full((len(ranked), 2, _FINE - 1), np.inf), [np.zeros(0)] * len(ranked)
        names = values.names[values.entries.rows] if columns.NAME in ids[:1] else None
        for key, row in zip(ranked.tolist(), ranked.argsort().argsort().tolist(), strict=True):
            id, places = int(ids[key]), order[firsts[key] : firsts[key] + counts[key]]
            seen, kind = entries[places, 1], id % 4
            crowded = kind == columns.EMBEDDING and len(self._embeddings) == MOST_EMBEDDINGS
            if crowded or self.size + _NUMBER_FEATURES > room:
                self.left_out.add(id)
            elif kind == columns.NUMBER:
                self._add_number(id, seen, features[row], scales[row], cuts[row])
            elif kind == columns.EMBEDDING:
                self._add_embedding(id, values)
            elif kind == columns.NAME or names is None or not _is_identifier(seen, names[places]):
                features[row, 0], hashes[row] = self.size, self._add_text(id, seen)
        starts, known = np.cumsum([0, *map(len, hashes)]), np.concatenate([[], *hashes])
        self._keys = _Keys(np.sort(ids[ranked]), features, scales, cuts, starts, known)
        ends, *described = np.array(self._blocks).T.copy()
        self.blocks = Blocks(np.append(0, ends), *described)

    @property
    def size(self) -> int:
        """The number of features."""
        return self._blocks[-1][0]

    def __call__(self, values: Values) -> Any:
        """Return the features as a CSR array. A name that has none gets the first of its block."""
        *parts, shape = self._plain(values)
        table = sparse.csr_array(tuple(parts), shape=shape)
        if self._embeddings:
            table.sort_indices()
        for first, projection in self._embeddings:
            table += projection(values, first, self.size)
        return table

    def rows(self, values: Values) -> Any:
        """Return the same features, with at least the attributes of `Rows`."""
        return self(values) if self._embeddings else self._plain(values)

    def _plain(self, values: Values) -> Rows:
        starts, features, data = _encoded(values.entries.starts, values.entries.data, *self._keys)
        return Rows(data, features, starts, (values.size, self.size))

    def _add(self, size: int, shape: int, key: int) -> int:
        """Add a block, and return its first feature."""
        end, _, last_key, group = self._blocks[-1]
        alone = key != last_key or key % 4 == columns.EMBEDDING
        self._blocks.append((end + size, shape, key, group + alone))
        return end

    def _add_text(self, id: int, seen: Floats) -> Floats:
        """Return the hashes of the values that count."""
        hashes, counts = np.unique(seen, return_counts=True)
        if id == columns.NAME:
            ranked, room = _commonest(counts, 1), MOST_VALUES
            self._add(1 + len(ranked[:room]), NAMES, id)
        else:
            ranked = _commonest(counts * (counts < self._rows), _SIGHTINGS)
            room = min(MOST_VALUES, (self._room - self.size) // 2)  # the rest is for later keys
            if len(ranked):
                self._add(len(ranked[:room]), LEVELS, id)
                self.inputs += len(ranked[:room])
        if len(ranked) > room:
            self.left_out.add(id)
        return np.sort(hashes[ranked[:room]])

    def _add_number(
        self, id: int, seen: Floats, features: Ints, scales: Floats, cuts: Floats
    ) -> None:
        """Fill in a key's rows of `_Keys`."""
        seen = np.sort(seen)
        distinct = seen[np.append(True, seen[1:] > seen[:-1])]
        # Quartiles are of distinct values, so that a common 0 or a common stand-in counts once.
        low, high = distinct[[len(distinct) // 4, -1 - len(distinct) // 4]]
        scales[:2] = low - _TUKEY * (high - low), high + _TUKEY * (high - low)
        clipped = seen.clip(*scales[:2])
        if len(distinct) > 1 and (deviation := clipped.std()) > 0:
            features[0], scales[2:4] = self._add(1, SLOPE, id), (clipped.mean(), deviation)
            bend = np.abs(clipped - scales[2]) / deviation
            if len(distinct) > 2 and bend.std() > 0:
                features[1], scales[4:] = self._add(1, BEND, id), (bend.mean(), bend.std())
        # A missing number is in no band, so the bands also say whether a number or a tag is
        # present.
        wanted = len(distinct) > 3 or len(seen) < self._rows, len(distinct) > _COARSE
        shapes = COARSE if len(distinct) > 1 else LEVELS, FINE
        for place in np.flatnonzero(wanted).tolist():
            bands = (_COARSE, _FINE)[place]
            edges = np.unique(seen[len(seen) * np.arange(1, bands) // bands])
            edges = distinct[:-1] if len(distinct) <= bands else edges[edges < seen[-1]]
            cuts[place, : len(edges)] = edges
            features[2 + place] = self._add(len(edges) + 1, shapes[place], id)
        self.inputs += bool(features.any())

    def _add_embedding(self, id: int, values: Values) -> None:
        numbers = _embedding_numbers(values, id)[1]
        taken = sum(one.coordinates for _, one in self._embeddings)
        room = min(MOST_COORDINATES - taken, self._room - self.size - _NUMBER_FEATURES)
        if not (whole := numbers.shape[1] <= room):
            self.left_out.add(id)
        self._embeddings.append((self.size, projection := _Projection(id, numbers, whole)))
        for shape in [SLOPE] * projection.components + [COORDINATE] * projection.coordinates:
            self._add(1, shape, id)
        self.inputs += projection.coordinates or projection.components


def _is_identifier(values: Floats, names: Floats) -> bool:
    """Say whether each of many actions has a value of its own, which adds nothing to its name."""
    counts = {len(np.unique(one)) for one in (values, names, values + 1j * names)}
    return len(counts) == 1 and min(counts) > _FEW_NAMES


def _commonest(counts: Ints, least: int | Ints) -> Ints:
    """Return the places of the counts that reach `least`, from the largest down."""
    places = np.flatnonzero(counts >= least)
    return places[np.argsort(-counts[places], kind="stable")]


@kernel
def _encoded(
    rows: Ints, entries: Floats,
    ids: Floats, firsts: Ints, scales: Floats, cuts: Floats, starts: Ints, hashes: Floats,
) -> tuple[NDArray[np.int32], NDArray[np.int32], Floats]:  # fmt: skip
    """Return the three arrays of a CSR table."""
    room = len(rows) + 4 * len(entries)
    ends, features, data = np.zeros(len(rows), np.int32), np.zeros(room, np.int32), np.ones(room)
    count = 0
    for row in range(len(rows) - 1):
        count += 1  # the constant
        for entry in range(rows[row], rows[row + 1]):
            id, value = entries[entry, 0], entries[entry, 1]
            key = search(ids, 0, len(ids), id)
            if key == len(ids) or ids[key] != id:
                continue
            kind = int(id) % 4
            if kind != columns.NUMBER:
                place = search(hashes, starts[key], starts[key + 1], value)
                known = place < starts[key + 1] and hashes[place] == value
                if known or kind == columns.NAME:
                    offset = place - starts[key] + (kind == columns.NAME)
                    features[count] = firsts[key, 0] + known * offset
                    count += 1
                continue
            scale = scales[key]
            score = (min(max(value, scale[0]), scale[1]) - scale[2]) / scale[3]
            for block in range(4):
                if firsts[key, block]:
                    features[count] = firsts[key, block]
                    if block < 2:
                        data[count] = (abs(score) - scale[4]) / scale[5] if block else score
                    else:
                        features[count] += search(cuts[key, block - 2], 0, _FINE - 1, value)
                    count += 1
        ends[row + 1] = count
    return ends, features[:count], data[:count]


@kernel
def search(ordered: NDArray[Any], low: int, high: int, value: float) -> int:
    """Return the first place from `low` that holds at least `value`, or else `high`."""
    while low < high:
        middle = (low + high) // 2
        low, high = (middle + 1, high) if ordered[middle] < value else (low, middle)
    return low


class _Projection:
    """Gives an embedding's features: its leading principal components, as standard scores.

    Real embeddings vary mostly along a few directions, in which a few rewards can show an effect.
    If `whole`, the numbers themselves are features too, for an effect that lies elsewhere.
    """

    def __init__(self, id: int, numbers: Floats, whole: bool) -> None:
        self._id, self._length = id, numbers.shape[1]
        self.coordinates = whole * self._length
        some = numbers[:: -(-len(numbers) // _PCA_ROWS)]
        known = np.maximum((~np.isnan(some)).sum(axis=0), 1)
        self._mean = np.nansum(some, axis=0) / known
        deviation = np.sqrt(np.nansum((some - self._mean) ** 2, axis=0) / known)
        self._deviation = np.where(deviation > 0, deviation, np.inf)
        scores = self._standard(some)
        axes = np.random.default_rng(0).standard_normal((self._length, 2 * _COMPONENTS))
        for _ in range(_POWER_STEPS):
            axes = np.linalg.qr(scores.T @ (scores @ axes))[0]
        _, sizes, turn = np.linalg.svd(scores @ axes, full_matrices=False)
        self.components = min(_COMPONENTS, int((sizes > 1e-6 * sizes[0]).sum()))
        leading = slice(self.components)
        self._axes = axes @ turn[leading].T * np.sqrt(len(some)) / sizes[leading]
        self._axes *= np.where(self._axes.sum(axis=0) < 0, -1, 1)  # their signs are arbitrary

    def __call__(self, values: Values, first: int, size: int) -> Any:
        """Return a CSR array of `size` columns, which has these features from the `first` on."""
        rows, numbers = _embedding_numbers(values, self._id, self._length)
        scores = self._standard(numbers)
        dense = np.hstack(
            [
                (scores @ self._axes).clip(-_LARGEST_SCORE, _LARGEST_SCORE),
                scores[:, : self.coordinates],
            ]
        )
        starts = dense.shape[1] * np.searchsorted(rows, np.arange(values.size + 1))
        features = np.tile(first + np.arange(dense.shape[1], dtype=np.int32), len(rows))
        parts = dense.ravel(), features, starts.astype(np.int32)
        return sparse.csr_array(parts, shape=(values.size, size))

    def _standard(self, numbers: Floats) -> Floats:
        scores = ((numbers - self._mean) / self._deviation).clip(-_LARGEST_SCORE, _LARGEST_SCORE)
        return np.where(np.isnan(scores), 0.0, scores)


def _embedding_numbers(values: Values, id: int, length: int | None = None) -> tuple[Ints, Floats]:
    """Return the rows that have an embedding, and its numbers, cut or padded with NaN."""
    ids, lengths = values.entries.data.T
    lengths = np.where(ids % 4 == columns.EMBEDDING, lengths, 0).astype(np.int64)
    ours = np.flatnonzero(ids == id)
    starts, lengths = (lengths.cumsum() - lengths)[ours], lengths[ours]
    numbers = np.full((len(ours), length or lengths.max()), np.nan)
    for row, start, size in zip(numbers, starts, lengths.clip(0, length), strict=True):
        row[:size] = values.embeddings.data[start : start + size]
    return values.entries.rows[ours], numbers
