"""Which rows of a log a learner can take without learning from silence that nobody observed.

A learner holds that every decision was watched until now, or to the end of its window. Leaving out
only the silent rows that were not would flatter the rest, so no rule here favours an outcome.
Times are days.
"""

import polars as pl

from belated.history.log import Log
from belated.history.spans import span
from belated.tables.dates import written

FUTURE = "decided in the future"
CUT_SHORT = "window still open when the log ends"
LOST = "not watched for the whole window"
BALANCE = "outcomes dropped to balance the rows not watched"

# Both are shares of the window. Every log is a little old by the time it is imported; the young
# rows of a recent one are pending, and importing a later one fills the gap.
_RECENT = 1 / 3
_WORTH_A_WARNING = 1 / 20


def judged(rows: pl.DataFrame, window: float, now: float, end: float | None) -> pl.DataFrame:
    """Add `left_out`, a reason or null, to a `Log`'s rows. Each needs a `luck` from 0 to 1."""
    decided, days, event = pl.col("decided"), pl.col("days"), pl.col("event")
    reason, needed = pl.lit(None, pl.String), pl.lit(window)
    if end is not None:
        needed = (now - _RECENT * window - decided).clip(0, window)
        cut = pl.when((decided <= end) & ((end - decided).round(9) < needed))
        reason = pl.when(decided > now).then(pl.lit(FUTURE))
        reason = reason.otherwise(cut.then(pl.lit(CUT_SHORT)))
    rows = rows.with_columns(left_out=reason, needed=needed)
    rows = rows.with_columns(lost=~event & (days < pl.col("needed")))
    parts = rows.partition_by("action", "left_out")
    return pl.concat(part if part["left_out"][0] else _balanced(part) for part in parts).drop(
        "needed", "lost"
    )


def _balanced(rows: pl.DataFrame) -> pl.DataFrame:
    """Leave out one action's lost rows, and the outcomes of rows that would have been lost.

    With G(t) the Kaplan-Meier chance of still being watched at age t, a row with an outcome at t
    stays with chance G(needed) / G(t). So each stays with chance G(needed), whatever befell it.
    """
    if not rows["lost"].any():
        return rows
    rows = rows.sort("days", "event", "lost", descending=[False, True, True])
    watched = (1 - pl.col("lost") / (pl.len() - pl.int_range(pl.len()))).cum_prod()
    before = rows.select(watched.shift(fill_value=1).append(watched.last())).to_series()
    chance = before.gather(rows["days"].search_sorted(rows["needed"], "left")) / before[:-1]
    unlucky = pl.when(pl.col("event") & (pl.col("luck") >= chance)).then(pl.lit(BALANCE))
    return rows.with_columns(left_out=pl.when("lost").then(pl.lit(LOST)).otherwise(unlucky))


def end_of(log: Log, now: float, *, stated: bool) -> float | None:
    """Return when the log was taken. A mistyped year must not make an old log look recent."""
    if log.as_of is None or log.as_of <= now:
        return log.as_of
    if stated or log.as_of <= now + 1:  # local times, read as UTC, run up to a day ahead
        return now
    decided = pl.col("decided")
    times = decided.append((decided + pl.col("days")).filter("event"))
    return float(log.decisions.select(times.filter(times <= now).max()).item() or now)


def about_gap(rows: pl.DataFrame, window: float, now: float, end: float | None) -> str | None:
    """Say what follows from the time between the log's end and now, if anything does."""
    if end is None:
        return "The log has no dates, so its decisions are dated one window ago, and closed."
    ends = f"The log ends on {written(end)}, {span(now - end)} ago"
    if (rows["left_out"] == CUT_SHORT).any():
        return (
            f"{ends}, so decisions of its last {span(window)} were left out, with or without an "
            f"outcome. If it holds every outcome up to today, add --as-of {written(now)}."
        )
    if now - end > _WORTH_A_WARNING * window and (rows["decided"] > end - window).any():
        return f"{ends}. Outcomes since then count as silence until you import a newer log."
    return None
