"""The posterior of the lag, the actions' effects and the base, given the totals."""

import copy
from collections.abc import Mapping
from typing import NamedTuple, Self

import numpy as np

from belated.core.arrays import Bools, Floats
from belated.live.totals import lags, noise, planning, regression
from belated.live.totals.design import OTHERS, Design, build
from belated.live.totals.history import ALL, History, Offers

_LEAST_TOTALS = 5  # periods; fewer say next to nothing of the noise
# An action's first epoch lasts this share of the lag's prior width. It is short because there may
# turn out to be no lag at all.
_FIRST_HOLD = 0.7
# An action's odds are its votes to this power. With 1, which is Thompson sampling, the twenty or so
# epochs of half a year would mostly be spent exploring.
_VOTE_POWER = 4
_STAKE_QUANTILE = 0.95  # a vote's weight is capped here, so that a few draws cannot decide
# The window looks too short if, in over `_LATE_DRAWS` of the draws, over `_LATE_EFFECT` of the
# effect shows in the window's last third.
_LATE_DRAWS = 0.9
_LATE_EFFECT = 0.15
# Unless some action's share has changed by this much, the effects are confounded with the base.
_LEAST_MIX_CHANGE = 0.05
_TINY = 1e-300  # so that equal values still vote
_FALSE_ALARMS = 0.05  # the chance of calling any action's effect clear by mistake, by Bonferroni
# A cap on the level's variance over the noise's, so that the band round a state's only total is
# finite.
_MOST_LEVEL_VARIANCE = 25.0
_OUTLIER_VARIANCE = 3.0  # a total with this many times the usual variance is reported as an outlier


class Hold(NamedTuple):
    """An action, the probability with which it was drawn, and how many periods to hold it."""

    action: str
    probability: float
    periods: int


class Effect(NamedTuple):
    """What an action adds to a period's total beyond the average action, net of its cost.

    It is `clear` if it differs from zero by more than chance would give any of the actions.
    `best` is the chance that no other action is better in the long run.
    """

    action: str
    estimate: float
    low: float
    high: float
    clear: bool
    best: float


class Lag(NamedTuple):
    """The share of an effect that shows after 0, 1, ... periods, and its median's interval."""

    shares: Floats
    median: float
    low: float
    high: float


class Fitted(NamedTuple):
    """The totals and the fit, from the period `first` to the last finished one. NaN is unknown."""

    first: int
    totals: Floats
    means: Floats
    lows: Floats
    highs: Floats


class TotalsModel:
    """An immutable fit to a history. The same history always gives the same fit.

    Attributes:
        informed: Whether there are a few totals, and a decision that could have affected one.
        plans: Whether actions move subjects between states, and so are chosen for the long run.
        lag: The posterior of the lag.
        warnings: What the user should know of the fit, in whole sentences.
    """

    def __init__(self, history: History) -> None:
        self._design = design = build(history)
        self._states = {state: index for index, state in enumerate(design.states)}
        self._actions = {action: index for index, action in enumerate(design.actions)}
        self._costs, self._offered = _offers(history.offered, design)
        seen = np.isfinite(design.unsettled)
        self._reported = (seen.sum(axis=1) > 0)[design.groups // design.groups_each]
        decided = design.usage.amounts.any(axis=(0, 1)).cumsum()[history.lags :] > 0
        self.informed = bool(seen.any(axis=0).sum() >= _LEAST_TOTALS and (seen & decided).any())
        self.plans = False
        self.warnings: list[str] = []

        rng = np.random.default_rng(0)
        self._posterior = regression.fit(design, rng) if self.informed else None
        if self._posterior is None:
            laws, log_prior = lags.candidates(history.lags)
            laws = laws[rng.choice(len(laws), regression.DRAWS, p=np.exp(log_prior))]
        else:
            laws = self._posterior.laws
            self._values = self._long_run(history, self._posterior, rng)
            self.warnings = _warnings(history, design, self._posterior)
        low, median, high = np.quantile(lags.medians(laws), [0.025, 0.5, 0.975], method="nearest")
        self.lag = Lag(laws.mean(axis=0), float(median), float(low), float(high))
        self._widths = lags.widths(laws)
        self._waits = (design.usage.amounts.sum(axis=0)[:, ::-1].cumsum(axis=1) == 0).sum(axis=1)

    def choose(
        self, state: str, costs: Mapping[str, float], explore: float, rng: np.random.Generator
    ) -> Hold:
        """Draw one of the actions in `costs`. The state and the actions may be new.

        Each action is tried once. After that, each posterior draw votes for its best action, and
        for an epoch about as long as its lag takes to show an effect. A vote is weighted by the
        spread of the actions' values in that draw, so draws in which no action matters have no say.
        """
        uses = self._uses(state, costs)
        if self._posterior is None or uses.min() == 0:
            odds, width = 1.0 * (uses == uses.min()), _FIRST_HOLD * self._widths.mean()
        else:
            values = self._net_values(state, costs, self._posterior)
            stakes = values.std(axis=1) + _TINY
            stakes = np.minimum(stakes / np.quantile(stakes, _STAKE_QUANTILE), 1)
            votes = np.bincount(values.argmax(axis=1), stakes, len(costs))
            width = np.average(self._widths[: len(stakes)], weights=stakes)
            # Holding one action teaches nothing of its rivals, so their odds grow as they wait.
            waits = self._waits[[self._actions[action] for action in costs]]
            odds = votes**_VOTE_POWER * (1 + waits / width)
        chances = (1 - explore) * odds / odds.sum() + explore / len(costs)
        pick = rng.choice(len(costs), p=chances)
        return Hold([*costs][pick], min(float(chances[pick]), 1.0), round(float(width)))

    def offering(self, offered: Offers) -> Self:
        """Return the same fit with newer offers and costs, for `effects` to use."""
        model = copy.copy(self)
        model._costs, model._offered = _offers(offered, self._design)
        return model

    def effects(self, state: str = ALL) -> list[Effect]:
        """Return the effects in a state, or summed over all. There are none until `informed`."""
        if self._posterior is None or (state != ALL and state not in self._states):
            return []
        usage, rows = self._design.usage, self._rows(state)
        used, offered = usage.uses[rows] > 0, self._offered[rows]
        listed, tried = used | offered, usage.amounts.sum(axis=(0, 2)) > 0
        # The average leaves out retired actions, whose uncertainty would widen every interval for
        # good.
        enough = (offered & tried).sum(axis=1, keepdims=True) > 1
        compared = np.where(enough, offered, listed) & tried
        costs = self._costs[rows] * usage.volumes[rows, None]
        draws = _contrasts(self._posterior.effects[:, rows] - costs, listed, compared)
        values = _contrasts(self._values[:, rows] - costs, listed, compared)
        winners = np.where(offered.any(axis=0), values, -np.inf).argmax(axis=1)
        best = np.bincount(winners, minlength=len(tried)) / len(winners)
        shown = np.flatnonzero(listed.any(axis=0))
        tail = _FALSE_ALARMS / (2 * len(shown))
        least, low, high, most = np.quantile(draws, [tail, 0.025, 0.975, 1 - tail], axis=0)
        clear = ((least > 0) | (most < 0)) & tried & (tried[shown].sum() > 1)
        table = zip(*(row.tolist() for row in (draws.mean(axis=0), low, high, clear, best)),
                    strict=True)  # fmt: skip
        effects = [Effect(action, *row) for action, row in zip(self._actions, table, strict=True)]
        return [effects[index] for index in shown if effects[index].action != OTHERS]

    def fitted(self, state: str = ALL) -> Fitted:
        """Return the totals beside the fit, for a state with totals of its own, or for all.

        The interval is that of a total, given the other periods. A sum over states is missing if
        any of them is, from that state's first total on.
        """
        design = self._design
        rows = [
            index
            for index, name in enumerate(design.series)
            if state in (name, ALL) and not np.isnan(design.totals[index]).all()
        ]
        if not rows:
            return Fitted(design.first, *np.zeros((4, 0)))
        totals = design.totals[rows]
        begun = np.maximum.accumulate(~np.isnan(totals), axis=1)
        begun |= ~begun.any(axis=0)
        summed = totals.sum(axis=0, where=begun)
        if self._posterior is None:
            return Fitted(design.first, summed, *np.full((3, len(summed)), np.nan))
        means, deviations, shocks = np.zeros((3, len(rows), design.totals.shape[1]))
        for place, row in enumerate(rows):
            found, residuals = self._posterior.noises[row], self._posterior.residuals[row]
            levels, uncertainties = noise.leave_one_out_levels(
                residuals, found.variances, found.drift
            )
            fit = design.values[row] - residuals + levels
            means[place] = design.patterns[row] + design.centres[row] + design.spreads[row] * fit
            inflation = np.sqrt(1 + np.minimum(uncertainties, _MOST_LEVEL_VARIANCE))
            deviations[place] = design.spreads[row] * found.sigma * inflation
            shocks[place] = noise.standardised_residuals(residuals, found)
        begun &= ~design.closed[rows]
        deviations = np.minimum(deviations, 1e150) * begun
        variances = (deviations * (noise.correlations(shocks) @ deviations)).sum(axis=0)
        half, mean = 1.96 * np.sqrt(np.maximum(variances, 0)), means.sum(axis=0, where=begun)
        return Fitted(design.first, summed, mean, mean - half, mean + half)

    def _rows(self, state: str) -> list[int]:
        """Return the index of a known state or, for `ALL`, those of the states with totals."""
        if state in self._states:
            return [self._states[state]]
        return [int(row) for row in np.flatnonzero(self._reported)]

    def _long_run(
        self, history: History, posterior: regression.Posterior, rng: np.random.Generator
    ) -> Floats:
        """Return draws (D, S, A) of what a period of each action adds, now and later."""
        design, values = self._design, posterior.effects
        counts = planning.count_moves(history, design.states, design.actions)
        self.plans = planning.actions_matter(counts)
        if self.plans:
            volumes = design.usage.volumes[:, None]
            values = values * self._reported[:, None]
            worths = values + (posterior.worths * self._reported)[..., None]
            rewards, leave = worths / volumes - self._costs, planning.leaving_chance(history)
            futures = planning.future_values(counts, rewards, self._offered, leave, rng)
            values = values[: len(futures)] + futures * volumes
        return values

    def _uses(self, state: str, costs: Mapping[str, float]) -> Floats:
        """Return how many periods each action was used: in this state alone, until `informed`."""
        usage, row = self._design.usage, self._states.get(state)
        uses = usage.uses.sum(axis=0)
        if not self.informed and state != ALL:
            uses = 0 * uses if row is None else usage.uses[row]
        return np.append(uses, 0)[[self._actions.get(action, -1) for action in costs]]

    def _net_values(
        self, state: str, costs: Mapping[str, float], posterior: regression.Posterior
    ) -> Floats:
        """Return draws (D, len(costs)) of the long-run values of known actions, less their cost."""
        volumes = self._design.usage.volumes
        if (row := self._states.get(state)) is not None:
            values, volume = self._values[:, row], volumes[row]
        elif state == ALL:
            values, volume = self._values[:, self._reported].sum(1), volumes[self._reported].sum()
        else:
            values, volume = posterior.newcomer, np.median(volumes)
        prices = np.array([*costs.values()], dtype=np.float64)
        columns = [self._actions[action] for action in costs]
        return np.asarray(values[:, columns] - volume * (prices - prices.min()))


def _offers(given: Offers, design: Design) -> tuple[Floats, Bools]:
    """Return each action's cost, and whether it is offered, both (S, A).

    A state with no offer of its own has the one for all states, or else the actions it has had.
    """
    offers = [given.get(state) or given.get(ALL, {}) for state in design.states]
    costs = [[offer.get(action, 0.0) for action in design.actions] for offer in offers]
    offered = [
        [action in offer for action in design.actions] if offer else (uses > 0) | (not uses.any())
        for offer, uses in zip(offers, design.usage.uses, strict=True)
    ]
    return np.array(costs, dtype=np.float64), np.array(offered, dtype=bool)


def _contrasts(values: Floats, listed: Bools, compared: Bools) -> Floats:
    """Return values (D, S, A) less each state's mean over `compared`, summed over states."""
    weights = compared / np.maximum(compared.sum(axis=1, keepdims=True), 1)
    means = np.einsum("dsa,sa->ds", values, weights)
    return np.asarray(np.einsum("dsa,sa->da", values, listed) - means @ listed)


def _warnings(history: History, design: Design, posterior: regression.Posterior) -> list[str]:
    """Return a sentence for each sign that the fit cannot be trusted."""
    warnings = []
    if left := {one for offer in history.offered.values() for one in offer} - {*design.actions}:
        warnings.append(
            f"The states are offered more actions than totals can tell apart, so {len(left):,} "
            "are chosen blindly. Let states share actions, or give them learners of their own."
        )
    length = posterior.laws.shape[1]
    late = posterior.laws[:, 2 * length // 3 :].sum(axis=1)
    if length > 2 and np.mean(late > _LATE_EFFECT) > _LATE_DRAWS:
        warnings.append(
            "Much of the effect shows near the end of the window, so some may come after it and "
            "be credited to the wrong action. Use a longer window."
        )
    amounts = design.usage.amounts
    shares = amounts / np.maximum(amounts.sum(axis=1, keepdims=True), 1e-300)
    active = amounts.any(axis=1, keepdims=True)
    changes = shares.max(axis=2, where=active, initial=0) - shares.min(2, where=active, initial=1)
    if len(design.actions) > 1 and changes.max() < _LEAST_MIX_CHANGE:
        warnings.append(
            "No state has changed its mix of actions, so their effects cannot be told from the "
            "base. Let the learner choose among them for some periods."
        )
    variances = np.array([each.variances for each in posterior.noises])
    outliers = int(
        (np.isfinite(variances) & (variances > _OUTLIER_VARIANCE))[design.unsettled == 0].sum()
    )
    if outliers:
        subject = "1 total is" if outliers == 1 else f"{outliers} totals are"
        warnings.append(
            f"{subject} far from the fit, and given little weight. A holiday needs nothing, but "
            "send a mistyped total again with the right value. If an action brings rare large "
            "orders, they count for it once they have recurred."
        )
    return warnings
