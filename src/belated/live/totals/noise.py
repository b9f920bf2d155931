"""The part of a total that no action causes: a level that drifts, and noise with heavy tails.

For one series, with `r` the totals less the cycles and the actions' effects,

    r[t] = level[t] + N(0, σ² variances[t]),    level[t] = level[t − 1] + N(0, σ² drift).

The Kalman filter turns `r` into independent innovations. It is linear, so filtering the totals
and every column alike leaves an ordinary regression, with the level integrated out.
"""

from typing import NamedTuple

import numpy as np

from belated.core.arrays import Floats
from belated.core.compiled import kernel

_DIFFUSE = 1e9  # the first level's variance, over σ²
_DRIFTS = np.geomspace(1e-4, 10, 9)  # the grid for the variance of the level's step, over σ²
_DRIFT_PRIOR = -0.5 * (np.log(_DRIFTS / 0.03) / 2) ** 2  # as a rule, noise outweighs a day's drift
_SIGMAS = np.geomspace(1e-3, 100, 75)  # the grid for σ, in spreads of the totals
_SIGMA_PRIOR = -np.abs(np.log(_SIGMAS / 0.5))
_OUTLIER_Z = 3.0  # a total that is more deviations off than this is given less weight
_NEIGHBOURS = 9  # totals in the running median, which a holiday of four periods cannot move


class Noise(NamedTuple):
    """One series' noise. `variances` (T,) is ∞ for a missing total, and over 1 for an outlier."""

    sigma: float
    drift: float
    variances: Floats


@kernel
def whiten(rows: Floats, variances: Floats, drift: float, decay: Floats) -> tuple[Floats, float]:
    """Return the innovations of `rows` (N, T) over their deviations, and Σ log of their variances.

    Each period's term of the log likelihood is multiplied by its `decay`.
    """
    count, length = rows.shape
    gains, scales = np.zeros(length), np.zeros(length)
    uncertainty, log_determinant = _DIFFUSE, 0.0
    for t in range(length):
        if variances[t] < np.inf:
            variance = uncertainty + variances[t]
            gains[t], scales[t] = uncertainty / variance, np.sqrt(decay[t] / variance)
            log_determinant += decay[t] * np.log(variance)
            uncertainty = gains[t] * variances[t]
        uncertainty += drift
    white = np.empty((count, length))
    for row in range(count):
        level = 0.0
        for t in range(length):
            innovation = rows[row, t] - level
            white[row, t] = innovation * scales[t]
            level += gains[t] * innovation
    return white, log_determinant


@kernel
def leave_one_out_levels(
    residuals: Floats, variances: Floats, drift: float
) -> tuple[Floats, Floats]:
    """Return the mean of each period's level given all other periods, and its variance over σ²."""
    length = len(residuals)
    precisions, sums = np.zeros(length), np.zeros(length)
    for backward in range(2):
        level, uncertainty = 0.0, _DIFFUSE
        for step in range(length):
            t = length - 1 - step if backward else step
            precisions[t] += 1 / uncertainty
            sums[t] += level / uncertainty
            if variances[t] < np.inf:
                gain = uncertainty / (uncertainty + variances[t])
                level += gain * (residuals[t] - level)
                uncertainty = gain * variances[t]
            uncertainty += drift
    return sums / precisions, 1 / precisions


def initial_variances(values: Floats, unsettled: Floats) -> Floats:
    """Return variances (T,) that discount the totals which are far from their neighbours."""
    seen = np.isfinite(unsettled)
    variances = np.full(len(values), np.inf)
    if seen.any():
        padded = np.pad(values[seen], _NEIGHBOURS // 2, mode="reflect")
        near = np.median(np.lib.stride_tricks.sliding_window_view(padded, _NEIGHBOURS), axis=1)
        # The power is 4 and not 2, since the noise is not yet known and may be far below the
        # spread.
        variances[seen] = np.maximum(np.abs(values[seen] - near) / _OUTLIER_Z, 1) ** 4
    return variances


def estimate(
    values: Floats, columns: Floats, variances: Floats, decay: Floats
) -> tuple[Noise, Floats]:
    """Return the noise, and the residuals (T,) from `columns` (P, T) with N(0, 1) coefficients.

    The noise's and the drift's variances are posterior means over a grid. Those exceed the modes
    while there are few totals, which makes up for treating them as known afterwards.
    """
    rows = np.vstack([columns, values])
    whites, log_determinants = zip(
        *(whiten(rows, variances, drift, decay) for drift in _DRIFTS), strict=True
    )
    white = np.array(whites)
    grams = white @ white.mT
    eigenvalues, eigenvectors = np.linalg.eigh(grams[:, :-1, :-1])
    scores = (grams[:, -1:, :-1] @ eigenvectors)[:, 0]
    squares = _SIGMAS**2
    sums = np.maximum(eigenvalues, 0)[:, None] + squares[:, None]  # (drifts, sigmas, P)
    unexplained = grams[:, -1:, -1] - (scores[:, None] ** 2 / sums).sum(axis=2)
    count = decay[np.isfinite(variances)][1:].sum()  # the first total only fixes the level
    deviance = unexplained / squares + np.log(sums).sum(axis=2)
    deviance += (count - len(columns)) * np.log(squares) + np.array(log_determinants)[:, None]
    log_posterior = _DRIFT_PRIOR[:, None] + _SIGMA_PRIOR - deviance / 2
    posterior = np.exp(log_posterior - log_posterior.max())
    posterior /= posterior.sum()
    square = posterior.sum(axis=0) @ squares
    drift = _DRIFTS @ posterior @ squares / square
    row, place = np.unravel_index(posterior.argmax(), posterior.shape)
    coefficients = eigenvectors[row] @ (scores[row] / sums[row, place])
    return Noise(float(np.sqrt(square)), float(drift), variances), values - coefficients @ columns


def standardised_residuals(residuals: Floats, noise: Noise) -> Floats:
    """Return how many deviations each total lies from what the others predict, or 0 if missing."""
    levels, uncertainties = leave_one_out_levels(residuals, noise.variances, noise.drift)
    gaps = (residuals - levels) / (noise.sigma * np.sqrt(1 + uncertainties))
    return np.where(np.isfinite(noise.variances), gaps, 0.0)


def reweigh(residuals: Floats, noise: Noise, unsettled: Floats) -> Floats:
    """Return the variances (T,), raised for outliers as Student's law would raise them."""
    outlying = (standardised_residuals(residuals, noise) / _OUTLIER_Z) ** 2
    return np.maximum(outlying, 1 + unsettled / noise.sigma**2)


def correlations(rows: Floats) -> Floats:
    """Return the cosines (G, G) between centred `rows` (G, T), with ones on the diagonal."""
    rows = np.clip(rows, -_OUTLIER_Z, _OUTLIER_Z)
    rows = rows / np.maximum(np.linalg.norm(rows, axis=1, keepdims=True), 1e-9)
    cosines = rows @ rows.T
    np.fill_diagonal(cosines, 1.0)
    return np.asarray(cosines)
