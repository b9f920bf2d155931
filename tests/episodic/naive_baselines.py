"""Slow, obvious twins of the baselines: stored histories, determinants and general solvers."""

import itertools

import numpy as np
from scipy.optimize import linprog, minimize


def optimistic_q(history, states, actions, horizon, scale, underexplored, confidence):
    """Return Q (H, S, A) of `tabular-ucb`, from pooled transitions (s, a, r, s′ or −1)."""
    paid = {(s, a): [t[2] for t in history if t[:2] == (s, a)] for s, a, _, _ in history}
    gaps = [scale.origin + scale.top - np.mean(rewards) for rewards in paid.values()]
    gap = np.exp(np.mean(np.log([gap for gap in gaps if gap > 1e-6])))
    q, value = np.empty((horizon, states, actions)), np.zeros(states + 1)
    for h in reversed(range(horizon)):
        for s, a in np.ndindex(states, actions):
            y = [t[2] + value[t[3]] for t in history if t[:2] == (s, a)] or [scale.prior_mean[h]]
            mean = max(np.mean(y), scale.prior_mean[h]) if underexplored[s, a] else np.mean(y)
            q[h, s, a] = mean + np.sqrt(2 * np.var(y) * confidence / len(y))
            q[h, s, a] += gap * confidence / len(y)
        value[:-1] = np.minimum(q[h].max(axis=1), scale.ceiling[h])
    return q


def determinants(phi, episodes, horizon):
    """Return each step's det(I + Σφφᵀ)."""
    omega = np.tile(np.eye(phi.shape[2]), (horizon, 1, 1))
    for episode in episodes:
        for h, pair in enumerate(zip(episode.states, episode.actions, strict=False)):
            omega[h] += np.outer(phi[pair], phi[pair])
    return np.linalg.det(omega)


def regularised_leader(costs, lower, upper):
    """Return the q(t, s, a, s′) that minimises ⟨q, cost⟩ + Σ q·log q, by a general solver."""
    steps, states, actions = costs.shape
    live = np.ones((steps, states, actions, states), bool)
    live[0, :-1] = False  # step 0 starts outside

    def full(x):
        q = np.zeros(live.shape)
        q[live] = x
        return q

    def flows(x):
        q = full(x)
        return np.append(q[1:].sum((2, 3)) - q[:-1].sum((1, 2)), q[0].sum() - 1)

    def slack(x):
        q = full(x)
        mass = q.sum(3, keepdims=True)
        return np.append((q - lower * mass)[live], (upper * mass - q)[live])

    cost = np.broadcast_to(costs[..., None], live.shape)[live]
    best = minimize(
        lambda x: (x @ (cost + np.log(x)), cost + np.log(x) + 1),
        np.full(len(cost), 0.05),
        jac=True,
        method="SLSQP",
        bounds=[(1e-9, 1)] * len(cost),
        constraints=[{"type": "eq", "fun": flows}, {"type": "ineq", "fun": slack}],
        options={"ftol": 1e-12, "maxiter": 500},
    )
    return full(best.x)


def upper_occupancy(policy, lower, upper):
    """Return the largest chance of each (t, s, a) after step 0, with a linear program a row."""
    steps, states, actions = policy.shape
    bounds = np.zeros(policy.shape)
    for end, target in itertools.product(range(1, steps), range(states)):
        chance = np.eye(states)[target]
        for t in reversed(range(end)):
            best = np.empty((states, actions))
            for s, a in np.ndindex(states, actions):
                box = np.column_stack([lower[t, s, a], upper[t, s, a]])
                best[s, a] = -linprog(-chance, A_eq=[np.ones(states)], b_eq=[1], bounds=box).fun
            chance = (policy[t] * best).sum(axis=1)
        bounds[end, target] = chance[-1] * policy[end, target]
    return bounds
