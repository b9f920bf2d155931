"""PSVI over the latest journeys that have ended: one reward model a step, from the last back.

A step's reward is what it earned, plus the next step's value. Actions differ from call to call, so
the episodes are read from the log for each plan.
"""

import json
from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from belated.core.arrays import Floats
from belated.live.model.columns import context_of, decisions_of
from belated.live.store.log import EventLog, Record
from belated.live.store.schema import FINISH
from belated.rewards.columns import of_actions, of_contexts
from belated.rewards.model import RewardModel

MOST_STEPS = 10_000  # in a plan, which then takes about a second


class _Transition(NamedTuple):
    step: Record
    following: Mapping[str, Any] | None  # the next request; None if nothing more could be earned


def plan(log: EventLog, now: float) -> list[RewardModel]:
    """Return a model for each step, of the reward from there to the journey's end."""
    by_step, closed = _transitions(log, now), now - log.settings.window
    models: list[RewardModel] = []
    bounds = 0.0, 0.0  # of the later step's targets, between which Ṽ is clipped
    for step in reversed(range(log.settings.horizon or 1)):
        transitions = by_step[step][::-1]  # in order of time
        records, following = (
            [one.step for one in transitions],
            [one.following for one in transitions],
        )
        targets = np.array([sum(value for _, value in one.counted) for one in records], np.float64)
        if models:
            targets += _values(models[0], following, bounds)
        decisions = decisions_of(records, [[(0.0, target)] for target in targets.tolist()])
        models.insert(0, RewardModel(decisions, closed, 0.0, log.settings.half_life))
        bounds = (targets.min(), targets.max()) if records else (0.0, 0.0)
    return models


def _values(model: RewardModel, requests: Sequence[Any], bounds: tuple[float, float]) -> Floats:
    """Return Ṽ of each request, and 0 where there is none."""
    by_offer, values = defaultdict[str, list[int]](list), np.zeros(len(requests))
    for place, request in enumerate(requests):
        if request:
            by_offer[json.dumps(request["actions"])].append(place)
    for places in by_offer.values():
        contexts = of_contexts(context_of(requests[place]) for place in places)
        actions = of_actions(requests[places[0]]["actions"])
        values[places] = model.values(contexts, actions).clip(*bounds)
    return values


def _transitions(log: EventLog, now: float) -> defaultdict[int, list[_Transition]]:
    closed, read = now - log.settings.window, 0
    by_step = defaultdict[int, list[_Transition]](list)
    following: dict[str | None, Mapping[str, Any]] = {}
    for page in log.pages(end=closed, backwards=True):
        rows = log.journeys({record.row.journey for record in page if record.row.journey})
        finished = {row.journey for row in rows if row.kind == FINISH}
        going = {row.journey for row in rows if row.kind != FINISH and row.at >= closed}
        for record in page:
            journey = record.row.journey
            if journey not in going:
                earlier = record.request.get("earlier", [])
                # If a journey was cut short, its last request is the best guess at the next.
                guess = record.request | {"earlier": [*earlier, record.row.action]}
                last = None if journey is None or journey in finished else guess
                by_step[len(earlier)].append(_Transition(record, following.get(journey, last)))
                following |= {journey: record.request} if journey else {}
        if (read := read + len(page)) >= MOST_STEPS:
            break
    return by_step
