"""Signs that a log's estimates should not be taken at face value."""

import time
from collections.abc import Iterator

import polars as pl

from belated.history.estimates import Estimates
from belated.history.log import Log
from belated.history.spans import span
from belated.history.survival import Curve
from belated.tables.dates import written
from belated.tables.names import listed
from belated.tables.spelling import SECONDS_A_DAY

_FEW_ROWS = 30  # below this, a rate is often off by half
_MANY_LOST = 0.05  # of the rows used; fewer can move a rate by only a few points
_PERIODS = 6  # enough to show a change, and few enough to leave rows in each
_SHARP = 1.5  # the ratio of two periods' rates that would change a conclusion
_SURE = 2.5  # the z of two intervals that must not meet; steady logs pass over 99 times in 100


def cautions(log: Log, estimates: Estimates) -> Iterator[str]:
    """Yield a sentence for each sign."""
    curves, window = estimates.curves, estimates.window
    if drifted := drift(log, window):
        yield drifted
    if few := [name for name, curve in curves.items() if curve.rows < _FEW_ROWS]:
        yield (
            f"Fewer than {_FEW_ROWS} decisions took {listed(few)}. Luck in so few rows can "
            "inflate what learning seems to earn; --only chooses the actions to keep."
        )
    if young := [n for n, curve in curves.items() if curve.days[-1] < window and curve.rate < 1]:
        yield (
            f"No decision for {listed(young)} was watched for the whole {span(window)}, "
            "so later outcomes are missing from the rate; a shorter --window is fairer."
        )
    yield from _about_reading(log)


def _about_reading(log: Log) -> Iterator[str]:
    yield from log.about_spellings()
    for reason, rows in log.skipped.items():
        if "--" not in reason and rows.total > _MANY_LOST * len(log.decisions):  # not by a flag
            yield f"Many rows were left out ({reason}); if they fared otherwise, rates are off."
    if log.as_of is not None and log.as_of > time.time() / SECONDS_A_DAY + 1:
        yield (
            f"The log is taken to run until {written(log.as_of)}, in the future, so young rows "
            "count as failures; correct that date, or give --as-of."
        )
    if "value" in log.decisions:
        blank = log.decisions.filter("event", pl.col("value").is_null())["row"]
        if len(blank):
            yield (
                f"Outcomes with no amount were given their action's mean: {len(blank):,}, "
                f"from row {blank[0]}."
            )


def drift(log: Log, window: float) -> str | None:
    """Describe the two periods whose rates differ most, if they differ sharply."""
    if log.as_of is None:
        return None
    decided = pl.col("decided")
    # Periods are compared at an age that all their rows have reached, so youth is not drift.
    age = min(window, (log.as_of - log.decisions.select(decided.min()).item()) / 2)
    rows = log.decisions.select("decided", "days", "event").filter(decided <= log.as_of - age)
    place = (decided - decided.min()) / (decided.max() - decided.min() + 1e-6)
    parts = rows.with_columns(period=(_PERIODS * place).cast(pl.Int8)).partition_by("period")
    periods = [(Curve.fit(part, age), _dates(part)) for part in parts if len(part) >= _FEW_ROWS]
    if not periods:
        return None
    low, low_dates = min(periods, key=lambda period: period[0].interval(_SURE)[1])
    high, high_dates = max(periods, key=lambda period: period[0].interval(_SURE)[0])
    if high.rate < _SHARP * low.rate or high.interval(_SURE)[0] <= low.interval(_SURE)[1]:
        return None
    return (
        f"The rate differs sharply between periods: an outcome came within {span(age)} for "
        f"{low.rate:.1%} of decisions from {low_dates}, and for {high.rate:.1%} from {high_dates}. "
        "The rehearsal assumes a steady rate; --since DATE leaves out early rows."
    )


def _dates(rows: pl.DataFrame) -> str:
    ends = rows.select(first=pl.col("decided").min(), last=pl.col("decided").max()).row(0)
    return " to ".join(map(written, ends))
