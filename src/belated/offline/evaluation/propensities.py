"""The logging policy: its propensities, its support, and a test that the two fit the log."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from belated.core.arrays import Bools, Floats, Ints, sums_by
from belated.core.errors import BelatedError, quote
from belated.core.seeds import stream
from belated.history.layout import Layout
from belated.offline.evaluation import crossfit
from belated.offline.evaluation.feedback import Feedback
from belated.offline.evaluation.keys import Bands, Keys, bands, explained
from belated.tables.dates import written

_LEAST_PROPENSITY = 1e-12  # so that the squares of weights stay finite
_STRAYS = 3  # rows that took an action in a region, which are too few to give it support there
# A run of decisions without an action is a gap in its support if it is this many times as long as
# the propensities imply. Luck gives that once in 25,000.
_GAP_FACTOR = 5.0
_QUANTILES = np.arange(1, 10) / 10  # the cuts between a number's bands
_ROUNDING = 0.01  # how far rounding may set apart the propensities of a fixed split
# The share of the variance of being in a gap that a key must explain to be named in the warning.
_LEAST_EXPLAINED = 0.1

_EXCESS = 0.03  # share of a group's size that is put down to rounded propensities
_Z_WHOLE_LOG = 3.5  # standard errors beyond that, since every action is tested
_Z_BAND = 4.5  # higher still, since every band of every key is tested too


@dataclass(frozen=True, eq=False)
class Propensities:
    """The logging policy's probability of each action taken, and where each action has support."""

    feedback: Feedback
    keys: Keys
    layout: Layout | None
    values: Floats  # the propensity of each action taken
    fitted: Bools  # whether the log gave no propensity, so that it was fitted
    supported: Bools  # (decisions, actions): offered, and logged in contexts like that one

    @classmethod
    def of(
        cls, feedback: Feedback, keys: Keys, layout: Layout | None, advance: crossfit.Advance
    ) -> Self:
        """Take the logged propensities, and fit those that are missing."""
        table, rows = crossfit.propensities(feedback, advance), feedback.log.decisions
        given = rows["probability"].to_numpy() if "probability" in rows else np.nan * feedback.days
        fitted, actions, given = (
            np.isnan(given),
            feedback.actions,
            np.maximum(given, _LEAST_PROPENSITY),
        )
        propensities = np.where(fitted, crossfit.of_taken(feedback, table), given)
        supported = _supported(feedback, table, propensities)
        # An action's inverse propensities should add up to the decisions that could have had it.
        counted = supported[np.arange(len(actions)), actions]
        sums = sums_by(actions, (fitted & counted) / propensities, len(feedback.names))
        due = supported.sum(axis=0, where=fitted[:, None])
        scales = np.where(sums > 0, sums / np.maximum(due, 1), 1)[actions]
        if layout and layout.action in layout.filters() and not fitted.all():
            # Filtering out some actions raises the propensities of the others.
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
        """Return a clause such as ", such as where 'age' is over 60" that describes a gap.

        It is empty if no key, and no range of dates, sets those decisions apart.
        """
        inside, cuts = gap[self.keys.rows].astype(np.float64), self.bands
        shares = {key: explained(cut.codes, inside) for key, cut in cuts.items()}
        if max(shares.values(), default=0) < _LEAST_EXPLAINED:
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
        """The bands of each key of the context, and under None those of the decisions' times."""
        rows = self.feedback.log.decisions
        times = {None: rows["decided"][self.keys.rows]} if "decided" in rows else {}
        return {
            key: bands(one, _QUANTILES) for key, one in [*self.keys.columns.items(), *times.items()]
        }


def _supported(feedback: Feedback, table: crossfit.Table, propensities: Floats) -> Bools:
    """Return where each action has support, as (decisions, actions).

    The decisions are ordered by the action's fitted propensity. If the first few that took the
    action come far later than their own propensities imply, those before them never had it.
    """
    found, shuffled = feedback.offered.copy(), stream(0, "overlap").permutation(feedback.size)
    for action in range(len(feedback.names)):
        rows = shuffled[feedback.offered[shuffled, action]]
        rows = rows[table[rows, action].argsort(kind="stable")]
        firsts = np.flatnonzero(feedback.actions[rows] == action)[:_STRAYS]
        gap, implied = rows[: firsts[-1]], _STRAYS * (1 / propensities[rows[firsts]]).mean()
        if len(np.unique(feedback.subjects[gap])) > _GAP_FACTOR * implied:
            found[gap, action] = False
    return found


class Misfit(NamedTuple):
    """An action that was taken `times` as often as its propensities imply.

    If that is so only in one band of a key of the context, `key` and `band` say which.
    """

    action: str
    times: float
    key: str | None = None
    band: str = ""


def find_misfit(propensities: Propensities) -> Misfit | None:
    """Test whether the logged propensities fit the whole log, and then each band of each key.

    In any group of decisions that was fixed before choosing, an action's inverse propensities add
    up to the group's size, or to less where the action had no chance. So a clear excess is a fault.
    """
    if propensities.fitted.all():
        return None
    if found := _excess(
        propensities, np.zeros(len(propensities.keys.rows), np.int64), _Z_WHOLE_LOG
    ):
        return Misfit(*found[1:])
    for key, cut in propensities.bands.items():
        if key is not None and (found := _excess(propensities, cut.codes, _Z_BAND)):
            return Misfit(*found[1:], key, cut.labels[found[0]])
    return None


def misfit_warning(found: Misfit, column: str | None) -> str:
    """Return a warning that describes a misfit, and names the column to check."""
    given = f"column {quote(column)}" if column else "each propensity"
    fix = f"{given} should hold the chance of the action that was taken, whichever that was"
    often = f"{found.times:.2f} times as often as the propensities imply"
    seen = f"{quote(found.action)} was taken {often}"
    if found.key is None:
        return f"{seen}; {fix}."
    return (
        f"Where {quote(found.key)} {found.band}, {seen}. If that key was filled in after the "
        f"decision, leave it out of the context. Otherwise {fix}."
    )


def _excess(propensities: Propensities, codes: Ints, z: float) -> tuple[int, str, float] | None:
    """Return the band, action and ratio of the largest excess, if its score is over `z`."""
    feedback, known = propensities.feedback, ~propensities.fitted[propensities.keys.rows]
    rows, codes, width = propensities.keys.rows[known], codes[known], len(feedback.names)
    if not len(rows):
        return None
    sizes, cells = np.bincount(codes), codes * width + feedback.actions[rows]
    weights, visits = 1 / propensities.values[rows], np.bincount(feedback.subjects[rows])
    sums, variances = (
        sums_by(cells, terms, len(sizes) * width).reshape(-1, width)
        for terms in (weights, weights * (weights - 1))
    )
    # A subject may keep one action for all of its decisions.
    errors = np.sqrt((np.maximum(variances, 0) + 1) * (visits @ visits) / len(rows))
    scores = (sums - (1 + _EXCESS) * sizes[:, None]) / errors
    band, action = divmod(int(scores.argmax()), width)
    if scores[band, action] <= z:
        return None
    return band, feedback.names[action], float(sums[band, action] / sizes[band])
