"""Times as logs give them. One called `name` is three columns: itself, its zone, and `bare`."""

import polars as pl

PLACES = 9  # of a day: coarser than the rounding of a date, so that 90 days is exactly 90
_MINUTES_A_DAY = 1440


def parts(name: str) -> list[str]:
    """Return the columns of a time."""
    return [name, f"{name}_zone", f"{name}_bare"]


def is_bare(name: str) -> pl.Expr:
    """Say where a time is a date with no time of day."""
    return pl.col(f"{name}_bare")


def local(name: str) -> pl.Expr:
    """Return a time as its own zone's clocks showed it."""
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
