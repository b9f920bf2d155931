"""A low-switching LSVI-UCB that waits for each batch's own feedback, after Yang et al."""

import math

import numpy as np

from belated.core import archive, memory
from belated.core.arrays import Ints
from belated.core.options import Count, NonNegative, Positive, Seed, checked
from belated.episodic.agents.agent import EpisodicAgent
from belated.episodic.agents.ucbvi import UCBVI
from belated.episodic.checks import Checked
from belated.episodic.models.listed import Listed
from belated.episodic.planning import information
from belated.episodic.policies import Values
from belated.episodic.types import Actions
from belated.features.finite import FiniteFeatures


class BatchedUCB(UCBVI):
    """UCBVI that holds a policy until its own feedback doubles some det Ω_h (Yang et al.).

    Feedback from earlier policies goes into the next plan, but does not bring it on. The arguments
    are those of `UCBVI`.
    """

    name = "batched-ucb"
    features: FiniteFeatures
    _model: Listed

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
        layers = 1 if self._options["pooled"] else self.horizon
        fix = "use fewer features, or lpsvi on a sparse table"
        memory.require(5 * layers * self._model.omega.size, "the inverses of Ω", fix)
        self._begin_batch()
        self._count(np.zeros(0, np.int64))  # compiles now, and not in a timed loop

    def _due(self) -> bool:
        return EpisodicAgent._due(self) and bool(self._gains.max() >= math.log(2))

    def _plan(self) -> Actions | Values:
        self._begin_batch()
        return super()._plan()

    def _absorb(self, episode: Checked) -> None:
        super()._absorb(episode)
        # An episode of unknown origin counts, or an agent fed only those would never move.
        origin = episode.policy_id
        if self._policy is None or origin is None or not 0 <= origin < self._policy.id:
            self._count(episode.states[:-1] * self.features.actions + episode.actions)

    def _begin_batch(self) -> None:
        self._inverses = information.inverse(self._model.data, self._options["ridge"] or 1.0)
        self._gains = np.zeros(len(self._inverses))

    def _count(self, pairs: Ints) -> None:
        information.add(self._model.data, self._inverses, self._gains, pairs)

    def _state_dict(self) -> archive.Snapshot:
        return super()._state_dict() | {"inverses": self._inverses, "gains": self._gains}

    def _load_state_dict(self, learned: archive.Snapshot) -> None:
        super()._load_state_dict(learned)
        self._inverses, self._gains = learned["inverses"], learned["gains"]
