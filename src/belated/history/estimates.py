"""Kaplan-Meier estimates of how often, and how soon, each action brings an outcome."""

import math
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
import polars as pl
from scipy import special

from belated.core.arrays import Bools, Floats, Ints
from belated.core.errors import BelatedError, quote
from belated.history.log import Log
from belated.history.spans import span
from belated.tables.names import listed

Z = 1.959964  # the normal quantile of a 95% interval

COVERED = 0.95  # share of outcomes within a proposed window; the last few would double the wait
MOST_ACTIONS = 100  # a column with more is nearly always one of ids


@dataclass(frozen=True, eq=False)
class Curve:
    """The Kaplan-Meier curve of the time to an outcome, held as groups of identical rows.

    The groups are in order of time, with outcomes before the rows that are censored at that time.
    With n rows at risk and d outcomes in a group, S(t) = Π (1 − d/n) over the groups up to t.
    """

    days: Floats
    events: Bools
    amounts: Floats
    counts: Ints

    @classmethod
    def fit(cls, decisions: pl.DataFrame, window: float) -> Self:
        """Estimate from some of a `Log`'s decisions, ignoring outcomes after the window."""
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
        """Return the curve of a bootstrap sample of the rows."""
        return replace(self, counts=rng.multinomial(self.rows, self.counts / self.rows))

    @cached_property
    def rows(self) -> int:
        """The number of decisions."""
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
        """How many uncensored rows would give the rate its Greenwood variance."""
        n, d = self._at_risk().astype(np.float64), self.events * self.counts
        variance = (1 - self.rate) ** 2 * np.sum(d / np.maximum(n * (n - d), 1))
        if variance > 0:
            return float(self.rate * (1 - self.rate) / variance)
        return self.peto_count(math.inf)

    def peto_count(self, days: float) -> float:
        """Return Peto's effective sample size at an age, n(t) / S(t−)."""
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


@dataclass(frozen=True, eq=False)
class Estimates:
    """Each action's curve, in order of name."""

    window: float
    curves: dict[str, Curve]

    def p_value(self) -> float:
        """Return the p-value of a chi-squared test that every action earns the same."""
        curves = self.curves.values()
        # Greenwood's variance is too small where few rows are at risk, and would find false
        # differences. So only the rows that were observed until nearly all outcomes had come are
        # counted.
        ages = [curve.delay(COVERED) for curve in curves]
        usual = float(np.median([age for age in ages if age is not None]))
        rows = np.array(
            [curve.peto_count(max(curve.delay(COVERED) or 0, usual)) for curve in curves]
        )
        means, squares = np.array([[curve.mean(), curve.mean(2)] for curve in curves]).T
        mean = np.average(means, weights=rows)
        variance = np.average(squares, weights=rows) - mean**2
        if variance <= 1e-12 * mean**2:
            return 1.0
        return float(special.chdtrc(len(rows) - 1, rows @ (means - mean) ** 2 / variance))


def estimate(log: Log, window: float | None = None, most_actions: int = MOST_ACTIONS) -> Estimates:
    """Return each action's curve within a window, or within one proposed from the delays."""
    _check(log, most_actions)
    decisions = log.decisions.select("action", "days", "event")
    window = window or propose_window(decisions)
    if log.has_amounts:
        decisions = decisions.with_columns(log.totals(window))
    curves = {
        name: Curve.fit(decisions.filter(pl.col("action") == name), window)
        for name in decisions["action"].unique().sort()
    }
    if not any(curve.rate for curve in curves.values()):
        soonest = decisions.select(pl.col("days").filter("event").min()).item()
        raise BelatedError(
            f"{log.path} has no outcomes within {span(window)}: the soonest took "
            f"{span(soonest)}; give a longer --window"
        )
    return Estimates(window, curves)


def propose_window(decisions: pl.DataFrame) -> float:
    """Return the time by which nearly all outcomes have come, rounded up to two digits."""
    curve = Curve.fit(decisions.select("days", "event"), math.inf)
    days = curve.delay(COVERED) or curve.delay(1.0) or 1.0
    unit = next((unit for unit in (1, 1 / 24, 1 / 1440) if days >= unit), 1 / 86_400)
    step = unit * 10 ** max(math.floor(math.log10(days / unit)) - 1, 0)
    return float(math.ceil(days / step) * step)


def _check(log: Log, most_actions: int) -> None:
    """Refuse a log from which actions cannot be compared."""
    decisions, path = log.decisions, log.path
    reasons = ", ".join(f"{reason}: {rows.total:,}" for reason, rows in log.skipped.items())
    left_out = f" once rows are left out ({reasons})" if reasons else ""
    actions = decisions["action"].unique().sort()
    if not len(actions):
        raise BelatedError(f"{path} has no decisions{left_out}; check the columns and filters")
    if len(actions) == 1:
        raise BelatedError(
            f"{path} has a single action, {quote(actions[0])}{left_out}; there is nothing to "
            "compare, so give --action a column with two or more"
        )
    if len(actions) > most_actions:
        raise BelatedError(
            f"{path} has {len(actions):,} actions, such as {listed(list(actions[:3]))}, and at "
            f"most {most_actions:,} can be compared; check --action, or choose some with --only"
        )
    outcomes = log.outcomes
    if not len(outcomes):
        raise BelatedError(
            f"{path} has no outcomes at all{left_out}; check --outcome-at or --event, "
            "or use a log that goes back further"
        )
    if "value" in outcomes and not outcomes["value"].fill_null(0).abs().sum():
        raise BelatedError(f"no outcome in {path} has an amount; check --value, or leave it out")
