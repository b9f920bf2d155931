"""Draws from the posterior of the lag and of the actions' effects.

In series g, with `z` the design's columns convolved with the lag's law,

    total[t] = Σₚ z[p, t] β[p] + cycles + level[t] + noise,
    β[group, action] = unit[g] (common[action] + own[group, action]),
    common ~ N(0, τ²),    own ~ N(0, ω²),

where `unit` is in proportion to the series' size. Given the noise, the law, τ and ω, this is
Gaussian, so the marginal likelihood of each point of a grid of (law, ω, τ) is exact. The noise and
that grid are fitted in turn.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from belated.core.arrays import Floats, Ints
from belated.live.totals import lags, noise
from belated.live.totals.design import Design
from belated.live.totals.noise import Noise

DRAWS = 2000  # enough for the tails that make an effect clear
# The values of τ and ω, in deviations of a period's noise. The least stands for no effect.
SCALES = np.r_[0.02, 2.0 ** np.arange(-3, 6), 128, 1024]
# Their log prior is like Student's in log scale, about 0.8, with extra mass on no effect.
_SCALE_PRIOR = -1.5 * np.log1p(np.log(SCALES / 0.8) ** 2 / 2)
_SCALE_PRIOR[0] = -0.5
_OWN_PRIOR = _SCALE_PRIOR - 0.5 * np.log1p(SCALES)  # states tend to agree
# Where decisions are counted, this is the prior mean of the share of a total that they cause.
_CAUSED = 0.5
_CAUSED_DEVIATION = 0.6  # wide enough to allow for none of it, or all
_OUTLIER = 3.0  # an outlier's variance over the usual one, or its residual in deviations
_RECURRENCE_Z = 3.0  # the score from which outliers are taken to follow an action, and not chance
_STRONG_EFFECT = 10.0  # an effect, in spreads, that is large enough to pass for an outlier
_ROUNDS = 2  # each round fits the noise, and then the effects


class Grid(NamedTuple):
    """The regression of each of G series under each of K laws, with the nuisance integrated out.

    The N = JA effects of a series are in its unit. Their log likelihood is, up to `evidence` (K,),
    Σᵢ scores[i] x[i] − eigenvalues[i] x[i]² / 2, where x = axesᵀ β, and the axes are the
    eigenvectors of the information matrix.

    Attributes:
        eigenvalues, scores: (K, G, N).
        axes: (K, G, N, N).
        number_means, number_slopes, number_factors: (K, G, J), (K, G, J, N) and (K, G, J, J).
            Given β, the coefficients of the numbers of decisions are mean − slope β + factor ε.
    """

    evidence: Floats
    eigenvalues: Floats
    scores: Floats
    axes: Floats
    number_means: Floats
    number_slopes: Floats
    number_factors: Floats


class Posterior(NamedTuple):
    """D draws, of what each state adds to a typical period's total, in the user's units.

    Attributes:
        laws: (D, lags + 1).
        effects: (D, S, A). What the action adds, when it is used for the whole period.
        worths: (D, S). What the state's decisions add, whichever action they take.
        newcomer: (D, A). The effects in a state of which nothing is known.
        noises, residuals: For each series, the noise and the totals less all but the level.
    """

    laws: Floats
    effects: Floats
    worths: Floats
    newcomer: Floats
    noises: list[Noise]
    residuals: list[Floats]


def fit(design: Design, rng: np.random.Generator) -> Posterior:
    """Return draws from the posterior. The design must have an action."""
    laws, log_prior = lags.candidates(design.columns.shape[2] - design.values.shape[1])
    law = np.exp(log_prior) @ laws
    deviations = np.ones(len(design.series))  # of the effects, in spreads
    variances = [_first_variances(design, series, law) for series in range(len(design.series))]
    for _ in range(_ROUNDS):
        noises, residuals = _fit_noise(design, law, deviations, variances)
        units = _units(design, noises)
        inflation = np.sqrt(_design_effect(design, noises, residuals))
        inflated = [each._replace(sigma=each.sigma * inflation) for each in noises]
        grid = regress(design, laws, inflated, units, deviations)
        chances = grid_posterior(grid, len(design.actions), log_prior)
        law = chances.sum(axis=(1, 2)) @ laws
        scale = np.exp((chances.sum(axis=0) * np.log(np.hypot(SCALES[:, None], SCALES))).sum())
        deviations, variances = scale * units, [each.variances for each in noises]

    picks = rng.choice(chances.size, DRAWS, p=chances.ravel())
    which, own, common = np.unravel_index(picks, chances.shape)
    shared, effects, numbers = draw(
        grid, len(design.actions), which, SCALES[own], SCALES[common], rng
    )
    series = design.groups // design.groups_each
    amounts = design.spreads[series] * design.weights
    effects = effects.reshape(DRAWS, -1, len(design.actions))[:, design.groups]
    numbers = (numbers + _caused(design)[:, None]).reshape(DRAWS, -1)[:, design.groups]
    # With few states, little is known of how they differ, so a new one gets a part of τ too.
    apart = np.hypot(SCALES[own], SCALES[common] / np.sqrt(len(design.states)))
    newcomer = shared + apart[:, None] * rng.standard_normal(shared.shape)
    return Posterior(
        laws[which],
        effects * (amounts * units[series])[:, None],
        numbers * amounts,
        newcomer * np.median(amounts * units[series]),
        noises,
        residuals,
    )


def regress(
    design: Design, laws: Floats, noises: Sequence[Noise], units: Floats, deviations: Floats
) -> Grid:
    """Return the likelihood of the effects under each law."""
    parts = []
    cycles, each = len(design.cycles), design.groups_each
    fixed, numbers = cycles + 2 * each, slice(cycles + each, cycles + 2 * each)
    for series, (sigma, drift, variances) in enumerate(noises):
        rows, priors = _rows(design, series, laws, deviations[series], units[series])
        white, _ = noise.whiten(rows.reshape(-1, rows.shape[2]), variances, drift, design.decay)
        white = white.reshape(rows.shape)
        gram = white @ white.mT / sigma**2
        precision = gram[:, :fixed, :fixed] + np.eye(fixed)
        covariance = np.linalg.inv(precision)
        slopes = covariance @ gram[:, :fixed, fixed:]
        rest = gram[:, fixed:, fixed:] - gram[:, fixed:, :fixed] @ slopes
        eigenvalues, axes = np.linalg.eigh(rest[:, :-1, :-1])
        # Rounding leaves noise in the directions of which the totals say nothing.
        informative = eigenvalues > 1e-12 * np.trace(gram[:, fixed:-1, fixed:-1], 0, 1, 2)[:, None]
        number_eigenvalues, number_axes = np.linalg.eigh(covariance[:, numbers, numbers])
        prior = priors[each : 2 * each, None]
        parts.append(
            Grid(
                -(rest[:, -1, -1] + np.linalg.slogdet(precision)[1]) / 2,
                eigenvalues * informative,
                (rest[:, -1:, :-1] @ axes)[:, 0] * informative,
                axes,
                (prior * slopes[:, numbers])[..., -1],
                (prior * slopes[:, numbers])[..., :-1],
                prior * number_axes * np.sqrt(np.maximum(number_eigenvalues, 0))[:, None],
            )
        )
    grid = Grid(*(np.stack(field, axis=1) for field in zip(*parts, strict=True)))
    return grid._replace(evidence=grid.evidence.sum(axis=1))


def grid_posterior(grid: Grid, actions: int, log_prior: Floats) -> Floats:
    """Return the posterior chance of each (law, ω, τ), as (K, scales, scales)."""
    single = grid.eigenvalues[0].size == actions  # one state has no part of its own
    log_posterior = np.full((len(log_prior), len(SCALES), len(SCALES)), -np.inf)
    for index, own in enumerate(SCALES[:1] if single else SCALES):
        evidence, eigenvalues, scores, _ = _pool(grid, actions, own)
        common = _log_marginal(eigenvalues[:, None], scores[:, None], SCALES[:, None]).sum(axis=2)
        log_posterior[:, index] = (log_prior + evidence)[:, None] + common
    log_posterior += _OWN_PRIOR[:, None] + _SCALE_PRIOR
    chances = np.exp(log_posterior - log_posterior.max())
    return np.asarray(chances / chances.sum())


def draw(
    grid: Grid, actions: int, which: Ints, own: Floats, common: Floats, rng: np.random.Generator
) -> tuple[Floats, Floats, Floats]:
    """Draw once for each law `which`, ω and τ, all (D,).

    Return the common effects (D, A), the groups' effects (D, G, JA), and the coefficients of the
    numbers of decisions (D, G, J).
    """
    _, series, each = grid.number_means.shape
    shared = np.empty((len(which), actions))
    for scale in np.unique(own):
        here = own == scale
        _, eigenvalues, scores, axes = (part[which[here]] for part in _pool(grid, actions, scale))
        shared[here] = (axes @ _gaussian(eigenvalues, scores, common[here, None], rng)[..., None])[
            ..., 0
        ]
    effects = np.empty((series, len(which), each * actions))
    numbers = np.empty((series, len(which), each))
    for law in np.unique(which):
        here = which == law
        _, eigenvalues, scores, axes, means, slopes, factors = (part[law] for part in grid)
        centre = np.tile(shared[here], each) @ axes  # (G, draws, N)
        left = scores[:, None] - eigenvalues[:, None] * centre
        drawn = (centre + _gaussian(eigenvalues[:, None], left, own[here, None], rng)) @ axes.mT
        effects[:, here] = drawn
        scatter = rng.standard_normal((series, here.sum(), each)) @ factors.mT
        numbers[:, here] = means[:, None] - drawn @ slopes.mT + scatter
    return shared, effects.swapaxes(0, 1), numbers.swapaxes(0, 1)


def _log_marginal(eigenvalues: Floats, scores: Floats, scale: Floats | float) -> Floats:
    """Return log E exp(score x − eigenvalue x² / 2), for x ~ N(0, scale²)."""
    return np.asarray(
        (scores**2 / (eigenvalues + scale**-2) - np.log1p(eigenvalues * scale**2)) / 2
    )


def _gaussian(
    eigenvalues: Floats, scores: Floats, scale: Floats, rng: np.random.Generator
) -> Floats:
    """Draw x from N(0, scale²) times exp(score x − eigenvalue x² / 2)."""
    precisions = eigenvalues + scale**-2
    return (scores + np.sqrt(precisions) * rng.standard_normal(scores.shape)) / precisions


def _pool(grid: Grid, actions: int, own: float) -> tuple[Floats, Floats, Floats, Floats]:
    """Integrate the groups' own parts out, and return the common effects' likelihood.

    That is its evidence (K,), eigenvalues (K, A), scores (K, A) and axes (K, A, A), as in `Grid`.
    """
    count, series, size = grid.eigenvalues.shape
    loadings = grid.axes.reshape(count, series, -1, actions, size).sum(axis=2)
    loadings = loadings.swapaxes(1, 2).reshape(count, actions, -1)
    shrunk = loadings / (1 + own**2 * grid.eigenvalues.reshape(count, 1, -1))
    eigenvalues, axes = np.linalg.eigh(
        shrunk * grid.eigenvalues.reshape(count, 1, -1) @ loadings.mT
    )
    scores = (axes.mT @ (shrunk @ grid.scores.reshape(count, -1, 1)))[..., 0]
    evidence = grid.evidence + _log_marginal(grid.eigenvalues, grid.scores, own).sum(axis=(1, 2))
    return evidence, np.maximum(eigenvalues, 0), scores, axes


def _caused(design: Design) -> Floats:
    """Return the prior mean (G,) of what a typical period's decisions add, in spreads."""
    return _CAUSED * design.usage.counted * design.centres / design.spreads


def _rows(
    design: Design, series: int, laws: Floats, deviation: float, unit: float
) -> tuple[Floats, Floats]:
    """Return cycles, lagged columns and totals, as (K, C + P + 1, T), and the columns' scales.

    Each is scaled by its prior deviation, or an action's by `unit`. The action that preceded the
    first decision is like any other, but visitors may or may not have come before it.
    """
    each, columns = design.groups_each, design.columns[series]
    visits = _CAUSED_DEVIATION * design.usage.counted * min(design.sizes[series], 1e3)
    priors = np.full(len(columns), unit)
    priors[:each], priors[each : 2 * each] = np.hypot(1.5 * deviation, 2 * visits), visits
    lagged = lags.lagged(columns, laws)
    expected = np.clip(_caused(design)[series], -1e3, 1e3) * lagged[:, each : 2 * each].sum(axis=1)
    cycles = np.broadcast_to(design.cycles, (len(laws), *design.cycles.shape))
    values = design.values[series] - expected
    return np.concatenate([cycles, lagged * priors[:, None], values[:, None]], axis=1), priors


def _fit_noise(
    design: Design, law: Floats, deviations: Floats, variances: Sequence[Floats]
) -> tuple[list[Noise], list[Floats]]:
    """Return each series' noise and residuals, with its effects taken as its own."""
    noises, residuals = [], []
    for series, deviation in enumerate(deviations):
        rows = _rows(design, series, law[None], deviation, deviation)[0][0]
        found, left = noise.estimate(rows[-1], rows[:-1], variances[series], design.decay)
        weighed = noise.reweigh(left, found, design.unsettled[series])
        if _outliers_follow_action(design, series, law, weighed):
            weighed = 1 + design.unsettled[series] / found.sigma**2
        if not np.array_equal(weighed, found.variances):
            found, left = noise.estimate(rows[-1], rows[:-1], weighed, design.decay)
        noises.append(found)
        residuals.append(left)
    return noises, residuals


def _first_variances(design: Design, series: int, law: Floats) -> Floats:
    """Return variances (T,) that discount isolated totals, unless the actions explain those."""
    plain = np.where(np.isfinite(design.unsettled[series]), 1.0, np.inf)
    guess = noise.initial_variances(design.values[series], design.unsettled[series])
    if np.array_equal(guess, plain) or _outliers_follow_action(design, series, law, guess):
        return plain
    for each in (law, *np.eye(min(2, len(law)), len(law))):
        rows = _rows(design, series, each[None], _STRONG_EFFECT, _STRONG_EFFECT)[0][0]
        found, left = noise.estimate(rows[-1], rows[:-1], plain, design.decay)
        if found.sigma < 1 and np.abs(noise.standardised_residuals(left, found)).max() < _OUTLIER:
            return plain
    return guess


def _outliers_follow_action(design: Design, series: int, law: Floats, variances: Floats) -> bool:
    """Say whether outliers recur under one action, or just after it, and so are its effect."""
    seen = np.isfinite(variances)
    far = variances[seen] > _OUTLIER
    if (spells := np.count_nonzero(np.diff(far, prepend=False) & far)) < 2:
        return False
    laws = np.vstack([law, np.eye(2, len(law))])
    columns = np.vstack([*lags.lagged(design.columns[series, 2 * design.groups_each :], laws)])
    columns = columns[:, seen]
    gaps = columns[:, far].mean(axis=1) - columns.mean(axis=1)
    return bool((gaps * np.sqrt(spells) > _RECURRENCE_Z * columns.std(axis=1) + 1e-9).any())


def _units(design: Design, noises: Sequence[Noise]) -> Floats:
    """Return the unit (G,) of each series' effects: its noise, if that went with its size."""
    own = np.array([each.sigma * np.sqrt(1 + each.drift) for each in noises])
    counts = np.isfinite(design.unsettled).sum(axis=1)
    typical = np.median((own / design.sizes)[2 * counts >= counts.max()])
    return np.asarray(np.minimum(typical * design.sizes, 100 * own))  # a base may be huge


def _design_effect(design: Design, noises: Sequence[Noise], residuals: Sequence[Floats]) -> float:
    """Return by what factor independent series would overstate the evidence.

    States that meet the same shocks while they take the same actions repeat one experiment. The
    factor is the mean over g of Σₕ corr(noise g, noise h) corr(actions g, actions h).
    """
    if len(noises) == 1:
        return 1.0
    shocks = np.array(list(map(noise.standardised_residuals, residuals, noises)))
    used = design.columns[:, 2:, -shocks.shape[1] :]
    used = (used - used.mean(axis=2, keepdims=True)).reshape(len(used), -1)
    return max(
        1.0, float((noise.correlations(shocks) * noise.correlations(used)).sum() / len(used))
    )
