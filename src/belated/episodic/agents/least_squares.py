"""The agent around the value iteration: it picks a model for its features, and paces its plans."""

import math
from typing import Any, ClassVar, Protocol

import numpy as np

from belated.core.archive import Snapshot
from belated.episodic.agents.agent import EpisodicAgent
from belated.episodic.arrivals import Arrivals
from belated.episodic.checks import CheckedEpisode
from belated.episodic.masks import Mask
from belated.episodic.models.best_policy import BestPolicy
from belated.episodic.models.finite import FiniteModel
from belated.episodic.models.grid import GridModel
from belated.episodic.models.prototypes import PrototypeModel
from belated.episodic.policies import Plan, ValuePlan
from belated.episodic.scales import FixedScales
from belated.episodic.types import AnyFeatures, Policy
from belated.episodic.value_iteration import Explorer, PlannerSettings
from belated.features import Function, Grid
from belated.features.finite import FiniteFeatures


class Model(Protocol):
    """What an agent remembers of its episodes, in a form that suits its features."""

    always_pooled: ClassVar[bool]
    moves_nodes: ClassVar[bool]  # whether a weight may stand for another state in the next plan
    default_replan: int  # episodes that take about as long to play as a plan takes to make

    def __init__(self, features: Any, settings: PlannerSettings) -> None: ...

    def add(self, episode: CheckedEpisode) -> None:
        """Take in an episode of at least one step."""

    def least_replan(self) -> int:
        """Return the fewest episodes that the next plan should serve, where data make it costly."""

    def plan(self, rng: np.random.Generator, masked: Mask) -> Plan:
        """Run the value iteration. `masked` marks the listed pairs that cannot be chosen."""

    def state_dict(self) -> Snapshot:
        """Return what a saved agent holds."""

    def load_state_dict(self, saved: Snapshot) -> None:
        """Take back what `state_dict` returned."""


MODELS: dict[type, type[Model]] = {
    FiniteFeatures: FiniteModel,
    Grid: GridModel,
    Function: PrototypeModel,
}


def model_for(features: AnyFeatures) -> type[Model]:
    """Return the kind of model that suits a feature map."""
    return next(MODELS[kind] for kind in type(features).__mro__ if kind in MODELS)


class LeastSquaresAgent(EpisodicAgent):
    """Least-squares value iteration over the episodes that have arrived, with any explorer.

    A subclass adds its own arguments to `_options`, so that it can be saved and loaded, and may
    put in `_defaults` the constants that it uses for those left as None.

    Args:
        paper: Whether to be the printed algorithm, which clips at H − h + 1, plans every episode
            and learns from each as it arrives.
        sigma, ridge: σ and λ, or None to set them from the data.
        chain_steps, warm_start: As in `PlannerSettings`.
    """

    def __init__(
        self,
        features: AnyFeatures,
        horizon: int | None,
        seed: int | None,
        explorer: Explorer,
        *,
        paper: bool = False,
        sigma: float | None = None,
        ridge: float | None = None,
        pooled: bool | None = None,
        replan: int | None = None,
        chain_steps: int = 0,
        warm_start: bool = False,
    ) -> None:
        super().__init__(features, horizon, seed, replan or 1)
        model = model_for(features)
        if pooled is None:
            pooled = model.always_pooled or (features.stationary and not paper)
        fixed = FixedScales(sigma or math.nan, ridge or math.nan, paper)
        settings = PlannerSettings(self.horizon, pooled, fixed, explorer, chain_steps, warm_start)
        self._model = model(features, settings)
        self._paper, self._paces_itself = paper, replan is None and not paper
        if self._paces_itself:
            self._options["replan"] = self._model.default_replan
        self._options |= {"ridge": ridge, "pooled": pooled}
        self._defaults: dict[str, Any] = {}
        self._held_until = 0
        self._best, self._arrivals = BestPolicy(), Arrivals(reorders=not paper)

    def plan(self) -> Policy:
        """Return the policy for the next episode. Its id counts the policies before it."""
        for episode in self._arrivals.release():
            self._fit(episode)
        policy = super().plan()
        self._arrivals.send(policy.id)
        return policy

    def _due(self) -> bool:
        return self._asked >= self._held_until

    def _plan(self) -> Plan:
        plan: Plan
        if self._best.owed:
            plan, hold = self._best.replay(self._next_id())
        else:
            hold = max(self._options["replan"], self._paces_itself * self._model.least_replan())
            plan = self._model.plan(self._rng, self._masked())
            if isinstance(plan, ValuePlan):  # approximate, so it may be worse than the last
                if not plan.known:
                    hold = 1
                elif not self._paper:
                    hold = self._best.enter(self._next_id(), plan, hold, self._asked)
        self._held_until = self._asked + hold
        return plan

    def _learn(self, episode: CheckedEpisode) -> None:
        if self._arrivals.receive(episode):
            self._fit(episode)

    def _fit(self, episode: CheckedEpisode) -> None:
        self._model.add(episode)
        if self._best.plans:
            self._best.add_return(episode.policy_id, float(episode.rewards.sum()))

    def _resolved(self) -> dict[str, Any]:
        unset = {name for name, value in self._options.items() if value is None}
        filled = {name: value for name, value in self._defaults.items() if name in unset}
        return self._options | filled | {"paper": self._paper}

    def _state_dict(self) -> Snapshot:
        return super()._state_dict() | {
            "longer_holds": self._paces_itself,
            "held_until": self._held_until,
            "model": self._model.state_dict(),
            "champion": self._best.state_dict(),
            "arrivals": self._arrivals.state_dict(),
        }

    def _load_state_dict(self, saved: Snapshot) -> None:
        super()._load_state_dict(saved)
        self._paces_itself, self._held_until = saved["longer_holds"], saved["held_until"]
        self._model.load_state_dict(saved["model"])
        self._best.load_state_dict(saved["champion"])
        self._arrivals.load_state_dict(saved.get("arrivals"))
