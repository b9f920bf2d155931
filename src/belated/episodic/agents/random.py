"""The agent that learns nothing."""

import numpy as np
from pydantic import InstanceOf

from belated.core.archive import Snapshot
from belated.core.errors import BelatedError
from belated.core.options import Count, Seed, checked
from belated.episodic.agents.agent import EpisodicAgent
from belated.episodic.policies import Plan, SampledPolicy, ValuePlan
from belated.episodic.problems.view import Spaces
from belated.episodic.types import AnyFeatures, Episode, Policy
from belated.features.finite import OneHot


class Random(EpisodicAgent):
    """Uniformly random actions: the floor under any comparison.

    For a problem that has no feature map, it takes the spaces in place of one.
    """

    name = "random"

    @checked
    def __init__(
        self,
        features: AnyFeatures | InstanceOf[Spaces],
        horizon: Count | None = None,
        seed: Seed | None = None,
        *,
        replan: Count = 1,
    ) -> None:
        self._space = None
        if isinstance(features, Spaces):
            self._space, features = features.action_space, OneHot(1, 1)
        super().__init__(features, horizon, seed, replan)
        self._salt = self._drawn_salt()

    def reseed(self, seed: int) -> None:
        """Draw from this seed from now on."""
        super().reseed(seed)
        self._salt = self._drawn_salt()

    def plan(self) -> Policy:
        """Return the policy for the next episode. Its id counts the policies before it."""
        policy = super().plan()
        if self._space is None:
            return policy
        seed = self._salt + policy.id * self.horizon
        return SampledPolicy(policy.id, self.horizon, self._space, seed)

    def learn(self, episode: Episode) -> None:
        """Check an episode against the features, if there are any, and learn nothing from it."""
        if self._space is None:
            super().learn(episode)

    def _drawn_salt(self) -> int:
        return int(self._rng.integers(2**62)) if self._space is not None else 0

    def _describe_problem(self) -> Snapshot:
        if self._space is not None:
            raise BelatedError("a random agent without features cannot be saved; build it anew")
        return super()._describe_problem()

    def _plan(self) -> Plan:
        if not self._listed_states:
            return ValuePlan.of(None, self._rng)
        shape = (self.horizon, self._listed_states)
        return self._rng.integers(self.features.actions, size=shape, dtype=np.int32)
