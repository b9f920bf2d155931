"""A log's decisions and outcomes, with a count of the rows that were left out."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import polars as pl

_ROWS_NAMED = 5  # enough to find the pattern in the file
_LEAST_UNCENSORED = 0.05  # the floor on G in `Log.totals`, which caps a weight at 20


class Skipped(NamedTuple):
    """The rows that were left out for one reason."""

    total: int
    first_rows: list[int]

    @classmethod
    def of(cls, rows: pl.Series) -> "Skipped":
        """Count rows, given their numbers."""
        return cls(len(rows), rows.sort()[:_ROWS_NAMED].to_list())

    def sentence(self, reason: str) -> str:
        """Say how many were left out, why, and which."""
        total, first = self
        rows = ", ".join(map(str, first)) + (", ..." if total > len(first) else "")
        return f"Left out {total:,}: {reason} (row{'s' if total > 1 else ''} {rows})."


@dataclass(frozen=True, eq=False)
class Log:
    """A log's decisions and outcomes, in the same form whatever the shape of its files.

    Attributes:
        decisions: In the file's order: `row`, `action`, `watched` (the days for which outcomes
            would have been seen, which may be infinite), `event` (whether one came) and `days`
            (until the first, or else `watched`). Where the log gives them, also `decided` (days
            since 1970), `id`, `subject`, `probability`, and the structs `context` and `policies`.
            A learner's `context` is JSON, as is `offered`, the cost of each action by name.
        outcomes: In order of decision and time: `row`, `decision` (that one's `row`), `days`,
            `moment` (its time as the log gives it, or null), `by_subject` (whether that is what
            joined it) and, with amounts, `value`.
        timed: Whether the log says when outcomes came. If not, their `days` are 0.
        separate: Whether the outcomes were rows of their own.
    """

    path: str
    rows: int  # of the main table, those left out included
    decisions: pl.DataFrame
    outcomes: pl.DataFrame
    skipped: dict[str, Skipped]
    as_of: float | None
    timed: bool
    separate: bool
    warnings: list[str]

    @property
    def has_amounts(self) -> bool:
        """Whether a decision can earn anything but 0 or 1."""
        return "value" in self.outcomes or len(self.outcomes) > self.decisions["event"].sum()

    @property
    def kinds(self) -> dict[str, str]:
        """How each column of a table's context was read."""
        words: dict[Any, str] = {pl.Boolean: "booleans", pl.Float64: "numbers", pl.String: "text"}
        fields = getattr(self.decisions.schema.get("context"), "fields", ())
        return {field.name: words[field.dtype] for field in fields}

    def beside_outcomes(self, column: str) -> pl.Series:
        """Return a column of the decisions, with a cell for each outcome."""
        rows = self.decisions
        return rows[column][rows["row"].search_sorted(self.outcomes["decision"])]

    def amounts(self) -> pl.DataFrame:
        """Return the outcomes with their `action`, and a `value` for each.

        One with no amount is `guessed` at its action's mean: to leave it out would lower the rate.
        """
        value = pl.col("value") if "value" in self.outcomes else pl.lit(1.0)
        rows = self.outcomes.with_columns(self.beside_outcomes("action"), value=value)
        value = pl.col("value")
        mean = pl.coalesce(value.mean().over("action"), value.mean())
        return rows.with_columns(value.fill_null(mean), guessed=value.is_null())

    def totals(self, window: float) -> pl.Series:
        """Return what each decision earns within a window, given that its first outcome was seen.

        A later outcome at age t has the inverse-probability-of-censoring weight G(first) / G(t),
        where G is the share of its action's decisions that were observed for so long.
        """
        totals = np.zeros(len(self.decisions))
        for (action,), rows in self.amounts().filter(pl.col("days") <= window).group_by("action"):
            ours = pl.col("watched").filter(pl.col("action") == action)
            watched = self.decisions.select(ours.sort()).to_series()
            first, own = (
                np.maximum(
                    1 - watched.search_sorted(ages, "left") / len(watched), _LEAST_UNCENSORED
                )
                for ages in rows.select(pl.min("days").over("decision").alias("first"), "days")
            )
            places = self.decisions["row"].search_sorted(rows["decision"]).to_numpy()
            np.add.at(totals, places, rows["value"].to_numpy() * np.asarray(first / own))
        return pl.Series("value", totals)
