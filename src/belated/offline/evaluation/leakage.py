"""Target leakage: context that gives away the outcome, and so was not known when choosing."""

import math
from collections.abc import Iterator

import numpy as np
import polars as pl

from belated.core.arrays import Floats, sums_by
from belated.core.errors import BelatedError, quote
from belated.offline.evaluation.feedback import Feedback
from belated.offline.evaluation.keys import Bands, Keys, bands, explained

_LEAKED_EVENTS = 0.9  # share of the outcomes' variance that no honest key explains
_LEAKED_AMOUNTS = 0.97  # the same for amounts, which honest keys can predict better
_FEWEST = 5  # rows with an outcome, and rows without, before a key is tested
# Minus the log of the chance that a band has only outcomes, or none, by luck. It is high because
# every band of every key is tested.
_SURPRISE = 25.0
_ALWAYS = 0.02  # share of all outcomes that a band with only outcomes must hold
_NEVER = 0.2  # share of all rows that a band with no outcome must hold
_QUANTILES = np.arange(1, 20) / 20  # the cuts between a number's bands
_FIX = "it cannot have been known when choosing"


def check(feedback: Feedback, keys: Keys, *, refuse: bool) -> Iterator[str]:
    """Yield a warning for each key that may leak. With `refuse`, a certain leak is an error."""
    settled = np.flatnonzero(~feedback.censored[keys.rows])
    rows = keys.rows[settled]
    events = feedback.log.decisions["event"].to_numpy()[rows].astype(np.float64)
    ranks = pl.Series(feedback.totals[rows]).rank().to_numpy()
    varied = min(events.sum(), len(rows) - events.sum()) >= _FEWEST
    rate = float(events.mean()) if varied else 0.5
    for key, column in keys.columns.items() if len(rows) >= 4 * _FEWEST else ():
        cut = bands(column[settled], np.sort([*_QUANTILES, rate, 1 - rate]))
        told = varied and explained(cut.codes, events) >= _LEAKED_EVENTS
        fault = f"context {quote(key)} gives away the outcome, so {_FIX}"
        numeric = feedback.log.has_amounts and column.dtype == pl.Float64
        copied = numeric and _is_copy(column[settled], feedback.totals[rows])
        if (told or copied) and refuse:
            raise BelatedError(f"{feedback.log.path}: {fault}; leave it out of --context")
        if (
            told
            or copied
            or (feedback.log.has_amounts and explained(cut.codes, ranks) >= _LEAKED_AMOUNTS)
        ):
            yield (
                f"The context {quote(key)} nearly gives away the outcome. Unless it was known when "
                "choosing, no estimate that uses it can be trusted."
            )
        elif varied and (finding := _one_sided(cut, events)):
            yield (
                f"Where {quote(key)} {finding}. If it was filled in after the decision, leave it "
                "out of the context, since it would bias every estimate."
            )


def _is_copy(column: pl.Series, totals: Floats) -> bool:
    """Say whether a column repeats the amounts exactly.

    An honest key may nearly predict an amount, as the last bill does, but not to its last digit.
    """
    paid = totals != 0
    same = np.isclose(np.abs(column.to_numpy()[paid]), np.abs(totals[paid]))
    silent = column.fill_null(0).to_numpy()[~paid] == 0
    return len(np.unique(totals)) > _FEWEST and bool(same.all() and silent.all())


def _one_sided(cut: Bands, events: Floats) -> str | None:
    """Describe the largest band in which an outcome always or never came, if there is one."""
    counts, paid, rate = np.bincount(cut.codes), sums_by(cut.codes, events), events.mean()
    always = (
        (paid == counts) & (-counts * math.log(rate) > _SURPRISE) & (paid >= _ALWAYS * paid.sum())
    )
    never = (
        (paid == 0) & (-counts * math.log1p(-rate) > _SURPRISE) & (counts >= _NEVER * len(events))
    )
    if not (always | never).any():
        return None
    band = int((counts * (always | never)).argmax())
    how = "always" if always[band] else "never"
    return f"{cut.labels[band]}, an outcome {how} came, in {counts[band]:,} rows"
