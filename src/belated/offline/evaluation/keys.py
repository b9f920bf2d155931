"""The keys of a log's contexts, cut into bands that a person can read."""

from collections import Counter
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from belated.core.arrays import Floats, Ints, sums_by
from belated.core.errors import quote
from belated.core.seeds import stream
from belated.offline.evaluation.feedback import Feedback, contexts_of

_MOST_ROWS = 200_000  # a sample of this size shows any band that is worth naming
_MOST_KEYS = 200  # the commonest keys of a learner's contexts; each costs a pass over the sample
_MOST_VALUES = 50  # the commonest values of a text key get bands of their own
_FEWEST_ROWS = 5  # a rarer value gets no band, so that ids get none


class Keys(NamedTuple):
    """A sample of the decisions, and a flat column for each key of their contexts."""

    rows: Ints
    columns: dict[str, pl.Series]

    @classmethod
    def of(cls, feedback: Feedback) -> "Keys":
        """Return the keys of all the decisions, or of a sample of a long log's."""
        rows = np.sort(stream(0, "keys").permutation(feedback.size)[:_MOST_ROWS])
        decisions = feedback.log.decisions
        if "context" not in decisions:
            return cls(rows, {})
        decisions = decisions.select("context")[rows]
        if decisions["context"].dtype != pl.String:
            return cls(rows, decisions["context"].struct.unnest().to_dict())
        flat = [dict(_flattened(context)) for context in contexts_of(decisions)]
        common = Counter(key for context in flat for key in context).most_common(_MOST_KEYS)
        return cls(rows, {key: _column([one.get(key) for one in flat]) for key, _ in common})


class Bands(NamedTuple):
    """Each row's band. The last band is that of a missing value."""

    codes: Ints
    labels: list[str]  # each completes a sentence that starts with the key
    cuts: Floats | None = None  # of a number: band b ends at cuts[b], and includes it

    def label(self, first: int, last: int) -> str:
        """Return the label of a run of a number's bands."""
        return (
            self.labels[first]
            if self.cuts is None or first == last
            else _span(self.cuts, first, last)
        )


def bands(column: pl.Series, shares: Floats) -> Bands:
    """Give each common value a band, or cut a number that has many values at these quantiles."""
    if column.dtype == pl.Float64 and column.n_unique() > len(shares) + 2:
        values = column.to_numpy()
        given = np.unique(values[~np.isnan(values)])
        cuts = np.nanquantile(values, shares, method="lower")
        # A value that fills several quantiles, such as 0 or a placeholder, gets a band of its own.
        before = given[np.maximum(given.searchsorted(cuts[1:][np.diff(cuts) == 0]) - 1, 0)]
        cuts = np.setdiff1d(np.append(cuts, before), given[-1:])
        labels = [_span(cuts, band, band) for band in range(len(cuts) + 1)]
        codes = np.where(np.isnan(values), len(labels), cuts.searchsorted(values))
        return Bands(codes, [*labels, "is missing"], cuts)
    counts = (
        column.drop_nulls().alias("value").value_counts().filter(pl.col("count") >= _FEWEST_ROWS)
    )
    common = counts.sort("count", "value", descending=True)["value"][:_MOST_VALUES]
    places = column.replace_strict(common, np.arange(len(common)), default=len(common))
    labels = [f"is {_written(value)}" for value in common]
    codes = np.where(column.is_null(), len(common) + 1, places.cast(pl.Int64).fill_null(0))
    return Bands(codes, [*labels, "has a rarer value", "is missing"])


def explained(codes: Ints, target: Floats) -> float:
    """Return the adjusted R² of a target on its rows' bands."""
    counts, deviations = np.bincount(codes), target - target.mean()
    total, free = deviations @ deviations, len(codes) - np.count_nonzero(counts)
    between = (sums_by(codes, deviations) ** 2 / np.maximum(counts, 1)).sum()
    return float(1 - (1 - between / total) * (len(codes) - 1) / free) if total and free else 0.0


def _span(cuts: Floats, first: int, last: int) -> str:
    ends = [f"over {_written(cuts[first - 1])}"] if first else []
    ends += [f"at most {_written(cuts[last])}"] if last < len(cuts) else []
    return f"is {' and '.join(ends) or 'given'}"


def _written(value: Any) -> str:
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, str):
        return quote(value)
    return f"{value:,.0f}" if 1e5 <= abs(value) < 1e15 else f"{value:.6g}"


def _flattened(context: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    """Yield the plain values by their paths, with a list's tags as one text."""
    for key, value in context.items():
        if isinstance(value, dict):
            yield from _flattened(value, f"{prefix}{key}.")
        elif not isinstance(value, list):
            yield prefix + key, value
        elif tags := sorted(item for item in value if isinstance(item, str)):
            yield prefix + key, ", ".join(tags)


def _column(values: list[Any]) -> pl.Series:
    kinds = {*map(type, values)} - {type(None)}
    kind = pl.String if str in kinds else pl.Boolean if kinds == {bool} else pl.Float64
    return pl.Series(values, dtype=kind, strict=False)
