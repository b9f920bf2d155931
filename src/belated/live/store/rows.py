"""The rows of the store's tables. Times are seconds since the epoch."""

import hashlib
import math
from collections.abc import Iterable, Sequence
from functools import cached_property, lru_cache
from typing import Any, NamedTuple

import numpy as np
from pydantic_core import from_json, to_json

from belated.core.arrays import Floats
from belated.core.errors import quote
from belated.live.api.requests import Settings
from belated.live.errors import StoreError

DECISION, REWARD, FINISH = "decision", "reward", "finish"
ACTIVATION, WITHDRAWAL = "activation", "withdrawal"
ERASURE, RETENTION = "erasure", "retention"  # the causes in `unvacuumed`; the first owes a vacuum

# Clocks may differ by this share of the window, within these bounds in seconds. Past that, one of
# them is wrong, and each writer goes by its own.
_SKEW, _LEAST_SKEW, _MOST_SKEW = 1 / 16, 2.0, 3600.0


class LearnerRow(NamedTuple):
    """A row of `learners`."""

    id: int
    name: str
    settings_json: str
    salt: str  # for the holdout's hash
    uid: str  # tells the learner from a deleted one that had its name and id
    last_event: int  # numbers the events, under a lock
    last_stamp: float
    reports: int  # how many rewards have come, or with a period how many totals and past usages
    duplicates: int
    generation: int  # rises when events are deleted, or the settings change

    @property
    def settings(self) -> Settings:
        """The learner's settings."""
        return _settings(self.settings_json, self.name)

    @property
    def skew(self) -> float:
        """The seconds by which another writer's clock may be ahead, and still be followed."""
        return min(max(_SKEW * self.settings.window, _LEAST_SKEW), _MOST_SKEW)

    def time(self, clock: float) -> float:
        """Return the learner's time, which does not run backwards for a small skew."""
        return self.last_stamp if 0 < self.last_stamp - clock <= self.skew else clock

    def continues(self, earlier: "LearnerRow") -> bool:
        """Say whether this row's log only extends an earlier row's, with the same settings."""
        same = (self.uid, self.generation) == (earlier.uid, earlier.generation)
        return same and self.last_event >= earlier.last_event


class Event(NamedTuple):
    """A row of `events`."""

    learner: int
    number: int
    kind: str
    stamp: float  # the learner's time when it was stored
    clock: float  # the raw reading at that moment
    at: float  # when it really happened
    decision: Any = None  # the id; null for a finish, or a reward by subject that is unmatched
    key: str = ""  # a reward's
    revision: int = 0  # counts the rewards of one key
    request: str = "{}"  # JSON, less the actions if there is an action set
    value: Any = None  # of a reward
    early: bool | None = None  # true until the event's decision comes, and otherwise null
    journey: str | None = None  # of a decision or a finish
    subject: str | None = None  # of a decision, or a reward by subject
    # The rest, except `item`, belong to a decision.
    action: Any = None  # in a ranking, the first slot's
    probability: float | None = None  # the propensity; null if it is unknown
    held_out: bool | None = None
    holdout: float | None = None  # the share that was being held out
    earlier: str | None = None  # JSON: the journey's earlier actions, with a horizon
    action_set: int | None = None  # null in format 1
    size: Any = None  # the characters of the request and its actions
    deferred: bool | None = None  # true or null
    ranking: str | None = None  # JSON: each slot's action and probability
    item: str | None = None  # the action that a reward named
    state: str | None = None  # of a decision, where the learner has a period

    @property
    def slots(self) -> list[Any]:
        """A decision's action and probability in each slot."""
        return (
            self.decoded(self.ranking, list) if self.ranking else [(self.action, self.probability)]
        )

    def slot_of(self, action: str | None) -> int | None:
        """Return the slot that a reward for an action goes to, or None if it was not shown.

        A decision with one slot needs no action to be named.
        """
        names = [name for name, _ in self.slots]
        if action is None:
            return 0 if len(names) == 1 else None
        return names.index(action) if action in names else None

    def decoded(self, text: str, kind: type = dict) -> Any:
        """Return the content of one of this row's JSON columns, or raise if it is damaged."""
        try:
            if isinstance(content := from_json(text), kind):
                return content
        except (TypeError, ValueError):
            pass
        raise self.damaged()

    def damaged(self) -> StoreError:
        """Return the error for a row that cannot be read."""
        return StoreError(
            f"event {self.number}, the {self.kind} {quote(self.decision)}, is damaged in the "
            "database; restore a backup, or remove it with DELETE FROM events WHERE "
            f"learner = {self.learner} AND number = {self.number}, and then DELETE FROM snapshots"
        )


class ActionSet:
    """The actions of a request: names, or `{"id": name, "features": {...}}` with any `cost`."""

    def __init__(self, actions: list[Any]) -> None:
        self.actions = actions
        self.by_name = {one if isinstance(one, str) else one["id"]: one for one in actions}
        self.names = [*self.by_name]

    def cost(self, name: str) -> float:
        """Return what it costs to show an action."""
        return 0.0 if isinstance(action := self.by_name[name], str) else action.get("cost", 0.0)

    @cached_property
    def costs(self) -> Floats | None:
        """Each action's cost, or None if none has one."""
        return np.array(costs) if any(costs := [*map(self.cost, self.names)]) else None

    @cached_property
    def content(self) -> str:
        """The actions as JSON."""
        return encoded(self.actions)

    @cached_property
    def digest(self) -> str:
        """A hash of `content`."""
        return hashlib.blake2b(self.content.encode(), digest_size=16).hexdigest()


class Earning(NamedTuple):
    """A reward after its corrections, which keep the time of what they correct."""

    age: float
    value: float
    key: str
    slot: int
    at: float


class Record(NamedTuple):
    """A decision with its rewards, and any activation or withdrawal."""

    row: Event
    rewards: list[Event]
    offered: ActionSet
    window: float
    marks: Sequence[Event] = ()
    slot: int = 0  # where this is one part of a ranking

    @property
    def active(self) -> bool:
        """Whether the decision was shown, so that it counts."""
        return is_active(self.row, self.marks) if self.marks else not self.row.deferred

    @property
    def cost(self) -> float:
        """The total cost of the actions that were shown."""
        if self.offered.costs is None:
            return 0.0
        return math.fsum(self.offered.cost(name) for name, _ in self.row.slots)

    @property
    def request(self) -> dict[str, Any]:
        """The request's fields. Its actions are in `offered`."""
        request: dict[str, Any] = self.row.decoded(self.row.request)
        if not isinstance(request.get("context", {}), dict):
            raise self.row.damaged()
        return request

    @property
    def earlier(self) -> list[str]:
        """The actions of its journey's earlier steps, where there is a horizon."""
        return earlier_of(self.row)

    @property
    def earnings(self) -> list[Earning]:
        """The rewards after corrections, late ones included."""
        row, current = self.row, dict[tuple[str, int], Earning]()
        for one in self.rewards:
            slot = row.slot_of(one.item) if one.item or row.ranking else 0
            if slot is not None and is_joined(one, row, self.window):
                at = first.at if (first := current.get((one.key, slot))) else one.at
                current[one.key, slot] = Earning(
                    max(at - row.at, 0.0), one.value, one.key, slot, at
                )
        return [*current.values()]

    @property
    def counted(self) -> list[tuple[float, float]]:
        """The age and value of each reward inside the window."""
        return [one[:2] for one in self.earnings if one.age <= self.window] if self.rewards else []

    @property
    def late(self) -> list[tuple[float, float]]:
        """The age and value of each reward after the window."""
        return [one[:2] for one in self.earnings if one.age > self.window] if self.rewards else []

    def until(self, number: int) -> "Record":
        """Return the record as it stood at an event."""
        rewards, marks = (
            [one for one in some if one.number <= number] for some in (self.rewards, self.marks)
        )
        return self._replace(rewards=rewards, marks=marks)

    def split(self) -> list["Record"]:
        """Return each slot as a decision of its own."""
        if not self.row.ranking:
            return [self]
        slots = [self.row.slot_of(one.item) for one in self.rewards]
        return [
            self._replace(
                row=self.row._replace(action=action, probability=probability, ranking=None),
                rewards=[one for one, its in zip(self.rewards, slots, strict=True) if its == slot],
                slot=slot,
            )
            for slot, (action, probability) in enumerate(self.row.slots)
        ]


def is_withdrawn(events: Iterable[Event]) -> bool:
    """Say whether one of a decision's events withdraws it."""
    return any(one.kind == WITHDRAWAL for one in events)


def is_active(decision: Event, events: Sequence[Event]) -> bool:
    """Say whether a decision was shown, given its other events."""
    activated = not decision.deferred or any(one.kind == ACTIVATION for one in events)
    return activated and not is_withdrawn(events)


def is_joined(reward: Event, decision: Event, window: float) -> bool:
    """Say whether a reward came after its decision, or else was still waiting for it."""
    return reward.number > decision.number or reward.stamp >= decision.stamp - window


def earlier_of(step: Event) -> list[str]:
    """Return the actions of a journey before this step."""
    return step.decoded(step.earlier, list) if step.earlier else []


def encoded(content: Any) -> str:
    """Return JSON as the store keeps it."""
    return to_json(content).decode()


@lru_cache(maxsize=1024)
def _settings(text: str, name: str) -> Settings:
    try:
        return Settings.model_validate_json(text)
    except ValueError:
        raise StoreError(
            f"the settings of the learner {quote(name)} are damaged in the database; restore a "
            'backup, or set that column of learners to JSON such as {"window": 86400}'
        ) from None
