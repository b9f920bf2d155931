"""Signs that a log's estimates should not be taken at face value."""

from collections.abc import Iterator

import polars as pl

from belated.core.sheets.dates import written
from belated.core.sheets.names import listed
from belated.history.estimates import Estimates
from belated.history.log import Log
from belated.history.spans import span
from belated.history.survival import Curve

_FEW_ROWS = 30  # below this, a rate is often off by half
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
    folded = [" ".join(name.casefold().split()) for name in curves]
    if alike := [name for name, key in zip(curves, folded, strict=True) if folded.count(key) > 1]:
        yield f"{listed(alike)} differ only in case or spaces, and count as separate actions."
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
