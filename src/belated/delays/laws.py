"""The laws of delay that a spec can name. A delay is a whole number, or infinite if lost."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import stats

from belated.core.arrays import Floats
from belated.core.errors import BelatedError, quote
from belated.core.options import Fraction, NonNegative, Positive, Share, Whole, checked

LONGEST_SPREAD = 10_000  # lags
_NEGLIGIBLE_TAIL = 1e-9  # the mass past the last lag that is kept, too small for any run to show
_LARGEST_MEAN = 1e15  # NumPy's Poisson sampler overflows soon after


@dataclass(frozen=True)
class Law:
    """A SciPy distribution, rounded down, with the share of feedback that never arrives."""

    distribution: Any
    lost: float = 0.0

    def draw(self, rng: np.random.Generator, size: int) -> Floats:
        """Draw delays."""
        with np.errstate(over="ignore", divide="ignore"):  # a delay past all floats is lost
            delays = np.floor(self.distribution.rvs(size=size, random_state=rng), dtype=np.float64)
        return np.where(rng.random(size) < self.lost, math.inf, delays)

    def spread(self) -> Floats:
        """Return the share that arrives at each lag from 0. The tail arrives at the last lag."""
        whole = not isinstance(getattr(self.distribution, "dist", None), stats.rv_continuous)
        tail = self.distribution.sf(np.arange(LONGEST_SPREAD) + (0 if whole else 1))  # P(τ > lag)
        shares: Floats = -np.diff(np.r_[1.0, tail[tail >= _NEGLIGIBLE_TAIL], 0.0])
        return (1 - self.lost) * shares

    @property
    def longest(self) -> float:
        """The longest delay that can be drawn, which may be infinite."""
        return math.inf if self.lost else float(self.distribution.support()[1])


@dataclass(frozen=True)
class _Finite:
    """A distribution over listed values. SciPy's takes memory for values times draws."""

    values: Floats
    chances: Floats

    def rvs(self, size: int, random_state: np.random.Generator) -> Floats:
        return random_state.choice(self.values, size, p=self.chances)

    def sf(self, lags: Floats) -> Floats:
        order = np.argsort(self.values)
        from_here_on: Floats = np.r_[np.cumsum(self.chances[order][::-1])[::-1], 0.0]
        return np.minimum(from_here_on[np.searchsorted(self.values[order], lags, "right")], 1.0)

    def support(self) -> tuple[float, float]:
        return self.values.min(), self.values.max()


@checked
def none(*, lost: Share = 0.0) -> Law:
    """Feedback arrives at once."""
    return constant(0, lost=lost)


@checked
def constant(delay: Whole, *, lost: Share = 0.0) -> Law:
    """Always the same delay."""
    return multinomial(delay, lost=lost)


@checked
def uniform(low: Whole, high: Whole, *, lost: Share = 0.0) -> Law:
    """Any delay from low to high, inclusive."""
    if low > high:
        raise BelatedError(f"low is {low}, above high, which is {high}; swap them")
    return Law(stats.randint(low, high + 1), lost)


@checked
def geometric(chance: Fraction, *, lost: Share = 0.0) -> Law:
    """Arrives with this chance at each moment, from 0."""
    return Law(stats.geom(chance, loc=-1), lost) if chance < 1 else none(lost=lost)


@checked
def poisson(mean: NonNegative, *, lost: Share = 0.0) -> Law:
    """Poisson, with this mean."""
    if mean > _LARGEST_MEAN:
        raise BelatedError(f"mean should be at most {_LARGEST_MEAN:g}, not {mean}")
    return Law(stats.poisson(mean), lost) if mean else none(lost=lost)


@checked
def multinomial(*delays: Whole, weights: str | Positive | None = None, lost: Share = 0.0) -> Law:
    """One of the delays listed, with equal weights or as in weights=5/3/2."""
    if not delays:
        raise BelatedError("the delays are missing; list them, as in multinomial:10,20,30")
    try:
        shares = np.array(str(weights).split("/") if weights else [1] * len(delays), np.float64)
    except ValueError:
        shares = np.zeros(0)
    if len(shares) != len(delays) or shares.min() < 0 or not 0 < shares.sum() < math.inf:
        raise BelatedError(
            f"weights should be {len(delays)} numbers, none negative and not all 0, "
            f"written like 5/3/2, not {quote(weights)}"
        )
    used = shares > 0
    return Law(_Finite(np.array(delays, np.float64)[used], shares[used] / shares.sum()), lost)


@checked
def pareto(shape: Positive = 1.0, scale: Positive = 500.0, *, lost: Share = 0.0) -> Law:
    """A heavy tail, whose shortest delay is its scale."""
    return Law(stats.pareto(shape, scale=scale), lost)


@checked
def lognormal(median: Positive = 50.0, sigma: Positive = 1.0, *, lost: Share = 0.0) -> Law:
    """Its logarithm is normal, with deviation sigma."""
    return Law(stats.lognorm(sigma, scale=median), lost)


@checked
def log(file: str, *, column: str | int | None = None, lost: Share = 0.0) -> Law:
    """Resampled from a column of a CSV, Excel or Parquet file."""
    from belated.delays.logged import read_delays  # only this law needs Polars

    delays = np.floor(read_delays(file, None if column is None else str(column)))
    values, counts = np.unique(delays, return_counts=True)
    return Law(_Finite(values, counts / counts.sum()), lost)
