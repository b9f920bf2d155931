"""Kaplan-Meier estimates of how often, and how soon, an outcome comes within a window."""

import math
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
import polars as pl

from belated.core.arrays import Bools, Floats, Ints

Z = 1.959964  # the normal quantile of a 95% interval


@dataclass(frozen=True, eq=False)
class Curve:
    """Groups of like rows, in order of time, with outcomes before the rows censored at that time.

    With n rows at risk and d outcomes in a group, S(t) = Π (1 − d/n) over the groups up to t.
    """

    days: Floats
    events: Bools
    amounts: Floats
    counts: Ints

    @classmethod
    def fit(cls, decisions: pl.DataFrame, window: float) -> Self:
        """Estimate from one or more rows of a `Log`. An outcome after the window is none."""
        event = pl.col("event") & (pl.col("days") <= window)
        amount = pl.col("value") if "value" in decisions else pl.lit(1.0)
        groups = (
            decisions.select(
                pl.col("days").clip(upper_bound=window),
                event,
                amount=pl.when(event).then(amount).otherwise(0.0),
            )
            .sort("days", "event", "amount", descending=[False, True, False])
            .select(pl.struct(pl.all()).rle().alias("run"))
            .unnest("run")
            .unnest("value")
        )
        days, events, amounts = (groups[name].to_numpy() for name in ("days", "event", "amount"))
        return cls(days, events, amounts, groups["len"].to_numpy().astype(np.int64))

    def resampled(self, rng: np.random.Generator) -> Self:
        """Return the curve of as many rows, drawn with replacement."""
        return replace(self, counts=rng.multinomial(self.rows, self.counts / self.rows))

    @cached_property
    def rows(self) -> int:
        return int(self.counts.sum())

    @cached_property
    def arrived(self) -> Floats:
        """1 − S: the share of decisions whose outcome has come, after each group."""
        return 1 - np.cumprod(1 - self.events * self.counts / np.maximum(self._at_risk(), 1))

    @property
    def rate(self) -> float:
        """The share of decisions whose outcome comes within the window."""
        return float(self.arrived[-1])

    def mean(self, power: int = 1) -> float:
        """Return the mean amount of a decision, or of its power. No outcome counts as 0."""
        return float(np.diff(self.arrived, prepend=0.0) @ self.amounts**power)

    @cached_property
    def effective_rows(self) -> float:
        """How many rows, all watched to the end, would give the rate its Greenwood variance."""
        n, d = self._at_risk().astype(np.float64), self.events * self.counts
        variance = (1 - self.rate) ** 2 * np.sum(d / np.maximum(n * (n - d), 1))
        if variance > 0:
            return float(self.rate * (1 - self.rate) / variance)
        return self.watched(math.inf)

    def watched(self, days: float) -> float:
        """Return Peto's count of the rows that censoring has left at an age: n(t) / S(t−)."""
        at = min(int(np.searchsorted(self.days, days)), len(self.days) - 1)
        return float(self._at_risk()[at] / (1 - self.arrived[at - 1] if at else 1))

    def interval(self, z: float = Z) -> tuple[float, float]:
        """Return Wilson's interval at Greenwood's variance, which has width even at a rate of 0."""
        rate, pull = self.rate, z * z / self.effective_rows
        half = math.sqrt(pull * rate * (1 - rate) + pull * pull / 4)
        low, high = ((rate + pull / 2 + side) / (1 + pull) for side in (-half, half))
        return max(low, 0.0), min(high, 1.0)

    def delay(self, share: float) -> float | None:
        """Return the time by which a share of the window's outcomes has come, if there are any."""
        # The margin keeps an exact half from being lost to rounding.
        at = np.searchsorted(self.arrived, share * self.rate * (1 - 1e-9))
        return float(self.days[at]) if self.rate else None

    def _at_risk(self) -> Ints:
        return np.cumsum(self.counts[::-1])[::-1]
