"""When the simulated decisions are made."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from belated.core.arrays import Floats, Ints
from belated.core.errors import BelatedError
from belated.core.seeds import stream
from belated.history.estimates import Estimates
from belated.history.log import Log
from belated.history.spans import span

_UNDATED_RATE = 1000  # a day; with no delays it changes nothing
_RATES = 1e-6, 1e12  # decisions a day; far beyond any real traffic, and times stay finite


@dataclass(frozen=True, eq=False)
class Traffic:
    """The days of the simulated decisions, from 0, and a sentence on where they came from."""

    rows: Ints  # the place of each among the log's decisions
    times: Floats
    source: str


def traffic_of(log: Log, estimates: Estimates, rate: float | None, volume: int) -> Traffic:
    """Follow `rate` decisions a day, or else the log's dates. `volume` of them are kept, evenly."""
    count = len(log.decisions)
    places = np.linspace(0, count - 1, volume).round().astype(np.int64)
    # With no dates, a file's order may be that of its outcomes, or of a key.
    order = stream(0, "traffic").permutation(count)
    if "decided" in log.decisions:
        order = order[log.decisions["decided"].to_numpy()[order].argsort(kind="stable")]
    rows = order[places]
    if rate is not None:
        if not _RATES[0] <= rate <= _RATES[1]:
            raise BelatedError(
                f"--rate is {rate:g}; give the decisions made in a day, "
                f"from {_RATES[0]:g} to {_RATES[1]:g}"
            )
        return Traffic(rows, places / rate, f"Decisions come at {rate:,g} a day.")
    if "decided" in log.decisions:
        times = log.decisions["decided"].to_numpy()[rows]
        source = f"Decisions come at the log's own times, over {span(times[-1] - times[0])}."
        return Traffic(rows, times - times[0], source)
    if not log.timed:
        return Traffic(
            rows, places / _UNDATED_RATE, "The log has no dates, so decisions come in turn."
        )
    # The log must have run for at least as long as it watched any one row.
    ages = pl.col("days")
    days = log.decisions.select(ages.filter(ages.is_finite()).max()).item() or estimates.window
    return Traffic(
        rows,
        places * days / count,
        f"The log has no dates, so decisions are spread over its longest duration, {span(days)}: "
        f"{count / days:,.2f} a day. --rate sets that.",
    )
