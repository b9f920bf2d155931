"""Put a spreadsheet's rows in a calendar's periods, or refuse rows of another length."""

from collections.abc import Callable
from datetime import datetime, timedelta

import polars as pl

from belated.core.errors import BelatedError
from belated.history.spans import span
from belated.live.calendar import Calendar
from belated.live.fields import DAY
from belated.live.transfer.periods.rows import Notes

_EPOCH = datetime(1970, 1, 1)
_USUAL_DAYS = 1, 7, 14, 28, 29, 30, 31, 90, 91, 92  # from one row of a report to the next
_STEP = pl.col("step")


def dated(
    rows: pl.DataFrame, calendar: Calendar, now: float, notes: Notes
) -> tuple[pl.DataFrame, Calendar]:
    """Return the rows that have begun and say something, and the calendar that they follow.

    That is the learner's, or one of days if its periods are longer and the rows are daily. Each row
    gets its `step` in that calendar, its `period` in the learner's, and `at` in seconds.
    """
    rows = _with_seconds(rows, calendar, notes)
    daily = calendar.period > DAY and any(
        calendar.start(calendar.number(at)) + DAY / 2 < at for at in rows["at"].unique()
    )
    steps = calendar._replace(period=DAY) if daily else calendar
    rows = rows.with_columns(
        step=_mapped(rows["at"], steps.number, pl.Int64),
        period=_mapped(rows["at"], calendar.number, pl.Int64),
    )
    _check_spacing(rows, steps, calendar, notes)
    # A sheet that is filled in ahead has formulas that give 0.
    ahead, total = steps.number(now) < _STEP, pl.col("total")
    if len(early := rows.filter(ahead, total != 0)):
        raise notes.fault(
            early["row"][0],
            f"{steps.label(early['step'][0])} is in the future ({steps.timezone}), and yet has a "
            "total; correct the date, or empty the cell",
        )
    empty = pl.col("action").is_null() & total.is_null()
    notes.skip("no action and no total", rows.filter(empty)["row"])
    notes.skip("not begun yet", rows.filter(ahead, ~empty)["row"])
    return rows.filter(~ahead, ~empty), steps


def _with_seconds(rows: pl.DataFrame, calendar: Calendar, notes: Notes) -> pl.DataFrame:
    """Dates that have passed through timestamps are all at midnight, whatever zone they name."""
    clock = (pl.col("time") * DAY + 60 * pl.col("zone").fill_null(0).cast(pl.Int32)).round(3)
    if calendar.period < DAY and len(rows) and rows["bare"].all():
        raise BelatedError(
            f"{notes.path} has dates with no time of day, and the period is "
            f"{span(calendar.period / DAY)}; give each row's time, or use --period 1d"
        )
    are_dates = calendar.period >= DAY and rows.select((clock % DAY == 0).all()).item()
    clocks = rows.select(clock).to_series()
    local = _mapped(
        clocks, lambda one: calendar.seconds(_EPOCH + timedelta(seconds=one)), pl.Float64
    )
    at = (
        pl.when(pl.col("zone").is_null() | are_dates)
        .then(local)
        .otherwise((pl.col("time") * DAY).round(3))
    )
    return rows.with_columns(at=at).drop("time", "zone", "bare")


def _mapped(
    times: pl.Series, function: Callable[[float], float], kind: type[pl.DataType]
) -> pl.Series:
    """Apply a function once to each distinct time."""
    distinct = times.unique().sort()
    return pl.Series([*map(function, distinct)], dtype=kind)[distinct.search_sorted(times)]


def _check_spacing(rows: pl.DataFrame, steps: Calendar, calendar: Calendar, notes: Notes) -> None:
    """Weekly rows in a daily learner would pass for very good Mondays, with six days missing."""
    gaps = _gaps(rows)
    least, length = min(gaps, default=0), span(calendar.period / DAY)
    if least == 1 or not len(rows):
        return
    days = least * steps.period / DAY
    if steps != calendar and days <= calendar.period / DAY:
        row = next(
            one
            for one in rows.iter_rows(named=True)
            if one["step"] != steps.number(calendar.start(one["period"]))
        )
        raise notes.fault(
            row["row"],
            f"{steps.label(row['step'])} is within the period of {length} from "
            f"{calendar.label(row['period'])}; date each row by its period's first day, or give a "
            "row for every day",
        )
    if steps != calendar or days in _USUAL_DAYS or (gaps and _is_regular(gaps)):
        raise BelatedError(
            f"the rows of {notes.path} are {span(days)} or more apart, and the period is {length}; "
            "use a learner whose --period is what a row covers or, if periods are only missing, "
            "add a row with the date of one that follows another row's"
        )


def check_spacing_of_totals(given: pl.DataFrame, steps: Calendar, notes: Notes) -> None:
    """Refuse a sheet of daily actions whose totals are filled in once a week or month."""
    gaps = _gaps(given)
    if len(gaps) > 1 and min(gaps) > 1 and (days := min(gaps) * steps.period / DAY) in _USUAL_DAYS:
        raise BelatedError(
            f"the totals of {notes.path} are {span(days)} or more apart, so each may be the sum of "
            f"several rows of {span(steps.period / DAY)}; if so, keep one row for each, with a "
            "longer --period, and if not, include the totals of two periods in a row"
        )


def _gaps(rows: pl.DataFrame) -> list[int]:
    return rows["step"].unique().sort().diff().drop_nulls().to_list()


def _is_regular(gaps: list[int]) -> bool:
    """Say whether the smallest gap recurs, and is most of them."""
    return gaps.count(min(gaps)) > max(len(gaps) / 2, 1)
