"""Run a rehearsal, and hold its results."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from belated.core.arrays import Floats
from belated.core.errors import BelatedError
from belated.core.intervals import half_width
from belated.display.progress import compiling_notice, progress_bar
from belated.history.diagnostics import cohort_shift, estimate_warnings
from belated.history.estimates import Curve, Estimates, estimate
from belated.history.layout import Layout
from belated.history.log import Log
from belated.offline.rehearsal.worlds import (
    POLICIES,
    Inconclusive,
    Traffic,
    World,
    traffic_of,
    world_of,
)

# Decisions that are simulated at first, so that a long log is answered quickly.
FIRST_VOLUME = 100_000
_GROWTH = 10  # the factor by which the volume then rises, if the result is still unclear
MOST_CELLS = 30_000_000  # decisions times actions, each of which takes 16 bytes
_SEEDS = 2, 10_000  # the fewest and the most; a spread needs two
_POINTS = 200  # the points kept of each curve of earnings, which are enough to draw it
_NO_DELAYS = (
    "The log does not say when outcomes came, so this knows nothing of delays. It takes every "
    "outcome to be final, and the learner to hear of each at once, which flatters learning."
)
_TOO_LONG = (
    "No more than {:,} decisions can be simulated, and a learner that saw all the traffic might "
    "have done better than shown. belated evaluate uses every row."
)


@dataclass(frozen=True, eq=False)
class Rehearsal:
    """Estimates from a log, and what each policy earned on each seed."""

    log: Log
    estimates: Estimates
    proposed: bool  # whether the window was proposed, and not given
    event_is_bad: bool
    keys: list[str]  # of the context
    inconclusive: Inconclusive | None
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
    layout: Layout,
    window: float | None = None,
    *,
    event_is_bad: bool = False,
    rate: float | None = None,
    seeds: int = 20,
) -> Rehearsal:
    """Estimate each action from a log, and simulate its traffic under every policy.

    A long log is thinned at first. More traffic only helps a learner, so the volume rises towards
    the real one for as long as the log shows a difference that the learner has not yet earned.
    """
    if not _SEEDS[0] <= seeds <= _SEEDS[1]:
        raise BelatedError(f"--seeds is {seeds}; give from {_SEEDS[0]} to {_SEEDS[1]:,}")
    estimates, count = estimate(log, window), len(log.decisions)
    most = min(count, MOST_CELLS // len(estimates.curves))
    traffic = traffic_of(log, estimates, rate, min(most, FIRST_VOLUME))
    world = world_of(log, layout, estimates, event_is_bad=event_is_bad)
    warnings = [
        *estimate_warnings(log, estimates),
        *[_NO_DELAYS] * (not log.timed),
        *world.warnings,
    ]
    if shifted := cohort_shift(log, estimates.window):
        warnings.append(f"{shifted}, which skews the comparison. belated evaluate allows for it.")
    while True:
        days, earned = _played(world, traffic, seeds, count)
        gain, half = spread(earned["model"][:, -1] - earned["logged"][:, -1])
        if (settled := world.inconclusive or gain > half) or len(traffic.times) == most:
            break
        traffic = traffic_of(log, estimates, rate, min(most, _GROWTH * len(traffic.times)))
    if not settled and most < count:
        warnings.append(_TOO_LONG.format(most))
    proposed, keys = window is None and log.timed, [*layout.context]
    return Rehearsal(
        log,
        estimates,
        proposed,
        event_is_bad,
        keys,
        world.inconclusive,
        traffic,
        days,
        earned,
        warnings,
    )


def _played(
    world: World, traffic: Traffic, seeds: int, count: int
) -> tuple[Floats, dict[str, Floats]]:
    """Return some days, and each policy's totals by then, scaled to `count` decisions."""
    volume, totals = len(traffic.times), []
    points = np.unique(np.linspace(0, volume - 1, _POINTS).round().astype(np.int64))
    with compiling_notice(), progress_bar("Rehearsing", seeds, shown=True) as advance:
        for rewards in world.earnings(traffic, seeds):
            totals.append([row.cumsum()[points] * count / volume for row in rewards])
            advance(1)
    return traffic.times[points], dict(zip(POLICIES, np.swapaxes(totals, 0, 1), strict=True))
