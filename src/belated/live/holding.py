"""The choices of a learner with a period. Each state holds one action over an epoch.

What is held is stored with the decision that drew it, under the learner's lock. So every process
gives the same action, and only the first decision of an epoch needs a model.
"""

from collections.abc import Sequence

import numpy as np

from belated.live.choosing import Choice, NoModelError, Question
from belated.live.entries import Ask
from belated.live.model.periods import PeriodFit
from belated.live.store.log import EventLog
from belated.live.store.periods import Held, PeriodTables
from belated.live.totals.history import ALL, MOST_ACTIONS

_MOST_OFFERED = 2 * MOST_ACTIONS  # that are remembered over an epoch


def choose(
    log: EventLog,
    now: float,
    fit: PeriodFit | None,
    rng: np.random.Generator,
    questions: Sequence[Question],
) -> list[Choice]:
    """Return each state's held action. Draw another if it has run out, or is not offered."""
    tables, holds = PeriodTables(log), dict[str, Held | None]()
    period = tables.calendar.number(now)
    # An epoch that starts later than this was drawn by a wrong clock, and might never end.
    latest = tables.calendar.number(now + log.learner.skew) + 1

    def choice(ask: Ask) -> tuple[str, float | None]:
        state = ask.state or ALL
        before = held = holds.get(state) or tables.held(state)
        costs = {name: ask.offered.cost(name) for name in ask.offered.names}
        if held and held.since <= latest and period < held.until:
            # Visitors may be offered different actions, so an epoch's offers add up.
            held = held._replace(offered=dict([*(held.offered | costs).items()][-_MOST_OFFERED:]))
        else:
            held = Held(ask.taken or next(iter(costs)), 1.0, period, period, costs)  # has run out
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
