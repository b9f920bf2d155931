"""The rules of a learner with a period: its totals, and the counts of its decisions and moves."""

import math
from collections import Counter

from belated.core.errors import quote
from belated.live.errors import ConflictError, RefusalError, TooManyError
from belated.live.rules.draft import Draft
from belated.live.rules.entries import TotalEntry, UsageEntry
from belated.live.store.periods import PeriodTables
from belated.live.store.rows import DECISION, Event, is_active
from belated.live.totals.history import ALL, MOST_STATES

MOST_VALUES = 2000  # of one total, which leaves room to restate a day's every minute
_EARLIEST = 364 * 86_400  # seconds; a date given as a number, such as 20260131, comes before this
_CLOCK_TOLERANCE = 60.0  # seconds by which a caller's clock may be fast


def admit(draft: Draft, state: str) -> None:
    """Add a state if it is new. Refuse it if the learner has too many."""
    if not (tables := PeriodTables(draft.log)).has_state(state):
        if state and len(tables.states().keys() - {ALL}) >= MOST_STATES:
            raise TooManyError(
                f"the learner has {MOST_STATES} states, and {quote(state)} would be another; "
                "group them, since each needs totals or traffic of its own to learn from"
            )
        tables.add_state(state)


def record_total(draft: Draft, entry: TotalEntry) -> str:
    """Store a period's total, and return "counted", "duplicate" or "corrected"."""
    tables, state = PeriodTables(draft.log), entry.state
    period = _period(draft, tables, entry)
    if (by_state := tables.has_totals_by_state()) not in (None, bool(state)):
        theirs, fix = (
            ("by state", "give state= with each")
            if by_state
            else ("overall", "add up the states' amounts, and leave out state=")
        )
        raise ConflictError(f"this learner's totals are {theirs}, and the kinds cannot mix; {fix}")
    values = tables.values(period, state)
    if entry.value in (values[-1:] if entry.replace else values):
        draft.duplicates += 1
        return "duplicate"
    if len(values) >= MOST_VALUES and not entry.replace:
        raise TooManyError(
            f"the total for {tables.calendar.label(period)} has had {MOST_VALUES:,} values; "
            "send the final one with replace"
        )
    admit(draft, state)
    tables.set_values(period, state, [*values[:MOST_VALUES], entry.value], draft.stamp)
    draft.reports += 1
    return "corrected" if values else "counted"


def record_usage(draft: Draft, entry: UsageEntry) -> str:
    """Store the actions that an imported period had, and return a status as for a total."""
    tables = PeriodTables(draft.log)
    period = _period(draft, tables, entry)
    used = tables.used(period, entry.state)
    actions = {name: count or used.get(name) for name, count in entry.actions.items()}
    if actions == used:
        return "duplicate"
    admit(draft, entry.state)
    tables.use(period, entry.state, actions)
    draft.reports += 1
    return "corrected" if used else "counted"


def count_decisions(draft: Draft) -> None:
    """Add a batch's decisions, activations and withdrawals to the exposures and the moves."""
    tables, stored = PeriodTables(draft.log), draft.learner.last_event
    exposures = Counter[tuple[int, str, str]]()
    for id in dict.fromkeys(event.decision for event in draft.new):
        if decision := draft.decision(id):
            events = draft.by_id[id]
            before = [one for one in events if one.number <= stored]
            change = is_active(decision, events) - (
                decision.number <= stored and is_active(decision, before)
            )
            period = tables.calendar.number(decision.at)
            exposures[period, decision.state or ALL, decision.action] += change
    for key, change in exposures.items():
        if change:
            tables.count_decisions(*key, change)
    for move, often in _moves(draft).items():
        tables.count_move(*move, often)


def _moves(draft: Draft) -> Counter[tuple[str, str, str]]:
    """Count the moves (state, action, next state) between each subject's decisions."""
    moves, latest = Counter[tuple[str, str, str]](), dict[str, Event]()
    for event in draft.new:
        if event.kind == DECISION and event.subject and event.state:
            stored = draft.log.of_subject(event.subject, -math.inf, math.inf)
            last, latest[event.subject] = latest.get(event.subject) or next(stored, None), event
            if last and last.state:
                draft.load([last.decision])
                if is_active(last, draft.by_id[last.decision]):
                    moves[last.state, last.action, event.state] += 1
    return moves


def _period(draft: Draft, tables: PeriodTables, entry: TotalEntry | UsageEntry) -> int:
    """Return the period of an entry. Refuse a time that is in the future, or before 1971."""
    calendar = tables.calendar
    period = calendar.number(at := calendar.seconds(entry.at))
    if at > draft.stamp + min(draft.learner.skew, _CLOCK_TOLERANCE):
        raise RefusalError(
            f"at is in the future, in the period from {calendar.label(period)} "
            f"({calendar.timezone}); call total once that time has come, or check at and the clock"
        )
    if at < _EARLIEST:
        raise RefusalError(
            f"at is in {calendar.label(period)[:4]}, and totals start in 1971; a number is "
            'seconds since 1970, so write a date as "2026-01-31"'
        )
    return period
