"""The logging policy: its propensities, and the contexts in which it never took an action."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from belated.core.arrays import Bools, Floats, sums_by
from belated.core.errors import BelatedError, quote
from belated.core.seeds import stream
from belated.history.layout import Layout
from belated.offline.evaluation import crossfit
from belated.offline.evaluation.feedback import Feedback
from belated.offline.evaluation.keys import Bands, Keys, bands, explained
from belated.tables.dates import written

_LEAST = 1e-12  # propensity, so that squares of weights stay finite
_STRAYS = 3  # rows of an action that do not yet make a gap explored
_TOO_LONG = 5.0  # times the gap that their propensities imply; luck gives it once in 25,000
_SHARES = np.arange(1, 10) / 10
_ROUNDING = 0.01  # by which the propensities of a fixed split may differ
_TELLING = 0.1  # of the variance of being in a gap, that a key must explain to be named


@dataclass(frozen=True, eq=False)
class Logging:
    """How the log's actions were chosen."""

    feedback: Feedback
    keys: Keys
    layout: Layout | None
    propensities: Floats  # of each action taken
    fitted: Bools  # whether the log gave none
    supported: Bools  # (decisions, actions): offered, and logged in contexts like that one

    @classmethod
    def of(
        cls, feedback: Feedback, keys: Keys, layout: Layout | None, advance: crossfit.Advance
    ) -> Self:
        """Take the logged propensities, and fit those that are missing."""
        table, rows = crossfit.propensities(feedback, advance), feedback.log.decisions
        given = rows["probability"].to_numpy() if "probability" in rows else np.nan * feedback.days
        fitted, actions, given = np.isnan(given), feedback.actions, np.maximum(given, _LEAST)
        propensities = np.where(fitted, crossfit.of_taken(feedback, table), given)
        supported = _supported(feedback, table, propensities)
        # An action's inverse propensities should add up to the decisions that could have had it.
        counted = supported[np.arange(len(actions)), actions]
        sums = sums_by(actions, (fitted & counted) / propensities, len(feedback.names))
        due = supported.sum(axis=0, where=fitted[:, None])
        scales = np.where(sums > 0, sums / np.maximum(due, 1), 1)[actions]
        if layout and layout.action in layout.filters() and not fitted.all():
            # Leaving out some actions makes each of the others likelier, by their chance there.
            if any(
                np.ptp(given[~fitted & (actions == one)]) > _ROUNDING for one in {*actions[~fitted]}
            ):
                raise BelatedError(
                    f"--only leaves out actions, after which column {quote(layout.probability)} no "
                    "longer holds the others' propensities; leave out one of the two flags"
                )
            given = given * max(np.nanmean(1 / given) / len(feedback.names), 1)
        propensities = np.where(fitted, propensities * scales, given)
        return cls(feedback, keys, layout, propensities, fitted, supported)

    def where(self, gap: Bools) -> str:
        """Return a clause that names the key which best marks some decisions, if one does."""
        inside, cuts = gap[self.keys.rows].astype(np.float64), self.bands
        shares = {key: explained(cut.codes, inside) for key, cut in cuts.items()}
        if max(shares.values(), default=0) < _TELLING:
            return ""
        if (key := max(shares, key=shares.__getitem__)) is not None:
            band = np.bincount(cuts[key].codes, inside).argmax()
            return f", such as where {quote(key)} {cuts[key].labels[band]}"
        times = self.feedback.log.decisions["decided"].to_numpy()[gap]
        first, last = map(written, np.quantile(times, [0.02, 0.98]))
        named = f" by {quote(self.layout.decided)}" if self.layout else ""
        return f", mostly {f'on {first}' if first == last else f'from {first} to {last}'}{named}"

    @cached_property
    def bands(self) -> dict[str | None, Bands]:
        """By key, and under None those of the decisions' times."""
        rows = self.feedback.log.decisions
        times = {None: rows["decided"][self.keys.rows]} if "decided" in rows else {}
        return {
            key: bands(one, _SHARES) for key, one in [*self.keys.columns.items(), *times.items()]
        }


def _supported(feedback: Feedback, table: crossfit.Table, propensities: Floats) -> Bools:
    """Order the decisions by each action's fitted chance, and look for a gap at the low end.

    If the first few that took the action come far later than their own propensities imply, those
    before them never had it.
    """
    found, shuffled = feedback.offered.copy(), stream(0, "overlap").permutation(feedback.size)
    for action in range(len(feedback.names)):
        rows = shuffled[feedback.offered[shuffled, action]]
        rows = rows[table[rows, action].argsort(kind="stable")]
        firsts = np.flatnonzero(feedback.actions[rows] == action)[:_STRAYS]
        gap, implied = rows[: firsts[-1]], _STRAYS * (1 / propensities[rows[firsts]]).mean()
        if len(np.unique(feedback.subjects[gap])) > _TOO_LONG * implied:
            found[gap, action] = False
    return found
