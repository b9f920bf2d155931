"""What decisions have shown so far: whether each was rewarded, how much, and how sure that is."""

from typing import NamedTuple

import numpy as np

from belated.core.arrays import Bools, Floats, Ints, sums_by
from belated.rewards.amounts import fenced
from belated.rewards.arrival import arrival
from belated.rewards.columns import Ragged

_LOST, _LOST_SHARE = 2, 0.002  # silent decisions, among which a reward still counts as certain
_APART = 0.1  # of the other rewards, whose decisions must have the usual amount as well
_BEHIND = 0.05  # of an action's rewards, by which the fitted delays may be out
_FEWEST_CERTAIN = 20  # rewards, before it can
_LARGEST = 1e60  # in units of a typical amount, so that squares of sums of them are finite
_LEAST_KNOWN = 0.05  # the weight of an amount, most of which may be still to come


class Evidence(NamedTuple):
    """A decision earns `base`, and with some chance an amount. Both are in `unit`s."""

    unit: float
    base: float
    certain: bool  # whether that chance is 1
    rewarded: Bools  # by decision, as are the next three
    shown: Floats  # the chance that a reward would have come by now
    amounts: Floats  # with the further rewards that are still expected
    known: Floats  # the share of the amount's variance that has shown
    doubt: Floats  # by action, the relative variance of its rate at ages not yet reached


class _Rewards(NamedTuple):
    """Rewards that are not 0, in order of decision and then of delay."""

    rows: Ints
    delays: Floats
    values: Floats

    def where(self, kept: Bools | Ints) -> "_Rewards":
        return _Rewards(self.rows[kept], self.delays[kept], self.values[kept])

    @property
    def firsts(self) -> Bools:
        return np.diff(self.rows, prepend=-1) > 0


def evidence(
    actions: Ints, ages: Floats, weights: Floats, rewards: Ragged, window: float
) -> Evidence:
    """Return the evidence of decisions of these ages. A reward after a decision's age is unseen."""
    count, closed = len(ages), ages >= window
    seen = _Rewards(rewards.rows, *rewards.data.T)
    seen = seen.where((seen.values != 0) & (seen.delays <= ages[seen.rows]))
    seen = seen.where(np.lexsort((seen.delays, seen.rows)))
    unit = float(np.median(np.abs(seen.values))) if len(seen.rows) else 1.0
    seen = seen._replace(values=seen.values.clip(-_LARGEST * unit, _LARGEST * unit) / unit)

    base, certain = 0.0, _is_certain(seen, actions, ages, weights)
    if certain:  # the few that are closed and silent have earned 0
        lost = np.flatnonzero(closed & (np.bincount(seen.rows, minlength=count) == 0))
        zeros = lost, np.full(len(lost), window), np.zeros(len(lost))
        seen = _Rewards._make(map(np.concatenate, zip(seen, zeros, strict=True)))
        seen = seen.where(seen.rows.argsort(kind="stable"))
        if 2 * (seen.values == (usual := np.median(seen.values))).sum() > seen.firsts.sum():
            seen, base, certain = _less(seen, float(usual), ages), float(usual), False

    rewarded, first = np.bincount(seen.rows, minlength=count) > 0, seen.where(seen.firsts)
    shown, doubt = closed.astype(np.float64), np.zeros(actions.max() + 1)
    if rewarded.any():
        shown, doubt = arrival(actions, ages, weights, first.rows, first.delays)
    amounts, known = _completed(actions, ages, weights * rewarded, seen)
    return Evidence(unit, base, certain, rewarded, shown, amounts, known, doubt)


def _is_certain(seen: _Rewards, actions: Ints, ages: Floats, weights: Floats) -> bool:
    """Say whether every decision seems to earn something, and not always the same."""
    first = seen.where(seen.firsts)
    if len(first.rows) < _FEWEST_CERTAIN or not np.ptp(seen.values):
        return False
    silent, overdue = np.bincount(first.rows, minlength=len(ages)) == 0, ages >= first.delays.max()
    due = weights @ overdue
    if weights @ (silent & overdue) > min(_LOST + _LOST_SHARE * due, due / _FEWEST_CERTAIN):
        return False
    # One slow reward leaves few decisions overdue, so each action must also be on schedule.
    shown = arrival(actions, ages, weights, first.rows, first.delays).shown
    short = sums_by(actions, weights * ((1 - _BEHIND) * shown - ~silent))
    errors = np.sqrt(sums_by(actions, weights**2 * shown * (1 - shown)))
    return bool((short <= _LOST + 4 * errors).all())


def _less(seen: _Rewards, usual: float, ages: Floats) -> _Rewards:
    """Take the usual amount from each decision's nearest reward, unless it may be yet to come."""
    nearest = np.lexsort((np.abs(seen.values - usual), seen.rows))[seen.firsts]
    values, alone = seen.values.copy(), seen.values == usual
    overdue = ages[seen.rows[nearest]] >= seen.delays[alone].max()
    # Do the other rewards come beside the usual amount, or do they include it?
    apart = np.isin(seen.rows[~alone], seen.rows[alone]).mean() > _APART
    values[nearest[alone[nearest] | overdue | ~apart]] -= usual
    return seen._replace(values=values).where(values != 0)


def _completed(
    actions: Ints, ages: Floats, weights: Floats, seen: _Rewards
) -> tuple[Floats, Floats]:
    """Return each total with what its action's further rewards have yet to add, and its weight."""
    totals, further = sums_by(seen.rows, seen.values, len(ages)), seen.where(~seen.firsts)
    if not len(further.rows):
        return totals, np.ones(len(ages))
    shown = arrival(actions, ages, weights, further.rows, further.delays).shown
    more = sums_by(further.rows, fenced(further.values), len(ages))
    sums, exposures = sums_by(actions, weights * more), sums_by(actions, weights * shown)
    common = sums.sum() / exposures.sum()
    means = ((sums + common) / (exposures + 1))[actions]
    later = weights @ (more - shown * means) ** 2 / exposures.sum()
    share = later / max(later + float(fenced(seen.values[seen.firsts]).var()), 1e-300)
    return totals + (1 - shown) * means, np.maximum(1 - (1 - shown) * share, _LEAST_KNOWN)
