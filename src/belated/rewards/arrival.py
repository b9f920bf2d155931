"""How much of its reward each decision has had the time to show, by the regression by age."""

from typing import NamedTuple

import numpy as np

from belated.core.arrays import Floats, Ints, sums_by
from belated.posterior.by_age import fit
from belated.posterior.by_age.sums import Sums

_BUCKETS = 12  # at most. Each ends at twice the age of the last, or more if the delays range wider
_OWN_DELAYS = 32  # of the busiest actions. The others share one
_PRIOR_REWARDS = 2.0  # by which an action's rate is drawn to the common one
_LEAST = 0.02  # of a bucket's common share, which every action is granted


class Arrival(NamedTuple):
    """What the delays seen so far say of the rewards still to come."""

    shown: Floats  # for each decision, the chance that a reward would have come by now
    doubt: Floats  # for each action, the relative variance of its rate at ages not yet reached


def arrival(actions: Ints, ages: Floats, weights: Floats, rows: Ints, delays: Floats) -> Arrival:
    """Fit each action's delay to the rewards that came to `rows` after `delays`.

    The buckets follow the delays and not the window, so learning starts with the first reward.
    """
    volume = sums_by(actions, weights)
    groups = np.minimum(np.argsort(-volume, kind="stable").argsort(), _OWN_DELAYS)
    group, order = groups[actions], delays.argsort(kind="stable")
    ordered = delays[order]
    edges = _edges(ordered)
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

    shares, variances = _shares(exposed, counts)
    earlier = shares.cumsum(axis=1) - shares
    shown = np.minimum(earlier[group, bucket] + part * shares[group, bucket], 1)
    unseen = 1 - exposed / np.maximum(inside.sum(axis=1, keepdims=True), 1e-300)
    return Arrival(shown, (variances * unseen**2).sum(axis=1)[groups])


def _edges(delays: Floats) -> Floats:
    """Return the age at which each bucket ends. Each holds some of the sorted delays."""
    longest = delays[-1]
    if not longest:
        return np.zeros(1)
    short = max(delays[len(delays) // 20], delays[delays.searchsorted(0, "right")], 1e-9 * longest)
    ratio = max(2, (longest / short) ** (1 / (_BUCKETS - 1)))
    edges = longest / ratio ** np.arange(np.log(longest / short) // np.log(ratio) + 1)[::-1]
    return np.asarray(edges[np.diff(delays.searchsorted(edges, "right"), prepend=0) > 0])


def _shares(exposed: Floats, counts: Floats) -> tuple[Floats, Floats]:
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
    means = np.maximum(means, _LEAST * common / common.sum())
    return means / means.sum(axis=1, keepdims=True), variances
