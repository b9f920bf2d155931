"""What our episodic agents share: holding a policy, `plan` and `learn`."""

import numpy as np

from belated.core import memory
from belated.core.agent import BuiltInAgent
from belated.core.archive import Snapshot
from belated.episodic.checks import CheckedEpisode, check_episode, check_horizon
from belated.episodic.masks import NO_MASK, Mask
from belated.episodic.policies import GreedyPolicy, Plan, TablePolicy, ValuePlan
from belated.episodic.types import AnyFeatures, Episode, Policy
from belated.features import feature_map, saving


class EpisodicAgent(BuiltInAgent):
    """An agent that holds a policy. A subclass plans it, and learns from episodes.

    Attributes:
        features: The feature map that the agent was built with.
        horizon: The most steps in an episode.
    """

    _setting = "episodic"

    def __init__(
        self, features: AnyFeatures, horizon: int | None, seed: int | None, replan: int
    ) -> None:
        super().__init__(np.random.Generator(np.random.SFC64(seed)))  # NumPy's fastest
        self.features = features
        self.horizon = check_horizon(horizon)
        self._domain = feature_map.domain(features)
        self._listed_states: int = self._domain.states.count
        memory.require(
            self.horizon * self._listed_states,
            f"a policy for {self._listed_states:,} states and {self.horizon:,} steps",
            "use fewer states or a shorter horizon",
        )
        self._options["replan"] = replan
        self._asked = 0  # calls of `plan`
        self._policy: Policy | None = None
        self._held: Plan | None = None  # the plan that the policy follows
        self._allowed: Mask | None = None  # (S, A) what some mask has allowed in a listed state

    def plan(self) -> Policy:
        """Return the policy for the next episode. Its id counts the policies before it."""
        if self._policy is None or self._due():
            self._policy = self._hold(self._next_id(), self._plan())
        self._asked += 1
        return self._policy

    def learn(self, episode: Episode) -> None:
        """Take in an episode, of any policy and in any order.

        Raises:
            BelatedError: If the episode does not fit the features or the horizon, or holds NaN.
                The agent is then unchanged.
        """
        checked = check_episode(episode, self._domain, self.horizon)
        if len(checked.actions):
            self._add_masks(checked)
            self._learn(checked)

    def _plan(self) -> Plan:
        raise NotImplementedError

    def _due(self) -> bool:
        """Return whether to plan again: by default, once in `replan` episodes."""
        return bool(self._asked % self._options["replan"] == 0)

    def _learn(self, episode: CheckedEpisode) -> None:
        """Learn from an episode of at least one step."""

    def _next_id(self) -> int:
        return self._policy.id + 1 if self._policy else 0

    def _hold(self, id: int, plan: Plan) -> Policy:
        """Keep a plan, and return the policy that follows it."""
        self._held = plan
        if isinstance(plan, ValuePlan):
            return GreedyPolicy(id, self.horizon, plan, self._domain)
        return TablePolicy(id, self.horizon, plan, self._domain)

    def _add_masks(self, episode: CheckedEpisode) -> None:
        if episode.masks is not None and self._listed_states:
            if self._allowed is None:
                self._allowed = np.zeros((self._listed_states, self.features.actions), np.bool_)
            # The last state's mask is left out, since an ended episode's need not be a true one.
            np.logical_or.at(self._allowed, episode.states[:-1], episode.masks[:-1])

    def _masked(self) -> Mask:
        """Return the pairs (S·A,) that every mask of their state has ruled out, or `NO_MASK`.

        A plan has to leave them out, or it would be drawn for ever to what it can never try.
        """
        if self._allowed is None:
            return NO_MASK
        return np.ravel(~self._allowed & self._allowed.any(axis=1, keepdims=True))

    def _describe_problem(self) -> Snapshot:
        return {"features": feature_map.describe(self.features), "horizon": self.horizon}

    @classmethod
    def _arguments(cls, saved: Snapshot, features: object) -> Snapshot:
        restored = saving.restore(saved["features"], features)
        return {"features": restored, "horizon": saved["horizon"]}

    def _state_dict(self) -> Snapshot:
        policy = self._policy and {"id": self._policy.id, "plan": self._held}
        masks = {} if self._allowed is None else {"allowed": self._allowed}
        return {"asked": self._asked, "policy": policy} | masks

    def _load_state_dict(self, saved: Snapshot) -> None:
        self._asked, self._allowed = saved["asked"], saved.get("allowed")
        if policy := saved["policy"]:
            plan = policy["plan"] if self._listed_states else ValuePlan.restore(policy["plan"])
            self._policy = self._hold(policy["id"], plan)
