"""Delayed UOB-REPS of Jin, Lancewicki, Luo, Mansour and Rosenberg, for adversarial rewards."""

import math
from collections import OrderedDict

import numpy as np

from belated.core import archive, memory
from belated.core.arrays import Floats
from belated.core.errors import BelatedError
from belated.core.options import Count, NonNegative, Positive, Seed, checked
from belated.episodic.agents.agent import EpisodicAgent
from belated.episodic.checks import CheckedEpisode
from belated.episodic.reps import confidence, losses, occupancy
from belated.episodic.types import Actions
from belated.features.finite import FiniteFeatures

MOST_ENTRIES = 10_000_000  # of an occupancy measure: a plan then takes seconds
_ENTRIES_AN_EPISODE = 5000  # about a millisecond of planning
_BOUND_WORK = 1_000_000  # the terms that the occupancy bounds may take, in about a millisecond
_SWEEPS, _TOLERANCE = 10, 0.01  # for each plan, which goes on from the last; in log q(t, s)
_MOST_AWAITED, _NUMBERS_AWAITED = 100_000, 10_000_000  # episodes, and the size of their bounds
_MASKED_COST = 50.0  # beyond any path's cost, so that a masked action has a chance of about e⁻⁵⁰
_SMALLEST_GAMMA = 1e-12  # keeps the weight of an impossible visit finite


class REPS(EpisodicAgent):
    """Mirror descent over occupancy measures, for adversarial rewards (Jin et al.).

    It ignores the features. Each plan is one table, drawn from a stochastic policy.

    Args:
        rate: The step is η = rate/√(SAk + D), after k arrivals whose delays add up to D.
        exploration: The estimator's γ, as a multiple of 1/√(SAk + D).
        width: Of the transitions' confidence intervals, in standard errors.
        pooled: Whether the steps share their transitions. By default, if the features allow it.
        replan: The stochastic policy is updated once in this many episodes.
    """

    name = "reps"
    features: FiniteFeatures

    @checked
    def __init__(
        self,
        features: FiniteFeatures,
        horizon: Count | None = None,
        seed: Seed | None = None,
        *,
        rate: Positive = 2.0,
        exploration: NonNegative = 1.0,
        width: NonNegative = 1.0,
        pooled: bool | None = None,
        replan: Count | None = None,
    ) -> None:
        super().__init__(features, horizon, seed, replan=1)
        shape = steps, states, actions = self.horizon + 1, features.states + 1, features.actions
        if (entries := steps * states**2 * actions) > MOST_ENTRIES:
            raise BelatedError(
                f"an occupancy measure would have {entries:,} entries, over the limit of "
                f"{MOST_ENTRIES:,}; use fewer states or a shorter horizon, or use tabular-ucb"
            )
        memory.require(5 * entries, "the occupancy measure", "use fewer states")
        pooled = features.stationary if pooled is None else pooled
        self._options |= {
            "rate": rate,
            "exploration": exploration,
            "width": width,
            "pooled": pooled,
        }
        self._options["replan"] = replan or math.ceil(entries / _ENTRIES_AN_EPISODE)
        self._reach = min(1 + _BOUND_WORK // (entries * states), steps)
        plans = _NUMBERS_AWAITED // math.prod(shape)
        self._capacity = min(plans * self._options["replan"], _MOST_AWAITED)
        self._awaited: OrderedDict[int, Floats] = OrderedDict()  # each policy id's bounds
        self._evidence = losses.empty(*shape, layers=2 if pooled else steps)
        self._crowding, self._chances = np.zeros(shape[:2]), np.zeros(shape)
        self._arrived = self._used = self._total_delay = 0
        self._update()
        _compile()

    def _due(self) -> bool:
        return True

    def _plan(self) -> Actions:
        if self._arrived > self._used and super()._due():
            self._update()
        self._awaited[self._asked] = self._bounds
        if len(self._awaited) > self._capacity:
            self._awaited.popitem(last=False)
        table = np.empty((self.horizon, self.features.states), np.int32)
        losses.draw(self._chances, self._rng.random(table.shape), table)
        return table

    def _update(self) -> None:
        counts = self._evidence.counts
        box = np.empty_like(counts), np.empty_like(counts)
        confidence.intervals(counts, self._options["width"], *box)
        costs = self._options["rate"] * self._pace() * losses.estimate(self._evidence)
        if len(masked := self._masked()):  # the first step and the last state are the outside's
            barred = costs.max(axis=(1, 2)).sum() + _MASKED_COST
            costs[1:, :-1] += barred * masked.reshape(self.features.states, -1)
        occupancy.minimise(costs, *box, self._crowding, self._chances, _SWEEPS, _TOLERANCE)
        self._bounds = confidence.upper_occupancy(self._chances, *box, self._reach)
        self._used = self._arrived

    def _learn(self, episode: CheckedEpisode) -> None:
        then = self._bounds  # an episode of unknown origin is taken for the current policy's
        if episode.policy_id is not None and episode.policy_id in self._awaited:
            then = self._awaited.pop(episode.policy_id)
            self._total_delay += self._asked - 1 - int(episode.policy_id)
        self._arrived += 1
        gamma = max(self._options["exploration"] * self._pace(), _SMALLEST_GAMMA)
        losses.add(self._evidence, then, self._bounds, gamma, *episode[:4])

    def _pace(self) -> float:
        """Return 1/√(SAk + D). Only arrivals count, or lost episodes would stall the agent."""
        pairs = self.features.states * self.features.actions
        return 1 / math.sqrt(pairs * max(self._arrived, 1) + self._total_delay)

    def _state_dict(self) -> archive.Snapshot:
        bounds = [self._bounds, *self._awaited.values()]  # many are one array, to be saved once
        rows: dict[int, int] = {}
        places = [rows.setdefault(id(one), len(rows)) for one in bounds]
        return super()._state_dict() | {
            "evidence": self._evidence,
            "crowding": self._crowding,
            "chances": self._chances,
            "arrived": self._arrived,
            "used": self._used,
            "total_delay": self._total_delay,
            "bounds": np.array(list({id(one): one for one in bounds}.values())),
            "awaited": np.array([list(self._awaited), places[1:]], np.int64),
        }

    def _load_state_dict(self, saved: archive.Snapshot) -> None:
        super()._load_state_dict(saved)
        self._evidence = losses.Evidence(**saved["evidence"])
        self._crowding, self._chances = saved["crowding"], saved["chances"]
        self._arrived, self._used = saved["arrived"], saved["used"]
        self._total_delay = saved["total_delay"]
        bounds, awaited = [one.copy() for one in saved["bounds"]], saved["awaited"].T.tolist()
        self._bounds = bounds[0]
        self._awaited = OrderedDict((number, bounds[place]) for number, place in awaited)


def _compile() -> None:
    """Compile now, so that neither a timed loop nor the users of other agents wait for it."""
    ones, path = np.ones((2, 2, 1)), np.zeros(2, np.int64)
    losses.add(losses.empty(2, 2, 1, 2), ones, ones, 1.0, path, path[:1], np.zeros(1), False)
    losses.draw(ones, np.zeros((1, 1)), np.empty((1, 1), np.int32))
