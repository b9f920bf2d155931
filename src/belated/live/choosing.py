"""From the model's chances to choices, with the holdout mixed in."""

import hashlib
from bisect import bisect
from collections.abc import Iterator, Sequence
from itertools import accumulate
from typing import NamedTuple

import numpy as np
from pydantic_core import from_json

from belated.live.entries import Ask
from belated.live.model.columns import known
from belated.live.model.fitter import Fit
from belated.live.store.rows import Event, LearnerRow
from belated.rewards.columns import of_contexts

# The action, its probability, whether it was held out, and the share that was being held out.
Choice = tuple[str, float | None, bool | None, float | None]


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
    """Return the choices. Questions that are alike share one call of the model."""
    alike: dict[tuple[str, int, str | None], list[int]] = {}
    choices: list[Choice] = []
    for place, (_, ask, _, earlier) in enumerate(questions):
        choices.append((ask.taken or "", ask.probability, None, None))
        if not ask.taken:
            alike.setdefault((ask.offered.digest, len(earlier), ask.default), []).append(place)
    for places in alike.values():
        assert fit
        made = _draw(learner, fit, rng, [questions[place] for place in places])
        for place, choice in zip(places, made, strict=True):
            choices[place] = choice
    return choices


def _draw(
    learner: LearnerRow, fit: Fit, rng: np.random.Generator, questions: list[Question]
) -> Iterator[Choice]:
    _, ask, _, earlier = questions[0]
    names, holdout = ask.offered.names, learner.settings.holdout
    contexts = of_contexts(known(from_json(one.ask.request), one.earlier) for one in questions)
    rows = fit.among(len(earlier), ask.offered)(contexts)
    usual = [float(name == ask.default) if ask.default else 1 / len(names) for name in names]
    for question, row, luck in zip(questions, rows, rng.random(len(rows)).tolist(), strict=True):
        held, share = (
            _arm(learner, holdout, question) if holdout or question.steps else (False, 0.0)
        )
        chances = row.tolist()
        totals = [*accumulate(usual if held else chances)]
        chosen = bisect(totals, luck * totals[-1])
        # The holdout is a random draw too, so the probability is over both.
        probability = share * usual[chosen] + (1 - share) * chances[chosen]
        yield names[chosen], min(probability, 1.0), held, share


def _arm(learner: LearnerRow, share: float, question: Question) -> tuple[bool, float]:
    """Return whether a decision is held out, and the share. A journey follows its first step."""
    for step in question.steps:
        if step.holdout is not None:
            return bool(step.held_out), step.holdout
    unit = question.ask.subject or question.ask.journey or question.id
    digest = hashlib.sha256(f"{learner.salt} {unit}".encode()).digest()
    return int.from_bytes(digest[:8]) < share * 2**64, share
