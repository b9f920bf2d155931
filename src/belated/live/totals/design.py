"""Build the regression of the totals from a history: the responses, and the design matrix.

Shapes: S states, A actions, T periods, G series of totals, and J groups of states in a series.
Totals by state have G = S and J = 1. Overall totals have G = 1, and J = S if there is room.
"""

from typing import NamedTuple

import numpy as np
from scipy import signal, special

from belated.core.arrays import Bools, Floats, Ints
from belated.live.totals import noise
from belated.live.totals.history import ALL, MEMORY, History

_MOST_CELLS = 800_000  # states × actions × periods, so that the largest fit takes seconds
_MOST_COLUMNS = 160  # past so many columns in a series, the smallest states form one group
_MOST_KEPT = 150  # actions that are told apart, including retired ones
_ACTION_BUDGET = 600  # at most this over √states are told apart, which bounds the time of a fit
OTHERS = ""  # the one action that stands for the rest
_BUSY = 5  # decisions in a period and state, from which they are taken for visitors and not retries
_LEAST_BUSY = 5  # the fewest such periods, so that a few trial calls change nothing
_MAD_TO_DEVIATION = 1.5  # about the ratio of the two for a normal law
_LARGEST = 1e100  # so that squares and sums stay finite
# A total is clipped this many spreads from the median, so that the others keep their precision.
_FARTHEST = 1e4

_HARMONICS = 6  # enough for any pattern in a week of days, and for swings of four hours in a day
_FEWEST_CYCLES = 3  # a weekday or hour needs this many totals for its median to count
# The size of a weekly or daily pattern, in median absolute deviations of what it leaves, from which
# it is subtracted before the fit. The harmonics' prior covers a weaker one.
_STRONG_PATTERN = 8
_CLOSED_P_VALUE = 0.01  # a weekday or hour is closed if its totals of 0 are less likely than this

# An action may change the traffic at once, over days, or over weeks.
_TRAFFIC_DECAYS = (0.0, 0.6, 0.9)
_TRAFFIC_DRIFT = 0.05  # the variance of a period's step in the base traffic, over the noise's
_TRAFFIC_P_VALUE = 0.01  # the level of the F-test; a false alarm only costs precision


class Usage(NamedTuple):
    """How the actions were used.

    Attributes:
        amounts: (S, A, periods). Each action's share of the state's decisions, times the number
            of decisions over its mean where they are `counted`.
        unknown: (S, periods). Whether the state had had no decision yet.
        volumes: (S,). The decisions in a typical period.
        uses: (S, A). The periods in which the action was in force, with the present one.
        counted: Whether each decision is for a visitor who adds to the total, and whom the actions
            did not bring.
    """

    amounts: Floats
    unknown: Bools
    volumes: Floats
    uses: Floats
    counted: bool


class Design(NamedTuple):
    """A regression for each series, in units of that series' spread.

    Attributes:
        totals: (G, T), in the user's units, from the period `first`. A missing one is NaN.
        values: (G, T). The settled totals, less `patterns` and `centres`, over `spreads`.
            A missing one is 0, and so is one for a `closed` period, which teaches nothing.
        unsettled: (G, T). The variance that a restatement may add, which is ∞ if missing.
        sizes: (G,). The typical size of a total, in spreads.
        decay: (T,). The weight of each period's evidence.
        cycles: (C, T). Sines and cosines, scaled by their prior deviations.
        columns: (G, 2J + JA, lags + T). For each group, the time before its first decision; then
            the number of its decisions; then its use of each action.
        groups: (S,). Each state's place among the GJ groups.
        weights: (S,). Each state's part of its series.
    """

    states: list[str]
    actions: list[str]
    series: list[str]
    usage: Usage
    first: int
    totals: Floats
    values: Floats
    unsettled: Floats
    closed: Bools
    patterns: Floats
    centres: Floats
    spreads: Floats
    sizes: Floats
    decay: Floats
    cycles: Floats
    columns: Floats
    groups: Ints
    weights: Floats

    @property
    def groups_each(self) -> int:
        """The number J of groups in a series."""
        return int(self.columns.shape[1]) // (len(self.actions) + 2)


def build(history: History) -> Design:
    """Return the regression for the latest periods of a history."""
    reported = {total.state for total in history.totals} - {ALL}
    named = {row.state for row in history.exposures} | {*history.offered} | reported
    states = sorted(named - {ALL}) or [ALL]
    actions = _actions(history, min(_MOST_KEPT, int(_ACTION_BUDGET / np.sqrt(len(states)))))
    series = states if reported else [ALL]

    earliest = history.now - min(MEMORY, _MOST_CELLS // (len(states) * max(len(actions), 1)))
    periods = (total.period for total in history.totals if earliest <= total.period < history.now)
    first = min(periods, default=history.now - 1)
    totals, firsts, ages = _statements(history, series, first)
    numbers = np.arange(first, history.now)
    closed = np.array([_closed_periods(row, numbers, history.week) for row in totals])
    settled, deviations = _settle(np.where(closed, np.nan, totals), firsts, ages)
    patterns = np.array([_strong_pattern(row, numbers, history.week) for row in settled])
    settled = settled - patterns
    centres, spreads = np.array([_centre_and_spread(row) for row in settled]).T
    seen = ~np.isnan(settled)
    sizes = np.maximum(np.abs(centres), spreads)
    if (silent := ~seen.any(axis=1)).any() and not silent.all():
        sizes[silent] = spreads[silent] = np.median(sizes[~silent])
    values = np.clip((settled - centres[:, None]) / spreads[:, None], -_FARTHEST, _FARTHEST)
    unsettled = np.minimum(deviations / spreads[:, None], _FARTHEST) ** 2

    usage = _usage(history, states, actions, first - history.lags)
    if reported:
        groups, weights = np.arange(len(states)), np.ones(len(states))
    else:
        rank = np.argsort(np.argsort(-usage.volumes, kind="stable"))
        groups = np.minimum(rank, _MOST_COLUMNS // (len(actions) + 2) - 1)
        weights = usage.volumes if usage.counted else np.ones(len(states))
        weights = weights / weights.sum()
    elapsed = np.arange(totals.shape[1])[::-1]
    return Design(
        states=states,
        actions=actions,
        series=series,
        usage=usage,
        first=first,
        totals=totals,
        values=np.where(seen, values, 0.0),
        unsettled=np.where(seen, unsettled, np.inf),
        closed=closed,
        patterns=patterns,
        centres=centres,
        spreads=spreads,
        sizes=sizes / spreads,
        decay=0.5 ** (elapsed / (history.half_life or np.inf)),
        cycles=_harmonics(numbers, history.week),
        columns=_columns(usage, groups, weights, len(series)),
        groups=groups,
        weights=weights,
    )


def _actions(history: History, most: int) -> list[str]:
    """Return the actions. Past `most`, those not offered and used longest ago become `OTHERS`."""
    offered = {action for costs in history.offered.values() for action in costs}
    last = {row.action: row.period for row in sorted(history.exposures, key=lambda row: row.period)}
    ranked = sorted({*last, *offered}, key=lambda one: (one not in offered, -last.get(one, 0), one))
    return sorted(ranked[:most] + [OTHERS] * (len(ranked) > most))


def _statements(history: History, series: list[str], first: int) -> Floats:
    """Return the totals, their first statements and their ages, as (3, G, T)."""
    place = {state: index for index, state in enumerate(series)}
    table = np.full((len(series), history.now - first, 3), np.nan)
    for total in history.totals:
        if first <= total.period < history.now and total.state in place:
            table[place[total.state], total.period - first] = total.value, total.first, total.age
    return np.asarray(np.clip(table.transpose(2, 0, 1), -_LARGEST, _LARGEST))


def _settle(totals: Floats, firsts: Floats, ages: Floats) -> tuple[Floats, Floats]:
    """Return what each total is likely to become, and the deviation of that, both (G, T).

    If most totals are restated, those younger than the usual restatement are provisional. Past
    restatements give the median relative change from a first statement, and its scatter.
    """
    seen = ~np.isnan(totals)
    restated = seen & (totals != firsts)
    if not restated.any():
        return totals, np.zeros_like(totals)
    usual = np.quantile(ages[restated], 0.5, method="higher")
    due = seen & (np.arange(totals.shape[1])[::-1] >= usual)
    young = seen & (ages < usual - 0.5)  # the hour of a daily job may vary
    mature = restated & ~young
    if 2 * restated.sum() < due.sum():
        return totals, np.zeros_like(totals)
    sizes = np.array([np.hypot(*_centre_and_spread(row)) for row in totals])[:, None]
    scalable = mature & (np.abs(firsts) > 1 / _LARGEST)
    ratio = np.median(totals[scalable] / firsts[scalable]) if scalable.any() else 1.0
    expected = np.clip(firsts * ratio, -_LARGEST, _LARGEST)
    errors = np.minimum(np.abs(totals - expected) / sizes, _FARTHEST)
    scatter = _MAD_TO_DEVIATION * np.median(errors[mature]) * sizes
    # A total that is partly restated lies between its first statement and its last.
    deviations = scatter + np.where(restated, np.abs(totals - expected), 0.0)
    return np.where(young & ~restated, expected, totals), np.where(young, deviations, 0.0)


def _centre_and_spread(totals: Floats) -> tuple[float, float]:
    """Return the median and a robust deviation, which is positive even if most totals agree."""
    seen = totals[~np.isnan(totals)]
    centre = float(np.median(seen)) if len(seen) else 0.0
    gaps = np.abs(seen - centre)
    gaps = gaps[gaps > max(1e-12 * abs(centre), 1 / _LARGEST)]
    if len(gaps) < 3:  # too few to outvote a mistyped one
        return centre, max(0.1 * abs(centre), 1 / _LARGEST) if centre else 1.0
    return centre, _MAD_TO_DEVIATION * float(np.median(gaps))


def _usage(history: History, states: list[str], actions: list[str], start: int) -> Usage:
    """Return the use of the actions in the periods from `start` to the last finished one."""
    place = {ALL: len(states)} | {state: index for index, state in enumerate(states)}
    column = {action: index for index, action in enumerate(actions)}
    # Slot 0 holds each state's last exposure before the start, and the last slot is the present.
    length = history.now - start + 2
    calls = np.zeros((len(states) + 1, len(actions), length))
    imported = np.zeros((len(states) + 1, length), dtype=bool)
    latest = {row.state: row.period for row in sorted(history.exposures, key=lambda row: row.period)
              if row.period < start}  # fmt: skip
    for period, state, action, decisions in history.exposures:
        if start <= period <= history.now or period == latest.get(state):
            slot = max(period - start + 1, 0)
            calls[place[state], column.get(action, 0), slot] += decisions or 1  # OTHERS is first
            imported[place[state], slot] |= decisions is None
    busy = (calls.sum(axis=1) * ~imported).max(axis=0) >= _BUSY
    # An action for all states applies to each that has none of its own in that period.
    shared = calls[:-1].sum(axis=1) == 0
    calls = calls[:-1] + shared[:, None] * calls[-1] / len(states)
    imported = imported[:-1] | (shared & imported[-1])

    counts = calls.sum(axis=1)
    known = ((counts > 0) & ~imported).any(axis=0)
    if moving := any(move.state != move.successor for move in history.moves):
        busy = known  # a subject is in one state at a time, however few decisions there are
    since = np.maximum.accumulate(busy)
    counted = bool(busy.sum() >= max(1 if moving else _LEAST_BUSY, (known & since).sum() / 2))
    last = np.maximum.accumulate(np.where(counts > 0, np.arange(length), 0), axis=1)
    shares = calls / np.where(counts > 0, counts, 1.0)[:, None]
    held = np.take_along_axis(shares, last[:, None], axis=2)
    unknown = held.sum(axis=1) == 0
    if counted and not moving:  # where subjects move, the planner values the visitors instead
        whole = (since & ~imported & ~unknown)[:, 1:-1]
        waves = _harmonics(np.arange(start, history.now), history.week)
        counted = not _traffic_depends_on_actions(counts[:, 1:-1], held[..., 1:-1], whole, waves)

    visits = since & ~imported & counted
    typical = visits.copy() if counted else counts > 0
    typical[:, 0] = typical[:, -1] = False
    volumes = (counts * typical).sum(axis=1) / np.maximum(typical.sum(axis=1), 1)
    volumes = np.where(volumes > 0, volumes, np.maximum(counts.max(axis=1), 1 / length))
    amounts = np.where(visits[:, None], calls / volumes[:, None, None], held)
    uses = np.where(visits[:, None], shares, held).sum(axis=2)
    return Usage(amounts[..., 1:-1], unknown[:, 1:-1], volumes, uses, counted)


def _columns(usage: Usage, groups: Ints, weights: Floats, series: int) -> Floats:
    """Return `Design.columns`."""
    members = (np.arange(groups.max() + 1)[:, None] == groups) * weights
    unknown = members @ usage.unknown
    amounts = np.tensordot(members, usage.amounts, 1)
    # The number of decisions is taken about its mean, which the base absorbs.
    numbers = amounts.sum(axis=1) + unknown - members.sum(axis=1)[:, None]
    parts = (unknown, numbers, amounts)
    length = unknown.shape[1]
    return np.concatenate(
        [part.reshape(series, part.size // (series * length), length) for part in parts], axis=1
    )


def _harmonics(periods: Ints, week: float) -> Floats:
    """Return the harmonics (C, T) of a week and of a day that are at least two periods long."""
    rows = [
        wave(2 * np.pi * harmonic * (periods % length) / length) / harmonic
        for length in (week, week / 7)
        for harmonic in range(1, min(_HARMONICS, int(length / 2)) + 1)
        for wave in (np.sin, np.cos)
    ]
    return np.array(rows).reshape(len(rows), len(periods))


def _closed_periods(totals: Floats, periods: Ints, week: float) -> Bools:
    """Say which periods have a total of 0, as that weekday or hour always has. Both are (T,)."""
    found = np.zeros(len(totals), bool)
    for slots in _slots(periods, week):
        seen = ~np.isnan(totals) & ~found
        zeros, others = (np.bincount(slots, seen & it) for it in (totals == 0, totals != 0))
        if (is_open := others > 0).any():
            zero_chance = (zeros[is_open].sum() + 1) / ((zeros + others)[is_open].sum() + 2)
            found |= seen & (~is_open & (zero_chance**zeros < _CLOSED_P_VALUE))[slots]
    return found


def _strong_pattern(totals: Floats, periods: Ints, week: float) -> Floats:
    """Return each period's offset (T,) in the shortest cycle, or zeros if that pattern is weak."""
    offsets, seen = np.zeros(len(totals)), ~np.isnan(totals)
    for slots in _slots(periods, week)[:1]:
        for slot in np.flatnonzero(np.bincount(slots, seen) >= _FEWEST_CYCLES):
            here = slots == slot
            offsets[here] = np.median(totals[seen & here]) - np.nanmedian(totals)
    if not offsets.any():
        return offsets
    left = (totals - offsets)[seen]
    is_strong = np.abs(offsets).max() > _STRONG_PATTERN * np.median(np.abs(left - np.median(left)))
    return offsets if is_strong else np.zeros(len(totals))


def _slots(periods: Ints, week: float) -> list[Ints]:
    """Return each period's place in the day and in the week, where those are whole periods."""
    return [periods % round(one) for one in (week / 7, week) if one >= 2 and one % 1 < 1e-9]


def _traffic_depends_on_actions(
    counts: Floats, shares: Floats, known: Bools, waves: Floats
) -> bool:
    """Say whether the actions change the number of visitors, by an F-test.

    That number explains much of a total's noise. But if an action brings visitors, conditioning on
    it would hide part of the action's effect. The counts (S, T) are regressed on the actions'
    shares (S, A, T), beside a drifting level and the harmonics `waves`.
    """
    for decay in _TRAFFIC_DECAYS:
        explained = left = 0.0
        used = free = 0
        lagged = signal.lfilter([1 - decay], [1, -decay], shares - shares[..., :1])
        for count, columns, seen in zip(np.sqrt(counts), lagged, known, strict=True):
            rows = np.vstack([count, waves, columns[columns.any(axis=1)]])
            white, _ = noise.whiten(
                rows, np.where(seen, 1.0, np.inf), _TRAFFIC_DRIFT, np.ones(len(seen))
            )
            white = white[:, np.flatnonzero(seen)[1:]]
            without, rank = _unexplained(white[: 1 + len(waves)])
            within, full = _unexplained(white)
            explained, left = explained + without - within, left + within
            used, free = used + full - rank, free + white.shape[1] - full
        if used and free and explained > 1e-6:
            ratio = (explained / used) / max(left / free, 1e-12)
            if special.fdtrc(used, free, ratio) < _TRAFFIC_P_VALUE:
                return True
    return False


def _unexplained(rows: Floats) -> tuple[float, int]:
    """Return the residual sum of squares of the first row on the others, and their rank."""
    weights, _, rank, _ = np.linalg.lstsq(rows[1:].T, rows[0], rcond=1e-8)
    return float(np.square(rows[0] - weights @ rows[1:]).sum()), int(rank)
