"""Diagnostics: signs that a log's estimates should not be taken at face value."""

import dataclasses
import math
import time
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import polars as pl

from belated.core.errors import quote
from belated.history import cells
from belated.history.estimates import COVERED, Curve, Estimates
from belated.history.log import Log
from belated.history.spans import span
from belated.tables.dates import SECONDS_A_DAY, written
from belated.tables.names import listed

_FEW_ROWS = 30  # below this, a rate is often off by half
_EXPECTED = 7  # expected outcomes, at which seeing none has a chance of about one in a thousand
# The share of a column's cells that may fail to parse while it still looks meant as numbers, as
# when all its negatives are in brackets.
_MOST_NON_NUMERIC = 0.7
_PERIODS = 6  # enough to show a change, and few enough to leave rows in each
_DRIFT_RATIO = 1.5  # a ratio of two periods' rates that is enough to change a conclusion
# The two periods' intervals at this z must not meet. Over 99% of steady logs pass.
_DRIFT_Z = 2.5

_LOG_RANK_Z = 2.5  # a steady log exceeds this score about once in 80
_FEWEST_YOUNG = 0.02  # share of the decisions; fewer young ones cannot move an estimate
_FEWEST_OLD = 0.1  # share of the decisions that must be old enough to compare with
_FEWEST_OUTCOMES = 5  # an action with fewer says too little of when outcomes stop coming


def estimate_warnings(log: Log, estimates: Estimates) -> Iterator[str]:
    """Yield a warning for each sign that the estimates are unreliable, with the log's own."""
    curves, window = estimates.curves, estimates.window
    if drifted := drift_warning(log, window):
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
    yield from log_warnings(log)
    if log.timed and log.as_of is not None and log.as_of > time.time() / SECONDS_A_DAY + 1:
        yield (
            f"The log is taken to run until {written(log.as_of)}, in the future, so young rows "
            "count as failures; correct that date, or give --as-of or --never."
        )


def log_warnings(log: Log) -> Iterator[str]:
    """Yield the warnings about the log itself, which apply to an import too."""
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
    elif sure := _always_rewarded(log):
        yield (
            f"Every decision for {listed(sure)} has an outcome. If each row is an event, or some "
            "outcomes should not count, choose rows with --decision-when and --outcome-when."
        )
    yield from _context_warnings(log)
    yield from _censoring_warnings(log)
    if log.separate and log.timed and log.as_of is not None and len(log.outcomes):
        yield from _coverage_warnings(log)


def _context_warnings(log: Log) -> Iterator[str]:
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
        if 0 < odd.sum() < _MOST_NON_NUMERIC * column.count():
            yield (
                f"Context {quote(key)} has many numbers, but was read as text because "
                f"row {log.decisions['row'].filter(odd)[0]} has {quote(column.filter(odd)[0])}."
            )


def _always_rewarded(log: Log) -> list[str]:
    """Return the actions for which every one of many decisions has an outcome."""
    if not log.timed and "value" in log.outcomes:  # an amount such as a score may never be 0
        return []
    sure = pl.col("event").all() & (pl.len() >= _FEW_ROWS)
    actions = log.decisions.select("action", "event").group_by("action").agg(sure)
    return actions.filter("event")["action"].sort().to_list()


def _censoring_warnings(log: Log) -> Iterator[str]:
    """Warn if most decisions with no outcome are censored before the median delay.

    That suggests a time of last activity, which an outcome would move, in place of last contact.
    """
    if not (log.timed and len(log.outcomes)):
        return
    usual = float(np.median(log.outcomes["days"].to_numpy()))
    silent = ~pl.col("event")
    if log.as_of is not None:
        silent &= pl.col("decided") < log.as_of - usual
    early = log.decisions.select((pl.col("days") < usual).filter(silent)).to_series()
    if early.sum() > max(len(early) / 2, _EXPECTED):
        yield (
            f"Most decisions with no outcome were watched for under {span(usual)}, the median "
            "delay. If a later outcome would still have been recorded, the rates are too high; "
            "leave out --last-seen, or empty those rows' times."
        )


def _coverage_warnings(log: Log) -> Iterator[str]:
    """Warn if the outcomes cover a shorter period than the decisions, which lowers the rates."""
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


def drift_warning(log: Log, window: float) -> str | None:
    """Describe the two periods whose rates differ most, or return None if none differ sharply."""
    if log.as_of is None:
        return None
    decided = pl.col("decided")
    # Periods are compared at an age that all their rows have reached, so that censoring does not
    # pass for drift.
    age = min(window, (log.as_of - log.decisions.select(decided.min()).item()) / 2)
    rows = log.decisions.select("decided", "days", "event").filter(decided <= log.as_of - age)
    place = (decided - decided.min()) / (decided.max() - decided.min() + 1e-6)
    parts = rows.with_columns(period=(_PERIODS * place).cast(pl.Int8)).partition_by("period")
    periods = [(Curve.fit(part, age), _dates(part)) for part in parts if len(part) >= _FEW_ROWS]
    if not periods:
        return None
    low, low_dates = min(periods, key=lambda period: period[0].interval(_DRIFT_Z)[1])
    high, high_dates = max(periods, key=lambda period: period[0].interval(_DRIFT_Z)[0])
    if (
        high.rate < _DRIFT_RATIO * low.rate
        or high.interval(_DRIFT_Z)[0] <= low.interval(_DRIFT_Z)[1]
    ):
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


class CohortShift(NamedTuple):
    """Decisions younger than `age` bring outcomes at `ratio` times the rate of older ones."""

    age: float
    ratio: float

    def __str__(self) -> str:
        return (
            f"At equal ages, the decisions of the last {span(self.age)} bring outcomes "
            f"{'more' if self.ratio > 1 else 'less'} often than earlier ones, by a factor of "
            f"{self.ratio:.2f}. Actions with slower outcomes would not show that yet"
        )


def cohort_shift(log: Log, window: float) -> CohortShift | None:
    """Test whether the decisions whose outcomes may still come are like the older ones.

    Censored rewards are completed from the older decisions, which assumes so. This is a log-rank
    test, stratified by action. It returns None if it finds no difference.
    """
    if not log.timed or log.as_of is None or "decided" not in log.decisions:
        return None
    parts = log.decisions.select("action", "decided", "days", "event").partition_by("action")
    curves = [Curve.fit(part, window) for part in parts if part["event"].sum() >= _FEWEST_OUTCOMES]
    age = max((curve.delay(COVERED) or 0.0 for curve in curves), default=0.0)
    young = pl.col("decided") > log.as_of - age
    if not _FEWEST_YOUNG < log.decisions.select(young.mean()).item() < 1 - _FEWEST_OLD:
        return None
    share = young.cum_sum(reverse=True) / pl.int_range(pl.len(), 0, -1)  # of the risk set
    came = pl.col("event") & (pl.col("days") <= window)
    ordered = (part.sort("days", "event", descending=[False, True]) for part in parts)
    # Rows that tie share the first one's risk set.
    rows = pl.concat(
        part.with_columns(young=young, share=share).with_columns(pl.first("share").over("days"))
        for part in ordered
    ).filter(came)
    shares = rows["share"].to_numpy()
    excess, variance = rows["young"].sum() - shares.sum(), float(shares @ (1 - shares))
    if abs(excess) <= _LOG_RANK_Z * math.sqrt(variance) or not variance:
        return None
    return CohortShift(age, float(np.exp(np.clip(excess / variance, -5, 5))))


def without_shifted_cohort(log: Log, window: float) -> Log:
    """Return the log without its young decisions, if those are unlike the rest."""
    if not (found := cohort_shift(log, window)) or log.as_of is None:
        return log
    old = log.decisions.filter(pl.col("decided") <= log.as_of - found.age)
    outcomes = log.outcomes.filter(pl.col("decision").is_in(old["row"].implode()))
    if old["action"].n_unique() < 2 or not len(outcomes):
        return dataclasses.replace(log, warnings=[*log.warnings, f"{found}; wait for them."])
    left_out = f"{found}, so those {len(log.decisions) - len(old):,} decisions are left out."
    warnings = [*log.warnings, left_out]
    return dataclasses.replace(log, decisions=old, outcomes=outcomes, warnings=warnings)
