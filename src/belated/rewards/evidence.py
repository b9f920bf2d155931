"""What each decision has shown so far, allowing for the rewards that are still on their way."""

from typing import NamedTuple

import numpy as np

from belated.core.arrays import Bools, Floats, Ints, sums_by
from belated.posterior.by_age import fit
from belated.posterior.by_age.sums import Sums
from belated.rewards.amounts import winsorised
from belated.rewards.columns import Ragged

_LOST = 2  # silent decisions that are put down to lost reports, where rewards seem always to come
_LOST_SHARE = 0.002  # a further allowance, as a share of the overdue decisions
# If over this share of the other rewards have the base amount beside them, the base is taken to be
# reported by itself, and not included in them.
_APART = 0.1
_BEHIND = 0.05  # share of an action's rewards by which the fitted delays may be wrong
_FEWEST_CERTAIN = 20  # rewards, before the chance of a reward may be taken to be 1
_LARGEST = 1e60  # in units of a typical amount, so that squares of sums of them are finite
_LEAST_KNOWN = 0.05  # the floor on the weight of an amount that may be mostly still to come

# The most age buckets. Each ends at twice the age of the last, or more if the delays range wider.
_BUCKETS = 12
# The busiest actions, which get delay distributions of their own. The others have too few rewards,
# and share one.
_OWN_DELAYS = 32
_PRIOR_REWARDS = 2.0  # the weight of the common rate, as a prior for an action's own
# Every action gets at least this part of a bucket's common share, so that a reward at that age is
# never impossible.
_LEAST_SHARE = 0.02


class Evidence(NamedTuple):
    """A decision earns `base`, and with some chance an amount. Both are in `unit`s."""

    unit: float
    base: float
    certain: bool  # whether that chance is 1
    rewarded: Bools  # by decision, as are the next three
    shown: Floats  # the chance that a reward would have come by now
    amounts: Floats  # with the further rewards that are still expected
    known: Floats  # the share of the amount's variance that has shown
    unseen_variance: Floats  # by action: its rate's relative variance at ages not yet reached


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
            seen, base, certain = _without_base(seen, float(usual), ages), float(usual), False

    rewarded, first = np.bincount(seen.rows, minlength=count) > 0, seen.where(seen.firsts)
    shown, unseen_variance = closed.astype(np.float64), np.zeros(actions.max() + 1)
    if rewarded.any():
        shown, unseen_variance = _arrival(actions, ages, weights, first.rows, first.delays)
    amounts, known = _completed(actions, ages, weights * rewarded, seen)
    return Evidence(unit, base, certain, rewarded, shown, amounts, known, unseen_variance)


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
    shown = _arrival(actions, ages, weights, first.rows, first.delays).shown
    short = sums_by(actions, weights * ((1 - _BEHIND) * shown - ~silent))
    errors = np.sqrt(sums_by(actions, weights**2 * shown * (1 - shown)))
    return bool((short <= _LOST + 4 * errors).all())


def _without_base(seen: _Rewards, usual: float, ages: Floats) -> _Rewards:
    """Subtract the base amount from each decision's nearest reward, unless it may yet come."""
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
    """Return each decision's total with the further rewards that are expected, and its weight."""
    totals, further = sums_by(seen.rows, seen.values, len(ages)), seen.where(~seen.firsts)
    if not len(further.rows):
        return totals, np.ones(len(ages))
    shown = _arrival(actions, ages, weights, further.rows, further.delays).shown
    more = sums_by(further.rows, winsorised(further.values), len(ages))
    sums, exposures = sums_by(actions, weights * more), sums_by(actions, weights * shown)
    common = sums.sum() / exposures.sum()
    means = ((sums + common) / (exposures + 1))[actions]
    later = weights @ (more - shown * means) ** 2 / exposures.sum()
    share = later / max(later + float(winsorised(seen.values[seen.firsts]).var()), 1e-300)
    return totals + (1 - shown) * means, np.maximum(1 - (1 - shown) * share, _LEAST_KNOWN)


class _Arrival(NamedTuple):
    """What the delays seen so far say of the rewards still to come."""

    shown: Floats  # for each decision, the chance that a reward would have come by now
    unseen_variance: Floats  # by action: its rate's relative variance at ages not yet reached


def _arrival(actions: Ints, ages: Floats, weights: Floats, rows: Ints, delays: Floats) -> _Arrival:
    """Fit each action's delay distribution by `pslb`'s regression by age.

    The decisions `rows` were rewarded after `delays`. The age buckets follow the delays and not the
    window, so learning starts with the first reward.
    """
    volume = sums_by(actions, weights)
    groups = np.minimum(np.argsort(-volume, kind="stable").argsort(), _OWN_DELAYS)
    group, order = groups[actions], delays.argsort(kind="stable")
    ordered = delays[order]
    edges = _bucket_edges(ordered)
    size = int(groups.max()) + 1, len(edges)

    def table(group: Ints, bucket: Ints, weights: Floats) -> Floats:
        return sums_by(group * size[1] + bucket, weights, size[0] * size[1]).reshape(size)

    # A decision is partly through one bucket, by the share of its delays that it has outlived.
    # Fewer decisions could have shown a long delay, so each such delay counts for more.
    youngest = ages.argsort(kind="stable")
    at_risk = weights[youngest][::-1].cumsum()[::-1][ages[youngest].searchsorted(ordered)]
    masses = np.append(0, (weights[rows[order]] / at_risk).cumsum())
    bucket = np.minimum(edges.searchsorted(ages), len(edges) - 1)
    ends = masses[np.append(0, ordered.searchsorted(edges, "right"))]
    outlived = masses[ordered.searchsorted(ages, "right")] - ends[bucket]
    part = outlived / np.maximum(np.diff(ends), 1e-300)[bucket]
    inside = table(group, bucket, weights)
    beyond = inside[:, ::-1].cumsum(axis=1)[:, ::-1] - inside
    exposed = np.maximum(beyond, 0) + table(group, bucket, weights * part)
    counts = table(group[rows], edges.searchsorted(delays), weights[rows])

    shares, variances = _bucket_shares(exposed, counts)
    earlier = shares.cumsum(axis=1) - shares
    shown = np.minimum(earlier[group, bucket] + part * shares[group, bucket], 1)
    unseen = 1 - exposed / np.maximum(inside.sum(axis=1, keepdims=True), 1e-300)
    return _Arrival(shown, (variances * unseen**2).sum(axis=1)[groups])


def _bucket_edges(delays: Floats) -> Floats:
    """Return the age at which each bucket ends. Each holds some of the sorted delays."""
    longest = delays[-1]
    if not longest:
        return np.zeros(1)
    short = max(delays[len(delays) // 20], delays[delays.searchsorted(0, "right")], 1e-9 * longest)
    ratio = max(2, (longest / short) ** (1 / (_BUCKETS - 1)))
    edges = longest / ratio ** np.arange(np.log(longest / short) // np.log(ratio) + 1)[::-1]
    return np.asarray(edges[np.diff(delays.searchsorted(edges, "right"), prepend=0) > 0])


def _bucket_shares(exposed: Floats, counts: Floats) -> tuple[Floats, Floats]:
    """Return each group's share of its rewards in each bucket, and the variance of that.

    A decision counts as its group's rate, so that every group's rewards add up to about 1, with
    the noise of a Poisson count.
    """
    groups, buckets = counts.shape
    if buckets == 1:
        return np.ones(counts.shape), np.zeros(counts.shape)
    common = counts.sum(axis=0) / exposed.sum(axis=0)
    rates = (counts.sum(axis=1) + _PRIOR_REWARDS) / (exposed @ common + _PRIOR_REWARDS)
    expected = exposed * (rates * common.sum())[:, None]
    z = np.hstack([np.ones((groups, 1)), np.eye(groups)])
    gram, totals = z.T * expected.T[:, None] @ z, counts.sum(axis=0)
    offered = np.array([[groups], [1.0], [1.0], [1.0]]).repeat(groups, axis=1)
    sums = Sums(gram, counts.T @ z, np.c_[totals, totals], np.zeros(groups), offered, np.zeros(2))
    means, variances = fit.by_bucket(sums, 1.0, z)
    means = np.maximum(means, _LEAST_SHARE * common / common.sum())
    return means / means.sum(axis=1, keepdims=True), variances
