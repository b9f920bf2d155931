"""Right-censoring: each decision is observed until its last contact, or until the log ends."""

import math
from typing import cast

import polars as pl

from belated.core.errors import BelatedError
from belated.history import times
from belated.history.layout import Layout
from belated.tables.dates import read_date

_OF_OUTCOMES = "row", "decision", "days", "moment", "by_subject", "value"
# If under this share of the rows with no outcome have a blank duration, the blanks are missing
# values and not "never". Either reading of so few moves a rate by under 1%.
_FEW_BLANKS = 0.01
# If this share of those rows end at 0, there is a warning. Real trials lose fewer on the first day.
_MANY_ZEROS = 0.05
_MOSTLY_ZEROS = 0.5  # from this share on, 0 is how the log writes "never"
_FEWEST_ZEROS = 5  # the least count for that warning, so that a tiny log brings none
_DAYS, _EVENT, _DECISION = pl.col("days"), pl.col("event"), pl.col("decision")


def as_of(choices: pl.DataFrame, reports: pl.DataFrame, layout: Layout) -> float | None:
    """Return when the log was taken: its latest time, or the latest that it has on a given day."""
    if not layout.decided:
        return None
    day = read_date(layout.as_of, "--as-of", layout.date_order) if layout.as_of else math.inf
    if layout.as_of and not day.is_integer():
        return day
    reached = pl.col("decided") + _DAYS
    if "end" in reports:
        last = reports, pl.max_horizontal("end", reached), times.local("end")
    else:
        last = reports, reached, times.local("decided") + _DAYS
    ours = [
        (choices, pl.col(one), times.local(one)) for one in ("decided", "seen") if one in choices
    ]
    latest = [
        table.select(time.filter(local.floor() <= day).max()).item()
        for table, time, local in (*ours, last)
    ]
    found = [time for time in (*latest, day) if time is not None and time < math.inf]
    return cast(float | None, max(found, default=None))


def follow_up_days(
    decisions: pl.DataFrame,
    reports: pl.DataFrame,
    choices: pl.DataFrame,
    layout: Layout,
    warnings: list[str],
) -> pl.Series:
    """Return the days until each decision's last contact, or infinity where none is given."""
    silent = _last_reports(reports, layout, warnings)
    ends = [silent] if len(silent) else []
    if layout.separate and ends:
        _check_follow_ups(decisions, reports, layout)
    if layout.last_seen:
        ends.append(_last_contacts(decisions, choices))
    if not ends:
        return pl.repeat(math.inf, len(decisions), eager=True)
    last = pl.concat(ends).group_by("decision").agg(_DAYS.max())
    rows = decisions.select("decision").join(last, on="decision", how="left", maintain_order="left")
    paid = _DECISION.is_in(reports.filter(_EVENT)["decision"].implode())
    blank = rows.filter(_DAYS.is_null(), ~paid)["decision"]
    # Where nearly every silent row has its duration, a blank is a missing value and not "never".
    missing = layout.duration and len(blank) < _FEW_BLANKS * len(rows.filter(~paid))
    if len(blank):
        fate = "taken as never watched" if missing else "taken to be watched to the end"
        warnings.append(
            f"Decisions with no outcome and no time of last contact were {fate}: "
            f"{len(blank):,}, from row {blank[0]}."
        )
    unknown = pl.when(paid).then(math.inf).otherwise(0.0 if missing else math.inf)
    return rows.select(_DAYS.fill_null(unknown)).to_series()


def _last_reports(reports: pl.DataFrame, layout: Layout, warnings: list[str]) -> pl.DataFrame:
    """Return the `days` of each decision's last report that no outcome had come.

    Databases often write 0 for the delay of an outcome that never came. Censoring those rows at 0
    would leave them out, and raise the rates.
    """
    silent = reports.filter(~_EVENT, _DAYS >= 0).group_by("decision").agg(_DAYS.max())
    paid = _DECISION.is_in(reports.filter(_EVENT)["decision"].implode())
    unpaid = silent.filter(~paid)
    zeros = unpaid.filter(_DAYS == 0)["decision"]
    if len(zeros) >= _MOSTLY_ZEROS * len(unpaid):
        return silent.filter(_DAYS > 0)
    if len(zeros) >= max(_MANY_ZEROS * len(unpaid), _FEWEST_ZEROS):
        remedy = "add --never 0" if layout.duration else "empty those cells"
        warnings.append(
            f"Decisions with no outcome that end as they begin count for nothing: {len(zeros):,}, "
            f"from row {zeros.sort()[0]}. If they were watched, the rates are too high; {remedy}."
        )
    return silent


def _last_contacts(decisions: pl.DataFrame, choices: pl.DataFrame) -> pl.DataFrame:
    """Return the days to each decision's last contact, which any row of its subject may hold."""
    whose = pl.col("decision").cast(pl.String)
    whose = pl.coalesce(pl.lit("+") + pl.col("subject"), whose) if "subject" in choices else whose
    seen = choices.select(*times.parts("seen"), whose=whose).drop_nulls("seen")
    latest = seen.sort("seen").unique("whose", keep="last")
    rows = decisions.select("decision", *times.parts("decided"), whose=whose)
    return rows.join(latest, on="whose").select("decision", days=times.since_decision("seen"))


def _check_follow_ups(decisions: pl.DataFrame, reports: pl.DataFrame, layout: Layout) -> None:
    """Refuse a table of orders that was given as follow-ups, which cover most decisions."""
    if 2 * reports["decision"].n_unique() < len(decisions):
        raise BelatedError(
            f"--event {layout.event} says that some outcome rows are a last contact with no "
            "outcome, but most decisions have no such row; if those rows should not count at all, "
            "use --outcome-when COLUMN=VALUE in its place"
        )


def censored(
    decisions: pl.DataFrame, reports: pl.DataFrame, end: float | None
) -> tuple[pl.DataFrame, pl.DataFrame]:
    """Return the decisions with their first outcomes, and the outcomes that came by `end`."""
    outcomes = reports.filter(_EVENT).sort("decision", "days", "row")
    span = pl.col("watched")
    if end is not None:
        age = (end - pl.col("decided")).round(times.PLACES)
        outcomes = outcomes.filter(age >= _DAYS)
        span = pl.min_horizontal(span, age)
    ends = outcomes.group_by(row="decision").agg(days=_DAYS.min(), last=_DAYS.max())
    decisions = decisions.join(ends, on="row", how="left", maintain_order="left")
    decisions = decisions.with_columns(watched=pl.max_horizontal(span, "last"))
    decisions = decisions.with_columns(
        _DAYS.fill_null(pl.col("watched")), event=_DAYS.is_not_null()
    )
    names = [name for name in _OF_OUTCOMES if name in outcomes]
    return decisions.drop("last"), outcomes.select(names)
