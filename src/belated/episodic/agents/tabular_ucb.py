"""Optimism on a table of counts, with active or lazy updates, after Howson et al."""

import math
from typing import Any, Literal, NamedTuple

import numpy as np

from belated.core.archive import Snapshot
from belated.core.arrays import Floats
from belated.core.compiled import method
from belated.core.options import Count, NonNegative, Seed, checked
from belated.episodic.agents.agent import EpisodicAgent
from belated.episodic.checks import CheckedEpisode
from belated.episodic.models.finite import FiniteModel
from belated.episodic.scales import Extremes, FixedScales
from belated.episodic.statistics.diagonal import Diagonal
from belated.episodic.statistics.protocol import Regression, Statistics
from belated.episodic.types import Actions
from belated.episodic.value_iteration import PlannerSettings
from belated.features.finite import FiniteFeatures, OneHot

# The induction multiplies a bonus by σ, and this bonus is already in the units of values.
_SCALES = FixedScales(sigma=1.0, ridge=math.nan, paper=False)


class BernsteinBonus(NamedTuple):
    """The empirical Bernstein bonus of one-hot features: √(2·Var(y)·ι/n) + r·ι/n.

    r is the typical gap between rewards, and n the visits of a pair.
    """

    confidence: float  # ι
    scale: float = 1.0
    samples: int = 0

    @method
    def prepare(self, statistics: Any, regression: Regression) -> tuple[Floats, Floats]:
        """Return each pair's 1/n, from `Diagonal` statistics, and room for its bonus."""
        counts = statistics.counts[regression.layer]
        shares = np.empty(len(counts))
        for pair in range(len(counts)):
            shares[pair] = 1 / max(counts[pair], 1.0)
        return shares, np.empty(len(counts))

    @method
    def explore(
        self,
        statistics: Statistics,
        regression: Regression,
        prepared: tuple[Floats, Floats],
        noise: Floats,
        weights: Floats,
    ) -> Floats:
        """Write every pair's mean target, and return its bonus."""
        shares, bonus = prepared
        for pair in range(len(shares)):
            share = shares[pair]
            mean = weights[0, pair] = regression.moment[pair] * share
            variance = max(regression.squares[pair] * share - mean**2, 0.0)
            bonus[pair] = math.sqrt(2 * variance * self.confidence * share)
            bonus[pair] += regression.unit * self.confidence * share
        return bonus


class TabularUCB(EpisodicAgent):
    """Optimistic value iteration on counts, which ignores the features (Howson et al.).

    Args:
        update: `active` plans again after every arrival, and `lazy` once some count has doubled.
        confidence: The bonus has ι = confidence·log(2 + the episodes that have arrived).
        pooled: Whether the steps share their counts. By default, if the features allow it.
        replan: A new plan is considered once in this many episodes.
    """

    name = "tabular-ucb"

    @checked
    def __init__(
        self,
        features: FiniteFeatures,
        horizon: Count | None = None,
        seed: Seed | None = None,
        *,
        update: Literal["active", "lazy"] = "active",
        confidence: NonNegative = 0.1,
        pooled: bool | None = None,
        replan: Count | None = None,
    ) -> None:
        super().__init__(features, horizon, seed, replan or 1)
        pooled = features.stationary if pooled is None else pooled
        settings = PlannerSettings(self.horizon, pooled, _SCALES, BernsteinBonus(0.0))
        one_hot = OneHot(features.states, features.actions)
        self._model = FiniteModel(one_hot, settings, draws_at_once=self.horizon * features.states)
        self._options["replan"] = replan or self._model.default_replan
        self._options |= {"update": update, "confidence": confidence, "pooled": pooled}
        self._arrived = self._used = 0  # episodes: in all, and by the last plan
        self._counts_used = self._counts().copy()

    def _counts(self) -> Floats:
        return self._model.statistics.grams()

    def _due(self) -> bool:
        if self._arrived == self._used or not super()._due():
            return False
        if self._options["update"] == "active":
            return True
        return bool((self._counts() >= np.maximum(2 * self._counts_used, 1)).any())

    def _plan(self) -> Actions:
        self._used = self._arrived
        if self._options["update"] == "lazy":
            self._counts_used = self._counts().copy()
        bonus = BernsteinBonus(self._options["confidence"] * math.log(2 + self._arrived))
        settings = PlannerSettings(self.horizon, self._options["pooled"], _SCALES, bonus)
        self._model.planner.settings = settings
        return self._model.plan(self._rng, self._masked())

    def _learn(self, episode: CheckedEpisode) -> None:
        self._model.add(episode)
        self._arrived += 1

    def _state_dict(self) -> Snapshot:
        sums = {"data": self._model.statistics, "seen": self._model.extremes}
        progress = {"arrived": self._arrived, "used": self._used, "counts_used": self._counts_used}
        return super()._state_dict() | sums | progress

    def _load_state_dict(self, saved: Snapshot) -> None:
        super()._load_state_dict(saved)
        self._model.statistics = Diagonal.restore(saved["data"])
        self._model.extremes = Extremes(**saved["seen"])
        self._arrived, self._used = saved["arrived"], saved["used"]
        self._counts_used = saved["counts_used"]
