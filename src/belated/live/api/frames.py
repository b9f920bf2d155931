"""Reads a bulk call's frames and columns as rows, without importing Polars or pandas."""

from collections.abc import Iterable, Iterator, Mapping, Set
from itertools import repeat
from typing import Any

from belated.core.errors import quote
from belated.live.api.names import id_of, is_id
from belated.live.errors import ConflictError, RefusalError

_PAGE = 2000  # rows that are taken from a frame at a time


def rows_of(what: str, frame: Any) -> Iterable[Any]:
    """Return the rows of a frame, lazily. `what` names the argument in a refusal."""
    if hasattr(frame, "iter_rows"):  # Polars
        rows: Iterable[Any] = frame.iter_rows(named=True, buffer_size=_PAGE)
        return rows
    if hasattr(frame, "iloc") and hasattr(frame, "columns"):
        return _pandas_rows(what, frame)
    if isinstance(frame, list | tuple):
        return frame
    raise RefusalError(
        f"{what} should be a Polars or pandas frame, or a list of dictionaries, "
        f"not a {type(frame).__name__}"
    )


def _pandas_rows(what: str, frame: Any) -> Iterator[dict[Any, Any]]:
    if not frame.columns.is_unique:
        twice = frame.columns[frame.columns.duplicated()][0]
        raise RefusalError(f"{what} has two columns {quote(twice)}; rename one")
    for first in range(0, len(frame), _PAGE):
        page = frame.iloc[first : first + _PAGE]
        cells = page.to_numpy(object, copy=True)
        cells[page.isna().to_numpy(bool)] = None
        yield from map(dict, map(zip, repeat([*frame.columns]), cells.tolist()))


def ids_of(what: str, column: Any, count: int, *, optional: bool) -> list[Any]:
    """Return a checked column of ids or subjects."""
    if column is None:
        return [None] * count
    ordered = hasattr(column, "__len__") and not isinstance(column, str | bytes | Mapping | Set)
    if not ordered or getattr(column, "ndim", 1) != 1:
        raise RefusalError(f"{what}s should be a list or a column, not {quote(column)}")
    if len(column) != count:
        raise RefusalError(f"there are {len(column):,} {what}s for {count:,} rows; give one a row")
    if hasattr(column, "isna"):  # pandas has several ways to write a missing value
        column = column.to_numpy(object, na_value=None)
    names: list[Any] = [*column]
    for place, name in enumerate(names):
        if not (type(name) is str and is_id(name)) and not (optional and name is None):
            names[place] = id_of(f"row {place}: the {what}", name)
    return names


def distinct(ids: list[str]) -> list[str]:
    """Return the ids, or refuse them if one is repeated."""
    if len(set(ids)) < len(ids):
        first: dict[str, int] = {}
        for place, id in enumerate(ids):
            if first.setdefault(id, place) != place:
                raise ConflictError(
                    f"row {place} repeats the id {quote(id)} of row {first[id]}; give each its own"
                )
    return ids
