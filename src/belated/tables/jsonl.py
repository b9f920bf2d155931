"""Read JSON Lines a block at a time. Every value stays the text that it is in the file."""

import json
import re
from collections.abc import Callable, Iterator, Sequence
from itertools import chain
from typing import Any, TextIO

import polars as pl

from belated.core.errors import BelatedError, quote
from belated.tables.frames import text_column
from belated.tables.names import plain, positions
from belated.tables.sheet import MAX_COLUMNS, MAX_ROWS, Sheet, check_size, sample_rows, text_sample

_BLOCK_CHARACTERS = 1_000_000  # as Python's objects, they take ten times as much
_START_CHARACTERS = 4096
_DEEPEST = 20  # objects within objects
_CONSTANTS = {"NaN": None, "Infinity": "inf", "-Infinity": "-inf"}  # which Python writes
# Stands for an object where a key also holds plain values, so that it is not blank.
_OBJECT = "{...}"
# As floats, numbers would lose the end of a long id.
_DECODER = json.JSONDecoder(parse_int=str, parse_float=str, parse_constant=_CONSTANTS.get)

Record = dict[str, Any]


def is_json_lines(stream: TextIO) -> bool:
    """Say whether a text starts with a JSON object, below any comments or code fence."""
    start = stream.read(_START_CHARACTERS)
    stream.seek(0)
    return re.match(r'(?:\s*(?://|```|# ).*\n)*\s*\{\s*"[^"]*"\s*:', start) is not None


def read_json_lines(path: str, stream: TextIO, wanted: Sequence[str]) -> Sheet:
    """Read an object a line. `a.b` is the key `b` of the object at `a`, and a row is a line."""
    asked = {plain(name) for name in wanted}
    kinds: dict[str, set[type]] = {}  # of each key's values, in order of appearance
    parts, first, rows = [], [], []
    sampling, count = True, 0

    def is_needed(name: str) -> bool:
        return sampling or not asked or any(one.startswith(plain(name)) for one in asked)

    for numbers, records in _blocks(path, stream):
        found: dict[str, pl.Series] = {}
        for name, values in _columns(records, "", is_needed):
            kinds.setdefault(name, set()).update(own := {*map(type, values)})
            check_size(path, len(kinds), MAX_COLUMNS, "keys")
            cells = _series(values, own)
            found[name] = found[name].fill_null(cells) if name in found else cells
        parts.append({name: found[name] for name in found if not asked or plain(name) in asked})
        rows.append(pl.Series("row", numbers, pl.UInt32))
        if sampling:
            first.append(found)
            sampling = (count := count + len(numbers)) < sample_rows(len(kinds) - len(asked))
    # A key that only ever holds objects is not a column; its own keys are.
    keys = [key for key in kinds if kinds[key] - {type(None)} != {dict}]
    names = [key.strip() for key in keys]
    keep = positions(path, names, wanted)
    rest = [at for at in range(len(keys)) if at not in keep]
    sample = text_sample(
        (names[at] for at in rest), (_joined(keys[at], first, rows) for at in rest)
    )
    columns = tuple(_joined(keys[at], parts, rows) for at in keep)
    return Sheet(path, tuple(names[at] for at in keep), columns, pl.concat(rows), ".", sample)


def _blocks(path: str, stream: TextIO) -> Iterator[tuple[list[int], list[Record]]]:
    """Yield the numbers and objects of the lines that hold something."""
    number = 0
    while lines := stream.readlines(_BLOCK_CHARACTERS):
        check_size(path, number + len(lines), MAX_ROWS, "rows")
        numbers, records = [], []
        for line in lines:
            number += 1
            if not (line := line.strip(" \t\n\ufeff\x1e")):
                continue
            try:
                record, end = _DECODER.raw_decode(line)
            except (ValueError, RecursionError):
                record = end = None
            if type(record) is not dict or end != len(line):
                raise BelatedError(
                    f"{path}, line {number}: {quote(line)} is not a whole JSON object; "
                    "write one object on each line, or delete the line"
                )
            if record:
                numbers.append(number)
                records.append(record)
        yield numbers, records


def _columns(
    records: list[Record], prefix: str, is_needed: Callable[[str], bool]
) -> Iterator[tuple[str, list[Any]]]:
    """Yield each key's values, and after them those of the objects among them."""
    for key in dict.fromkeys(chain.from_iterable(records)):
        if is_needed(name := prefix + key.encode(errors="backslashreplace").decode()):
            yield name, (values := [record.get(key) for record in records])
            if dict in map(type, values) and name.count(".") < _DEEPEST:
                inner = [one if type(one) is dict else {} for one in values]
                yield from _columns(inner, f"{name}.", is_needed)


def _series(values: list[Any], kinds: set[type]) -> pl.Series:
    if not kinds <= {str, type(None)}:
        values = [one if one is None or type(one) is str else _text(one) for one in values]
    return text_column(values)


def _text(value: bool | list[Any] | Record) -> str:
    if isinstance(value, bool):
        return "true" if value else "false"
    return _OBJECT if isinstance(value, dict) else json.dumps(value, ensure_ascii=False)


def _joined(key: str, blocks: list[dict[str, pl.Series]], rows: list[pl.Series]) -> pl.Series:
    """Return a key's column, which is blank in the blocks that lack it."""
    blank = pl.Series(dtype=pl.String)
    pairs = zip(blocks, rows, strict=False)
    return pl.concat(block[key] if key in block else blank.clear(len(at)) for block, at in pairs)
