"""The status of a learner with a period: effects, the lag, totals beside the fit, and schedule."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any

from belated.core.errors import quote
from belated.live.api.calendar import Calendar
from belated.live.api.fields import rounded
from belated.live.errors import RefusalError
from belated.live.model.fitter import PeriodFit
from belated.live.reports import warnings
from belated.live.store.log import EventLog
from belated.live.store.periods import PeriodTables
from belated.live.totals.history import ALL, MEMORY, Exposure, History

if TYPE_CHECKING:
    from belated.live.totals.model import TotalsModel

STATE = "state"  # the only key by which such a status can be segmented
SHOWN = 400  # latest periods in the status's fit and schedule: over a year of days
_OVERDUE = 7  # periods with no total, past the usual wait, after which the feed is in doubt
_EARLY = -0.25  # periods after a period's end; a total sent earlier than this may be partial


def status(log: EventLog, fit: PeriodFit, clock: float, by: str | None) -> dict[str, Any]:
    """Return the whole status. By "state", it has each state's effects as `segments`."""
    if by not in (None, STATE):
        raise RefusalError(f'a learner with a period has no key {quote(by)}; ask by "{STATE}"')
    tables, now = PeriodTables(log), fit.history.now
    calendar, holds, (decisions, totals) = tables.calendar, tables.states(), tables.sums()
    # Decisions have gone on since the fit, so the present period is read again.
    exposures = [one for one in fit.history.exposures if one.period < now]
    exposures += tables.exposures(now, now)
    history = fit.history._replace(
        exposures=exposures, offered={state: one.offered for state, one in holds.items() if one}
    )
    model = fit.model.offering(history.offered)
    unvacuumed = log.owes_vacuum()
    found = {
        "name": log.learner.name,
        **dict(log.settings),
        "decisions": decisions,
        "totals": totals,
        "missing": _missing(history),
        "duplicates": log.learner.duplicates,
        "vacuum_owed": unvacuumed,
        "actions": _effects(model, history, ALL),
        "plans": model.plans,
        "lag": _lag(model),
        "held": [
            {"state": state or None, "action": one.action, "probability": one.probability}
            | {"since": calendar.label(one.since), "until": calendar.label(one.until)}
            for state, one in sorted(holds.items())
            if one and now < one.until
        ],
        "fit": _fit(model, calendar),
        "schedule": [*_schedule([one for one in exposures if one.period > now - SHOWN], calendar)],
        "warnings": [
            *_about_feed(history, calendar),
            *model.warnings,
            *_about_holds(history),
            *_about_age(history, tables, model),
            *warnings.about_store(log, clock, unvacuumed),
        ],
    }
    if by:
        found["segments"] = [
            _segment(state, _effects(model, history, state))
            for state in sorted({one.state for one in exposures} - {ALL})
        ]
    return found


def _effects(model: "TotalsModel", history: History, state: str) -> list[dict[str, Any]]:
    """Return the actions, the best first. One that the model knows nothing of has no estimate."""
    periods, decisions = defaultdict[str, set[int]](set), Counter[str]()
    for one in history.exposures:
        if state in (ALL, one.state):
            periods[one.action].add(one.period)
            decisions[one.action] += one.decisions or 0
    offered = (
        name for its, some in history.offered.items() if state in (ALL, its) for name in some
    )
    effects = {one.action: one for one in model.effects(state)}
    rows = []
    for name in sorted({*periods, *offered}):
        effect = effects.get(name)
        rows.append(
            {"action": name, "periods": len(periods[name]), "decisions": decisions[name]}
            | {
                key: rounded(getattr(effect, key, math.nan))
                for key in ("estimate", "low", "high", "best")
            }
            | {"clear": bool(effect and effect.clear)}
        )
    return sorted(rows, key=lambda one: math.inf if one["estimate"] is None else -one["estimate"])


def _segment(state: str, actions: list[dict[str, Any]]) -> dict[str, Any]:
    best = max(actions, key=lambda one: one["best"] or 0)
    return {
        "value": state,
        "decisions": sum(one["decisions"] for one in actions),
        "best": best["action"] if best["best"] else None,
        "actions": actions,
    }


def _lag(model: "TotalsModel") -> dict[str, Any] | None:
    if not model.informed:
        return None
    middle = {key: rounded(getattr(model.lag, key)) for key in ("median", "low", "high")}
    return middle | {"shares": [*map(rounded, model.lag.shares.tolist())]}


def _fit(model: "TotalsModel", calendar: Calendar) -> list[dict[str, Any]]:
    first, *columns = model.fitted()
    rows = [*enumerate(zip(*columns, strict=True), first)][-SHOWN:]
    return [
        {"period": calendar.label(period)}
        | dict(zip(("total", "estimate", "low", "high"), map(rounded, row), strict=True))
        for period, row in rows
    ]


def _schedule(exposures: Sequence[Exposure], calendar: Calendar) -> Iterator[dict[str, Any]]:
    """Yield each unbroken run of periods in which a state had an action."""
    runs: list[list[Any]] = []
    latest: dict[tuple[str, str], list[Any]] = {}
    for period, state, action, _ in exposures:
        run = latest.get((state, action))
        if not run or run[3] < period:
            runs.append(run := [state, action, period, period])
            latest[state, action] = run
        run[3] = period + 1
    labels = {period: calendar.label(period) for period in {at for run in runs for at in run[2:]}}
    for state, action, since, until in runs:
        span = {"since": labels[since], "until": labels[until], "periods": until - since}
        yield {"state": state or None, "action": action} | span


def _missing(history: History) -> int:
    """Count the gaps in each state's totals, from its first until the last finished period."""
    firsts = {one.state: one.period for one in reversed(history.totals)}
    if not firsts and history.exposures:
        return history.now - history.exposures[0].period
    return sum(history.now - first for first in firsts.values()) - len(history.totals)


def _about_feed(history: History, calendar: Calendar) -> Iterator[str]:
    """Yield warnings that totals have stopped, are partial, or name unknown states."""
    exposures, totals, now = history.exposures, history.totals, history.now
    if exposures:
        last = totals[-1].period if totals else exposures[0].period - 1
        # A past log's totals are old when they come, so the quickest says how long one takes.
        wait = max(min((one.age for one in totals), default=0), 0)
        if exposures[-1].period - last > _OVERDUE + min(wait, history.lags):
            yield (
                f"No total has come for any period from {calendar.label(last + 1)}, so nothing "
                "has been learned since. Check the job that calls total."
            )
    decided = {one.state: one.period for one in reversed(exposures)}
    summed = {one.state for one in totals}
    if summed - {ALL} and decided.keys() - {ALL}:
        waited = {state for state, first in decided.items() if now - first > _OVERDUE}
        if unpaid := sorted(one or "(no state)" for one in waited - summed):
            yield (
                f"Decisions name {warnings.named(unpaid)}, and no total does, so what they earn is "
                "unknown. Check that decide and total name states alike."
            )
        if (unnamed := sorted(summed - decided.keys())) and waited:
            yield (
                f"Totals name {warnings.named(unnamed)}, and no decision does, so they teach "
                "nothing. Check that decide and total name states alike."
            )
    early = sorted({one.period for one in totals if one.age < _EARLY and one.period < now - 1})
    if early and 2 * len(early) < len({one.period for one in totals}):
        yield (
            f"The totals for {warnings.named([*map(calendar.label, early[::-1])])} were last sent "
            "well before the period ended, unlike the rest. If they are partial, send them again."
        )


def _about_holds(history: History) -> Iterator[str]:
    """Yield a warning if visitors who are not offered the held action keep displacing it."""
    recent = (one[:2] for one in history.exposures if one.period > history.now - _OVERDUE)
    mixed = Counter(state for (_, state), actions in Counter(recent).items() if actions > 1)
    if any(2 * periods > _OVERDUE for state, periods in mixed.items() if state in history.offered):
        yield (
            "The action changed within most of the latest periods, as it does whenever the held "
            "one is not offered. Give visitors who cannot have every action a state of their own."
        )


def _about_age(history: History, tables: PeriodTables, model: "TotalsModel") -> Iterator[str]:
    """Yield a warning if the model knows nothing because every total is too old."""
    if not model.informed and tables.has_totals_before(history.now - MEMORY):
        yield (
            f"The model reads the latest {MEMORY:,} periods, and the totals are older. Send newer "
            "ones, or check their dates."
        )
