"""Read columns of dates as days since 1970 in UTC. A time with no zone is taken to be in UTC."""

from collections.abc import Sequence
from datetime import date, timedelta
from typing import Literal

import polars as pl

from belated.core.errors import BelatedError, quote
from belated.tables.notation import filled
from belated.tables.sheet import Sheet
from belated.tables.spelling import SECONDS_A_DAY, take_apart

Order = Literal["dmy", "mdy", "ymd"]
Column = tuple[Sheet, str]

_YEARS = 1700, 2200  # outside them, a year is a slip of the hand
_PIVOT = 69  # as in POSIX, 68 is 2068 and 69 is 1969
_EPOCH = date(1970, 1, 1)
_FIRST_DAY, _END_DAY = ((date(year, 1, 1) - _EPOCH).days for year in (_YEARS[0], _YEARS[1] + 1))
# No date, as pandas, people, databases and spreadsheets write it.
_NO_DATE = (
    r"(?i)^(?:nat|nan|-|–|—|-?infinity|(?:0|-1)(?:[.,]0+)?|0+:00(?::00)?|0{8})$|"
    r"^(?:000[01][-/.]|\d\d?[-/.]\d\d?[-/.]000[01]\b|1900-01-00|0?1/0?0/1900|00?[./]0?1[./]1900)"
)
# The zeros and the limits of common clocks and databases, and the far dates that people choose.
_PLACEHOLDERS = (
    "0001-01-01 1601-01-01 1677-09-21 1753-01-01 1800-01-01 1899-12-30 1900-01-01 1901-01-01 "
    "1904-01-01 1970-01-01 2038-01-19 2079-06-06 2099-01-01 2100-01-01 2200-01-01 "
    "2262-04-11 2999-01-01 3000-01-01 4000-01-01 4712-12-31 9999-01-01 9999-09-09 9999-12-31"
)
_PLACEHOLDER_DAYS = [
    float((date.fromisoformat(text) - _EPOCH).days + shift)  # a zone may move one by a day
    for text in _PLACEHOLDERS.split()
    for shift in (-1, 0, 1)
]
_APART = 365  # days from all other dates, without which such a date is a real one
_ROUNDED = (
    r"^\d(?:[.,]\d{1,5})?E\+\d+$"  # all that a spreadsheet shows, and saves, of a long number
)


def read_dates(columns: Sequence[Column], order: Order | None = None) -> list[pl.DataFrame]:
    """Read columns that share one order of day and month.

    Each gives `time`, which is null for a blank or a placeholder such as 9999-12-31; `zone`, in
    minutes east of Greenwich; and `bare`, which says that the cell has no time of day.
    """
    return [*map(_with_bare, read_times(columns, order))]


def read_times(columns: Sequence[Column], order: Order | None = None) -> list[pl.DataFrame]:
    """Likewise, but `zone` is null where a cell gives none, and `bare` goes by spelling alone."""
    cells = [sheet.column(name) for sheet, name in columns]
    typed = {at: _typed(one) for at, one in enumerate(cells) if one.dtype in (pl.Date, pl.Datetime)}
    spelt = {at: column for at, column in enumerate(columns) if at not in typed}
    read = typed | dict(zip(spelt, _from_text([*spelt.values()], order), strict=True))
    found = _without_placeholders([read[at] for at in range(len(columns))])
    for (sheet, name), dates in zip(columns, found, strict=True):
        if (outside := ~dates["time"].is_between(_FIRST_DAY, _END_DAY)).any():
            problem = f"is not in the years {_YEARS[0]} to {_YEARS[1]}, which can be read"
            raise sheet.fault(name, outside, f"{problem}; correct it")
    return found


def _with_bare(dates: pl.DataFrame) -> pl.DataFrame:
    """Dates that have passed through a column of timestamps are all at midnight."""
    time, zone = dates["time"], dates["zone"].fill_null(0)
    local = (time + zone / 1440).round(9)
    bare = dates["bare"].fill_null(False) | (local == local.floor()).all()
    return pl.DataFrame({"time": time, "zone": zone, "bare": bare})


def _from_text(columns: Sequence[Column], order: Order | None) -> list[pl.DataFrame]:
    parts, given = [], []
    for sheet, name in columns:
        cells = sheet.column(name)
        if cells.dtype.is_nested() or cells.dtype in (pl.Binary, pl.Duration):
            raise BelatedError(f"{sheet.path}: column {quote(name)} holds no dates; name another")
        text = filled(cells)
        text = text.set(text.str.contains(_NO_DATE).fill_null(False), None)
        if text.count() and (rounded := text.str.contains(_ROUNDED)).all():
            problem = "has lost its last digits in a spreadsheet; export the log again"
            raise sheet.fault(name, rounded, problem)
        given.append(text.is_not_null())
        parts.append(take_apart(text))
    readings = {
        one: [_assemble(part, one) for part in parts]
        for one in ([order] if order else _orders(parts))
    }
    faults = {one: sum(map(pl.Series.null_count, readings[one])) for one in readings}
    best, *rivals = (one for one in readings if faults[one] == min(faults.values()))
    for at, ((sheet, name), found) in enumerate(zip(columns, readings[best], strict=True)):
        if (unread := given[at] & found.is_null()).any():
            problem = "is not a date, or not in the order of the others; write it as 2024-01-31"
            raise sheet.fault(name, unread, f"{problem}, or leave the cell empty")
        for rival in rivals:
            if (differ := found != readings[rival][at]).any():
                either = (written(one.filter(differ)[0]) for one in (found, readings[rival][at]))
                flags = f"--date-order {best} or --date-order {rival}"
                problem = f"could be {' or '.join(either)}: day and month cannot be told apart"
                raise BelatedError(str(sheet.fault(name, differ, f"{problem}; add {flags}")))
    pairs = zip(parts, readings[best], strict=True)
    return [part.select("zone", "bare", time=time) for part, time in pairs]


def _without_placeholders(columns: list[pl.DataFrame]) -> list[pl.DataFrame]:
    time = pl.col("time")
    doubtful = time.floor().is_in(_PLACEHOLDER_DAYS)
    sure = time.filter(~doubtful)
    ends = [end for one in columns for end in one.select(sure.min().append(sure.max()))["time"]]
    ends = [end for end in ends if end is not None]
    apart = ~time.is_between(min(ends) - _APART, max(ends) + _APART) if ends else pl.lit(True)
    return [one.with_columns(pl.when(~(doubtful & apart)).then(time)) for one in columns]


def read_date(text: str, flag: str, order: Order | None = None) -> float:
    """Return one date that was typed after a flag."""
    parts = take_apart(pl.Series([text.strip()]))
    found = {_assemble(parts, one)[0] for one in ([order] if order else _orders([parts]))} - {None}
    found = {day for day in found if _FIRST_DAY <= day < _END_DAY}
    if len(found) != 1:
        problem = "could be more than one date" if found else "is not a date"
        raise BelatedError(f"{flag} {quote(text)} {problem}; write it as 2024-01-31")
    return float(found.pop())


def written(days: float) -> str:
    """Return the date of a time.

    >>> written(19_753.5)
    '2024-01-31'
    """
    return (_EPOCH + timedelta(days)).isoformat()


def _typed(cells: pl.Series) -> pl.DataFrame:
    cell = pl.first()
    zoned = getattr(cells.dtype, "time_zone", None)
    zone = (cell.dt.base_utc_offset() + cell.dt.dst_offset()).dt.total_minutes()
    return cells.to_frame().select(
        time=cell.dt.epoch("ms") / (1000 * SECONDS_A_DAY),
        zone=(zone if zoned else pl.lit(None)).cast(pl.Int16),
        bare=False,
    )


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
    first = pl.date(y, pl.when(m.is_between(1, 12)).then(m), 1)
    whole = pl.col("first").cast(pl.Int32) + d - 1
    seconds = pl.col("seconds") - 60 * pl.col("zone").fill_null(0).cast(pl.Int32)
    days = pl.when(whole.cast(pl.Date).dt.day() == d).then(whole + seconds / SECONDS_A_DAY)
    named = parts.lazy().select(year, month, day, "seconds", "zone").with_columns(first=first)
    return named.select(days).collect(engine="streaming").to_series()
