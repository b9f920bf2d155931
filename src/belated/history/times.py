"""Expressions for a log's times, each of which is held in three columns.

For a time called `name`, they are `name` (days since 1970 in UTC), `name_zone` (minutes east of
Greenwich) and `name_bare` (whether it is a date with no time of day).
"""

import polars as pl

PLACES = 9  # decimals of a day that are kept, so that rounding leaves 90 days at exactly 90
_MINUTES_A_DAY = 1440


def parts(name: str) -> list[str]:
    """Return the columns of a time."""
    return [name, f"{name}_zone", f"{name}_bare"]


def is_bare(name: str) -> pl.Expr:
    """Say where a time is a date with no time of day."""
    return pl.col(f"{name}_bare")


def local(name: str) -> pl.Expr:
    """Return a time as the clocks of its own zone showed it."""
    return (pl.col(name) + pl.col(f"{name}_zone") / _MINUTES_A_DAY).round(PLACES)


def since_decision(name: str) -> pl.Expr:
    """Return the days from the decision to a time.

    A bare date is a day in the zone of the other time, and if it is the decision's own day, it
    does not come before the decision.
    """
    start, end = local("decided"), local(name)
    by_clock = is_bare("decided") | is_bare(name)
    days = pl.when(by_clock).then(end - start).otherwise(pl.col(name) - pl.col("decided"))
    return pl.when(end == start.floor()).then(0.0).otherwise(days).round(PLACES)
