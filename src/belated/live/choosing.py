"""From the model's chances to choices, with the holdout mixed in."""

import hashlib
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from pydantic_core import from_json

from belated.live.entries import Ask
from belated.live.model.columns import known
from belated.live.store.rows import Event, LearnerRow
from belated.rewards.columns import of_actions, of_contexts
from belated.rewards.model import RewardModel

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
    models: Sequence[RewardModel],
    rng: np.random.Generator,
    questions: Sequence[Question],
) -> list[Choice]:
    """Return the choices of a model for each step. Questions that are alike share one call."""
    alike: dict[tuple[str, int, str | None], list[int]] = {}
    choices: list[Choice] = []
    for place, (_, ask, _, earlier) in enumerate(questions):
        choices.append((ask.taken or "", None, None, None))
        if not ask.taken:
            alike.setdefault((ask.offered.digest, len(earlier), ask.default), []).append(place)
    for (_, step, _), places in alike.items():
        made = _draw(learner, models[step], rng, [questions[place] for place in places])
        for place, choice in zip(places, made, strict=True):
            choices[place] = choice
    return choices


def _draw(
    learner: LearnerRow, model: RewardModel, rng: np.random.Generator, questions: list[Question]
) -> list[Choice]:
    ask, count = questions[0].ask, len(questions)
    names = ask.offered.names
    if model.informed:
        contexts = of_contexts(known(from_json(one.ask.request), one.earlier) for one in questions)
        chances = model.probabilities(contexts, of_actions(ask.offered.actions))
    else:
        chances = np.full((count, len(names)), 1 / len(names))
    drawn, held, shares = chances, [False] * count, [share := learner.settings.holdout] * count
    if share or any(one.steps for one in questions):
        held, shares = map(
            list, zip(*(_arm(learner, share, one) for one in questions), strict=True)
        )
        usual = np.array([ask.default in (None, name) for name in names], np.float64)
        usual /= usual.sum()
        drawn = np.where(np.array(held)[:, None], usual, chances)
        # The holdout is a random draw too, so the probability is over both.
        mixed = np.array(shares)[:, None]
        chances = np.minimum(mixed * usual + (1 - mixed) * chances, 1)
    totals = drawn.cumsum(axis=1)
    chosen = (totals <= rng.random((count, 1)) * totals[:, -1:]).sum(axis=1)
    actions = [names[place] for place in chosen.tolist()]
    return [*zip(actions, chances[np.arange(count), chosen].tolist(), held, shares, strict=True)]


def _arm(learner: LearnerRow, share: float, question: Question) -> tuple[bool, float]:
    """Return whether a decision is held out, and the share. A journey follows its first step."""
    for step in question.steps:
        if step.holdout is not None:
            return bool(step.held_out), step.holdout
    unit = question.ask.subject or question.ask.journey or question.id
    digest = hashlib.sha256(f"{learner.salt} {unit}".encode()).digest()
    return int.from_bytes(digest[:8]) < share * 2**64, share
