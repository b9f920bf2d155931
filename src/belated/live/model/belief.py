"""A posterior over rewards, and the exact chance that posterior sampling gives each action."""

import numpy as np

from belated.bandit.agents.pslb import SAMPLES, default_nu
from belated.core.arrays import Bools, Floats
from belated.posterior.by_age.fit import fit
from belated.posterior.by_age.sums import Sums

_ROUNDS = 256  # of posterior sampling, whose shares of wins are the chances
_UNIFORM = 0.01  # mixed in, so that no chance is too small to divide by
_NOTHING = 1e-9  # the weight of decisions that have faded, or been taken out
_ROUNDING = 1e-12  # of a mean square: a smaller variance cannot be told from 0
_SMALLEST_VARIANCE = 1e-200  # its inverse, times any sum of features, is still a float
_TIE = 1e-9  # of the scale: actions this close share a win


class Belief:
    """The fit of some sums, in the slots that were open at the event `number`.

    Where `sums` are by age, `totals` is the regression of closed decisions' whole rewards.
    """

    def __init__(
        self, sums: Sums, number: int, rng: np.random.Generator, totals: Sums | None = None
    ) -> None:
        basis, mean, axes, variances = fit(sums, None, None)
        counts = sums.gram[:, 0, 0]
        self.number, self.informed = number, bool(counts.max() > _NOTHING)
        self.mean, self.root = basis @ mean, basis @ (axes * np.sqrt(variances))
        self.mean[0] += (sums.moment[:, 0] / np.maximum(counts, _NOTHING)).sum()  # the prior's mean
        if totals and (precision := _overlooked(sums, totals)):
            self._condition(precision * totals.gram[0], precision * totals.moment[0])
        self._scale = basis[0, 0]
        normals = rng.standard_normal((len(mean), SAMPLES * _ROUNDS))
        self._draws = self.mean[:, None] + default_nu(max(len(mean) - 1, 1)) * self.root @ normals

    def chances(self, table: Floats, new: Bools, rng: np.random.Generator) -> Floats:
        """Return each action's chance. The `new` ones have no feature yet, only the prior."""
        scores = table[:, : len(self.mean)] @ self._draws
        if new.any():
            scores[new] += self._scale * rng.standard_normal(scores[new].shape)
        best = scores.reshape(len(table), SAMPLES, _ROUNDS).max(axis=1)
        wins = best >= best.max(axis=0) - _TIE * self._scale
        shares = (wins / wins.sum(axis=0)).mean(axis=1)
        return np.asarray((1 - _UNIFORM) * shares + _UNIFORM / len(table))

    def value(self, table: Floats) -> float:
        """Return Ṽ: the largest value of any action under one round's draws."""
        return float((table[:, : len(self.mean)] @ self._draws[:, :SAMPLES]).max())

    def _condition(self, gram: Floats, moment: Floats) -> None:
        strengths, axes = np.linalg.eigh(self.root.T @ gram @ self.root)
        self.root = self.root @ axes / np.sqrt(1 + np.maximum(strengths, 0))
        self.mean = self.mean + self.root @ (self.root.T @ (moment - gram @ self.mean))


def _overlooked(by_age: Sums, totals: Sums) -> float:
    """Return the precision of a closed decision's total, beyond what the fit by age gives it.

    That fit takes the buckets' noises to be independent. But a reward that is sure to come, at an
    unsure age, is noise in each bucket and none in their total.
    """
    count, (absolute, squares) = totals.gram[0, 0, 0], totals.sizes[0]
    sizes = by_age.sizes[:, 0] / np.maximum(by_age.gram[:, 0, 0], _NOTHING)
    if min(count, absolute, squares, sizes.sum()) <= 0 or count < _NOTHING:
        return 0.0
    if absolute**2 <= squares:  # one reward, or less once faded, says nothing of the spread
        return 0.0
    mean, square = totals.moment[0, 0] / count, squares / count
    assumed = square - mean**2 * np.square(sizes / sizes.sum()).sum()
    # A few rewards can be alike by chance, so the assumed variance gives way only as they mount.
    variance = max(square - mean**2, _ROUNDING * square) + assumed * (squares / absolute**2) ** 2
    return float(1 / variance - 1 / assumed) if assumed > variance > _SMALLEST_VARIANCE else 0.0
