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
from belated.totals.history import ALL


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
        if ask.taken:
            return ask.taken, None
        state = ask.state or ALL
        held = holds.get(state) or tables.held(state)
        is_running = held and held.since <= latest and period < held.until
        if not (held and is_running and held.action in ask.offered.by_name):
            if fit is None:
                raise NoModelError
            costs = {name: ask.offered.cost(name) for name in ask.offered.names}
            action, probability, length = fit.model.choose(state, costs, log.settings.explore, rng)
            held = Held(action, min(float(probability), 1.0), period, period + int(length), costs)
            tables.hold(state, held)
        holds[state] = held
        return held.action, held.probability

    return [((choice(one.ask),), None, None) for one in questions]
