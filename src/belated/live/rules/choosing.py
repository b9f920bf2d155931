"""Draws each decision's action from the model's probabilities, with the holdout mixed in.

A ranking is drawn a slot at a time, among the actions that are left. A decision has one slot. A
learner with a period draws once for each state and epoch, in `choose_held`.
"""

import hashlib
from bisect import bisect
from collections.abc import Sequence
from itertools import accumulate
from typing import Any, NamedTuple

import numpy as np
from pydantic_core import from_json

from belated.core.arrays import Bools
from belated.live.model.fitter import Fit, PeriodFit
from belated.live.model.sampler import model_context
from belated.live.rules.entries import DecisionEntry
from belated.live.store.log import EventLog
from belated.live.store.periods import Held, PeriodTables
from belated.live.store.rows import Event, LearnerRow
from belated.live.totals.history import ALL, MOST_ACTIONS
from belated.rewards.columns import of_contexts

# Each slot's action and probability, whether the decision was held out, and the holdout's share.
# Plain tuples spare a bulk call the garbage collector.
Choice = tuple[tuple[tuple[str, float | None], ...], bool | None, float | None]
UNMADE: Choice = ((("", None),), None, None)
_MOST_OFFERED = 2 * MOST_ACTIONS  # actions remembered over an epoch, as offers vary by visitor


class NoModelError(Exception):
    """A choice must wait for a fit."""


class PendingChoice(NamedTuple):
    """A decision that is yet to be made."""

    id: str
    ask: DecisionEntry
    steps: Sequence[Event]  # of its journey
    earlier: Sequence[str]  # their actions, if there is a horizon


def choose(
    learner: LearnerRow,
    fit: Fit | None,
    rng: np.random.Generator,
    questions: Sequence[PendingChoice],
) -> list[Choice]:
    """Return a choice for each question. Those with the same actions share a call of the model."""
    alike: dict[tuple[Any, ...], list[int]] = {}
    choices: list[Choice] = []
    for place, (_, ask, _, earlier) in enumerate(questions):
        choices.append((((ask.taken, ask.probability),), None, None) if ask.taken else UNMADE)
        if not ask.taken:
            kind = ask.offered.digest, len(earlier), ask.default, ask.slots
            alike.setdefault(kind, []).append(place)
    for places in alike.values():
        assert fit
        made = _draw(learner, fit, rng, [questions[place] for place in places])
        for place, choice in zip(places, made, strict=True):
            choices[place] = choice
    return choices


def _draw(
    learner: LearnerRow, fit: Fit, rng: np.random.Generator, questions: list[PendingChoice]
) -> list[Choice]:
    """Draw for questions that share their actions, step, default and slots.

    With a holdout share h, the propensity of action a is h·usual(a) + (1 − h)·model(a), where
    `usual` is the default or else uniform. After each slot, h becomes the posterior probability
    that the decision is held out, given the slots so far.
    """
    _, ask, _, earlier = questions[0]
    names, settings, count = ask.offered.names, learner.settings, len(questions)
    chances_of = fit.probabilities_among(len(earlier), ask.offered)
    defaults = [ask.default] if isinstance(ask.default, str) else ask.default
    holdout = settings.holdout
    arms = [
        _holdout_arm(learner, holdout, one) if holdout or one.steps else (False, 0.0)
        for one in questions
    ]
    shares = [share for _, share in arms]
    slots: list[tuple[tuple[str, float], ...]] = [()] * count
    shown, barred = np.zeros((count if ask.slots else 0, len(names)), np.bool_), None
    usual = [1 / len(names)] * len(names)
    for slot, excluded in enumerate(ask.slots or [()]):
        contexts = (
            model_context(from_json(one.ask.request), one.earlier, slot) for one in questions
        )
        if ask.slots:
            barred = shown | np.isin(names, excluded) if excluded else shown
        if defaults:
            usual = [float(name == defaults[slot]) for name in names]
        rows = chances_of(of_contexts(contexts), settings.explore, barred)
        for place, uniform_draw in enumerate(rng.random(count).tolist()):
            if barred is not None and not defaults:
                usual = _uniform(~barred[place])
            chances, share = rows[place].tolist(), shares[place]
            totals = [*accumulate(usual if arms[place][0] else chances)]
            chosen = bisect(totals, uniform_draw * totals[-1])
            probability = share * usual[chosen] + (1 - share) * chances[chosen]
            slots[place] += ((names[chosen], min(probability, 1.0)),)
            if ask.slots:
                shown[place, chosen], shares[place] = True, share * usual[chosen] / probability
    return [(some, *arm) for some, arm in zip(slots, arms, strict=True)]


def _uniform(allowed: Bools) -> list[float]:
    return list((allowed / allowed.sum()).tolist())


def _holdout_arm(learner: LearnerRow, share: float, question: PendingChoice) -> tuple[bool, float]:
    """Return whether a decision is held out, and the share. A journey follows its first step."""
    for step in question.steps:
        if step.holdout is not None:
            return bool(step.held_out), step.holdout
    unit = question.ask.subject or question.ask.journey or question.id
    digest = hashlib.sha256(f"{learner.salt} {unit}".encode()).digest()
    return int.from_bytes(digest[:8]) < share * 2**64, share


def choose_held(
    log: EventLog,
    now: float,
    fit: PeriodFit | None,
    rng: np.random.Generator,
    questions: Sequence[PendingChoice],
) -> list[Choice]:
    """Return each state's held action, or draw a new one if it has expired or is not offered.

    The held action is stored with the decision that drew it, under the learner's lock. So every
    process gives the same action, and only the first decision of an epoch needs a model.
    """
    tables, holds = PeriodTables(log), dict[str, Held | None]()
    period = tables.calendar.number(now)
    # An epoch that starts later than this was drawn by a wrong clock, and might never end.
    latest = tables.calendar.number(now + log.learner.skew) + 1

    def choice(ask: DecisionEntry) -> tuple[str, float | None]:
        state = ask.state or ALL
        before = held = holds.get(state) or tables.held(state)
        costs = {name: ask.offered.cost(name) for name in ask.offered.names}
        if held and held.since <= latest and period < held.until:
            # Visitors may be offered different actions, so an epoch's offers add up.
            held = held._replace(offered=dict([*(held.offered | costs).items()][-_MOST_OFFERED:]))
        else:
            held = Held(ask.taken or next(iter(costs)), 1.0, period, period, costs)  # has expired
        if not ask.taken and not (period < held.until and held.action in costs):
            if fit is None:
                raise NoModelError
            action, probability, length = fit.model.choose(state, costs, log.settings.explore, rng)
            held = Held(action, probability, period, period + length, held.offered)
        if held != before:
            tables.hold(state, held)
        holds[state] = held
        return (ask.taken, None) if ask.taken else (held.action, held.probability)

    return [((choice(one.ask),), None, None) for one in questions]
