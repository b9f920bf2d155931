"""Traffic whose true rewards are known: shops, a catalogue, and labelled data as a bandit."""

import heapq
import tempfile
from pathlib import Path
from typing import NamedTuple

import numpy as np
import polars as pl

DAY = 86_400.0
DATA = Path(__file__).parents[3] / "shared" / "data"
REAL_SETS = ["shuttle", "magic", "mushroom", "adult", "pendigits", "letter"]
CHANCES = {"sure": (1.0, 0.0), "noisy": (0.3, 0.05)}  # that a right and a wrong class pay
SHOPS = ["plain", "slow", "noise", "heavy", "premium", "hour", "drift"]
START = 1.8e9


class World(NamedTuple):
    """What each action would bring at each decision. A reward of 0 is never reported."""

    actions: list
    contexts: list[dict]
    times: np.ndarray  # (n,) in seconds
    window: float
    means: np.ndarray  # (n, actions), as are the next two
    rewards: np.ndarray
    delays: np.ndarray

    def score(self, chosen, last=0):
        """Return the share that was won of the gap between an even split and the best choice."""
        means = self.means[-last:]
        earned, even = means[np.arange(len(means)), chosen[-last:]].sum(), means.mean(axis=1).sum()
        return (earned - even) / (means.max(axis=1).sum() - even)

    def wrong(self, chosen):
        """Count the choices that were not the best."""
        return int((chosen != self.means.argmax(axis=1)).sum())


def read_classes(folder, name):
    """Return a data set's columns of context, and its classes."""
    table = pl.read_csv(Path(folder, "classes", f"{name}.csv.gz"), infer_schema_length=None)
    return table.drop("class"), table["class"].cast(pl.String).to_numpy()


def labelled(table, classes, form, seed, rounds=10_000):
    """The context is a row, and the actions are the classes. One round is played a second."""
    rng = np.random.default_rng(seed)
    order = np.resize(rng.permutation(len(table)), rounds)
    names, right = np.unique(classes, return_inverse=True)
    means = np.where(right[order, None] == np.arange(len(names)), *CHANCES[form])
    rewards = 1.0 * (rng.random((rounds, 1)) < means)
    delays = np.minimum(200 * rng.lognormal(size=(rounds, 1)), 1999.0) + 0 * means
    contexts, times = table[order].to_dicts(), np.arange(float(rounds))
    return World(names.tolist(), contexts, times, 2000.0, means, rewards, delays)


def sales(rng, contexts, rates, orders=1.0, sigma=0.0, lags=1.0, days=60, actions=None):
    """Return a shop with a 7-day window. Orders are lognormal, and delays exponential, in days."""
    count, width = rates.shape
    amounts = orders * rng.lognormal(-(sigma**2) / 2, sigma, rates.shape)
    rewards = (rng.random(rates.shape) < rates) * amounts
    inside = -np.expm1(-7 / np.asarray(lags))
    delays = -DAY * np.asarray(lags) * np.log1p(-inside * rng.random(rates.shape))
    actions = actions or [f"offer-{place}" for place in range(width)]
    times = np.arange(count) * days * DAY / count
    return World(actions, contexts, times, 7 * DAY, rates * orders, rewards, delays)


def shop(name, seed, count=None):
    """Return one of `SHOPS`: three actions over 60 days."""
    rng = np.random.default_rng(seed)
    count = count or (10_000 if name in ("slow", "drift") else 20_000)
    nothing, order = [{}] * count, rng.permutation(3)

    def favoured(best, high, low):
        return np.where(best[:, None] == order, high, low)

    if name == "slow":
        rates, lags = np.array([[0.03, 0.045, 0.02], [0.05, 2.5, 1]])[:, order]
        return sales(rng, nothing, np.tile(rates, (count, 1)), lags=lags)
    if name == "premium":
        rates, orders = np.array([[0.03, 0.02, 0.015], [30, 60, 120]])[:, order]
        return sales(rng, nothing, np.tile(rates, (count, 1)), orders, sigma=1)
    if name == "drift":
        return sales(rng, nothing, favoured(np.arange(count) >= count / 2, 0.06, 0.03))
    if name == "hour":
        hours = rng.integers(24, size=count)
        contexts = [{"hour": hour} for hour in hours.tolist()]
        return sales(rng, contexts, favoured((hours >= 9) & (hours <= 16), 0.06, 0.03))
    segments = rng.integers(3, size=count)
    columns = {"segment": np.array(["new", "regular", "lapsed"])[segments]}
    if name == "noise":
        columns |= {f"number{key}": rng.random(count) for key in range(15)}
        columns |= {f"text{key}": rng.choice(list("abcd"), count) for key in range(15)}
    amounts = {"orders": 40 * np.exp(1.5**2 / 2), "sigma": 1.5} if name == "heavy" else {}
    return sales(rng, pl.DataFrame(columns).to_dicts(), favoured(segments, 0.02, 0.01), **amounts)


def articles(seed, count=10_000, size=200):
    """Each article has a title of its own. One is clicked half of the time, and the rest 2%."""
    rng = np.random.default_rng(seed)
    offers = [{"id": f"n{n}", "features": {"title": f"Story number {n}"}} for n in range(size)]
    rates = np.where(np.arange(size) == rng.integers(size), 0.5, 0.02)
    return sales(rng, [{}] * count, np.tile(rates, (count, 1)), lags=0.01, actions=offers)


def player(seed, learner=False):
    """Return a function from a world to the choices of the reward model, or of a `Learner`."""

    def durably(world):
        with tempfile.TemporaryDirectory() as folder:
            return through_learner(world, Path(folder, "world.db"), seed)

    return durably if learner else lambda world: through_model(world, seed)


def through_model(world, seed):
    """Return the choices of the reward model, with no database."""
    from belated.rewards import columns, simulation

    offered = columns.of_contexts(world.contexts), columns.of_actions(world.actions)
    outcomes = world.times, world.delays, world.rewards, world.window
    return simulation.play(*offered, *outcomes, np.random.default_rng([seed, 1]))


def through_learner(world, path, seed):
    """Return the choices of a `Learner` whose clock follows the world's."""
    import belated

    now, coming, chosen = START, [], []
    names = [one if isinstance(one, str) else one["id"] for one in world.actions]
    with belated.Learner(path, window=world.window, clock=lambda: now, seed=seed) as learner:
        for turn, context in enumerate(world.contexts):
            now = START + world.times[turn]
            while coming and coming[0][0] <= now:
                at, id, value = heapq.heappop(coming)
                learner.reward(id, value, at=at)
            decision = learner.decide(world.actions, context, id=f"d{turn}")
            chosen.append(action := names.index(decision.action))
            if value := world.rewards[turn, action]:
                heapq.heappush(coming, (now + world.delays[turn, action], decision.id, value))
    return np.array(chosen)
