"""Run a rehearsal, and hold what it found."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from belated.core.arrays import Floats
from belated.core.errors import BelatedError
from belated.core.intervals import half_width
from belated.display.progress import compiling_notice, progress_bar
from belated.history.cautions import cautions
from belated.history.estimates import Estimates, estimate
from belated.history.log import Log
from belated.history.survival import Curve
from belated.offline.rehearsal.simulation import POLICIES, simulate
from belated.offline.rehearsal.traffic import Traffic, traffic_of

_SEEDS = 2, 10_000  # a spread needs two
_POINTS = 200  # kept of each curve of earnings
_NO_DELAYS = (
    "The log does not say when outcomes came, so this knows nothing of delays. It takes every "
    "outcome to be final, and the learner to hear of each at once, which flatters learning."
)
_NOT_RANDOM = (
    "If the actions were not assigned at random, this can mislead: an action that went to "
    "likelier cases looks better than it is."
)


@dataclass(frozen=True, eq=False)
class Rehearsal:
    """Estimates from a log, and what each policy earned on each seed."""

    log: Log
    estimates: Estimates
    proposed: bool  # whether the window was
    event_is_bad: bool
    traffic: Traffic
    days: Floats  # (points,)
    earned: dict[str, Floats]  # by policy, (seeds, points): running totals, at the log's size
    warnings: list[str]

    @property
    def unit(self) -> str:
        """What the earnings count."""
        if self.log.has_amounts:
            return "value (costs are negative)" if self.event_is_bad else "value"
        return "decisions with no event" if self.event_is_bad else "outcomes"

    def value(self, policy: str) -> tuple[float, float]:
        """Return a policy's total, and half of its 95% interval."""
        mean, half = spread(self.earned[policy][:, -1])
        return float(mean), float(half)

    def gain(self, policy: str, over: str = "logged") -> tuple[float, float]:
        """Return how much more a policy earned than another, seed by seed."""
        mean, half = spread(self.earned[policy][:, -1] - self.earned[over][:, -1])
        return float(mean), float(half)

    def rate(self, curve: Curve) -> tuple[float, float, float]:
        """Return an action's success rate, and the two ends of its interval."""
        rate, (low, high) = curve.rate, curve.interval()
        return (1 - rate, 1 - high, 1 - low) if self.event_is_bad else (rate, low, high)


def spread(samples: Floats) -> tuple[Any, Any]:
    """Return the mean over seeds, and half of the range that holds 95% of them.

    Each seed is a resampled log, so more seeds must not narrow it: they add no evidence.
    """
    return samples.mean(0), half_width(samples) * np.sqrt(len(samples))


def rehearse(
    log: Log,
    window: float | None = None,
    *,
    event_is_bad: bool = False,
    rate: float | None = None,
    seeds: int = 20,
) -> Rehearsal:
    """Estimate each action from a log, and simulate its traffic under every policy."""
    if not _SEEDS[0] <= seeds <= _SEEDS[1]:
        raise BelatedError(f"--seeds is {seeds}; give from {_SEEDS[0]} to {_SEEDS[1]:,}")
    estimates = estimate(log, window)
    traffic = traffic_of(log, estimates, rate)
    times = traffic.times
    points = np.unique(np.linspace(0, len(times) - 1, _POINTS).round().astype(np.int64))
    # Learners hear −1 for a bad event; what is reported is the decisions that escape one.
    escaped = float(event_is_bad and not log.has_amounts)
    totals, sign = [], -1 if event_is_bad else 1
    with compiling_notice(), progress_bar("Rehearsing", seeds, shown=True) as advance:
        for seed in range(seeds):
            rewards = escaped + simulate(estimates, times, sign, seed, timed=log.timed)
            totals.append(rewards.cumsum(1)[:, points] * len(log.decisions) / len(times))
            advance(1)
    earned = dict(zip(POLICIES, np.swapaxes(totals, 0, 1), strict=True))
    warnings = [*cautions(log, estimates), *[_NO_DELAYS] * (not log.timed), _NOT_RANDOM]
    proposed = window is None and log.timed
    return Rehearsal(
        log, estimates, proposed, event_is_bad, traffic, times[points], earned, warnings
    )
