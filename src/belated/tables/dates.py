"""Read columns of dates as days since 1970 in UTC. A time with no zone is taken to be in UTC."""

from collections.abc import Sequence
from datetime import date, timedelta
from typing import Literal

import polars as pl

from belated.core.errors import BelatedError, quote
from belated.tables.notation import filled
from belated.tables.sheet import Sheet

Order = Literal["dmy", "mdy", "ymd"]
Column = tuple[Sheet, str]

_YEARS = 1700, 2200  # a year outside this range is a typing mistake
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
_APART = 365  # days that a placeholder must lie from all other dates; a nearer one is a real date
_ROUNDED = r"^\d(?:[.,]\d{1,5})?E\+\d+$"  # how a spreadsheet shows, and saves, a long number

SECONDS_A_DAY = 86_400
_BLOCK_ROWS = 250_000  # bounds the memory that the pieces of text take
_EXCEL_EPOCH = 25_569  # a spreadsheet's number for 1970-01-01
_EXCEL_RANGE = 20_000, 80_000  # 1954 to 2119; smaller numbers are more likely durations
_UNIX_RANGE = 1e8, 5e9  # seconds, 1973 to 2128
# How each month starts in English, German, French, Spanish, Portuguese, Italian and Dutch.
_MONTHS = (
    "jan jän ene gen|feb fév fev|mar mär mrz mrt maa|apr avr abr|may mai mag mei|jun juin giu|"
    "jul juil lug|aug aoû aou ago|sep set|oct okt out ott|nov|dec dez déc dic"
)
_MONTH = {name: at for at, names in enumerate(_MONTHS.split("|"), 1) for name in names.split()}
# Hours east of Greenwich. Abbreviations that several zones share, such as IST, are refused.
_ZONES = {"z": 0, "ut": 0, "utc": 0, "gmt": 0, "wet": 0, "west": 1, "bst": 1, "cet": 1, "cest": 2}
_ZONES |= {"eet": 2, "eest": 3, "msk": 3, "jst": 9, "aest": 10, "aedt": 11, "brt": -3, "edt": -4}
_ZONES |= {"est": -5, "cdt": -5, "cst": -6, "mdt": -6, "mst": -7, "pdt": -7, "pst": -8}
_WIDEST_OFFSET = 15  # hours
_OFFSET = r"(?<sign>[-+−])(?<hours>\d\d?):?(?<minutes>\d\d)?"
_ABBREVIATION = "[a-z]{1,4}t|utc|msk|z"  # beside an offset, it only names that offset
_CLOCK = (
    r"(?:t|\bat )?(?<hour>\d{1,2}):(?<minute>\d\d)(?::(?<second>\d\d(?:[.,]\d+)?))?"
    r"\s*(?:(?<half>[ap])\.?m\.?)?\s*"
    rf"(?:(?:\(?(?<named>{_ABBREVIATION})?\s*{_OFFSET}(?: (?:{_ABBREVIATION})\b)?"
    rf"|\(?(?<zone>{'|'.join(_ZONES)})\b)\)?(?:\s*[(\[].*[)\]])?)?"
)
_FILLER = r"^(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\b|\b(?:of|de)\b|^'|(?:z| utc)$"
_PART = r"\d{1,4}|\p{Latin}{3,}"
_DATE = (
    rf"^[\s,.]*(?<a>{_PART})(?:st|nd|rd|th)?(?<gap>[-/.,\s年]+)(?<b>{_PART})(?:st|nd|rd|th)?"
    r"[-/.,\s月]+(?<c>\d{4}|\d\d?)[\s,.日]*$"
)
_ISO = r"^\d{4}-\d\d-\d\d(?:[ T]\d\d:\d\d:\d\d)?$"


def read_dates(columns: Sequence[Column], order: Order | None = None) -> list[pl.DataFrame]:
    """Read columns that share one order of day and month.

    Each gives `time`, which is null for a blank or a placeholder such as 9999-12-31; `zone`, in
    minutes east of Greenwich; and `bare`, which says that the cell has no time of day.
    """
    return [*map(_with_bare, read_times(columns, order))]


def read_times(columns: Sequence[Column], order: Order | None = None) -> list[pl.DataFrame]:
    """Read as `read_dates` does, but leave `zone` null where a cell gives none.

    `bare` then depends only on how each cell is written.
    """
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
    """Mark a column as bare dates if all its times are midnight, as after a cast to timestamps."""
    time, zone = dates["time"], dates["zone"].fill_null(0)
    local = (time + zone / 1440).round(9)
    bare = dates["bare"].fill_null(False) | (local == local.floor()).all()
    return pl.DataFrame({"time": time, "zone": zone, "bare": bare})


def _from_text(columns: Sequence[Column], order: Order | None) -> list[pl.DataFrame]:
    """Read text columns in the order of day and month that fits them all. Raise if two do."""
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
        parts.append(_parse_parts(text))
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
    """Blank the placeholder dates, such as 1970-01-01, that lie far from all the others."""
    time = pl.col("time")
    doubtful = time.floor().is_in(_PLACEHOLDER_DAYS)
    sure = time.filter(~doubtful)
    ends = [end for one in columns for end in one.select(sure.min().append(sure.max()))["time"]]
    ends = [end for end in ends if end is not None]
    apart = ~time.is_between(min(ends) - _APART, max(ends) + _APART) if ends else pl.lit(True)
    return [one.with_columns(pl.when(~(doubtful & apart)).then(time)) for one in columns]


def read_date(text: str, flag: str, order: Order | None = None) -> float:
    """Return one date that was typed after a flag."""
    parts = _parse_parts(pl.Series([text.strip()]))
    found = {_assemble(parts, one)[0] for one in ([order] if order else _orders([parts]))} - {None}
    found = {day for day in found if _FIRST_DAY <= day < _END_DAY}
    if len(found) != 1:
        problem = "could be more than one date" if found else "is not a date"
        raise BelatedError(f"{flag} {quote(text)} {problem}; write it as 2024-01-31")
    return float(found.pop())


def written(days: float) -> str:
    """Return the ISO date of a time that is given in days since 1970.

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


def _parse_parts(text: pl.Series) -> pl.DataFrame:
    """Split dates into their parts, leaving open which part is the day where that is unclear.

    The columns are `a`, `b` and `c` as written; their `order`, if it is evident; `seconds` from
    that date's midnight; `zone`, in minutes east of Greenwich, or null if none is given; and
    `bare`, which says that there is no time of day. A cell that is not a date gets nulls.
    """
    starts = range(0, len(text) or 1, _BLOCK_ROWS)
    return pl.concat(
        _parse_block(text.slice(start, _BLOCK_ROWS).to_frame("text")) for start in starts
    )


def _parse_block(cells: pl.DataFrame) -> pl.DataFrame:
    distinct = cells.drop_nulls().unique()
    iso = pl.col("text").str.contains(_ISO)
    numeric = pl.col("text").str.contains(r"^\d+(?:[.,]\d+)?(?:[eE]\+?\d+)?$")
    numeric &= ~pl.col("text").str.contains(r"^(?:19|20)\d{6}(?:\d{6})?$")
    parts = [
        _parse_iso(distinct.filter(iso)),
        _parse_numeric(distinct.filter(numeric)),
        _parse_written(distinct.filter(~iso, ~numeric)),
    ]
    small = pl.col("a", "b", "c", "zone").cast(pl.Int16), pl.col("seconds").cast(pl.Float64)
    order = pl.col("order").cast(pl.Enum(["ymd", "dmy", "mdy", "any"]))
    known = pl.concat(part.select("text", *small, order, "bare") for part in parts)
    return cells.join(known, on="text", how="left", maintain_order="left").drop("text")


def _parse_iso(cells: pl.DataFrame) -> pl.DataFrame:
    """Slice ISO dates at fixed places, which is several times as fast as matching a pattern."""
    a, b, c, hour, minute, second = (
        pl.col("text").str.slice(at, 2 if at else 4).cast(pl.Int32, strict=False).fill_null(0)
        for at in (0, 5, 8, 11, 14, 17)
    )
    seconds, bare = _seconds(hour, minute, second), pl.col("text").str.len_bytes() == 10
    return cells.with_columns(
        a=a, b=b, c=c, seconds=seconds, order=pl.lit("ymd"), zone=None, bare=bare
    )


def _parse_numeric(cells: pl.DataFrame) -> pl.DataFrame:
    """Read a spreadsheet's serial days, and Unix time in seconds down to nanoseconds."""
    number = pl.col("text").str.replace(",", ".").cast(pl.Float64, strict=False)
    unix = (number / 1000**power for power in range(4))
    seconds = pl.coalesce(
        pl.when(number.is_between(*_EXCEL_RANGE)).then((number - _EXCEL_EPOCH) * SECONDS_A_DAY),
        *(pl.when(count.is_between(*_UNIX_RANGE)).then(count) for count in unix),
    )
    zone = pl.when(number >= _UNIX_RANGE[0]).then(0)
    return cells.with_columns(
        a=1970, b=1, c=1, seconds=seconds.round(3), order=pl.lit("ymd"), zone=zone, bare=False
    )


def _parse_written(cells: pl.DataFrame) -> pl.DataFrame:
    """Read every other spelling, with its month names, 12-hour clocks and zones."""
    text = (
        pl.col("text")
        .str.to_lowercase()
        .str.replace(r"^(\d{4})(\d\d)(\d\d)[t ]?(\d\d):?(\d\d):?(\d\d)", "${1}-${2}-${3} $4:$5:$6")
        .str.replace(r"^(\d{4})(\d\d)(\d\d)\b", "${1}-${2}-${3}")
        .str.replace(r"^(\d\d?)([a-z]{3})(\d{4}|\d\d)\b:?", "$1 $2 $3 ")
    )
    tidy = pl.col("tidy")
    date = tidy.str.replace(_CLOCK, " ").str.replace_all(_FILLER, " ").str.extract_groups(_DATE)
    pieces = cells.with_columns(tidy=text).select(
        "text", date=date, at=tidy.str.extract_groups(_CLOCK)
    )
    a, b, half = pl.col("a"), pl.col("b"), pl.col("half")
    hour, minute, second, hours, minutes = (
        pl.col(name).str.replace(",", ".").cast(pl.Float64, strict=False).fill_null(0)
        for name in ("hour", "minute", "second", "hours", "minutes")
    )
    hour = pl.when(half.is_null()).then(hour).otherwise(hour % 12 + 12 * (half == "p"))
    offset = pl.when(pl.col("sign") == "+").then(1).otherwise(-1) * (60 * hours + minutes)
    named, zone = (
        60 * pl.col(name).replace_strict(_ZONES, default=None, return_dtype=pl.Int32)
        for name in ("named", "zone")
    )
    # In POSIX, EST+5 is five hours west. Elsewhere the same sign means east.
    contrary = ((named == -offset) & (offset != 0)).fill_null(False)
    sound = ~contrary & (hours <= _WIDEST_OFFSET) & (minutes < 60)
    order = pl.coalesce(
        pl.when(a.str.contains(r"^\d{4}")).then(pl.lit("ymd")),
        pl.when(a.str.contains(r"^\D")).then(pl.lit("mdy")),
        pl.when(b.str.contains(r"^\D")).then(pl.lit("dmy")),
        # Only in 18-02-01 is a short year at all likely to come first.
        pl.when(pl.col("text").str.contains(r"^\d\d-\d\d-\d\d\b")).then(pl.lit("any")),
    )
    return pieces.unnest("date", "at").with_columns(
        *map(_number, "abc"),
        seconds=pl.when(sound).then(_seconds(hour, minute, second)),
        order=order,
        zone=pl.when(pl.col("sign").is_null()).then(zone).otherwise(offset),
        bare=pl.col("hour").is_null(),
    )


def _number(name: str) -> pl.Expr:
    part = pl.col(name)
    months = (
        part.str.slice(0, letters).replace_strict(_MONTH, default=None, return_dtype=pl.Int16)
        for letters in (4, 3)
    )
    return pl.coalesce(part.cast(pl.Int16, strict=False), *months).alias(name)


def _seconds(hour: pl.Expr, minute: pl.Expr, second: pl.Expr) -> pl.Expr:
    return pl.when(hour <= 24, minute < 60, second < 61).then(3600 * hour + 60 * minute + second)
