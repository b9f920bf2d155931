"""What a learner with a period holds, as frames and as a spreadsheet."""

import math
from typing import Any, NamedTuple, Self

import polars as pl

from belated.live.api.calendar import Calendar
from belated.live.store.log import EventLog
from belated.live.store.periods import PeriodTables
from belated.live.totals.history import ALL

COLUMNS = "period", "state", "action", "decisions", "total"  # of an export
KEY = "period", "state"
_EXPOSURES: dict[str, Any] = {
    "period": pl.Int64,
    "state": pl.String,
    "action": pl.String,
    "decisions": pl.Int64,
}
_TOTALS: dict[str, Any] = {"period": pl.Int64, "state": pl.String, "total": pl.Float64}


class Stored(NamedTuple):
    """A learner's exposures and totals in order, and the names that it knows."""

    exposures: pl.DataFrame = pl.DataFrame(schema=_EXPOSURES)
    totals: pl.DataFrame = pl.DataFrame(schema=_TOTALS)
    states: frozenset[str] = frozenset()
    actions: frozenset[str] = frozenset()

    @classmethod
    def of(cls, log: EventLog) -> Self:
        """Read every period."""
        tables = PeriodTables(log)
        exposures = pl.DataFrame(tables.exposures(-math.inf, math.inf), _EXPOSURES, orient="row")
        totals = [one[:3] for one in tables.totals(-math.inf, math.inf)]
        states = tables.states()
        offered = (name for held in states.values() if held for name in held.offered)
        actions = frozenset([*exposures["action"].unique(), *offered])
        return cls(
            exposures, pl.DataFrame(totals, _TOTALS, orient="row"), frozenset(states), actions
        )

    @property
    def by_state(self) -> bool | None:
        """Whether the totals are by state or overall, or None if there are none."""
        return self.totals["state"][0] != ALL if len(self.totals) else None

    def spreadsheet(self, calendar: Calendar) -> pl.DataFrame:
        """Return the rows of an export. A total is on one row only, so the column can be summed."""
        rows = self.exposures.join(self.totals, on=KEY, how="full", coalesce=True)
        periods = rows["period"].unique().sort()
        if len(periods) > 1 and (periods.diff() > 1).all():
            # Without this empty row, an import could take these for rows of a longer period.
            rows = pl.concat([rows, (periods[:1] + 1).to_frame()], how="diagonal")
        labels = {number: calendar.label(number) for number in rows["period"].unique()}
        return rows.sort(*KEY, "action").select(
            pl.col("period").replace_strict(labels, return_dtype=pl.String).cast(pl.String),
            pl.col("state").replace(ALL, None),
            "action",
            "decisions",
            pl.when(pl.struct(KEY).is_first_distinct()).then("total"),
        )
