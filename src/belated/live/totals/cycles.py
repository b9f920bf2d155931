"""The days of the week and the hours of the day. Totals are (T,), with NaN for a missing one."""

import numpy as np

from belated.core.arrays import Bools, Floats, Ints

_HARMONICS = 6  # of a cycle: all that a week of days has, and swings of four hours in a day
_LEAST_TURNS = 3  # of a cycle, before a slot's median means anything
_STRONG = 8  # median distances from a slot's median; the waves' prior covers a weaker pattern
_CHANCE = 0.01  # that a slot's totals are all 0 by luck, under which it is closed


def waves(periods: Ints, week: float) -> Floats:
    """Return the harmonics (C, T) of a week and of a day that are at least two periods long."""
    rows = [
        wave(2 * np.pi * harmonic * (periods % length) / length) / harmonic
        for length in (week, week / 7)
        for harmonic in range(1, min(_HARMONICS, int(length / 2)) + 1)
        for wave in (np.sin, np.cos)
    ]
    return np.array(rows).reshape(len(rows), len(periods))


def closed(totals: Floats, periods: Ints, week: float) -> Bools:
    """Return the periods whose total is 0, as it always was on that weekday or at that hour."""
    found = np.zeros(len(totals), bool)
    for slots in _slots(periods, week):
        seen = ~np.isnan(totals) & ~found
        zeros, others = (np.bincount(slots, seen & it) for it in (totals == 0, totals != 0))
        if (is_open := others > 0).any():
            luck = (zeros[is_open].sum() + 1) / ((zeros + others)[is_open].sum() + 2)
            found |= seen & (~is_open & (luck**zeros < _CHANCE))[slots]
    return found


def pattern(totals: Floats, periods: Ints, week: float) -> Floats:
    """Return how far each slot of the shortest cycle lies from the rest, if some lie very far."""
    offsets, seen = np.zeros(len(totals)), ~np.isnan(totals)
    for slots in _slots(periods, week)[:1]:
        for slot in np.flatnonzero(np.bincount(slots, seen) >= _LEAST_TURNS):
            offsets[slots == slot] = np.median(totals[seen & (slots == slot)]) - np.nanmedian(
                totals
            )
    if not offsets.any():
        return offsets
    left = (totals - offsets)[seen]
    is_strong = np.abs(offsets).max() > _STRONG * np.median(np.abs(left - np.median(left)))
    return offsets if is_strong else np.zeros(len(totals))


def _slots(periods: Ints, week: float) -> list[Ints]:
    """Return each period's place in the day and in the week, where those are whole periods."""
    return [periods % round(one) for one in (week / 7, week) if one >= 2 and one % 1 < 1e-9]
