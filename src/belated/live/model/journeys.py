"""PSVI over the latest journeys that have ended: one reward model a step, from the last back.

The target at step h is r_h + Ṽ_{h+1}(next context), clipped to the range of the targets at step h +
1. Actions differ from call to call, so the episodes are read from the log for each plan.
"""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from belated.core.arrays import Floats
from belated.live.model.sampler import decisions_of, model_context
from belated.live.store.log import EventLog
from belated.live.store.rows import FINISH, Record
from belated.rewards.columns import Decisions, of_actions, of_contexts
from belated.rewards.model import RewardModel
from belated.rewards.schedule import FADED, REFIT_SHARE, Expiry

# A plan reads its steps afresh, so these bound its time and memory.
MOST_STEPS = 10_000
MOST_SIZE = 50_000_000  # characters of their requests


class _Transition(NamedTuple):
    step: Record
    following: Record | None  # whose request came next; None if nothing more could be earned


def plan(log: EventLog, now: float) -> tuple[list[RewardModel], Expiry]:
    """Return a model for each step, of the reward from there to the journey's end."""
    closed, by_step = now - log.settings.window, defaultdict[int, list[_Transition]](list)
    for transition in _transitions(log, closed):
        by_step[len(transition.step.earlier)].append(transition)
    prior = RewardModel(Decisions.of([], [], [], []), closed, 0.0)
    models = [prior] * (log.settings.horizon or 1)
    later, bounds = prior, (0.0, 0.0)  # of the later step's targets, between which Ṽ is clipped
    for step in sorted(by_step, reverse=True):
        transitions = by_step[step][::-1]  # in order of time
        records = [one.step for one in transitions]
        targets = np.array([sum(value for _, value in one.counted) for one in records], np.float64)
        if step + 1 in by_step:
            targets += _values(later, transitions, bounds)
        decisions = decisions_of(records, [[(0.0, target)] for target in targets.tolist()])
        models[step] = later = RewardModel(decisions, closed, 0.0, log.settings.half_life)
        bounds = targets.min(), targets.max()
    return models, _expiry(log, now, sum(map(len, by_step.values())))


def _values(
    model: RewardModel, transitions: Sequence[_Transition], bounds: tuple[float, float]
) -> Floats:
    """Return Ṽ of what followed each step, and 0 where nothing did."""
    alike, values = defaultdict[str, dict[int, Record]](dict), np.zeros(len(transitions))
    for place, (_, following) in enumerate(transitions):
        if following:
            alike[following.offered.digest][place] = following
    for some in alike.values():
        steps = (transitions[place].step for place in some)
        contexts = of_contexts(
            model_context(following.request, [*step.earlier, step.row.action])
            for step, following in zip(steps, some.values(), strict=True)
        )
        offered = next(iter(some.values())).offered
        costs = np.zeros(1) if offered.costs is None else offered.costs
        found = model.values(contexts, of_actions(offered.actions), costs)
        values[[*some]] = found.clip(bounds[0] - costs.max(), bounds[1] - costs.min())
    return values


def _transitions(log: EventLog, closed: float) -> Iterator[_Transition]:
    """Yield the latest steps of journeys that have ended, from the last back."""
    following: dict[str | None, Record] = {}
    steps, size, sets = 0, 0, set[int]()
    for page in log.pages(end=closed, backwards=True):
        rows = log.events("journey", {record.row.journey for record in page} - {None})
        finished = {None, *(row.journey for row in rows if row.kind == FINISH)}
        ongoing = {row.journey for row in rows if row.kind != FINISH and row.at >= closed}
        for record in page:
            if (journey := record.row.journey) not in ongoing:
                # If a journey was cut short, its last request is the best guess at the next.
                last = None if journey in finished else record
                if record.active:
                    yield _Transition(record, following.get(journey, last))
                following |= {journey: record} if journey else {}
            size += len(record.row.request) if id(record.offered) in sets else record.row.size
            sets.add(id(record.offered))
        if (steps := steps + len(page)) >= MOST_STEPS or size >= MOST_SIZE:
            return


def _expiry(log: EventLog, now: float, steps: int) -> Expiry:
    """Return when a plan is due again: once `REFIT_SHARE` more steps have closed or changed."""
    window, enough = log.settings.window, int(REFIT_SHARE * steps)
    closing = log.dated((now - window, 0), now, enough + 1)
    until = min(
        (closing[-1][0] if closing else now) + window,
        now + FADED * (log.settings.half_life or math.inf),
    )
    past = REFIT_SHARE * MOST_STEPS  # new events, which may be those of an import
    return Expiry(max(steps, past), enough if steps else past, until)
