"""Take dates apart however they are spelt. Which part is the day is left open, where it is."""

import polars as pl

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


def take_apart(text: pl.Series) -> pl.DataFrame:
    """Return each cell's `a`, `b` and `c` as written, their `order` if evident, and its time.

    `seconds` run from that date's midnight, and `zone` is in minutes east of Greenwich, or null if
    none is given. `bare` says that there is no time of day. A cell that is no date gets nulls.
    """
    starts = range(0, len(text) or 1, _BLOCK_ROWS)
    return pl.concat(_block(text.slice(start, _BLOCK_ROWS).to_frame("text")) for start in starts)


def _block(cells: pl.DataFrame) -> pl.DataFrame:
    distinct = cells.drop_nulls().unique()
    iso = pl.col("text").str.contains(_ISO)
    numeric = pl.col("text").str.contains(r"^\d+(?:[.,]\d+)?(?:[eE]\+?\d+)?$")
    numeric &= ~pl.col("text").str.contains(r"^(?:19|20)\d{6}(?:\d{6})?$")
    parts = [
        _iso(distinct.filter(iso)),
        _counted(distinct.filter(numeric)),
        _spelt(distinct.filter(~iso, ~numeric)),
    ]
    small = pl.col("a", "b", "c", "zone").cast(pl.Int16), pl.col("seconds").cast(pl.Float64)
    order = pl.col("order").cast(pl.Enum(["ymd", "dmy", "mdy", "any"]))
    known = pl.concat(part.select("text", *small, order, "bare") for part in parts)
    return cells.join(known, on="text", how="left", maintain_order="left").drop("text")


def _iso(cells: pl.DataFrame) -> pl.DataFrame:
    """Cut the commonest spelling at fixed places, which is several times as fast."""
    a, b, c, hour, minute, second = (
        pl.col("text").str.slice(at, 2 if at else 4).cast(pl.Int32, strict=False).fill_null(0)
        for at in (0, 5, 8, 11, 14, 17)
    )
    seconds, bare = _seconds(hour, minute, second), pl.col("text").str.len_bytes() == 10
    return cells.with_columns(
        a=a, b=b, c=c, seconds=seconds, order=pl.lit("ymd"), zone=None, bare=bare
    )


def _counted(cells: pl.DataFrame) -> pl.DataFrame:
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


def _spelt(cells: pl.DataFrame) -> pl.DataFrame:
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
