"""Whether logged propensities fit the log.

In any group of decisions that was fixed before choosing, an action's inverse propensities add up to
the group's size, or to less where the action had no chance. So a clear excess is a fault.
"""

from typing import NamedTuple

import numpy as np

from belated.core.arrays import Ints, sums_by
from belated.core.errors import quote
from belated.offline.evaluation.overlap import Logging

_EXCESS, _SURE, _SURE_OF_KEYS = 0.03, 3.5, 4.5  # a share of the group, and standard errors more


class Misfit(NamedTuple):
    """An action that was taken `times` as often as its propensities imply, where a key says so."""

    action: str
    times: float
    key: str | None = None
    band: str = ""


def misfit(logging: Logging) -> Misfit | None:
    """Look at the whole log, and then at each band of each key."""
    if logging.fitted.all():
        return None
    if found := _excess(logging, np.zeros(len(logging.keys.rows), np.int64), _SURE):
        return Misfit(*found[1:])
    for key, cut in logging.bands.items():
        if key is not None and (found := _excess(logging, cut.codes, _SURE_OF_KEYS)):
            return Misfit(*found[1:], key, cut.labels[found[0]])
    return None


def warning(found: Misfit, column: str | None) -> str:
    """Say what was seen, and name the column to check."""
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


def _excess(logging: Logging, codes: Ints, sure: float) -> tuple[int, str, float] | None:
    feedback, known = logging.feedback, ~logging.fitted[logging.keys.rows]
    rows, codes, width = logging.keys.rows[known], codes[known], len(feedback.names)
    if not len(rows):
        return None
    sizes, cells = np.bincount(codes), codes * width + feedback.actions[rows]
    weights, visits = 1 / logging.propensities[rows], np.bincount(feedback.subjects[rows])
    sums, variances = (
        sums_by(cells, terms, len(sizes) * width).reshape(-1, width)
        for terms in (weights, weights * (weights - 1))
    )
    # A subject may keep one action for all of its decisions.
    errors = np.sqrt((np.maximum(variances, 0) + 1) * (visits @ visits) / len(rows))
    scores = (sums - (1 + _EXCESS) * sizes[:, None]) / errors
    band, action = divmod(int(scores.argmax()), width)
    if scores[band, action] <= sure:
        return None
    return band, feedback.names[action], float(sums[band, action] / sizes[band])
