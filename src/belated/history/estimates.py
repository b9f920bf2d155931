"""What a log says about each of its actions."""

import math
from dataclasses import dataclass

import numpy as np
import polars as pl
from scipy import special

from belated.core.errors import BelatedError, quote
from belated.history.log import Log
from belated.history.spans import span
from belated.history.survival import Curve
from belated.tables.names import listed

COVERED = 0.95  # of the outcomes, by a proposed window; the last few would double the wait
MOST_ACTIONS = 100  # a column with more is nearly always one of ids


@dataclass(frozen=True, eq=False)
class Estimates:
    """Each action's curve, in order of name."""

    window: float
    curves: dict[str, Curve]

    def chance_of_no_difference(self) -> float:
        """Return the p-value of a chi-squared test that every action earns the same."""
        curves = self.curves.values()
        # Greenwood's variance is too small where few rows are left, and would find false gaps.
        # So only the rows that were watched until nearly all outcomes had come are counted.
        ages = [curve.delay(COVERED) for curve in curves]
        usual = float(np.median([age for age in ages if age is not None]))
        rows = np.array([curve.watched(max(curve.delay(COVERED) or 0, usual)) for curve in curves])
        means, squares = np.array([[curve.mean(), curve.mean(2)] for curve in curves]).T
        mean = np.average(means, weights=rows)
        variance = np.average(squares, weights=rows) - mean**2
        if variance <= 1e-12 * mean**2:
            return 1.0
        return float(special.chdtrc(len(rows) - 1, rows @ (means - mean) ** 2 / variance))


def estimate(log: Log, window: float | None = None, most_actions: int = MOST_ACTIONS) -> Estimates:
    """Estimate within a window, or within one that is proposed from the delays."""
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
