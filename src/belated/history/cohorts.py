"""Whether a log's young decisions are like the older ones, which stand in for what they lack."""

import dataclasses
import math
from typing import NamedTuple

import numpy as np
import polars as pl

from belated.history.estimates import COVERED
from belated.history.log import Log
from belated.history.spans import span
from belated.history.survival import Curve

_SURE = 2.5  # the log-rank score, which a steady log passes about once in 80
_FEWEST_YOUNG, _FEWEST_OLD = 0.02, 0.1  # shares of the decisions
_FEWEST_OUTCOMES = 5  # of an action whose delays count


class Shift(NamedTuple):
    """Decisions younger than `age` bring outcomes at `ratio` times the rate of older ones."""

    age: float
    ratio: float

    def __str__(self) -> str:
        return (
            f"At equal ages, the decisions of the last {span(self.age)} bring outcomes "
            f"{'more' if self.ratio > 1 else 'less'} often than earlier ones, by a factor of "
            f"{self.ratio:.2f}. Actions with slower outcomes would not show that yet"
        )


def shift(log: Log, window: float) -> Shift | None:
    """Compare the decisions whose outcomes may still come with the rest, within each action."""
    if not log.timed or log.as_of is None or "decided" not in log.decisions:
        return None
    parts = log.decisions.select("action", "decided", "days", "event").partition_by("action")
    curves = [Curve.fit(part, window) for part in parts if part["event"].sum() >= _FEWEST_OUTCOMES]
    age = max((curve.delay(COVERED) or 0.0 for curve in curves), default=0.0)
    young = pl.col("decided") > log.as_of - age
    if not _FEWEST_YOUNG < log.decisions.select(young.mean()).item() < 1 - _FEWEST_OLD:
        return None
    share = young.cum_sum(reverse=True) / pl.int_range(pl.len(), 0, -1)  # of those still silent
    came = pl.col("event") & (pl.col("days") <= window)
    ordered = (part.sort("days", "event", descending=[False, True]) for part in parts)
    # Rows that tie share the first one's risk set.
    rows = pl.concat(
        part.with_columns(young=young, share=share).with_columns(pl.first("share").over("days"))
        for part in ordered
    ).filter(came)
    shares = rows["share"].to_numpy()
    excess, variance = rows["young"].sum() - shares.sum(), float(shares @ (1 - shares))
    if abs(excess) <= _SURE * math.sqrt(variance) or not variance:
        return None
    return Shift(age, float(np.exp(np.clip(excess / variance, -5, 5))))


def comparable(log: Log, window: float) -> Log:
    """Return the log without its young decisions, if those are unlike the rest."""
    if not (found := shift(log, window)) or log.as_of is None:
        return log
    old = log.decisions.filter(pl.col("decided") <= log.as_of - found.age)
    outcomes = log.outcomes.filter(pl.col("decision").is_in(old["row"].implode()))
    if old["action"].n_unique() < 2 or not len(outcomes):
        return dataclasses.replace(log, warnings=[*log.warnings, f"{found}; wait for them."])
    left_out = f"{found}, so those {len(log.decisions) - len(old):,} decisions are left out."
    warnings = [*log.warnings, left_out]
    return dataclasses.replace(log, decisions=old, outcomes=outcomes, warnings=warnings)
