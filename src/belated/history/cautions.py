"""Signs that a log's estimates should not be taken at face value."""

import time
from collections.abc import Iterator

import numpy as np
import polars as pl

from belated.core.errors import quote
from belated.history import cells
from belated.history.estimates import Estimates
from belated.history.log import Log
from belated.history.spans import span
from belated.history.survival import Curve
from belated.tables.dates import written
from belated.tables.names import listed
from belated.tables.spelling import SECONDS_A_DAY

_FEW_ROWS = 30  # below this, a rate is often off by half
_EXPECTED = 7  # outcomes, of which none comes about once in a thousand times
_MOST_ODD = 0.7  # of the cells of a column of numbers, such as all its negatives in brackets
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
    if all(curve.rate == 1 for curve in curves.values()) and not log.decisions["event"].all():
        yield (
            "Every rate is 100%, since no decision without an outcome was watched for long; if "
            "their durations are placeholders, name them with --never."
        )
    yield from about_log(log)
    if log.timed and log.as_of is not None and log.as_of > time.time() / SECONDS_A_DAY + 1:
        yield (
            f"The log is taken to run until {written(log.as_of)}, in the future, so young rows "
            "count as failures; correct that date, or give --as-of or --never."
        )


def about_log(log: Log) -> Iterator[str]:
    """Yield the signs that hold whatever is done with the log."""
    yield from log.warnings
    if len(blank := log.amounts().filter("guessed")["row"].sort()):
        yield (
            f"Outcomes with no amount were given their action's mean: {len(blank):,}, "
            f"from row {blank[0]}."
        )
    if log.decisions["event"].all() and (log.timed or not log.has_amounts):
        yield (
            "Every decision has an outcome, so in the end every rate is 100%. If some of those "
            "are only a last contact, add --event COLUMN; if a placeholder, add --never VALUE; "
            "and if the log lists only successes, it cannot give a rate."
        )
    elif sure := _always_paid(log):
        yield (
            f"Every decision for {listed(sure)} has an outcome. If each row is an event, or some "
            "outcomes should not count, choose rows with --decision-when and --outcome-when."
        )
    yield from _about_context(log)
    yield from _about_censoring(log)
    if log.separate and log.timed and log.as_of is not None and len(log.outcomes):
        yield from _about_coverage(log)


def _about_context(log: Log) -> Iterator[str]:
    for key in (key for key, kind in log.kinds.items() if kind == "text"):
        column = log.decisions["context"].struct.field(key)
        if rare := list(cells.respellings(column)):
            yield (
                f"Context {quote(key)} has other spellings of {listed(rare)}; "
                "each spelling is learned as a value of its own."
            )
        distinct = column.drop_nulls().unique()
        words = distinct.filter(~cells.are_numbers(distinct))
        odd = column.is_in(words.implode()).fill_null(False)
        if 0 < odd.sum() < _MOST_ODD * column.count():
            yield (
                f"Context {quote(key)} has many numbers, but was read as text because "
                f"row {log.decisions['row'].filter(odd)[0]} has {quote(column.filter(odd)[0])}."
            )


def _always_paid(log: Log) -> list[str]:
    if not log.timed and "value" in log.outcomes:  # an amount such as a score may never be 0
        return []
    sure = pl.col("event").all() & (pl.len() >= _FEW_ROWS)
    actions = log.decisions.select("action", "event").group_by("action").agg(sure)
    return actions.filter("event")["action"].sort().to_list()


def _about_censoring(log: Log) -> Iterator[str]:
    """A time of last activity or change is not one of last contact: an outcome would move it."""
    if not (log.timed and len(log.outcomes)):
        return
    usual = float(np.median(log.outcomes["days"].to_numpy()))
    silent = ~pl.col("event")
    if log.as_of is not None:
        silent &= pl.col("decided") < log.as_of - usual
    early = log.decisions.select((pl.col("days") < usual).filter(silent)).to_series()
    if early.sum() > max(len(early) / 2, _EXPECTED):
        yield (
            f"Most decisions with no outcome were censored within {span(usual)}, the median delay. "
            "If a later outcome would still have been recorded, the rates are too high; leave out "
            "--last-seen, or empty those rows' times."
        )


def _about_coverage(log: Log) -> Iterator[str]:
    """Outcomes that were exported for a shorter period than the decisions look like failures."""
    decided = log.decisions["decided"]
    came = (log.beside_outcomes("decided") + log.outcomes["days"]).to_numpy()
    usual = np.median(log.outcomes["days"].to_numpy())
    # Each of these would show an outcome before the first, or after the last, about half the time.
    early = decided < came.min() - usual
    late = (decided > came.max()) & (decided < log.as_of - usual)
    rate = log.decisions["event"].sum() / max((~early & ~late).sum(), 1)
    for missed, side, flag in ((early, "before", "--since"), (late, "after", "--as-of")):
        if missed.sum() * rate / 2 > _EXPECTED:
            date = written(came.min() if side == "before" else came.max())
            yield (
                f"No outcome came {side} {date}, though {missed.sum():,} decisions could have had "
                f"one. If none were recorded then, the rates are too low; add {flag} {date}."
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
    within = f" within {span(age)}" if log.timed else ""
    return (
        f"The rate differs sharply between periods: an outcome came{within} for "
        f"{low.rate:.1%} of decisions from {low_dates}, and for {high.rate:.1%} from {high_dates}. "
        "The estimates assume a steady rate; --since DATE leaves out early rows."
    )


def _dates(rows: pl.DataFrame) -> str:
    ends = rows.select(first=pl.col("decided").min(), last=pl.col("decided").max()).row(0)
    return " to ".join(map(written, ends))
