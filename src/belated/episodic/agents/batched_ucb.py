"""A low-switching LSVI-UCB that waits for each batch's own feedback, after Yang et al.

The growth of det Ω is followed through det(Ω + φφᵀ) = det Ω · (1 + φᵀΩ⁻¹φ).
"""

import math
from typing import Any

import numpy as np

from belated.core import memory
from belated.core.archive import Snapshot
from belated.core.arrays import Floats, Ints
from belated.core.compiled import kernel
from belated.core.options import Count, NonNegative, Positive, Seed, checked
from belated.core.ranges import ROUNDING
from belated.episodic.agents.ucbvi import UCBVI
from belated.episodic.checks import CheckedEpisode
from belated.episodic.models.finite import FiniteModel
from belated.episodic.policies import Plan
from belated.episodic.scales import SMALLEST_PRECISION
from belated.features.finite import FiniteFeatures


class BatchedUCB(UCBVI):
    """UCBVI that holds a policy until its own feedback doubles some det Ω_h (Yang et al.).

    Feedback from earlier policies goes into the next plan, but does not bring it on. The arguments
    are those of `UCBVI`.
    """

    name = "batched-ucb"
    _model: FiniteModel

    @checked
    def __init__(
        self,
        features: FiniteFeatures,
        horizon: Count | None = None,
        seed: Seed | None = None,
        *,
        beta: NonNegative | None = None,
        c_beta: NonNegative | None = None,
        nu: NonNegative | None = None,
        ridge: Positive | None = None,
        pooled: bool | None = None,
        replan: Count | None = None,
    ) -> None:
        super().__init__(
            features,
            horizon,
            seed,
            beta=beta,
            c_beta=c_beta,
            nu=nu,
            ridge=ridge,
            pooled=pooled,
            replan=replan,
        )
        planner, fix = self._model.planner, "use fewer features, or lpsvi on a sparse table"
        size = planner.settings.layers * planner.workspace.omega.size
        memory.require(5 * size, "the inverses of Ω", fix)
        self._begin_batch()
        self._add_gains(np.zeros(0, np.int64))  # compiles now, and not in a timed loop

    def _due(self) -> bool:
        considered = self._asked % self._options["replan"] == 0
        return bool(considered and self._gains.max() >= math.log(2))

    def _plan(self) -> Plan:
        self._begin_batch()
        return super()._plan()

    def _learn(self, episode: CheckedEpisode) -> None:
        super()._learn(episode)
        # An episode of unknown origin counts, or an agent fed only those would never move.
        origin = episode.policy_id
        if self._policy is None or origin is None or not 0 <= origin < self._policy.id:
            self._add_gains(episode.states[:-1] * self.features.actions + episode.actions)

    def _begin_batch(self) -> None:
        """Set each layer's Ω⁻¹ = (ΦΦᵀ + λI)⁻¹, and clear the gains in log det Ω."""
        grams = self._model.statistics.grams()
        ridge = max(self._options["ridge"] or 1.0, SMALLEST_PRECISION)
        if grams.ndim == 2:
            self._inverses = 1 / (grams + ridge)
        else:
            sizes, axes = np.linalg.eigh(grams)
            sizes = np.maximum(sizes, ROUNDING * sizes[:, -1:]) + ridge
            self._inverses = np.ascontiguousarray(axes / sizes[:, None] @ axes.transpose(0, 2, 1))
        self._gains = np.zeros(len(grams))

    def _add_gains(self, pairs: Ints) -> None:
        if self._inverses.ndim == 2:
            _add_one_hot(self._inverses, self._gains, pairs)
        else:
            _add_dense(self._inverses, self._gains, pairs, self._model.statistics)

    def _state_dict(self) -> Snapshot:
        return super()._state_dict() | {"inverses": self._inverses, "gains": self._gains}

    def _load_state_dict(self, saved: Snapshot) -> None:
        super()._load_state_dict(saved)
        self._inverses, self._gains = saved["inverses"], saved["gains"]


@kernel
def _add_one_hot(inverses: Floats, gains: Floats, pairs: Ints) -> None:
    """Add an episode's pairs to diagonal inverses (L, d), and their gains in log det Ω (L,)."""
    for step in range(len(pairs)):
        layer, pair = step % len(gains), pairs[step]
        gains[layer] += math.log1p(inverses[layer, pair])
        inverses[layer, pair] /= 1 + inverses[layer, pair]


@kernel
def _add_dense(inverses: Floats, gains: Floats, pairs: Ints, statistics: Any) -> None:
    """Do the same for inverses (L, d, d), by the Sherman–Morrison formula."""
    dim = inverses.shape[1]
    phi, solved = np.empty(dim), np.empty(dim)
    for step in range(len(pairs)):
        layer, square = step % len(gains), 0.0
        statistics.features_of(pairs[step], phi)
        for i in range(dim):
            solved[i] = 0.0
            for j in range(dim):
                solved[i] += inverses[layer, i, j] * phi[j]
            square += solved[i] * phi[i]
        if square > 0:
            gains[layer] += math.log1p(square)
            for i in range(dim):
                for j in range(dim):
                    inverses[layer, i, j] -= solved[i] * solved[j] / (1 + square)
