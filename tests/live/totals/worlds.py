"""Simulated businesses that report only totals, for the tests and the benchmark."""

from collections import Counter
from dataclasses import dataclass, field
from itertools import product

import numpy as np
from scipy import stats

from belated.live.totals.history import ALL, Exposure, History, Move, Total
from belated.live.totals.model import TotalsModel

WINDOW, EXPLORE = 30, 0.01


def lognormal(median, sigma=0.8):
    """Return the share of an effect on each day, with lags rounded to the nearest day."""
    if median == 0:
        return np.ones(1)
    shares = np.diff(stats.lognorm.cdf(np.r_[0, np.arange(WINDOW) + 0.5], sigma, scale=median))
    return shares / shares.sum()


class Player:
    """Plays the model as the live learner does, with no store. `choose` may be replaced."""

    def __init__(self, seed, half_life=None):
        self.rng, self.half_life = np.random.default_rng([seed, 1]), half_life
        self.day, self.fit = 0, None
        self.holds, self.offered, self.totals, self.last = {}, {}, {}, {}
        self.exposures, self.moves = Counter(), Counter()

    def begin(self, day):
        self.day, self.fit = day, None

    def history(self):
        exposures = [Exposure(*key, count) for key, count in self.exposures.items()]
        moves = [Move(*key, count) for key, count in self.moves.items()]
        totals = [*self.totals.values()]
        return History(exposures, totals, moves, self.offered, self.day, WINDOW, 7, self.half_life)

    def model(self):
        self.fit = self.fit or TotalsModel(self.history())
        return self.fit

    def choose(self, state):
        hold = self.model().choose(state, self.offered[state], EXPLORE, self.rng)
        return hold.action, hold.periods

    def decide(self, actions, state=ALL, subject=None):
        action, until = self.holds.get(state, (None, 0))
        if until <= self.day:
            self.offered[state] = dict.fromkeys(actions, 0.0)
            action, periods = self.choose(state)
            self.holds[state] = action, self.day + periods
        self.exposures[self.day, state, action] += 1
        if subject is not None:
            if subject in self.last:
                self.moves[*self.last[subject], state] += 1
            self.last[subject] = state, action
        return action

    def total(self, value, day, state=ALL):
        first = self.totals[day, state].first if (day, state) in self.totals else value
        self.totals[day, state] = Total(day, state, value, first, self.day - day - 1)
        self.fit = None


@dataclass(frozen=True)
class Shop:
    """One decision a day in each state, whose effect is a part of that state's base of about 1.

    Attributes:
        own: The deviation of each state's own effects about the common ones.
        memory: The correlation of the noise from one day to the next.
        shared: The part of the noise's variance that all states share.
        spikes: The part of the days with a total of 2 to 5 times the usual.
        restated: A first statement is 20% low, with 5% of noise, and is put right 3 days later.
        overall: Only the sum over the states is reported.
    """

    law: np.ndarray = field(default_factory=lambda: lognormal(3))
    effects: tuple = (0.0, 0.04, 0.08, 0.16)
    states: int = 1
    days: int = 180
    noise: float = 0.05
    drift: float = 0.01
    weekly: float = 0.2
    growth: float = 0.0
    own: float = 0.0
    memory: float = 0.0
    shared: float = 0.0
    spikes: float = 0.0
    missing: float = 0.0
    restated: bool = False
    overall: bool = False

    def play(self, player, seed, each_day=lambda: None):
        """Return each day's score, and the true effects (states, actions) in the totals' units.

        The score is the share that was won of the gap between an even split and the best action.
        """
        rng, shape = np.random.default_rng([seed, 0]), (self.days, self.states)
        actions = [f"action {index:02}" for index in range(len(self.effects))]
        names = [f"state {index}" for index in range(self.states)] if self.states > 1 else [ALL]
        sizes = rng.lognormal(0, 1, self.states) if self.states > 1 else np.ones(1)
        effects = rng.permutation(self.effects) + rng.normal(
            0, self.own, (self.states, len(actions))
        )
        days = np.arange(self.days)[:, None]
        shocks = np.sqrt(1 - self.shared) * rng.standard_normal(shape)
        shocks += np.sqrt(self.shared) * rng.standard_normal((self.days, 1))
        for day in range(1, self.days):
            shocks[day] = self.memory * shocks[day - 1] + np.sqrt(1 - self.memory**2) * shocks[day]
        totals = 1 + self.weekly * np.sin(2 * np.pi * (days / 7 + rng.random(self.states)))
        totals += rng.normal(0, self.drift, shape).cumsum(axis=0) + self.noise * shocks
        totals += self.growth * days + (rng.random(shape) < self.spikes) * rng.uniform(1, 4, shape)
        lost, early = rng.random(shape) < self.missing, rng.normal(0.8, 0.05, shape)

        def report(day, factors):
            values = totals[day] * sizes * factors
            if self.overall:
                player.total(float(values.sum()), day)
                return
            for state in np.flatnonzero(~lost[day]):
                player.total(float(values[state]), day, names[state])

        won = np.zeros(shape)
        player.begin(0)
        for day in range(self.days):
            for state, name in enumerate(names):
                won[day, state] = effects[state, actions.index(player.decide(actions, name))]
            reach = min(len(self.law), self.days - day)
            totals[day : day + reach] += self.law[:reach, None] * won[day]
            player.begin(day + 1)
            report(day, early[day] if self.restated else 1.0)
            if self.restated and day >= 3:
                report(day - 3, 1.0)
            each_day()
        even, best = effects.mean(), effects.max(axis=1).mean()
        return (won.mean(axis=1) - even) / ((best - even) or 1), effects * sizes[:, None]


class Storefront:
    """Visitors browse three categories, a page a day. Revenue comes late, and by category only.

    In each category the clearance ad sells most at once, but leads to the cheapest category.
    """

    CATEGORIES = ("bargains", "clothes", "furniture")
    ADS = ("clearance", "neutral", "showroom")
    WORTHS = np.outer([1.0, 2.0, 5.0], [1.25, 1.0, 0.9])  # of a page, by category and ad
    # Half of the visitors stay in their category. The others go where the ad leads.
    LEADS = np.array([[0.8, 0.15, 0.05], [0.35, 0.4, 0.25], [0.1, 0.3, 0.6]])
    TRANSITIONS = 0.5 * np.eye(3)[:, None] + 0.5 * LEADS
    BUYING = 0.2  # the chance that a page leads to an order
    BASE = 0.3  # revenue that no page causes, for each visitor and unit of a category's worth

    def __init__(self, visitors=300, days=180):
        self.visitors, self.days, self.law = visitors, days, lognormal(3)

    def gain(self, policy):
        """Return the long-run revenue of a page, with the ad `policy[c]` in each category c."""
        rows = np.arange(3), list(policy)
        return np.linalg.matrix_power(self.TRANSITIONS[rows], 200)[0] @ self.WORTHS[rows]

    def best(self):
        return max(map(self.gain, product(range(3), repeat=3)))

    def greedy(self):
        return self.gain(self.WORTHS.argmax(axis=1))

    def play(self, player, seed):
        """Return the long-run revenue of each day's ads, as a share of the best."""
        rng = np.random.default_rng([seed, 0])
        places = rng.integers(3, size=self.visitors)
        days = np.arange(self.days + len(self.law))[:, None]
        base = 1 + 0.2 * np.sin(2 * np.pi * days / 7) + rng.normal(0, 0.05, (len(days), 3))
        base += rng.normal(0, 0.01, base.shape).cumsum(axis=0)
        totals = base * self.BASE * self.visitors * self.WORTHS[:, 1]
        policy, gains = np.ones(3, dtype=int), []
        player.begin(0)
        for day in range(self.days):
            here = np.flatnonzero(rng.random(self.visitors) < 0.8)
            states = places[here]
            shown = [
                player.decide(self.ADS, self.CATEGORIES[state], f"visitor {visitor}")
                for visitor, state in zip(here, states, strict=True)
            ]
            policy[states] = ads = np.array([self.ADS.index(ad) for ad in shown])
            orders = (rng.random(len(here)) < self.BUYING) * self.WORTHS[states, ads] / self.BUYING
            arrivals = day + rng.choice(len(self.law), len(here), p=self.law)
            np.add.at(totals, (arrivals, states), orders)
            edges = self.TRANSITIONS[states, ads].cumsum(axis=1)[:, :-1]
            places[here] = (edges < rng.random((len(here), 1))).sum(axis=1)
            gains.append(self.gain(policy))
            player.begin(day + 1)
            for state, category in enumerate(self.CATEGORIES):
                player.total(float(totals[day, state]), day, category)
        return np.array(gains) / self.best()
