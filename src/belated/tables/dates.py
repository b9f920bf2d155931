"""Read columns of dates as days since 1970 in UTC. A time with no zone is taken to be in UTC."""

from collections.abc import Sequence
from datetime import UTC, datetime, timedelta
from typing import Literal

import polars as pl

from belated.core.errors import BelatedError, quote
from belated.tables.notation import filled
from belated.tables.sheet import Sheet
from belated.tables.spelling import SECONDS_A_DAY, take_apart

Order = Literal["dmy", "mdy", "ymd"]

_YEARS = 1901, 2200  # outside them lie the stand-ins for "never", such as 9999-12-31
_PIVOT = 69  # as in POSIX, 68 is 2068 and 69 is 1969
_NO_DATE = r"(?i)^(?:nat|nan|-|–|—|0000-00-00.*)$"  # from pandas, people and MySQL


def read_dates(sheet: Sheet, names: Sequence[str], order: Order | None = None) -> list[pl.Series]:
    """Return columns of dates, with nulls for blanks. They share one order of day and month."""
    columns = {name: sheet.column(name) for name in names}
    days = {name: _typed(cells) for name, cells in columns.items() if _is_typed(cells)}
    parts, given = {}, {}
    for name in (name for name in columns if name not in days):
        cells = columns[name]
        if cells.dtype.is_nested() or cells.dtype in (pl.Binary, pl.Duration):
            raise BelatedError(f"{sheet.path}: column {quote(name)} holds no dates; name another")
        text = filled(cells)
        given[name] = text.is_not_null() & ~text.str.contains(_NO_DATE)
        parts[name] = take_apart(text)
    readings = {
        one: {name: _assemble(part, one) for name, part in parts.items()}
        for one in ([order] if order else _orders(list(parts.values())))
    }
    faults = {one: sum(map(pl.Series.null_count, readings[one].values())) for one in readings}
    best, *rivals = (one for one in readings if faults[one] == min(faults.values()))
    for name, found in readings[best].items():
        if (unread := given[name] & found.is_null()).any():
            problem = "is not a date, or not in the order of the others; write it as 2024-01-31"
            raise sheet.fault(name, unread, f"{problem}, or leave the cell empty")
        for rival in rivals:
            if (differ := found != readings[rival][name]).any():
                either = (written(one.filter(differ)[0]) for one in (found, readings[rival][name]))
                flags = f"--date-order {best} or --date-order {rival}"
                problem = f"could be {' or '.join(either)}: day and month cannot be told apart"
                raise sheet.fault(name, differ, f"{problem}; add {flags}")
    days |= readings[best]
    return [days[name] for name in names]


def read_date(text: str, flag: str, order: Order | None = None) -> float:
    """Return one date that was typed after a flag."""
    parts = take_apart(pl.Series([text.strip()]))
    found = {_assemble(parts, one)[0] for one in ([order] if order else _orders([parts]))} - {None}
    if len(found) != 1:
        problem = "could be more than one date" if found else "is not a date"
        raise BelatedError(f"{flag} {quote(text)} {problem}; write it as 2024-01-31")
    return float(found.pop())


def written(days: float) -> str:
    """Return the date of a time.

    >>> written(19_753.5)
    '2024-01-31'
    """
    return (datetime(1970, 1, 1, tzinfo=UTC) + timedelta(days)).date().isoformat()


def _is_typed(cells: pl.Series) -> bool:
    """Say whether a column holds sound dates. Others are read as text, which names the fault."""
    if cells.dtype not in (pl.Date, pl.Datetime):
        return False
    return cells.dt.year().is_between(*_YEARS).all()


def _typed(cells: pl.Series) -> pl.Series:
    return cells.dt.epoch("ms") / (1000 * SECONDS_A_DAY)


def _orders(parts: Sequence[pl.DataFrame]) -> list[Order]:
    if any((part["order"] == "any").any() for part in parts):
        return ["dmy", "mdy", "ymd"]
    unsettled = any((part["order"].is_null() & part["a"].is_not_null()).any() for part in parts)
    return ["dmy", "mdy"] if unsettled else ["ymd"]


def _assemble(parts: pl.DataFrame, order: Order) -> pl.Series:
    """Return the days, reading the cells whose order is not evident in the given one."""
    year, month, day = (
        pl.coalesce(
            *(
                pl.when(pl.col("order") == own).then(pl.col("abc"[own.index(part)]))
                for own in ("ymd", "dmy", "mdy")
            ),
            pl.when(pl.col("order").fill_null("any") == "any").then(
                pl.col("abc"[order.index(part)])
            ),
        ).alias(part)
        for part in "ymd"
    )
    y, m, d = (pl.col(part).cast(pl.Int32) for part in "ymd")
    y = pl.when(y < _PIVOT).then(y + 2000).when(y < 100).then(y + 1900).otherwise(y)
    first = pl.date(pl.when(y.is_between(*_YEARS)).then(y), pl.when(m.is_between(1, 12)).then(m), 1)
    whole = pl.col("first").cast(pl.Int32) + d - 1
    days = pl.when(whole.cast(pl.Date).dt.day() == d).then(
        whole + pl.col("seconds") / SECONDS_A_DAY
    )
    named = parts.lazy().select(year, month, day, "seconds").with_columns(first=first)
    return named.select(days).collect(engine="streaming").to_series()
