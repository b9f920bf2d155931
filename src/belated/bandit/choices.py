"""The choices that may still be rewarded, and when each enters the regression's sums.

A choice enters an age bucket's sums once it is older than the bucket's end. Choices are kept in
order of time, so each bucket needs only a cursor, and the cost of a round does not depend on how
many are pending. The kernels return the number of changes that they made to the sums.
"""

import math
from typing import NamedTuple

import numpy as np

from belated.bandit.types import Pending
from belated.core.arrays import Floats, Ints
from belated.core.compiled import kernel
from belated.posterior.by_age import sums as by_age
from belated.posterior.by_age.sums import Sums

# Each bucket ends at twice the age of the last. With this many, the first ends at 1/2048 of the
# window, so that a window far longer than the delays still learns early. Empty ones cost nothing.
_BUCKETS = 12
# When a choice enters the sums: with pending=model or wait, with pending=zero, and with no window.
_WHEN_OUTLIVED, _WHEN_CHOSEN, _WHEN_REPORTED = range(3)


class PendingChoices(NamedTuple):
    """A ring buffer: choice number n is row n modulo the capacity."""

    rows: Floats  # (capacity, d + B + 2) the features, the reward by bucket, reported?, the time
    edges: Floats  # (B,) the age at which each bucket ends
    cursors: Ints  # (B,) the first choice that has not outlived each bucket
    enters: int  # when a choice enters the sums


def bucket_edges(window: float | None, pending: Pending) -> Floats:
    """Return the age at which each bucket ends."""
    buckets = _BUCKETS if window and pending == "model" else 1
    return (window or math.inf) * 0.5 ** np.arange(buckets - 1.0, -1, -1)


def empty(dim: int, edges: Floats, pending: Pending) -> PendingChoices:
    """Return a buffer with no choices."""
    with_window = _WHEN_CHOSEN if pending == "zero" else _WHEN_OUTLIVED
    enters = _WHEN_REPORTED if edges[-1] == math.inf else with_window
    rows = np.zeros((1, dim + len(edges) + 2))
    return PendingChoices(rows, edges, np.zeros(len(edges), int), enters)


def with_room(choices: PendingChoices, rounds: int) -> PendingChoices:
    """Return the buffer with a free row. Tiling it keeps choice n at n modulo the capacity."""
    if rounds - choices.cursors[-1] < len(choices.rows):
        return choices
    return choices._replace(rows=np.tile(choices.rows, (2, 1)))


def grown(choices: PendingChoices, dim: int) -> PendingChoices:
    """Return the buffer with more features, which are 0 in the choices that it holds."""
    before = choices.rows.shape[1] - len(choices.edges) - 2
    rows = np.insert(choices.rows, [before] * (dim - before), 0.0, axis=1)
    return choices._replace(rows=np.ascontiguousarray(rows))


@kernel
def advance(choices: PendingChoices, sums: Sums, rounds: int, now: float) -> int:
    """Move each bucket's cursor past the choices that have outlived it by `now`."""
    rows, edges, cursors, enters = choices
    dim, changes = len(sums.origin), 0
    for bucket in range(len(edges)):
        while cursors[bucket] < rounds:
            row = rows[cursors[bucket] % len(rows)]
            if now - row[-1] <= edges[bucket]:
                break
            cursors[bucket] += 1
            if enters == _WHEN_OUTLIVED:
                time = min(row[-1] + edges[bucket], now)
                by_age.add(sums, bucket, row[:dim], time, True, 0.0, row[dim + bucket])
                changes += 1
    return changes


@kernel
def record(choices: PendingChoices, sums: Sums, number: int, x: Floats, now: float) -> int:
    """Store a choice with features x. The buffer must have a free row."""
    row = choices.rows[number % len(choices.rows)]
    row.fill(0.0)
    row[-1] = now
    for i in range(len(x)):
        row[i] = x[i]
    if choices.enters != _WHEN_CHOSEN:
        return 0
    by_age.add(sums, 0, x, now, True, 0.0, 0.0)
    return 1


@kernel
def add_reward(choices: PendingChoices, sums: Sums, number: int, amount: float) -> int:
    """Add to the reward of a choice whose window is still open."""
    rows, _, cursors, enters = choices
    row, dim, bucket = rows[number % len(rows)], len(sums.origin), 0
    while number < cursors[bucket]:
        bucket += 1
    before, new = row[dim + bucket], enters == _WHEN_REPORTED and row[-2] == 0
    row[dim + bucket], row[-2] = before + amount, 1.0
    if enters == _WHEN_OUTLIVED:
        return 0
    by_age.add(sums, 0, row[:dim], row[-1], new, before, before + amount)
    return 1
