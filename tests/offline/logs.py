"""Simulated logs in which every policy's true value is known."""

from functools import cache
from typing import NamedTuple

import numpy as np
import polars as pl
from scipy import special

from belated.history.layout import Layout
from belated.history.reading import read_log
from belated.offline.evaluation.feedback import Feedback
from belated.offline.evaluation.findings import evaluate

KINDS = ["randomised", "confounded", "pending", "rare", "repeats"]
WINDOW = 10.0
_POPULATION = 400_000


class Simulated(NamedTuple):
    """A log, the flags that read it, and the expected reward of each action in each row."""

    table: pl.DataFrame
    flags: dict
    means: np.ndarray
    truth: dict  # by policy, over the population that the rows are drawn from

    def findings(self):
        layout = Layout(**self.flags)
        feedback = Feedback.of(read_log(self.table, layout, WINDOW), WINDOW, event_is_bad=False)
        return evaluate(feedback, layout, {})

    def true_values(self, found):
        """Return the truth, with that of the learned policy's choices."""
        return self.truth | {
            "learned": self.means[np.arange(len(self.means)), found.learned].mean()
        }


def _people(kind, rng, count, *, equal):
    """Return contexts, each action's rate and chance of being logged, and the user's own rule."""
    segment, score = rng.integers(3, size=count), rng.normal(size=count)
    effects = np.array([[0.0, 0.1, 0.6], [0.3, 0.0, 0.5], [0.0, 0.7, 0.3]])[segment] * (not equal)
    odds = -2.2 + 0.4 * segment + 0.5 * score - 3.0 * (kind == "rare")
    if kind == "repeats":  # a taste of each person's own, which no key tells
        odds = odds + 1.5 * rng.normal(size=count)
    leaning = np.c_[score, 0.8 * segment - 0.8, -score] * (kind == "confounded")
    keys = {"segment": np.array(["new", "regular", "lapsed"])[segment], "score": score}
    keys |= {"noise": rng.random(count), "colour": rng.choice(list("wxyz"), count)}
    rule = np.where(score > 0, 1, 2)
    return keys, special.expit(odds[:, None] + effects), special.softmax(leaning, axis=1), rule


def simulated(kind, seed, rows=5000, *, equal=False, propensities=False):
    """Return one of the `KINDS` of log. With `equal`, no action differs."""
    rng, names = np.random.default_rng([seed, KINDS.index(kind)]), np.array(list("abc"))
    people = np.sort(rng.integers(rows // 8, size=rows)) if kind == "repeats" else np.arange(rows)
    keys, rates, chances, rule = _people(kind, rng, rows, equal=equal)
    actions = (rng.random((rows, 1)) > chances.cumsum(axis=1)[:, :-1]).sum(axis=1)[people]
    rates, chances, rule = rates[people], chances[people], rule[people]
    # With 20 days of decisions, half are younger than the window. The best action is the slowest.
    ages = rng.uniform(0, 20 if kind == "pending" else 365, rows)
    lags = np.array([0.5, 1.5, 8.0] if kind == "pending" else [1.0] * 3)[actions]
    delays = -lags * np.log1p(np.expm1(-WINDOW / lags) * rng.random(rows))
    seen = (rng.random(rows) < rates[np.arange(rows), actions]) & (delays <= ages)
    table = pl.DataFrame({key: values[people] for key, values in keys.items()}).with_columns(
        action=names[actions],
        sent=pl.from_epoch(pl.Series(86_400 * (20_000 - ages)).cast(int)),
        won=pl.from_epoch(pl.Series(86_400 * (20_000 - ages + delays)).cast(int)),
        paid=rng.lognormal(3.5, 1.2, rows),
        chance=chances[np.arange(rows), actions],
        person=people,
        rule=names[rule],
    )
    table = table.with_columns(pl.when(pl.Series(seen)).then(pl.col("won", "paid")))
    flags = {"action": "action", "decided": "sent", "outcome_at": "won", "context": [*keys]}
    flags |= {"policy": ["rule"]} | ({"probability": "chance"} if propensities else {})
    flags |= {"rare": {"value": "paid"}, "repeats": {"subject": "person"}}.get(kind, {})

    amount = np.exp(3.5 + 1.2**2 / 2) if kind == "rare" else 1
    truth = {name: amount * rate for name, rate in _true_rates(kind, equal).items()}
    return Simulated(table, flags, amount * rates, truth)


@cache
def _true_rates(kind, equal):
    _, rates, chances, rule = _people(kind, np.random.default_rng(0), _POPULATION, equal=equal)
    truth = {"logged": (rates * chances).sum(axis=1).mean(), "even": rates.mean()}
    truth |= {f"always:{name}": rate for name, rate in zip("abc", rates.mean(axis=0), strict=True)}
    return truth | {"column:rule": rates[np.arange(len(rates)), rule].mean()}


def labelled(contexts, classes, seed, *, propensities=True):
    """Log a classified table by a biased rule, and censor it. The right class pays, days later.

    The rule knows the commonest class in each quarter of one key, and takes it 7 times in 10.
    """
    rng, rows = np.random.default_rng(seed), len(classes)
    names, right = np.unique(classes, return_inverse=True)
    quarters = ((contexts["x0"].rank("min") - 1) * 4 // rows).to_numpy()
    favourites = np.array(
        [np.bincount(right[quarters == one], minlength=1).argmax() for one in range(4)]
    )
    chances = 0.3 / len(names) + 0.7 * (favourites[quarters, None] == np.arange(len(names)))
    actions = (rng.random((rows, 1)) > chances.cumsum(axis=1)[:, :-1]).sum(axis=1)
    ages, lags = rng.uniform(0, 20, rows), rng.uniform(1, 5, len(names))[actions]
    delays = -lags * np.log1p(np.expm1(-WINDOW / lags) * rng.random(rows))
    seen = (actions == right) & (delays <= ages)
    table = contexts.with_columns(
        action=names[actions],
        days=np.where(seen, delays, ages),
        paid=seen,
        chance=chances[np.arange(rows), actions],
    )
    flags = {"action": "action", "duration": "days", "event": "paid", "context": contexts.columns}
    flags |= {"probability": "chance"} if propensities else {}
    logged = np.unique(actions)  # a rare class may never have been taken
    return Simulated(table, flags, 1.0 * (right[:, None] == logged), {})
