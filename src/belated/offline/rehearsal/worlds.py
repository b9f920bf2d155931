"""The simulated worlds of a rehearsal: when decisions come, and what each action would earn."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Protocol

import numpy as np
import polars as pl

from belated.core.arrays import Floats, Ints
from belated.core.errors import BelatedError
from belated.core.seeds import stream
from belated.history.estimates import Curve, Estimates
from belated.history.layout import Layout
from belated.history.log import Log
from belated.history.spans import span
from belated.offline.evaluation.conclusion import diagnostics, no_verdict, recommended
from belated.offline.evaluation.estimator import AS_LOGGED
from belated.offline.evaluation.feedback import Feedback
from belated.offline.evaluation.findings import evaluate
from belated.rewards.columns import Values, of_actions, of_table
from belated.rewards.sample import LATEST, SPREAD
from belated.rewards.simulation import Silence, play

_UNDATED_RATE = 1000  # decisions a day for a log with no times, where the rate changes nothing
_RATES = 1e-6, 1e12  # decisions a day; far beyond any real traffic, and times stay finite

LEARNERS: tuple[Silence, ...] = ("wait", "zero", "model")
POLICIES = ("logged", "even", *LEARNERS, "best")

_SIGNIFICANCE = 0.05  # the level of the chi-squared test, to match the 95% intervals
# Up to this many decisions with no context, the learners refit as often as the live one. With more,
# or with context, they refit less often and on fewer rows, to save time.
_MOST_EXACT = 10_000
_THINNING = 5  # a quick fit reads one decision in this many, within the sample's usual limits
# A play with context takes seconds, so further seeds only resample the scores of these.
_PLAYS = 4
_NOT_RANDOM = (
    "If the actions were not assigned at random, this can mislead: an action that went to "
    "likelier cases looks better than it is."
)


@dataclass(frozen=True, eq=False)
class Traffic:
    """When the simulated decisions are made."""

    rows: Ints  # the index of each among the log's decisions
    times: Floats  # in days, from 0
    source: str  # a sentence that says where the times came from


def traffic_of(log: Log, estimates: Estimates, rate: float | None, volume: int) -> Traffic:
    """Return `volume` evenly spaced decisions of the log, at its dates or at `rate` a day."""
    count = len(log.decisions)
    places = np.linspace(0, count - 1, volume).round().astype(np.int64)
    # The rows are shuffled, since a file with no dates may be sorted by outcome or by a key.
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
    # The log must have run for at least as long as its longest duration.
    ages = pl.col("days")
    days = log.decisions.select(ages.filter(ages.is_finite()).max()).item() or estimates.window
    return Traffic(
        rows,
        places * days / count,
        f"The log has no dates, so decisions are spread over its longest duration, {span(days)}: "
        f"{count / days:,.2f} a day. --rate sets that.",
    )


class Inconclusive(NamedTuple):
    """The reason why the log itself does not show that any policy gains."""

    reason: str
    allows_loss: bool  # whether it can still show that learning loses


class World(Protocol):
    """A simulation of what each policy earns on a log's traffic."""

    inconclusive: Inconclusive | None
    warnings: list[str]

    def earnings(self, traffic: Traffic, seeds: int) -> Iterator[list[Floats]]:
        """Yield, for each resampling of the log, each policy's reward from each decision."""


def world_of(log: Log, layout: Layout, estimates: Estimates, *, event_is_bad: bool) -> World:
    """Return the world of a log, which has contexts or propensities if the layout names any."""
    kind = _Contextual if layout.context or layout.probability else _Marginal
    return kind(log, layout, estimates, event_is_bad)


class _Marginal:
    """A world with no context. Each seed resamples every action's rows.

    Choices are scored by their expected rewards in that resampled world.
    """

    def __init__(self, log: Log, _: Layout, estimates: Estimates, event_is_bad: bool) -> None:
        self._estimates, self._timed, self.warnings = estimates, log.timed, [_NOT_RANDOM]
        # Learners get −1 for a bad event, but the report counts the decisions with no event.
        self._sign, self._offset = -1 if event_is_bad else 1, event_is_bad and not log.has_amounts
        chance = estimates.p_value()
        reason = (
            "There is no clear difference between the actions: gaps like these often arise by "
            f"chance (p = {chance:.2f})."
        )
        self.inconclusive = (
            Inconclusive(reason, allows_loss=False) if chance > _SIGNIFICANCE else None
        )

    def earnings(self, traffic: Traffic, seeds: int) -> Iterator[list[Floats]]:
        count = len(traffic.times)
        nothing = of_table(pl.DataFrame(), count)
        for seed in range(seeds):
            rng = stream(seed, "rehearsal")
            curves = [curve.resampled(rng) for curve in self._estimates.curves.values()]
            means = self._offset + self._sign * np.array([curve.mean() for curve in curves])
            chances = np.broadcast_to([curve.rate for curve in curves], (count, len(curves)))
            outcomes = _outcomes(curves, chances, self._sign, rng)
            learned = _learn(nothing, traffic, outcomes, self._estimates.window, seed, self._timed)
            logged = np.average(means, weights=[curve.rows for curve in curves])
            rows = logged, means.mean(), *(means[chosen] for chosen in learned), means.max()
            yield [np.broadcast_to(row, count) for row in rows]


class _Contextual:
    """A world in which learners meet the log's contexts, and rewards follow the fitted model.

    That model may be wrong in a learner's favour, so choices are scored against what really
    happened, by the doubly robust estimator. Each seed reweights the subjects.
    """

    def __init__(self, log: Log, layout: Layout, estimates: Estimates, event_is_bad: bool) -> None:
        feedback = Feedback.of(log, estimates.window, event_is_bad=event_is_bad)
        self._found = found = evaluate(feedback, layout, {})
        self._curves, self._sign = [*estimates.curves.values()], -1 if event_is_bad else 1
        self.warnings, self.inconclusive = [*diagnostics(found)], None
        if reason := no_verdict(found):
            self.inconclusive = Inconclusive(f"No verdict: {reason}.", allows_loss=False)
        elif not recommended(found):
            reason = "There is no clear difference: no policy is shown to beat the logged one."
            self.inconclusive = Inconclusive(reason, allows_loss=True)

    def earnings(self, traffic: Traffic, seeds: int) -> Iterator[list[Floats]]:
        estimator, feedback, rows = self._found.estimator, self._found.feedback, traffic.rows

        def scores(chosen: Ints) -> Floats:
            everywhere = np.full(feedback.size, AS_LOGGED)
            everywhere[rows] = chosen
            return estimator.of_choices(everywhere).values[rows]

        logged, even = scores(np.full(len(rows), AS_LOGGED)), estimator.of_even().values[rows]
        best, plays = scores(self._found.learned[rows]), []
        for seed in range(seeds):
            if seed < _PLAYS:
                plays.append([*map(scores, self._play(traffic, seed))])
            weights = stream(seed, "bootstrap").exponential(size=feedback.subjects.max() + 1)
            weights = weights[feedback.subjects[rows]]
            earned = logged, even, *plays[seed % _PLAYS], best
            yield [(feedback.offset + row) * weights / weights.mean() for row in earned]

    def _play(self, traffic: Traffic, seed: int) -> list[Ints]:
        feedback, curves = self._found.feedback, self._curves
        means = self._sign * self._found.estimator.means[traffic.rows]
        rates, usual = np.array([(curve.rate, curve.mean()) for curve in curves]).T
        rng, contexts = stream(seed, "rehearsal"), feedback.contexts.take(traffic.rows)
        if any(curve.amounts.min() < 0 for curve in curves):
            # Gains and losses may cancel out, so the context shifts the amount, not the chance.
            delays, rewards = _outcomes(
                curves, np.broadcast_to(rates, means.shape), self._sign, rng
            )
            shifts = self._sign * (means - usual) / np.where(rates, rates, 1)
            outcomes = delays, rewards + (rewards != 0) * shifts
        else:
            # A mean that no chance of the usual amount can give is reached by scaling the amount.
            shares = means * rates / np.where(usual, usual, 1)
            chances = np.abs(shares).clip(1e-9, 1)
            delays, rewards = _outcomes(curves, chances, self._sign, rng)
            outcomes = delays, rewards * shares / chances
        return _learn(contexts, traffic, outcomes, feedback.window, seed, feedback.log.timed)


def _outcomes(
    curves: Sequence[Curve], chances: Floats, sign: int, rng: np.random.Generator
) -> tuple[Floats, Floats]:
    """Return the delay and reward that each action would bring at each decision; 0 for none."""
    (delays, rewards), draws = np.zeros((2, *chances.shape)), rng.random(len(chances))
    for action, curve in enumerate(curves):
        comes = (draws < chances[:, action]) & (curve.rate > 0)
        shares = draws[comes] / chances[comes, action] * curve.rate * (1 - 1e-12)
        groups = curve.arrived.searchsorted(shares, "right")
        delays[comes, action], rewards[comes, action] = (
            curve.days[groups],
            sign * curve.amounts[groups],
        )
    return delays, rewards


def _learn(
    contexts: Values,
    traffic: Traffic,
    outcomes: tuple[Floats, Floats],
    window: float,
    seed: int,
    timed: bool,
) -> list[Ints]:
    """Return each learner's choices. They share random draws, and with no delays they agree."""
    actions, count = of_actions(map(str, range(outcomes[0].shape[1]))), len(traffic.times)
    room = min(max(count // _THINNING, LATEST), LATEST + SPREAD)
    quick = room if count > _MOST_EXACT or len(contexts.entries.data) else None

    def choices(rule: Silence) -> Ints:
        rng = stream(seed, "agent")
        return play(contexts, actions, traffic.times, *outcomes, window, rng, rule, quick)

    return [*map(choices, LEARNERS)] if timed else [choices("zero")] * len(LEARNERS)
