"""From a sheet's rows to one set of actions, and at most one total, for each period and state.

A row's step is its place in the calendar that the sheet follows: the learner's own, or one of days
if daily rows are to be added up into longer periods.
"""

from collections.abc import Callable
from datetime import datetime, timedelta

import polars as pl

from belated.core.errors import BelatedError, quote
from belated.history.spans import span
from belated.live.api.calendar import Calendar
from belated.live.api.fields import DAY
from belated.live.totals.history import ALL
from belated.live.transfer.periods.rows import Notes
from belated.live.transfer.periods.stored import KEY

_EPOCH = datetime(1970, 1, 1)
_USUAL_DAYS = 1, 7, 14, 28, 29, 30, 31, 90, 91, 92  # from one row of a report to the next
_STEP = pl.col("step")

_BEYOND_CHANCE = 3  # periods that show a pattern, after which it is taken to be the sheet's layout
_SPARE_STEPS = 3  # allows for a partial period at each end, and a change of clocks
_STEP_KEY = "step", "state"
_STATE, _TOTAL = pl.col("state"), pl.col("total")
_HAS_TOTAL = _TOTAL.is_not_null()
_NO_LOGS = (
    "a learner with a period takes no log of single decisions or orders; add them up to a row for "
    "each period, give --state if a column tells them apart, or import them into a learner with "
    "no period"
)


def dated(
    rows: pl.DataFrame, calendar: Calendar, now: float, notes: Notes
) -> tuple[pl.DataFrame, Calendar]:
    """Put rows in periods. Return those that have begun and are not empty, and their calendar.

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
    """Replace `time`, `zone` and `bare` with `at`, in seconds since 1970.

    If every time is midnight, they are dates in the learner's zone, whatever zone they name.
    """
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
    """Refuse rows that are further apart than the period.

    Weekly rows in a daily learner would pass for very good Mondays, with six days missing.
    """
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


def check_density(rows: pl.DataFrame, calendar: Calendar, notes: Notes) -> None:
    """Refuse more times than the periods can hold, since dating each of them would take long."""
    time, step = pl.col("time"), min(calendar.period / DAY, 1)
    room = ((time.max() - time.min()) / step + _SPARE_STEPS) * _STATE.n_unique()
    if rows.select(time.n_unique() > room).item():
        raise BelatedError(f"{notes.path} has several rows in a period, and {_NO_LOGS}")


def check_repeats(rows: pl.DataFrame, steps: Calendar, notes: Notes) -> None:
    """Refuse the rows of single decisions or orders. One row that was pasted twice is let pass."""
    second_time = pl.col("at") != pl.col("at").first().over(_STEP_KEY)
    third_copy = pl.int_range(pl.len()).over(*_STEP_KEY, "action") > 1
    counted_twice = pl.col("decisions").n_unique().over(*_STEP_KEY, "action") > 1
    if len(found := rows.filter(second_time | third_copy | counted_twice)):
        problem = f"{_place(found, steps)} has several rows, and {_NO_LOGS}"
        raise notes.fault(found["row"][0], problem)


def exposures_of(rows: pl.DataFrame, notes: Notes) -> pl.DataFrame:
    """Return each period's actions by state, with their `decisions` and first `row`."""
    used = rows.drop_nulls("action").unique(
        [*_STEP_KEY, "action"], keep="first", maintain_order=True
    )
    decisions = pl.col("decisions")
    used = used.group_by(*KEY, "action", maintain_order=True).agg(
        pl.min("row"),
        steps=pl.len(),
        decisions=pl.when(~decisions.has_nulls()).then(decisions.sum()),
    )
    uneven = used.filter(pl.col("steps").n_unique().over(KEY) > 1, decisions.is_null())
    notes.warn(
        uneven.unique(KEY, keep="first")["row"],
        "Periods whose actions ran for different numbers of days were taken as evenly shared",
        "A learner with --period 1d would tell them apart.",
    )
    return used.drop("steps")


def with_overall_totals(rows: pl.DataFrame, by_state: bool | None, notes: Notes) -> pl.DataFrame:
    """Return the rows that have totals, with no state if theirs is the overall one repeated."""
    given = rows.filter(_HAS_TOTAL)
    named = (
        rows.filter(_STATE != ALL)
        .group_by("step")
        .agg(
            pl.col("row").filter(_HAS_TOTAL).min(),
            states=_STATE.n_unique(),
            stated=_STATE.filter(_HAS_TOTAL).n_unique(),
            low=_TOTAL.min(),
            high=_TOTAL.max(),
        )
    )
    telling = named.filter(pl.col("states") > 1, (pl.col("low") != 0) | (pl.col("high") != 0)).sort(
        "row"
    )
    alike = telling.filter(pl.col("stated") > 1, pl.col("low") == pl.col("high"))
    mostly = 2 * len(alike) > len(telling)
    if mostly and (by_state is False or alike["low"].n_unique() >= _BEYOND_CHANCE):
        notes.warnings.append(
            "The states of a period have the same total, so it was read once, as the overall total."
        )
        return given.with_columns(state=pl.lit(ALL)).unique(
            ["step", "total"], keep="first", maintain_order=True
        )
    lone = len(telling) >= _BEYOND_CHANCE and (telling["stated"] == 1).all()
    if by_state is None and (mostly or lone):
        seen = "every state has the same total" if mostly else "only one state has a total"
        raise notes.fault(
            (alike if mostly else telling)["row"][0],
            f"{seen}, which may be the overall one; if it is, move it to a row with an empty "
            "state, and if not, include more periods in which the states' totals differ",
        )
    return given


def totals_of(
    given: pl.DataFrame, steps: Calendar, calendar: Calendar, notes: Notes
) -> pl.DataFrame:
    """Return each period's `total` by state, with its first `row`, from the rows that have one."""
    first = pl.col("row", "total").first().over(_STEP_KEY).name.prefix("first_")
    if len(other := given.with_columns(first).filter(pl.col("first_total") != _TOTAL)):
        row = other.row(0, named=True)
        raise notes.fault(
            row["row"],
            f"{_place(other, steps)} has the total {row['total']:.15g}, and "
            f"{row['first_total']:.15g} in row {row['first_row']}; keep the right one or put their "
            "sum in one row, or give --state if a column tells them apart",
        )
    is_first = pl.struct(_STEP_KEY).is_first_distinct()
    notes.warn(
        given.filter(~is_first)["row"],
        "Totals that repeat an earlier row of their period were counted once",
        "If they are parts, put their sum in one row; if they are of states, give --state.",
    )
    given = given.filter(is_first)
    if steps != calendar:
        whole = pl.len().over(KEY) == round(calendar.period / steps.period)
        if given["period"].n_unique() >= _BEYOND_CHANCE and given.filter(whole).is_empty():
            raise notes.fault(
                given["row"][0],
                "the rows are daily, and no period has a total for each of its days; write 0 for "
                "a day on which nothing came in, or keep one row a period, dated by its first day",
            )
        notes.skip("totals of a period that lacks some days", given.filter(~whole)["row"])
        # In order of time, so that a sheet that is sorted anew gives the same sums.
        by_period = given.filter(whole).sort("step").group_by(KEY, maintain_order=True)
        given = by_period.agg(pl.min("row"), _TOTAL.sum().round_sig_figs(15))
    return given.select(*KEY, "total", "row")


def check_kind(totals: pl.DataFrame, by_state: bool | None, notes: Notes) -> None:
    """Refuse totals by state beside overall ones, in the file or in the learner."""
    overall, named = (totals.filter(one)["row"] for one in (_STATE == ALL, _STATE != ALL))
    if len(overall) and len(named):
        raise notes.fault(
            overall[0],
            f"this total is overall, that of row {named[0]} is by state, and the kinds cannot mix; "
            "name its state or, if it is the sum of other rows, delete it",
        )
    if by_state and len(overall):
        problem = "this total is overall, and the learner's are by state"
        raise notes.fault(overall[0], f"{problem}; give each state's own, with --state COLUMN")
    if by_state is False and len(named):
        problem = "this total is by state, and the learner's are overall"
        raise notes.fault(named[0], f"{problem}; put each period's sum in a row with no state")


def _place(rows: pl.DataFrame, steps: Calendar) -> str:
    state = rows["state"][0]
    return steps.label(rows["step"][0]) + (f" in {quote(state)}" if state else "")
