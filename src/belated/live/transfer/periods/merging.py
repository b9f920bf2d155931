"""From dated rows to one set of actions, and at most one total, for each period and state."""

import polars as pl

from belated.core.errors import BelatedError, quote
from belated.live.calendar import Calendar
from belated.live.fields import DAY
from belated.live.totals.history import ALL
from belated.live.transfer.periods.rows import Notes
from belated.live.transfer.periods.stored import KEY

_BEYOND_CHANCE = 3  # periods that show a pattern, after which it is how the sheet is kept
_SPARE_STEPS = 3  # the partial ones at both ends, and a change of clocks
_STEP_KEY = "step", "state"
_STATE, _TOTAL = pl.col("state"), pl.col("total")
_HAS_TOTAL = _TOTAL.is_not_null()
_NO_LOGS = (
    "a learner with a period takes no log of single decisions or orders; add them up to a row for "
    "each period, give --state if a column tells them apart, or import them into a learner with "
    "no period"
)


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
