"""What our episodic agents share: holding a policy, `plan` and `learn`."""

from typing import Any

import numpy as np

from belated.core import archive, memory
from belated.core.agent import BuiltInAgent
from belated.episodic.checks import Checked, check_episode, check_horizon
from belated.episodic.masks import NO_MASK, Mask
from belated.episodic.policies import Greedy, OnFeatures, OnGrid, Tabulated, Values
from belated.episodic.types import Actions, AnyFeatures, Episode, Policy
from belated.features import saving
from belated.features.finite import FiniteFeatures


class EpisodicAgent(BuiltInAgent):
    """An agent that holds a policy. A subclass plans it, and takes in episodes."""

    _setting = "episodic"

    def __init__(
        self, features: AnyFeatures, horizon: int | None, seed: int | None, replan: int
    ) -> None:
        super().__init__(np.random.Generator(np.random.SFC64(seed)))  # NumPy's fastest
        self.features = features
        self.horizon = check_horizon(horizon)
        if isinstance(features, FiniteFeatures):
            memory.require(
                self.horizon * features.states,
                f"a policy for {features.states:,} states and {self.horizon:,} steps",
                "use fewer states or a shorter horizon",
            )
        self._options["replan"] = replan
        self._asked = 0
        self._policy: Tabulated | Greedy | None = None
        self._allowed: Mask | None = None  # (S, A) what some mask has allowed in a listed state

    def plan(self) -> Policy:
        """Return the policy for the next episode. Its id counts the policies before it."""
        if self._policy is None or self._due():
            self._policy = self._policy_of(self._next_id(), self._plan())
        self._asked += 1
        return self._policy

    def learn(self, episode: Episode) -> None:
        """Take in an episode, of any policy and in any order. A refused one changes nothing."""
        checked = check_episode(episode, self.features, self.horizon)
        if len(checked.actions):
            self._note_masks(checked)
            self._absorb(checked)

    def _note_masks(self, episode: Checked) -> None:
        if episode.masks is not None and isinstance(self.features, FiniteFeatures):
            if self._allowed is None:
                self._allowed = np.zeros((self.features.states, self.features.actions), np.bool_)
            # The last state's mask is left out, since an ended episode's need not be a true one.
            np.logical_or.at(self._allowed, episode.states[:-1], episode.masks[:-1])

    def _masked(self) -> Mask:
        """Return the pairs (S·A,) that every mask of their state has ruled out, or `NO_MASK`.

        A plan has to leave them out, or it would be drawn for ever to what it can never try.
        """
        if self._allowed is None:
            return NO_MASK
        return np.ravel(~self._allowed & self._allowed.any(axis=1, keepdims=True))

    def _next_id(self) -> int:
        return self._policy.id + 1 if self._policy else 0

    def _policy_of(self, id: int, plan: Any) -> Tabulated | Greedy:
        features = self.features
        if isinstance(features, FiniteFeatures):
            numbers = features._state_numbers, features._action_numbers
            return Tabulated(id, self.horizon, plan, *numbers)
        return Greedy(id, self.horizon, plan, features)

    def _values(self, known: OnGrid | OnFeatures | None) -> Values:
        return Values(known, int(self._rng.integers(2**31)))

    def _plan(self) -> Actions | Values:
        raise NotImplementedError

    def _due(self) -> bool:
        """Return whether to plan again: by default, once in `replan` episodes."""
        return bool(self._asked % self._options["replan"] == 0)

    def _absorb(self, episode: Checked) -> None:
        """Learn from a checked episode."""

    def _told(self) -> archive.Snapshot:
        return {"features": saving.snapshot(self.features), "horizon": self.horizon}

    @classmethod
    def _arguments(cls, saved: archive.Snapshot, features: object) -> dict[str, Any]:
        restored = saving.restore(saved["features"], features)
        return {"features": restored, "horizon": saved["horizon"]}

    def _state_dict(self) -> archive.Snapshot:
        policy = self._policy
        plan = policy and (policy.table if isinstance(policy, Tabulated) else policy._values)
        masks = {} if self._allowed is None else {"allowed": self._allowed}
        return {"asked": self._asked, "policy": policy and {"id": policy.id, "plan": plan}} | masks

    def _load_state_dict(self, learned: archive.Snapshot) -> None:
        self._asked, self._allowed = learned["asked"], learned.get("allowed")
        if policy := learned["policy"]:
            listed, plan = isinstance(self.features, FiniteFeatures), policy["plan"]
            self._policy = self._policy_of(policy["id"], plan if listed else Values.restore(plan))
