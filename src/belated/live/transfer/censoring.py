"""Decide which rows of a log a learner can take, given that some are censored.

A learner assumes that every decision was observed until now, or to the end of its window. Leaving
out only the censored rows would raise the rate, so no rule here favours an outcome. Times are in
days.
"""

import polars as pl

from belated.history.log import Log
from belated.history.spans import span
from belated.tables.dates import written

FUTURE = "decided in the future"
CUT_SHORT = "window still open when the log ends"
LOST = "not watched for the whole window"
BALANCE = "outcomes dropped to balance the rows not watched"
TOO_OLD = "older than the retention"
_REASONS = pl.Enum([FUTURE, CUT_SHORT, LOST, BALANCE, TOO_OLD])

# A log that ends within this share of the window before now is taken whole. Every log is a little
# old by the time it is imported; its young rows stay pending, and importing a later one fills the
# gap.
_RECENT = 1 / 3
_WORTH_A_WARNING = 1 / 20  # the share of the window from which that gap is mentioned


def with_left_out(
    rows: pl.DataFrame, window: float, now: float, end: float | None, *, timed: bool = True
) -> pl.DataFrame:
    """Add `left_out`, a reason or null, to a `Log`'s decisions.

    Each row needs a `draw`, which is uniform from 0 to 1. `end` is when the log was taken.
    """
    decided, days, event = pl.col("decided"), pl.col("days"), pl.col("event")
    reason, needed = pl.lit(None, _REASONS), pl.lit(window)
    if end is not None:
        needed = (now - _RECENT * window - decided).clip(0, window)
        cut = (decided <= end) & ((end - decided).round(9) < needed) & timed
        reason = pl.when(decided > now).then(pl.lit(FUTURE, _REASONS))
        reason = reason.when(cut).then(pl.lit(CUT_SHORT, _REASONS))
    slim = rows.select("action", "days", "event", "draw", left_out=reason, needed=needed)
    slim = slim.with_row_index("place").with_columns(lost=~event & (days < pl.col("needed")))
    parts = slim.partition_by("action", "left_out")
    slim = pl.concat(part if part["left_out"][0] else _balanced(part) for part in parts)
    return rows.with_columns(slim.select(pl.col("left_out").sort_by("place")))


def _balanced(rows: pl.DataFrame) -> pl.DataFrame:
    """Leave out one action's censored rows, and thin its outcomes to match.

    With G(t) the Kaplan-Meier chance of being uncensored at age t, a row with an outcome at t stays
    with chance G(needed) / G(t). So every row stays with chance G(needed), whatever its outcome.
    """
    if not rows["lost"].any():
        return rows
    rows = rows.sort("days", "event", "lost", descending=[False, True, True])
    watched = (1 - pl.col("lost") / (pl.len() - pl.int_range(pl.len()))).cum_prod()
    before = rows.select(watched.shift(fill_value=1).append(watched.last())).to_series()
    chance = before.gather(rows["days"].search_sorted(rows["needed"], "left")) / before[:-1]
    thinned = pl.when(pl.col("event") & (pl.col("draw") >= chance)).then(pl.lit(BALANCE))
    reason = pl.when("lost").then(pl.lit(LOST)).otherwise(thinned)
    return rows.with_columns(left_out=reason.cast(_REASONS))


def end_of(log: Log, now: float, *, stated: bool) -> float | None:
    """Return when the log was taken. A mistyped year must not make an old log look recent."""
    if log.as_of is None or log.as_of <= now:
        return log.as_of
    if stated or log.as_of <= now + 1:  # local times, read as UTC, run up to a day ahead
        return now
    decided = pl.col("decided")
    times = decided.append((decided + pl.col("days")).filter("event"))
    return float(log.decisions.select(times.filter(times <= now).max()).item() or now)


def gap_warning(
    rows: pl.DataFrame, window: float, now: float, end: float | None, *, timed: bool
) -> str | None:
    """Return a warning about the time between the log's end and now, if that matters."""
    undated = "The log has no dates, so its decisions are dated one window ago, and closed."
    if not timed:
        return (
            f"{undated + ' ' if end is None else ''}The log does not say when outcomes came, so "
            "they were stored as immediate. The learner will expect them early until live ones "
            "show otherwise."
        )
    if end is None:
        return undated
    ends = f"The log ends on {written(end)}, {span(now - end)} ago"
    if (rows["left_out"] == CUT_SHORT).any():
        return (
            f"{ends}, so decisions of its last {span(window)} were left out, with or without an "
            f"outcome. If it holds every outcome up to today, add --as-of {written(now)}."
        )
    if now - end > _WORTH_A_WARNING * window and (rows["decided"] > end - window).any():
        return f"{ends}. Outcomes since then count as silence until you import a newer log."
    return None
