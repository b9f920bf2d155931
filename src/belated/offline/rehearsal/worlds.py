"""The worlds that a rehearsal plays in: a log's actions alone, or its actions in their contexts."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple, Protocol

import numpy as np
import polars as pl

from belated.core.arrays import Floats, Ints
from belated.core.seeds import stream
from belated.history.estimates import Estimates
from belated.history.layout import Layout
from belated.history.log import Log
from belated.history.survival import Curve
from belated.offline.evaluation.conclusion import no_verdict, recommended
from belated.offline.evaluation.diagnostics import diagnostics
from belated.offline.evaluation.estimator import AS_LOGGED
from belated.offline.evaluation.feedback import Feedback
from belated.offline.evaluation.findings import evaluate
from belated.offline.rehearsal.traffic import Traffic
from belated.rewards.columns import Values, of_actions, of_table
from belated.rewards.sample import LATEST, SPREAD
from belated.rewards.simulation import Silence, play

LEARNERS: tuple[Silence, ...] = ("wait", "zero", "model")
POLICIES = ("logged", "even", *LEARNERS, "best")

_LEVEL = 0.05  # as for the intervals
_EXACT = 10_000  # decisions with no context, up to which learners refit as often as the live one
_THINNING = 5  # decisions, at most, for each that a quick fit reads, until it is as large as any
_PLAYS = 4  # with context, each of which takes seconds; further seeds only resample their scores
_NOT_RANDOM = (
    "If the actions were not assigned at random, this can mislead: an action that went to "
    "likelier cases looks better than it is."
)


class Doubt(NamedTuple):
    """Why the log itself does not show that any policy gains."""

    reason: str
    allows_loss: bool  # whether it can still show that learning loses


class World(Protocol):
    """What each policy earns on a log's traffic."""

    doubt: Doubt | None
    warnings: list[str]

    def earnings(self, traffic: Traffic, seeds: int) -> Iterator[list[Floats]]:
        """Yield, for each resampling of the log, each policy's reward from each decision."""


def world_of(log: Log, layout: Layout, estimates: Estimates, *, event_is_bad: bool) -> World:
    """Return the world of a log, which has contexts or propensities if the layout names any."""
    kind = _InContext if layout.context or layout.probability else _Marginal
    return kind(log, layout, estimates, event_is_bad)


class _Marginal:
    """Each seed resamples every action's rows. Choices are scored by their expected rewards."""

    def __init__(self, log: Log, _: Layout, estimates: Estimates, event_is_bad: bool) -> None:
        self._estimates, self._timed, self.warnings = estimates, log.timed, [_NOT_RANDOM]
        # Learners hear −1 for a bad event; what is reported is the decisions that escape one.
        self._sign, self._offset = -1 if event_is_bad else 1, event_is_bad and not log.has_amounts
        chance = estimates.chance_of_no_difference()
        reason = (
            "There is no clear difference between the actions: gaps like these often arise by "
            f"chance (p = {chance:.2f})."
        )
        self.doubt = Doubt(reason, allows_loss=False) if chance > _LEVEL else None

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


class _InContext:
    """Learners meet the log's contexts, and hear rewards that follow the cross-fitted model.

    That model may be wrong in a learner's favour, so choices are scored against what really
    happened, by the doubly robust estimator. Each seed reweights the subjects.
    """

    def __init__(self, log: Log, layout: Layout, estimates: Estimates, event_is_bad: bool) -> None:
        feedback = Feedback.of(log, estimates.window, event_is_bad=event_is_bad)
        self._found = found = evaluate(feedback, layout, {})
        self._curves, self._sign = [*estimates.curves.values()], -1 if event_is_bad else 1
        self.warnings, self.doubt = [*diagnostics(found)], None
        if reason := no_verdict(found):
            self.doubt = Doubt(f"No verdict: {reason}.", allows_loss=False)
        elif not recommended(found):
            reason = "There is no clear difference: no policy is shown to beat the logged one."
            self.doubt = Doubt(reason, allows_loss=True)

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
    (delays, rewards), luck = np.zeros((2, *chances.shape)), rng.random(len(chances))
    for action, curve in enumerate(curves):
        comes = (luck < chances[:, action]) & (curve.rate > 0)
        shares = luck[comes] / chances[comes, action] * curve.rate * (1 - 1e-12)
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
    """Return each learner's choices. They share their luck, and with no delays they are one."""
    actions, count = of_actions(map(str, range(outcomes[0].shape[1]))), len(traffic.times)
    room = min(max(count // _THINNING, LATEST), LATEST + SPREAD)
    quick = room if count > _EXACT or len(contexts.entries.data) else None

    def choices(rule: Silence) -> Ints:
        luck = stream(seed, "agent")
        return play(contexts, actions, traffic.times, *outcomes, window, luck, rule, quick)

    return [*map(choices, LEARNERS)] if timed else [choices("zero")] * len(LEARNERS)
