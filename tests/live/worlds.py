"""A clock that tests move, and a shop whose true rates are known."""

import heapq
import itertools
import tempfile

import numpy as np
import polars as pl

from belated import Decision
from belated.live.api.requests import Decide, Rank, parse
from belated.live.rules.entries import DecisionEntry

OFFERS = ["coupon", "shipping", "reminder"]
COUNTRIES = ["DE", "US", "BR"]
HOUR = 3600.0


class Clock:
    def __init__(self):
        self.now = 1.8e9

    def __call__(self):
        return self.now


def rates(country, price):
    """A coupon suits one country, free shipping suits dear baskets, and a reminder the rest."""
    dear = np.clip((price - 500) / 19_500, 0, 1)
    return np.array([0.35 if country == "DE" else 0.04, 0.02 + 0.28 * dear, 0.3 - 0.28 * dear])


def even_prices(rng):
    return int(rng.integers(500, 20_000))


def stray_prices(rng):
    return 999_999_999 if rng.random() < 0.02 else even_prices(rng)


def heavy_prices(rng):
    return int(8000 * rng.lognormal(0, 2))


def committed(learner, entries):
    """Return the answers to some entries, which are committed together."""
    return learner._engine._writer.submit_chunk(learner.name, entries, None).result()


def together(learner, bodies):
    """Make decisions in one batch, with ids that count up, so that a seed fixes the outcome."""
    ids = vars(learner).setdefault("test_ids", itertools.count())
    asks = [DecisionEntry.of(parse(Decide, {"id": f"t{next(ids)}"} | body)) for body in bodies]
    return [Decision(*answer) for answer in committed(learner, asks)]


def run_shop(learner, clock, decisions, seed=0, at_once=1, prices=even_prices, base=0, **fields):
    """Return each visit's true rates and the offer's place. Sales take about a quarter hour.

    Every visit earns `base` as well, at the same time.
    """
    rng, coming, visits = np.random.default_rng(seed), [], []
    for _ in range(decisions // at_once):
        clock.now += 2.0 * at_once
        due = [heapq.heappop(coming) for _ in range(sum(one[0] <= clock.now for one in coming))]
        learner.reward_many([{"id": id, "value": value, "at": at} for at, id, value in due])
        contexts = [
            {
                "country": COUNTRIES[rng.integers(3)],
                "price": prices(rng),
                "user": f"u{rng.integers(10**9)}",
            }
            for _ in range(at_once)
        ]
        bodies = [{"actions": OFFERS, "context": one} | fields for one in contexts]
        for context, decision in zip(contexts, together(learner, bodies), strict=True):
            true, chosen = (
                rates(context["country"], context["price"]),
                OFFERS.index(decision.action),
            )
            visits.append((true, chosen))
            if value := base + int(rng.random() < true[chosen]):
                at = clock.now + min(rng.exponential(900), 0.9 * HOUR)
                heapq.heappush(coming, (at, decision.id, value))
    learner.reward_many([{"id": id, "value": value, "at": at} for at, id, value in sorted(coming)])
    clock.now += 2 * HOUR
    return np.array([true for true, _ in visits]), np.array([chosen for _, chosen in visits])


def run_pages(learner, clock, rates, pages, seed=0, attention=(1, 0.6, 0.3), at_once=20):
    """Return each page's expected clicks, and the best ranking's. `rates` is (readers, articles).

    A page is shown every 2 s, and a click takes about a quarter hour.
    """
    rng, coming, earned, best = np.random.default_rng(seed), [], [], []
    asked = {"actions": [f"{one}" for one in range(rates.shape[1])], "slots": len(attention)}
    for first in range(0, pages, at_once):
        clock.now += 2.0 * at_once
        due = [heapq.heappop(coming) for _ in range(sum(one[0] <= clock.now for one in coming))]
        learner.reward_many(
            [{"id": id, "action": name, "value": 1, "at": at} for at, id, name in due]
        )
        readers = rng.integers(len(rates), size=at_once)
        bodies = [
            asked | {"id": f"page{first + place}", "context": {"reader": f"kind {reader}"}}
            for place, reader in enumerate(readers)
        ]
        rankings = committed(
            learner, [DecisionEntry.of_ranking(parse(Rank, body)) for body in bodies]
        )
        for reader, ranking in zip(readers, rankings, strict=True):
            chances = rates[reader, [*map(int, ranking.actions)]] * attention
            earned.append(chances.sum())
            best.append(np.sort(rates[reader])[::-1][: len(attention)] @ attention)
            for slot in np.flatnonzero(rng.random(len(chances)) < chances):
                at = clock.now + min(rng.exponential(900), 0.9 * HOUR)
                heapq.heappush(coming, (at, ranking.id, ranking.actions[slot]))
    return np.array(earned), np.array(best)


def exported(learner):
    with tempfile.TemporaryDirectory() as folder:
        learner.export(path := f"{folder}/all.parquet")
        return pl.read_parquet(path)


def chance_of(learner, action, actions, context=None, **fields):
    """Return the chance of one of two actions."""
    decision = learner.decide(actions, context, **fields)
    return decision.probability if decision.action == action else 1 - decision.probability


def teach(learner, good, count=200, subject="everyone"):
    """Have one of the actions "a" and "b" pay at once, and the other never."""
    bodies = [
        {"actions": ["a", "b"], "taken": "ab"[n % 2], "subject": subject} for n in range(count)
    ]
    made = together(learner, bodies)
    learner.reward_many([{"id": one.id, "value": 1, "at": 0} for one in made if one.action == good])
