"""Statistics over several problems, and their stratified bootstrap intervals.

They are those of Agarwal et al., "Deep reinforcement learning at the edge of the statistical
precipice" (2021). Scores have shape (..., seeds, problems), where the first axes hold resamples.
"""

from collections.abc import Callable

import numpy as np
from scipy import stats

from belated.core.arrays import Floats

RESAMPLES = 5_000  # which fix an end of an interval to about 1% of its width
_SEED = 0  # the same for every interval, so that none depends on what else the report holds
_BATCH = 200_000  # scores resampled at once, which bounds the memory


def interquartile_mean(scores: Floats) -> Floats:
    """Return the mean of all runs, without the lowest and the highest ⌊n/4⌋.

    >>> float(interquartile_mean(np.array([[0.0, 1.0], [2.0, 99.0]])))
    1.5
    """
    runs = np.sort(scores.reshape(*scores.shape[:-2], -1))
    cut = runs.shape[-1] // 4
    return np.asarray(runs[..., cut : runs.shape[-1] - cut].mean(axis=-1))


def performance_profile(scores: Floats, thresholds: Floats) -> Floats:
    """Return the share of runs that score above each threshold, with shape (..., thresholds)."""
    return np.stack([(scores > one).mean(axis=(-2, -1)) for one in thresholds], axis=-1)


def probability_of_improvement(ours: Floats, theirs: Floats) -> Floats:
    """Return P(X > Y) + P(X = Y) / 2 for a run of each agent, averaged over the problems.

    On one problem this is Mann and Whitney's U, divided by the number of pairs of runs.
    """
    n, m = ours.shape[-2], theirs.shape[-2]
    ranks = stats.rankdata(np.concatenate([ours, theirs], axis=-2), axis=-2)
    wins = ranks[..., :n, :].sum(axis=-2) - n * (n + 1) / 2
    return np.asarray(wins.mean(axis=-1) / (n * m))


def interval(statistic: Callable[..., Floats], *scores: Floats) -> Floats:
    """Return the ends of the 95% percentile interval, with shape (2, ...).

    Each of `scores` has shape (seeds, problems), and its seeds are drawn with replacement within
    each problem. The problems are not resampled, so the interval is about these problems only.
    """
    random = np.random.default_rng(_SEED)
    batch = max(_BATCH // sum(its.size for its in scores), 1)
    values = []
    for start in range(0, RESAMPLES, batch):
        count = min(batch, RESAMPLES - start)
        values.append(statistic(*(_resampled(its, count, random) for its in scores)))
    return np.quantile(np.concatenate(values), [0.025, 0.975], axis=0)


def _resampled(scores: Floats, count: int, random: np.random.Generator) -> Floats:
    seeds, problems = scores.shape
    return scores[random.integers(seeds, size=(count, seeds, problems)), np.arange(problems)]
