"""The lift of simulated traffic, as it is watched, with no database."""

import numpy as np

from belated.live.counts.lift import CLOSED, GROUPS, SO_FAR, lift

WINDOW, EVERY = 8400, 100  # in decisions, of which 50 come in an hour
NULLS = {
    "1%": {"rates": (0.01, 0.01)},
    "2%": {"rates": (0.02, 0.02)},
    "20%": {"rates": (0.2, 0.2)},
    "lognormal amounts": {"rates": (0.02, 0.02), "sigma": 1.5},
    "repeat visitors": {"rates": (0.05, 0.05), "people": 1000},
    "a holdout cut from 0.5 to 0.01": {"rates": (0.05, 0.05), "shares": (0.5, 0.01)},
    "a quicker default": {"rates": (0.2, 0.2), "lags": (4000, 50)},
}


def watched(
    seed, rates, sigma=0.0, people=None, lags=(1200, 1200), count=20_000, shares=(0.1, 0.1)
):
    """Return the lift at each look. `rates` and `lags` are the learner's and the holdout's.

    Among repeat visitors, some come more often, and some buy more often. The holdout's share
    changes after 3,000 decisions.
    """
    rng, turns = np.random.default_rng(seed), np.arange(count)
    who, tastes = turns, np.ones(count)
    if people:
        visits = rng.lognormal(size=people)
        who, tastes = rng.choice(people, count, p=visits / visits.sum()), rng.gamma(0.5, 2, people)
    share = np.where(turns < 3000, *shares)
    arms, groups = 1 * (rng.random(count)[who] < share), rng.integers(GROUPS, size=count)[who]
    weights, lag = 1 / np.where(arms, share, 1 - share), np.array(lags)[arms]
    paid = (rng.random(count) < np.array(rates)[arms] * tastes[who]) * rng.lognormal(
        0, sigma, count
    )
    delays = -lag * np.log1p(np.expm1(-WINDOW / lag) * rng.random(count))
    looks = count // EVERY
    sums = np.zeros((looks + 1, 2, 2, 4, GROUPS))
    for view, times in (SO_FAR, [turns] * 3 + [turns + delays]), (CLOSED, [turns + WINDOW] * 4):
        for part, terms in enumerate([1, weights, weights**2, weights * paid]):
            look = np.minimum(times[part] // EVERY, looks).astype(int)
            np.add.at(sums, (look, view, arms, part, groups), terms)
    return [*filter(None, map(lift, sums[:looks].cumsum(axis=0)))]
