"""A fallback for approximate plans, which unlike exact ones can get worse as data piles up.

The plan whose episodes have returned most is kept. While newer plans return clearly less, each is
played for only part of its episodes, and the best one for the rest.
"""

import math
from dataclasses import dataclass

from belated.core.archive import Snapshot
from belated.episodic.policies import ValuePlan

_FULL_TRIALS = 1000  # episodes that play each plan in full; a poor plan's part then falls as 1/k²
_LEAST_PART = 1 / 8
_FEWEST_RETURNS = 4  # by which a plan is judged
_KEPT = 12  # plans that await their returns


@dataclass
class _Plan:
    """A plan, the ids that it was played under, and the count, mean and scatter of its returns."""

    values: ValuePlan
    ids: list[int]
    count: int = 0
    mean: float = 0.0
    scatter: float = 0.0

    def bound(self, errors: float) -> float:
        """Return the mean return, plus that many standard errors."""
        return self.mean + errors * math.sqrt(max(self.scatter, 0)) / (self.count - 1)


class BestPolicy:
    """The recent plans and the best one, each with the returns that it has had."""

    def __init__(self) -> None:
        self.plans: list[_Plan] = []  # oldest first
        self.owed = 0  # episodes that the best plan is still to play

    def add_return(self, policy_id: int | None, total: float) -> None:
        """Take in an episode's return."""
        for plan in self.plans:
            if policy_id in plan.ids:
                plan.count += 1
                before = total - plan.mean
                plan.mean += before / plan.count
                plan.scatter += before * (total - plan.mean)

    def enter(self, policy_id: int, values: ValuePlan, hold: int, episodes: int) -> int:
        """Keep a new plan, and return for how many of its `hold` episodes to play it."""
        judged, best = self._judged(), self._best()
        older = [plan for plan in self.plans[:-_KEPT] if plan is best]
        self.plans = [*older, *self.plans[-_KEPT:], _Plan(values, [policy_id])]
        if best and any(plan.bound(1) < best.bound(-1) for plan in judged[-3:]):
            part = min(max((_FULL_TRIALS / max(episodes, 1)) ** 2, _LEAST_PART), 1)
            self.owed = hold - math.ceil(part * hold)
        return hold - self.owed

    def replay(self, policy_id: int) -> tuple[ValuePlan, int]:
        """Return the best plan, which is now known by this id too, and the episodes owed to it."""
        best, owed, self.owed = self._best(), self.owed, 0
        assert best
        best.ids = [*best.ids[-_KEPT:], policy_id]
        return best.values, owed

    def state_dict(self) -> Snapshot:
        """Return what a saved agent holds."""
        return {"plans": [vars(plan) for plan in self.plans], "owed": self.owed}

    def load_state_dict(self, saved: Snapshot) -> None:
        """Take back what `state_dict` returned."""
        self.plans = [
            _Plan(**plan | {"values": ValuePlan.restore(plan["values"])}) for plan in saved["plans"]
        ]
        self.owed = saved["owed"]

    def _judged(self) -> list[_Plan]:
        return [plan for plan in self.plans if plan.count >= _FEWEST_RETURNS]

    def _best(self) -> _Plan | None:
        return max(reversed(self._judged()), key=lambda plan: plan.bound(-2), default=None)
