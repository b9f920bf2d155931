"""The model of a learner with a period."""

import math
from typing import TYPE_CHECKING, NamedTuple, Self

from belated.live.fields import DAY
from belated.live.store.log import EventLog
from belated.live.store.periods import PeriodTables
from belated.live.store.rows import LearnerRow
from belated.live.totals.history import MEMORY, History

if TYPE_CHECKING:
    from belated.live.totals.model import TotalsModel


class PeriodFit(NamedTuple):
    """The model of a learner's tables in some period."""

    model: "TotalsModel"
    history: History
    learner: LearnerRow

    @classmethod
    def of(cls, log: EventLog, now: float) -> Self:
        """Read the latest periods, and fit them."""
        from belated.live.totals.model import TotalsModel  # an ordinary learner never loads it

        history = history_of(log, now)
        return cls(TotalsModel(history), history, log.learner)

    def is_due(self, learner: LearnerRow, now: float) -> bool:
        """Say whether a total has come, a period has ended or a setting has changed."""
        fitted = self.learner
        return (
            (learner.uid, learner.settings) != (fitted.uid, fitted.settings)
            or learner.reports > fitted.reports
            or learner.settings.calendar.number(now) != self.history.now
        )


def history_of(log: EventLog, now: float) -> History:
    """Return what the model may know at a time."""
    tables, settings = PeriodTables(log), log.settings
    length, present = tables.calendar.period, tables.calendar.number(now)
    return History(
        exposures=tables.exposures(present - MEMORY, present),
        totals=tables.totals(present - MEMORY, present - 1),
        moves=tables.moves(),
        offered={state: held.offered for state, held in sorted(tables.states().items()) if held},
        now=present,
        lags=math.ceil(round(settings.window / length, 6)),
        week=7 * DAY / length,
        half_life=settings.half_life and settings.half_life / length,
    )
