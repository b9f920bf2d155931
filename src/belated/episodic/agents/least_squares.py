"""The agent around the value iteration: it picks a model for its features, and paces its plans."""

import math
from typing import Any

from belated.core import archive
from belated.core.errors import BelatedError
from belated.display.warning import warn
from belated.episodic.agents.agent import EpisodicAgent
from belated.episodic.arrivals import Arrivals
from belated.episodic.checks import Checked, check_horizon
from belated.episodic.models.champion import Champion
from belated.episodic.models.gridded import Gridded
from belated.episodic.models.listed import Listed
from belated.episodic.models.recipe import Recipe
from belated.episodic.models.represented import Represented
from belated.episodic.planning import scales
from belated.episodic.planning.value_iteration import BONUS, LANGEVIN, Explorer
from belated.episodic.policies import Values
from belated.episodic.types import Actions, AnyFeatures, Policy
from belated.features import Function, Grid
from belated.features.finite import FiniteFeatures, Table
from belated.features.grid import SERVED_AXES

MOST_IN_A_MATRIX = 10_000  # features: Ω then takes 0.8 GB, and seconds to factorise
_WORK_AN_EPISODE = 50_000  # about half a millisecond of planning, in values of one-hot pairs
_FLOPS_A_PAIR = 25  # the multiplications that take as long as one such value
_ENTRIES_A_PAIR = 5  # and the non-zeros of a Langevin step that do
_CONTINUOUS_REPLAN = 40  # episodes of a quick simulator, which take about as long as a plan


class LeastSquares(EpisodicAgent):
    """Least-squares value iteration over the episodes that have arrived."""

    def __init__(
        self,
        features: AnyFeatures,
        horizon: int | None,
        seed: int | None,
        *,
        explorer: Explorer,
        paper: bool,
        sigma: float | None,
        ridge: float | None,
        pooled: bool | None,
        replan: int | None,
    ) -> None:
        horizon = check_horizon(horizon)
        if pooled is None:
            pooled = isinstance(features, Grid) or (features.stationary and not paper)
        by_chains = explorer.method == LANGEVIN
        if isinstance(features, Table | Function) and not (by_chains and _is_sparse(features)):
            _check_matrix(features.dim)
        self._longer_holds, self._held_until = replan is None and not paper, 0
        if replan is None:
            products = explorer.steps * (1 + explorer.samples)
            replan = 1 if paper else default_replan(features, horizon, pooled, products)
        super().__init__(features, horizon, seed, replan)
        self._options |= {"ridge": ridge, "pooled": pooled}
        given = scales.Given(sigma or math.nan, ridge or math.nan, paper)
        self._recipe = Recipe(horizon, pooled, given, explorer)
        self._champion, self._arrivals = Champion(), Arrivals(reorders=not paper)
        self._model: Listed | Gridded | Represented
        if isinstance(features, FiniteFeatures):
            self._model = Listed(features, self._recipe)
        elif isinstance(features, Grid):
            self._model = Gridded(features, self._recipe)
            _warn_if_coarse(features)
        else:
            self._model = Represented(features, self._recipe)

    def plan(self) -> Policy:
        """Return the policy for the next episode. Its id counts the policies before it."""
        for episode in self._arrivals.release():
            self._fit(episode)
        policy = super().plan()
        self._arrivals.send(policy.id)
        return policy

    def _resolved(self) -> dict[str, Any]:
        _, _, given, how = self._recipe
        scale = {"temperature": how.scale**2} if how.method == LANGEVIN else {"nu": how.scale}
        if given.paper and how.method == BONUS:
            scale = {"beta": how.scale}
        used = scale | {"samples": how.samples, "steps": how.steps, "step_size": how.step_size}
        unset = {name for name, value in self._options.items() if value is None}
        filled = {name: used[name] for name in unset & set(used)}
        return self._options | filled | {"paper": given.paper}

    def _due(self) -> bool:
        return self._asked >= self._held_until

    def _plan(self) -> Actions | Values:
        plan: Actions | Values
        model, hold = self._model, self._options["replan"]
        if isinstance(model, Listed):
            hold = max(hold, self._longer_holds * model.hold())
            plan = model.plan(self._rng, self._masked())
        elif self._champion.owed:
            plan, hold = self._champion.replay(self._next_id())
        else:
            plan = self._values(model.plan(self._rng))
            if not plan.known:
                hold = 1
            elif not self._recipe.given.paper:
                hold = self._champion.enter(self._next_id(), plan, hold, self._asked)
        self._held_until = self._asked + hold
        return plan

    def _absorb(self, episode: Checked) -> None:
        if self._arrivals.receive(episode):
            self._fit(episode)

    def _fit(self, episode: Checked) -> None:
        self._model.absorb(episode)
        if self._champion.plans:
            self._champion.note(episode.policy_id, float(episode.rewards.sum()))

    def _state_dict(self) -> archive.Snapshot:
        pace = {"longer_holds": self._longer_holds, "held_until": self._held_until}
        parts = {"model": self._model.learned(), "champion": self._champion.learned()}
        return super()._state_dict() | pace | parts | {"arrivals": self._arrivals.learned()}

    def _load_state_dict(self, learned: archive.Snapshot) -> None:
        super()._load_state_dict(learned)
        self._longer_holds, self._held_until = learned["longer_holds"], learned["held_until"]
        self._model.recall(learned["model"])
        self._champion.recall(learned["champion"])
        self._arrivals.recall(learned.get("arrivals"))


def default_replan(features: AnyFeatures, horizon: int, pooled: bool, products: int = 0) -> int:
    """Hold a policy for as many episodes as keeps planning cheap beside playing.

    `products` counts the multiplications by Ω that each step's Langevin chains take.
    """
    if not isinstance(features, FiniteFeatures):
        return _CONTINUOUS_REPLAN
    work = float(horizon * features.states * features.actions)
    if isinstance(features, Table):
        factorisations = 1 if pooled else horizon
        entries = features.array.size  # of a sparse table, the non-zeros
        if features._sparse and products:
            work = horizon * products * (entries + min(features.dim, entries)) / _ENTRIES_A_PAIR
        else:
            work = (3 * horizon * entries + factorisations * features.dim**3 / 6) / _FLOPS_A_PAIR
    return math.ceil(work / _WORK_AN_EPISODE)


def _is_sparse(features: AnyFeatures) -> bool:
    return isinstance(features, Table) and features._sparse


def _warn_if_coarse(grid: Grid) -> None:
    if (axes := grid._interpolated_axes()) > SERVED_AXES:
        warn(
            f"the states have {axes} continuous numbers, and a grid serves at most {SERVED_AXES}, "
            "so psvi, lpsvi and ucbvi may do no better than random play; use the agent "
            "deep-lpsvi, or features.Function"
        )


def _check_matrix(dim: int) -> None:
    if dim > MOST_IN_A_MATRIX:
        raise BelatedError(
            f"{dim:,} features are over the limit of {MOST_IN_A_MATRIX:,} for a d×d matrix; "
            "use fewer features, or lpsvi on a sparse table, which forms none, or deep-lpsvi"
        )
