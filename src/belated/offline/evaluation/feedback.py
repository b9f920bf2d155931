"""A log as arrays: what was known, offered and chosen, and what that has earned so far."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import polars as pl

from belated.core import memory
from belated.core.arrays import Bools, Floats, Ints
from belated.core.errors import BelatedError
from belated.core.seeds import stream
from belated.history.log import Log
from belated.rewards.columns import Ragged, Values, of_contexts, of_table

FOLDS = 5  # each cross-fitted model sees 80% of the log, for the cost of five fits
_SLICE = 20_000  # contexts that are held as Python objects at once


@dataclass(frozen=True, eq=False)
class Feedback:
    """Logged bandit feedback, with censoring. Arrays have a row for each decision.

    A decision is worth `offset` plus its rewards, less its cost. A bad event's reward is negative.
    """

    log: Log
    window: float
    names: list[str]
    offset: float
    actions: Ints  # indices into `names`
    offered: Bools  # (decisions, actions)
    costs: Floats  # (decisions, actions)
    contexts: Values
    subjects: Ints  # numbered from 0; a decision with no subject gets a number of its own
    folds: Ints  # the same for all of a subject's decisions
    rewards: Ragged  # of (delay, amount), within the window
    rewarded: Bools
    days: Floats  # until the first reward, or else until censoring or the window's end
    totals: Floats  # the sum of the rewards, with those that are still expected after the first

    @classmethod
    def of(cls, log: Log, window: float, *, event_is_bad: bool) -> Self:
        """Return the arrays of a log, within a window."""
        rows, sign = log.decisions, -1.0 if event_is_bad else 1.0
        names = rows["action"].unique().sort().to_list()
        memory.require(
            2 * len(rows) * len(names),
            f"{len(rows):,} decisions among {len(names):,} actions",
            "leave out some with --since or --only",
        )
        outcomes = log.amounts().filter(pl.col("days") <= window)
        places = rows["row"].search_sorted(outcomes["decision"]).to_numpy()
        counts = np.bincount(places, minlength=len(rows))
        amounts = outcomes.select("days", sign * pl.col("value")).to_numpy(order="c")
        subjects, (offered, costs) = _subjects(log), _offers(rows, names)
        return cls(
            log,
            window,
            names,
            offset=float(event_is_bad and not log.has_amounts),
            actions=rows["action"].cast(pl.Enum(names)).to_physical().cast(pl.Int64).to_numpy(),
            offered=offered,
            costs=costs,
            contexts=_contexts(rows),
            subjects=subjects,
            folds=stream(0, "folds").permutation(subjects.max() + 1)[subjects] % FOLDS,
            rewards=Ragged(np.append(0, counts.cumsum()), amounts),
            rewarded=counts > 0,
            days=np.minimum(rows["days"].to_numpy(), window),
            totals=sign * log.totals(window).to_numpy(),
        )

    @property
    def size(self) -> int:
        """The number of decisions."""
        return len(self.actions)

    @property
    def censored(self) -> Bools:
        """Whether each decision's observation ended inside the window, before any reward."""
        return ~self.rewarded & (self.days < self.window)


def contexts_of(decisions: pl.DataFrame) -> Iterator[dict[str, Any]]:
    """Yield each decision's context. A table's is a struct, and a learner's is JSON."""
    for part in decisions.iter_slices(_SLICE):
        if "context" not in part:
            yield from ({} for _ in range(len(part)))
        elif part["context"].dtype == pl.String:
            yield from map(json.loads, part["context"])
        else:
            yield from part["context"].to_list()


def _contexts(decisions: pl.DataFrame) -> Values:
    if "context" not in decisions:
        return of_table(pl.DataFrame(), len(decisions))
    if decisions["context"].dtype == pl.String:
        parts = decisions.iter_slices(_SLICE)
        return Values.joined([of_contexts(contexts_of(part)) for part in parts])
    return of_table(decisions["context"].struct.unnest(), len(decisions))


def _subjects(log: Log) -> Ints:
    alone = np.arange(len(log.decisions))
    if "subject" not in log.decisions:
        return alone
    ranks = log.decisions["subject"].rank("dense").cast(pl.Int64).fill_null(0).to_numpy()
    subjects = np.unique(np.where(ranks > 0, -ranks, alone), return_inverse=True)[1]
    if not subjects.any():
        raise BelatedError(
            f"every decision of {log.path} has the same subject, so luck cannot be told from a "
            "difference; a subject should be a person, or else be left out"
        )
    return subjects


def _offers(decisions: pl.DataFrame, names: list[str]) -> tuple[Bools, Floats]:
    """Return whether each action was offered, and its cost, both as (decisions, actions).

    A table is taken to have offered every action, at no cost.
    """
    shape = len(decisions), len(names)
    if "offered" not in decisions:
        return np.broadcast_to(np.True_, shape), np.broadcast_to(0.0, shape)
    menus = decisions["offered"].unique()
    costs = np.array(
        [[menu.get(name, np.nan) for name in names] for menu in map(json.loads, menus)]
    )
    places = decisions["offered"].replace_strict(menus, np.arange(len(menus))).to_numpy()
    offered, costs = (~np.isnan(costs))[places], np.nan_to_num(costs)
    return offered, costs[places] if costs.any() else np.broadcast_to(0.0, shape)
