"""The long-run value of an action, through the states that it moves subjects to.

Each row of transitions is Dirichlet about its state's row for all actions together,

    P[s, a] ~ Dirichlet(κ[s] pooled[s] + moves[s, a]),

where a large κ says that actions make no difference. As in DPSRL, each draw of the transitions
and the rewards is solved for the average reward.
"""

import numpy as np
from scipy.special import gammaln, logsumexp, softmax

from belated.continuing.planning.value_iteration import iterate
from belated.core.arrays import Bools, Floats
from belated.live.totals.history import History

_CONCENTRATIONS = np.array([2.0, 10.0, 50.0, 300.0, 1e8])  # the last stands for no difference
_CONCENTRATION_PRIOR = np.log([0.125, 0.125, 0.125, 0.125, 0.5])
# The evidence that actions move subjects, from which the learner plans. It is high, since it is
# tested every period.
_LOG_BAYES_FACTOR = np.log(100)
_LEAST_LEAVING = 0.01  # so the horizon is at most 100 decisions, and all states communicate
_MOST_DRAWS = 400  # the most posterior draws that are solved
_LEAST_DRAWS = 20  # the fewest, however large the problem
_MOST_CELLS = 4_000_000  # draws × S × A × S, which bounds the time of planning
_TOLERANCE = 1e-4  # value iteration's, as a share of the rewards' range
_SWEEPS = 300  # the most sweeps of value iteration


def count_moves(history: History, states: list[str], actions: list[str]) -> Floats:
    """Return how often each move was seen, as (S, A, S)."""
    place = {state: index for index, state in enumerate(states)}
    column = {action: index for index, action in enumerate(actions)}
    counts = np.zeros((len(states), len(actions), len(states)))
    for state, action, successor, often in history.moves:
        if state in place and action in column and successor in place:
            counts[place[state], column[action], place[successor]] += often
    return counts


def actions_matter(counts: Floats) -> bool:
    """Return whether the moves show that the next state depends on the action."""
    if not counts.any():
        return False
    evidence = _log_likelihood(counts)
    factors = logsumexp(evidence + _CONCENTRATION_PRIOR, axis=1) - evidence[:, -1]
    # Actions may matter in many states, or in only one.
    return bool(max(factors.sum(), factors.max() - np.log(len(factors))) > _LOG_BAYES_FACTOR)


def leaving_chance(history: History) -> float:
    """Return the chance that a decision is its subject's last."""
    decisions = sum(row.decisions or 0 for row in history.exposures)
    moves = sum(move.often for move in history.moves)
    return max(_LEAST_LEAVING, 1 - moves / max(decisions, 1))


def future_values(
    counts: Floats, rewards: Floats, offered: Bools, leave: float, rng: np.random.Generator
) -> Floats:
    """Return Σₛ P[state, action, s] bias[s], for the first few draws of `rewards` (D, S, A).

    A subject leaves with the chance `leave`, and the one who comes instead starts anywhere.
    """
    states = len(counts)
    draws = min(len(rewards), int(np.clip(_MOST_CELLS // counts.size, _LEAST_DRAWS, _MOST_DRAWS)))
    chances = softmax(_log_likelihood(counts) + _CONCENTRATION_PRIOR, axis=1)
    pooled = counts.sum(axis=1) + 1 / states
    values = np.empty((draws, *counts.shape[:2]))
    for index in range(draws):
        picks = (chances.cumsum(axis=1)[:, :-1] < rng.random((states, 1))).sum(axis=1)
        centres = _CONCENTRATIONS[picks, None] * _dirichlet(pooled, rng)
        transitions = (1 - leave) * _dirichlet(centres[:, None] + counts, rng)
        bias, gains, policy = np.zeros(states), np.zeros(states), np.zeros(states, dtype=np.int64)
        tolerance = _TOLERANCE * float(np.ptp(rewards[index][offered]))
        allowed = np.where(offered, rewards[index], -np.inf)
        iterate(transitions + leave / states, allowed, tolerance, _SWEEPS, bias, gains, policy)
        values[index] = transitions @ bias
    return values


def _dirichlet(concentrations: Floats, rng: np.random.Generator) -> Floats:
    gammas = rng.standard_gamma(concentrations) + 1e-300  # small shapes underflow to 0
    return np.asarray(gammas / gammas.sum(axis=-1, keepdims=True))


def _log_likelihood(counts: Floats) -> Floats:
    """Return the Dirichlet-multinomial log likelihood of each state's moves for each κ."""
    pooled = counts.sum(axis=1, keepdims=True) + 1 / len(counts)
    pooled /= pooled.sum(axis=2, keepdims=True)
    columns = [
        (gammaln(kappa * pooled + counts) - gammaln(kappa * pooled)).sum(axis=(1, 2))
        - (gammaln(kappa + counts.sum(axis=2)) - gammaln(kappa)).sum(axis=1)
        for kappa in _CONCENTRATIONS
    ]
    return np.stack(columns, axis=1)
