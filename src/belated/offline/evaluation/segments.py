"""The largest segments of a log in which another action clearly beats the best fixed one."""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import combinations, groupby, product
from typing import NamedTuple

import numpy as np

from belated.core.arrays import Bools, Ints
from belated.core.errors import quote
from belated.offline.evaluation.estimator import TAIL, Estimator, Interval, Scores
from belated.offline.evaluation.keys import Keys, bands
from belated.offline.evaluation.policies import always

_KEYS = 3  # leading drivers that are searched; each more widens every segment's interval
_MOST = 6  # segments that are shown
_BANDS = 8  # the bands of a number by itself
_BANDS_OF_PAIRS = 4  # the bands of each number in a pair: fewer, so that cells keep enough rows
_SMALLEST = 0.01  # share of the decisions, under which a segment is not worth acting on
_FEWEST = 30  # rows of a segment, for its interval to hold
_REPEATED = 0.5  # share of a segment's rows that larger segments may already give the same action


class Segment(NamedTuple):
    """A group of decisions, its best action, and that action's gain over the best fixed one."""

    label: str
    share: float
    action: str
    gain: Interval


class _Candidate(NamedTuple):
    label: str
    member: Bools
    action: int


def segments(
    estimator: Estimator, keys: Keys, drivers: Sequence[str], learned: Ints, best: int
) -> list[Segment]:
    """Search the bands of the leading drivers, and then the cells of each two of them.

    A segment's action is the one that the learned policy takes most there. The intervals are
    corrected for the number of segments tried, by Bonferroni's rule.
    """
    leading, chosen = [key for key in drivers if key in keys.columns][:_KEYS], learned[keys.rows]
    singles = [one for key in leading for one in _singles(keys, key, chosen)]
    pairs = [one for two in combinations(leading, 2) for one in _pairs(keys, two, chosen)]
    least, feedback = max(_SMALLEST * len(chosen), _FEWEST), estimator.feedback
    tried = [
        one
        for some in (singles, pairs)
        for one in sorted(some, key=lambda one: -one.member.sum())
        if one.action != best and one.member.sum() >= least
    ]

    @lru_cache(_MOST)
    def scores(action: int) -> Scores:
        return estimator.of_choices(always(feedback, action))

    found, usual = list[Segment](), scores(best)
    shown = np.full(len(chosen), -1)  # the action of the segment that each row is in
    for label, member, action in tried:
        if len(found) < _MOST and (shown[member] == action).mean() <= _REPEATED:
            gain = estimator.interval(
                scores(action), usual, TAIL / len(tried), rows=keys.rows[member]
            )
            if gain.low > 0:
                found.append(Segment(label, float(member.mean()), feedback.names[action], gain))
                shown[member] = action
    return sorted(found, key=lambda one: -one.share)


def _commonest(chosen: Ints) -> int:
    return int(np.bincount(chosen, minlength=1).argmax())


def _singles(keys: Keys, key: str, chosen: Ints) -> Iterator[_Candidate]:
    """Yield one key's segments. Neighbouring bands of a number join if their action is the same."""
    cut = bands(keys.columns[key], np.arange(1, _BANDS) / _BANDS)
    actions = [_commonest(chosen[cut.codes == band]) for band in range(len(cut.labels))]
    ordered = 0 if cut.cuts is None else len(actions) - 1
    for _, run in groupby(
        range(len(actions)), lambda band: (actions[band], max(band, ordered - 1))
    ):
        first, *_, last = 2 * [*run]
        member = (cut.codes >= first) & (cut.codes <= last)
        yield _Candidate(f"{quote(key)} {cut.label(first, last)}", member, actions[first])


def _pairs(keys: Keys, two: tuple[str, str], chosen: Ints) -> Iterator[_Candidate]:
    """Yield a segment for each pair of large bands of two keys."""
    cuts = [
        bands(keys.columns[key], np.arange(1, _BANDS_OF_PAIRS) / _BANDS_OF_PAIRS) for key in two
    ]
    large = [np.flatnonzero(np.bincount(cut.codes) >= _SMALLEST * len(chosen)) for cut in cuts]
    for cell in product(*large):
        member = (cuts[0].codes == cell[0]) & (cuts[1].codes == cell[1])
        parts = zip(two, cuts, cell, strict=True)
        label = " and ".join(f"{quote(key)} {cut.labels[band]}" for key, cut, band in parts)
        yield _Candidate(label, member, _commonest(chosen[member]))
