"""The choices that may still be rewarded, and how each comes to count in the sums.

Choices are kept in order of time, so each bucket needs only a cursor, and the cost of a round does
not depend on how many are pending.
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
# When a choice enters the sums.
OUTLIVED, CHOSEN, REPORTED = range(3)


class Ledger(NamedTuple):
    """A ring of choices: number n is row n modulo the capacity."""

    rows: Floats  # (capacity, d + B + 2) the features, the reward by bucket, reported?, the time
    edges: Floats  # (B,) the age at which each bucket ends
    cursors: Ints  # (B,) the first choice that has not outlived each bucket
    enters: int


def bucket_edges(window: float | None, pending: Pending) -> Floats:
    """Return the age at which each bucket ends."""
    buckets = _BUCKETS if window and pending == "model" else 1
    return (window or math.inf) * 0.5 ** np.arange(buckets - 1.0, -1, -1)


def empty(dim: int, edges: Floats, pending: Pending) -> Ledger:
    """Return the ledger of no choices."""
    enters = REPORTED if edges[-1] == math.inf else CHOSEN if pending == "zero" else OUTLIVED
    return Ledger(np.zeros((1, dim + len(edges) + 2)), edges, np.zeros(len(edges), int), enters)


def with_room(ledger: Ledger, made: int) -> Ledger:
    """Return the ledger with a free row. Doubling a ring leaves each row at its own number."""
    if made - ledger.cursors[-1] < len(ledger.rows):
        return ledger
    return ledger._replace(rows=np.tile(ledger.rows, (2, 1)))


def grown(ledger: Ledger, dim: int) -> Ledger:
    """Return the ledger with more features, which are 0 in its choices."""
    before = ledger.rows.shape[1] - len(ledger.edges) - 2
    rows = np.insert(ledger.rows, [before] * (dim - before), 0.0, axis=1)
    return ledger._replace(rows=np.ascontiguousarray(rows))


@kernel
def advance(ledger: Ledger, sums: Sums, made: int, now: float) -> int:
    """Move each cursor past the choices that have outlived its bucket. Count the new evidence."""
    rows, edges, cursors, enters = ledger
    dim, changes = len(sums.origin), 0
    for bucket in range(len(edges)):
        while cursors[bucket] < made:
            row = rows[cursors[bucket] % len(rows)]
            if now - row[-1] <= edges[bucket]:
                break
            cursors[bucket] += 1
            if enters == OUTLIVED:
                time = min(row[-1] + edges[bucket], now)
                by_age.add(sums, bucket, row[:dim], time, True, 0.0, row[dim + bucket])
                changes += 1
    return changes


@kernel
def record(ledger: Ledger, sums: Sums, number: int, x: Floats, now: float) -> int:
    """Write down a choice, for which there must be room. Count the new evidence."""
    row = ledger.rows[number % len(ledger.rows)]
    row.fill(0.0)
    row[-1] = now
    for i in range(len(x)):
        row[i] = x[i]
    if ledger.enters != CHOSEN:
        return 0
    by_age.add(sums, 0, x, now, True, 0.0, 0.0)
    return 1


@kernel
def reward(ledger: Ledger, sums: Sums, number: int, amount: float) -> int:
    """Add to the reward of a choice whose window is open. Count the new evidence."""
    rows, _, cursors, enters = ledger
    row, dim, bucket = rows[number % len(rows)], len(sums.origin), 0
    while number < cursors[bucket]:
        bucket += 1
    before, new = row[dim + bucket], enters == REPORTED and row[-2] == 0
    row[dim + bucket], row[-2] = before + amount, 1.0
    if enters == OUTLIVED:
        return 0
    by_age.add(sums, 0, row[:dim], row[-1], new, before, before + amount)
    return 1
