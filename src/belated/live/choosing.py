"""From the model's chances to choices, with the holdout mixed in.

A ranking is drawn a slot at a time, among the actions that are left. A decision has one slot.
"""

import hashlib
from bisect import bisect
from collections.abc import Sequence
from itertools import accumulate
from typing import Any, NamedTuple

import numpy as np
from pydantic_core import from_json

from belated.core.arrays import Bools
from belated.live.entries import Ask
from belated.live.model.columns import known
from belated.live.model.fitter import Fit
from belated.live.store.rows import Event, LearnerRow
from belated.rewards.columns import of_contexts

# Each slot's action and probability, whether it was held out, and the share being held out. Tuples
# of plain values spare a bulk call the garbage collector.
Choice = tuple[tuple[tuple[str, float | None], ...], bool | None, float | None]
UNMADE: Choice = ((("", None),), None, None)


class NoModelError(Exception):
    """A choice must wait for a fit."""


class Question(NamedTuple):
    """A decision that is yet to be made."""

    id: str
    ask: Ask
    steps: Sequence[Event]  # of its journey
    earlier: Sequence[str]  # their actions, if there is a horizon


def choose(
    learner: LearnerRow,
    fit: Fit | None,
    rng: np.random.Generator,
    questions: Sequence[Question],
) -> list[Choice]:
    """Return the choices. Questions that are alike share their calls of the model."""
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
    learner: LearnerRow, fit: Fit, rng: np.random.Generator, questions: list[Question]
) -> list[Choice]:
    _, ask, _, earlier = questions[0]
    names, settings, count = ask.offered.names, learner.settings, len(questions)
    chances_of = fit.among(len(earlier), ask.offered)
    defaults = [ask.default] if isinstance(ask.default, str) else ask.default
    holdout = settings.holdout
    arms = [
        _arm(learner, holdout, one) if holdout or one.steps else (False, 0.0) for one in questions
    ]
    # The holdout is a random draw too, so a probability is over both arms, given the slots above.
    shares = [share for _, share in arms]
    slots: list[tuple[tuple[str, float], ...]] = [()] * count
    shown, barred = np.zeros((count if ask.slots else 0, len(names)), np.bool_), None
    usual = [1 / len(names)] * len(names)
    for slot, excluded in enumerate(ask.slots or [()]):
        contexts = (known(from_json(one.ask.request), one.earlier, slot) for one in questions)
        if ask.slots:
            barred = shown | np.isin(names, excluded) if excluded else shown
        if defaults:
            usual = [float(name == defaults[slot]) for name in names]
        rows = chances_of(of_contexts(contexts), settings.explore, barred)
        for place, luck in enumerate(rng.random(count).tolist()):
            if barred is not None and not defaults:
                usual = _evenly(~barred[place])
            chances, share = rows[place].tolist(), shares[place]
            totals = [*accumulate(usual if arms[place][0] else chances)]
            chosen = bisect(totals, luck * totals[-1])
            probability = share * usual[chosen] + (1 - share) * chances[chosen]
            slots[place] += ((names[chosen], min(probability, 1.0)),)
            if ask.slots:
                shown[place, chosen], shares[place] = True, share * usual[chosen] / probability
    return [(some, *arm) for some, arm in zip(slots, arms, strict=True)]


def _evenly(allowed: Bools) -> list[float]:
    return list((allowed / allowed.sum()).tolist())


def _arm(learner: LearnerRow, share: float, question: Question) -> tuple[bool, float]:
    """Return whether a decision is held out, and the share. A journey follows its first step."""
    for step in question.steps:
        if step.holdout is not None:
            return bool(step.held_out), step.holdout
    unit = question.ask.subject or question.ask.journey or question.id
    digest = hashlib.sha256(f"{learner.salt} {unit}".encode()).digest()
    return int.from_bytes(digest[:8]) < share * 2**64, share
