"""Optimism on a table of counts, with active or lazy updates, after Howson et al."""

import math
from typing import Literal

import numpy as np

from belated.core import archive
from belated.core.options import Count, NonNegative, Seed, checked
from belated.episodic.agents.agent import EpisodicAgent
from belated.episodic.agents.least_squares import default_replan
from belated.episodic.checks import Checked, check_horizon
from belated.episodic.masks import NO_MASK
from belated.episodic.planning import bernstein, diagonal, scales, statistics
from belated.episodic.types import Actions
from belated.features.finite import FiniteFeatures, OneHot


class TabularUCB(EpisodicAgent):
    """Optimistic value iteration on counts, which ignores the features (Howson et al.).

    Args:
        update: `active` plans again after every arrival, and `lazy` once some count has doubled.
        confidence: The bonus has ι = confidence·log(2 + the episodes that have arrived).
        pooled: Whether the steps share their counts. By default, if the features allow it.
        replan: A new plan is considered once in this many episodes.
    """

    name = "tabular-ucb"
    features: FiniteFeatures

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
        horizon, table = check_horizon(horizon), OneHot(features.states, features.actions)
        pooled = features.stationary if pooled is None else pooled
        super().__init__(features, horizon, seed, replan or default_replan(table, horizon, pooled))
        self._options |= {"update": update, "confidence": confidence, "pooled": pooled}
        self._data = diagonal.empty(table.dim, 1 if pooled else horizon)
        self._seen = scales.nothing_seen(horizon, features.states)
        self._arrived = self._used = 0  # episodes: in all, and by the last plan
        self._counts_used = self._data.counts.copy()
        _compile()

    def _due(self) -> bool:
        if self._arrived == self._used or not super()._due():
            return False
        active = self._options["update"] == "active"
        return active or bernstein.doubled(self._data.counts, self._counts_used)

    def _plan(self) -> Actions:
        self._used = self._arrived
        if self._options["update"] == "lazy":
            self._counts_used = self._data.counts.copy()
        table = np.empty((self.horizon, self.features.states), np.int32)
        confidence = self._options["confidence"] * math.log(2 + self._arrived)
        ties = self._rng.random(table.shape)
        bernstein.iterate(self._data, self._seen, confidence, ties, table, self._masked())
        return table

    def _absorb(self, episode: Checked) -> None:
        self._data = diagonal.with_room(self._data, len(episode.actions))
        shape = (self.features.states, self.features.actions)
        statistics.absorb(self._data, self._seen, self._options["pooled"], shape, *episode[:4])
        self._arrived += 1

    def _state_dict(self) -> archive.Snapshot:
        progress = {"arrived": self._arrived, "used": self._used, "counts_used": self._counts_used}
        return super()._state_dict() | {"data": self._data, "seen": self._seen} | progress

    def _load_state_dict(self, learned: archive.Snapshot) -> None:
        super()._load_state_dict(learned)
        self._data = diagonal.Diagonal(**learned["data"])
        self._seen = scales.Seen(**learned["seen"])
        self._arrived, self._used = learned["arrived"], learned["used"]
        self._counts_used = learned["counts_used"]


def _compile() -> None:
    """Compile now, so that neither a timed loop nor the users of other agents wait for it."""
    data, table = diagonal.empty(1, 1), np.empty((1, 1), np.int32)
    bernstein.iterate(data, scales.nothing_seen(1, 1), 1.0, np.zeros((1, 1)), table, NO_MASK)
    bernstein.doubled(data.counts, data.counts)
